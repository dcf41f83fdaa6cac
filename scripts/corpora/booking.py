"""`booking`: a MultiWOZ dialogue act, and a travel clerk's wording of it.

The source's replies hold placeholders. Each slot is filled with one fixed value, so that a reply
reads as a sentence and all that varies within a context is its wording.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator

from corpora.classroom import fit_english
from corpora.selection import Pair, commonest_first, limit_replies, usable
from corpora.text import tidy, tokens

CANDIDATES = 16_000
MAX_REPLY_TOKENS = 26
FEWEST_REPLIES = 2
MOST_REPLIES = 80

_ACTS = {
    "nooffer": "unavailable",
    "nobook": "unavailable",
    "offerbook": "offer",
    "offerbooked": "confirm",
    "book": "confirm",
    "select": "choose",
    "reqmore": "anything else",
    "bye": "goodbye",
}
_SLOTS = {
    "addr": "address",
    "choice": "count",
    "depart": "from",
    "dest": "to",
    "id": "number",
    "post": "postcode",
    "ref": "reference",
    "stay": "nights",
    "ticket": "price",
}
# Keyed by slot, or by domain and slot. A second value serves a slot that a reply names twice.
_VALUES = {
    "addr": ["Mill Road"],
    "area": ["north", "south"],
    "arrive": ["11am", "1pm"],
    "car": ["Toyota"],
    "choice": ["five", "two"],
    "day": ["Friday", "Saturday"],
    "depart": ["Cambridge"],
    "dest": ["London"],
    "fee": ["free"],
    "food": ["Italian", "Chinese"],
    "id": ["TR1234", "TR5678"],
    "leave": ["9am", "10am"],
    "name": ["Rosewood", "Lakeview"],
    "people": ["4"],
    "phone": ["01632960123"],  # From the range that Ofcom reserves for drama.
    "post": ["CB12AB"],
    "price": ["cheap", "expensive"],
    "ref": ["XK42"],
    "stars": ["4", "3"],
    "stay": ["3"],
    "ticket": ["10 pounds"],
    "time": ["7pm", "8pm"],
    "attraction name": ["Castle Hall", "Abbey House"],
    "attraction type": ["museum", "park"],
    "hotel type": ["guesthouse", "hotel"],
    "restaurant name": ["Bella", "Lotus"],
    "taxi depart": ["the hotel"],
    "taxi dest": ["the station"],
    "train time": ["50 minutes"],
}
_PLACEHOLDER = re.compile(r"#([A-Z]+)-[A-Z]+-([A-Z]+)#")
# The source is tokenised, and its values carried their own articles, plurals and units.
_REPAIRS = [
    (r" ' ?(s|m|d|ve|re|ll)\b", r"'\1"),
    (r" n't\b", "n't"),
    (r"\b([Cc])an not\b", r"\1annot"),
    (r" ([,.!?:;])", r"\1"),
    (r" - ", "-"),
    (r"\b([Tt]he) the\b", r"\1"),
    (r"\b(in|on) (north|south)\b", r"\1 the \2"),
    (r"\b([Aa]) (Italian|expensive|11am)\b", r"\1n \2"),
    (r"\b([Aa])n (cheap|Chinese|guesthouse|museum|park|4|9am)\b", r"\1 \2"),
    (r"\b((?:five|two) (?:[\w-]+ ){0,2}?(?:guesthouse|hotel|museum|park))\b(?! \w+s\b)", r"\1s"),
    (r"\b((?:five|two) (?:\w+ )?(?:train|restaurant|place|option))\b(?! \w+s\b)", r"\1s"),
    (r"\b(any (?:\w+ )?(?:guesthouse|hotel|museum|park))\b(?! \w+s\b)", r"\1s"),
    (r"\b([Tt]here) is (five|two)\b", r"\1 are \2"),
    (r"\b4 (ticket|seat)\b", r"4 \1s"),
    (r"\bcheap priced\b", "cheaply priced"),
    (r"\b(pounds|minutes) (?:pounds|GBP|minutes)\b", r"\1"),
    (r"(\d[ap]m) [ap]m\b", r"\1"),
    (r"\bi\b", "I"),
    (r"\bOKay\b", "Okay"),
]
_PLAIN = re.compile(r"[A-Za-z0-9 ,.!?:'-]+[.!?]")


def act(name: str, slots: str) -> str:
    """Writes `Hotel-Inform` with `Area;Price;` as `hotel inform area price`."""
    domain, intent = name.lower().split("-")
    named = [_SLOTS.get(slot, slot) for slot in slots.lower().split(";") if slot]
    parts = [domain, _ACTS.get(intent, intent), *named]
    return " ".join(part for part in parts if part not in ("general", "none"))


def wording(template: str) -> str | None:
    """Fills a template, or returns None if it has a stray value or a slot that cannot be filled."""
    if re.search(r"\d", template):
        return None
    seen: Counter[str] = Counter()

    def fill(match: re.Match[str]) -> str:
        domain, slot = match[1].lower(), match[2].lower()
        values = _VALUES.get(f"{domain} {slot}") or _VALUES.get(slot, [])
        seen[slot] += 1
        return values[seen[slot] - 1] if seen[slot] <= len(values) else match[0]

    text = _PLACEHOLDER.sub(fill, tidy(template))
    for pattern, replacement in _REPAIRS:
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"(?:^|[.!?] )[a-z]", lambda match: match[0].upper(), text)
    return text if _PLAIN.fullmatch(text) else None


def _pairs(templates: str) -> Iterator[Pair]:
    for name, by_slots in json.loads(templates).items():
        for slots, found in by_slots.items():
            for reply in filter(None, map(wording, found)):
                if "-" not in slots and len(tokens(reply)) <= MAX_REPLY_TOKENS:
                    yield Pair(act(name, slots), reply)


def build(templates: str) -> list[Pair]:
    pairs = [pair for pair in usable(_pairs(templates)) if fit_english(pair.reply)]
    common = commonest_first(pairs)[:CANDIDATES]
    return limit_replies(common, fewest=FEWEST_REPLIES, most=MOST_REPLIES)
