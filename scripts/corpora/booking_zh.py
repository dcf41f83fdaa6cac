"""`booking-zh`: a CrossWOZ dialogue act, and its wording in Chinese.

As in `booking`, each slot is filled with a fixed value.
"""

import json
import re
from collections.abc import Iterator

from corpora.selection import Pair, commonest_first, limit_replies, usable
from corpora.text import tokens

CANDIDATES = 14_000
MAX_REPLY_TOKENS = 32
FEWEST_REPLIES = 2
MOST_REPLIES = 90

_INTENTS = {"Inform": "告知", "Request": "询问", "Recommend": "推荐", "NoOffer": "没找到"}
_GENERAL = {"greet": "问候", "thank": "感谢", "welcome": "不客气", "bye": "再见"}
_SLOTS = {
    "酒店类型": "类型",
    "酒店设施": "设施",
    "出发地附近地铁站": "起点站",
    "目的地附近地铁站": "终点站",
}
_SIGHTS = ["故宫", "天坛", "北海"]
_RESTAURANTS = ["全聚德", "东来顺", "便宜坊"]
_HOTELS = ["北京饭店", "和平宾馆", "前门饭店"]
# Keyed by slot, or by domain and slot. Later values serve a slot that a reply names again.
_VALUES = {
    "景点名称": _SIGHTS,
    "餐馆名称": _RESTAURANTS,
    "酒店名称": _HOTELS,
    "周边景点": ["景山", "后海", "鼓楼"],
    "周边餐馆": ["砂锅居", "烤肉季", "都一处"],
    "周边酒店": ["民族饭店", "友谊宾馆", "京伦饭店"],
    "地址": ["长安街8号"],
    "电话": ["12345678"],
    "评分": ["5分"],
    "人均消费": ["80元"],
    "价格": ["300元"],
    "门票": ["40元"],
    "营业时间": ["9点到21点"],
    "游玩时间": ["2小时"],
    "推荐菜": ["烤鸭", "饺子"],
    "酒店类型": ["舒适型"],
    "酒店设施": ["健身房", "停车场"],
    "车型": ["红旗"],
    "车牌": ["京A12345"],
    "出发地附近地铁站": ["前门站"],
    "目的地附近地铁站": ["西单站"],
}
_PLACEHOLDER = re.compile(r"\[\w+\+(\w+)\+(\w+?)(?:\+\w+?)?\d?\]")
_PUNCTUATION = str.maketrans(",?!:;", "，？！：；", " ")
_PLAIN = re.compile(r"[\u4e00-\u9fffA0-9，。？！、：；]+[。？！]")


def act(key: str) -> str | None:
    """Writes `Inform+酒店+地址*Inform+酒店+电话` as `酒店 告知 地址 电话`."""
    parts: list[str] = []
    last = ("", "")
    for intent, domain, slot, *value in (item.split("+") for item in sorted(key.split("*"))):
        if intent == "General" and domain in _GENERAL:
            parts.append(_GENERAL[domain])
            continue
        if intent not in _INTENTS:
            return None
        if domain != last[0]:
            parts.append(domain)
        if (domain, intent) != last:
            parts.append(_INTENTS[intent])
        last = (domain, intent)
        if slot != "none":
            prefix = "无" if value in (["无"], ["否"]) else "免费" if value == ["免费"] else ""
            name = prefix + _SLOTS.get(slot, slot)
            if parts[-1] != name:
                parts.append(name)
    return " ".join(parts)


def wording(template: str) -> str | None:
    """Fills a template, or returns None if it has a stray value or a slot that cannot be filled."""
    if re.search(r"[0-9A-Za-z]", _PLACEHOLDER.sub("", template)):
        return None
    left: dict[str, Iterator[str]] = {}

    def fill(match: re.Match[str]) -> str:
        if "免费" in match[0]:
            return "免费"
        key = match[1] + match[2] if match[1] + match[2] in _VALUES else match[2]
        return next(left.setdefault(key, iter(_VALUES.get(key, []))), match[0])

    text = _PLACEHOLDER.sub(fill, template.replace("], [", "]、[")).translate(_PUNCTUATION)
    text = re.sub(r"(?<=\d)(分|元|小时)\1", r"\1", text)
    return text if _PLAIN.fullmatch(text) else None


def _pairs(templates: dict[str, list[str]]) -> Iterator[Pair]:
    for key, found in templates.items():
        if key and (context := act(key)):
            for reply in filter(None, map(wording, found)):
                if len(tokens(reply)) <= MAX_REPLY_TOKENS:
                    yield Pair(context, reply)


def build(clerk: str, customer: str) -> list[Pair]:
    """Takes all the clerk's acts, and the customer's plain questions, which the clerk lacks."""
    questions = {
        key: found
        for key, found in json.loads(customer).items()
        if all(item.startswith("Request") for item in key.split("*"))
    }
    pairs = usable([*_pairs(json.loads(clerk)), *_pairs(questions)])
    common = commonest_first(pairs)[:CANDIDATES]
    return limit_replies(common, fewest=FEWEST_REPLIES, most=MOST_REPLIES)
