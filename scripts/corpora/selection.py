"""Cuts a list of pairs down to those that a small model can learn, the same way on every run."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from corpora.text import MAX_TOKENS, tokens

CORE = 12_000


class Pair(NamedTuple):
    context: str
    reply: str


def _digest(pair: Pair) -> bytes:
    """A fixed pseudo-random order, which favours no part of the alphabet or of the source."""
    return hashlib.sha256("\t".join(pair).encode()).digest()


def usable(pairs: Iterable[Pair]) -> list[Pair]:
    """Drops pairs with an empty or overlong side, and repeats (ignoring case and spacing)."""
    kept: dict[tuple[str, ...], Pair] = {}
    for pair in pairs:
        sides = [tokens(side) for side in pair]
        if all(0 < len(side) <= MAX_TOKENS for side in sides):
            kept.setdefault(tuple(" ".join(side) for side in sides), pair)
    return list(kept.values())


def commonest_first(pairs: list[Pair]) -> list[Pair]:
    """Orders pairs by their rarest token, so that any prefix has a small vocabulary."""
    used = {pair: set(tokens(" ".join(pair))) for pair in pairs}
    counts = Counter(token for found in used.values() for token in found)
    return sorted(pairs, key=lambda pair: (-min(counts[t] for t in used[pair]), _digest(pair)))


def limit_replies(pairs: list[Pair], *, fewest: int = 1, most: int) -> list[Pair]:
    """Keeps `most` replies a context at most, and drops contexts with under `fewest`."""
    groups: defaultdict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        groups[pair.context].append(pair)
    return [
        pair
        for group in groups.values()
        if len(group) >= fewest
        for pair in sorted(group, key=_digest)[:most]
    ]


def file_order(pairs: list[Pair]) -> list[Pair]:
    """Shuffles the first `CORE` pairs, and then the rest, each in a fixed random order.

    If the commonest come first, the start of the file is a smaller corpus with few rare words.
    """
    return sorted(pairs[:CORE], key=_digest) + sorted(pairs[CORE:], key=_digest)
