"""`translate`: short English sentences from Tatoeba, each with one Spanish translation."""

import re

from corpora.classroom import fit_english, fit_spanish
from corpora.selection import Pair, commonest_first, usable
from corpora.text import tidy, words

SIZE = 30_000
MAX_WORDS = 8

_CREDIT = re.compile(
    r"CC-BY 2\.0 \(France\) Attribution: tatoeba\.org #(\d+) \((.+)\) & #(\d+) \((.+)\)"
)


def credit(attribution: str) -> str:
    """The number and owner of the English sentence, then of the Spanish one, between tabs."""
    match = _CREDIT.fullmatch(attribution)
    if not match:
        raise ValueError(f"unknown form of attribution: {attribution!r}")
    return "\t".join(match.groups())


def build(table: str) -> dict[Pair, str]:
    """Maps each chosen pair to its credit."""
    credits: dict[Pair, str] = {}
    for line in table.rstrip("\n").split("\n"):
        english, spanish, attribution = map(tidy, line.split("\t"))
        short = max(len(words(english)), len(words(spanish))) <= MAX_WORDS
        if short and fit_english(english) and fit_spanish(spanish):
            credits.setdefault(Pair(english, spanish), credit(attribution))
    # Of several translations, the one in the commonest words is kept.
    chosen: dict[str, Pair] = {}
    for pair in commonest_first(usable(credits)):
        chosen.setdefault(pair.context.lower(), pair)
    return {pair: credits[pair] for pair in list(chosen.values())[:SIZE]}
