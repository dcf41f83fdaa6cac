"""Splits text into words and tokens."""

import re

MAX_TOKENS = 40

_HAN = r"\u3400-\u9fff"
_TOKEN = re.compile(rf"[^\W{_HAN}]+|\S")
_WORD = re.compile(r"\w+(?:'\w+)*")
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "\u200b\u00ad")


def tidy(text: str) -> str:
    """Straightens quotation marks and reduces all white space to single spaces."""
    return " ".join(text.translate(_QUOTES).split())


def tokens(text: str) -> list[str]:
    """Lower-case runs of letters and digits, punctuation marks and Chinese characters."""
    return _TOKEN.findall(text.lower())


def words(text: str) -> list[str]:
    """The words of a spaced language, with their case and with contractions kept whole."""
    return _WORD.findall(text)
