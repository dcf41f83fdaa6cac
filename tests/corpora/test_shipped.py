import re
from pathlib import Path

import pytest

from corpora.classroom import fit_english, fit_spanish
from corpora.privacy import anonymous
from corpora.selection import CORE
from corpora.text import MAX_TOKENS, tokens

CORPORA = Path(__file__).parents[2] / "public" / "corpora"
NAMES = ["chat", "booking", "booking-zh", "translate"]


def rows(name: str) -> list[tuple[str, ...]]:
    text = (CORPORA / name).read_bytes().decode("utf-8")
    assert text.endswith("\n") and "\r" not in text and "\ufeff" not in text
    return [tuple(line.split("\t")) for line in text[:-1].split("\n")]


@pytest.mark.parametrize("name", NAMES)
def test_pairs_are_distinct_and_fit_the_model(name: str) -> None:
    pairs = rows(f"{name}.tsv")
    assert len(set(pairs)) == len(pairs) > 8_000
    for pair in pairs:
        assert len(pair) == 2
        assert all(0 < len(tokens(side)) <= MAX_TOKENS for side in pair), pair
    assert len({token for pair in pairs[:CORE] for token in tokens(" ".join(pair))}) < 1_100


def test_chat_passes_its_filters() -> None:
    for side in {side for pair in rows("chat.tsv") for side in pair}:
        assert anonymous(side) and fit_english(side), side


def test_translate_is_one_to_one_fit_and_credited() -> None:
    pairs, credits = rows("translate.tsv"), rows("translate-attribution.txt")
    assert len({english for english, _ in pairs}) == len(pairs) == len(credits)
    assert all(fit_english(english) and fit_spanish(spanish) for english, spanish in pairs)
    assert all(a.isdigit() and b.isdigit() and by_a and by_b for a, by_a, b, by_b in credits)


def test_the_files_that_the_credits_link_to_exist() -> None:
    links = re.findall(r"\]\((?!https:)(.+?)\)", (CORPORA / "CREDITS.md").read_text("utf-8"))
    assert links and all((CORPORA / link).is_file() for link in links)
