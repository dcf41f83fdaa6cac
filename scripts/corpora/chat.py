"""`chat`: adjacent turns of the Chit-Chat Challenge's student conversations."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from corpora.classroom import fit_english
from corpora.privacy import anonymous
from corpora.selection import Pair, commonest_first, limit_replies, usable
from corpora.text import tidy, words

SIZE = 20_000
MAX_WORDS = 12
MOST_REPLIES = 60

_PLAIN = re.compile(r"[a-z0-9](?:[a-z0-9 ,.!?]|\b['-]\b)*")
_EMOTICON = re.compile(r"(?<!\w)[:;=]-?[()DPp/]+(?!\w)|[:;]-?[()]+|[\u2600-\U0001faff]")


def clean(messages: list[str]) -> str | None:
    """Joins one speaker's messages into a lower-case line, or returns None if any is unfit."""
    if not _short(messages):
        return None
    line = ""
    for message in messages:
        message = tidy(_EMOTICON.sub(" ", message))
        if not (anonymous(message) and fit_english(message)):
            return None
        if line and message:
            line += ". " if line[-1].isalnum() else " "
        line += message.lower()
    line = re.sub(r" ?([,.!?])[ ,.!?]*", r"\1 ", line).strip(" ,")
    return line if _PLAIN.fullmatch(line) and anonymous(line) else None


def _pairs(dataset: str) -> Iterator[Pair]:
    for conversation in json.loads(dataset).values():
        for first, second in pairwise(conversation["messages"]):
            if first[-1]["sender"] == second[0]["sender"]:
                continue
            said = [message["text"] for message in first]
            answered = [message["text"] for message in second]
            # Of a long turn, only the message next to the other speaker's is kept.
            context = clean(said if _short(said) else said[-1:])
            reply = context and clean(answered if _short(answered) else answered[:1])
            if context and reply and len(words(reply)) >= 2:
                # Without its last stop, a context is as a visitor would type it.
                yield Pair(context.rstrip(".!"), reply)


def _short(messages: list[str]) -> bool:
    return len(words(" ".join(messages))) <= MAX_WORDS


def build(dataset: str) -> list[Pair]:
    return commonest_first(limit_replies(usable(_pairs(dataset)), most=MOST_REPLIES))[:SIZE]
