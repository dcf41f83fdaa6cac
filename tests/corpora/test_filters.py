from pathlib import Path

import pytest

from corpora import booking, booking_zh, chat, translate
from corpora.classroom import fit_english, fit_spanish
from corpora.packages import FetchError, Wheel
from corpora.selection import Pair, limit_replies, usable


@pytest.mark.parametrize(
    "message",
    [
        "I was with Priya today",
        "my name is priya",
        "hey adam",
        "write to someone@example.org",
        "it's 555 0100",
        "find me on instagram",
        "that test was shitty",
    ],
)
def test_chat_drops_names_contacts_and_crude_words(message: str) -> None:
    assert chat.clean([message]) is None
    assert chat.clean(["hello", message]) is None


def test_chat_joins_a_turn_and_tidies_it() -> None:
    turn = ["Hi :)", "I\u2019m good!!!  And you ?"]
    assert chat.clean(turn) == "hi. i'm good! and you?"


def test_word_lists_match_whole_words_only() -> None:
    assert fit_english("Hello, my class is on diet and skills.")
    assert not fit_english("Go to HELL.")
    assert fit_spanish("La computadora es nueva.")
    assert not fit_spanish("Eres un idiota.")


def test_booking_writes_acts_and_fills_slots() -> None:
    assert booking.act("Hotel-Inform", "Addr;Area;") == "hotel inform address area"
    assert booking.act("general-bye", "none;") == "goodbye"
    template = "it 's a #RESTAURANT-INFORM-FOOD# place in #RESTAURANT-INFORM-AREA# ."
    assert booking.wording(template) == "It's an Italian place in the north."
    assert booking.wording("It opens at #ATTRACTION-INFORM-OPEN# .") is None


def test_chinese_booking_writes_acts_and_fills_slots() -> None:
    assert booking_zh.act("Inform+酒店+电话*Inform+酒店+地址") == "酒店 告知 地址 电话"
    template = "去[Recommend+景点+名称2]或[Recommend+景点+名称1]吧!"
    assert booking_zh.wording(template) == "去故宫或天坛吧！"


def test_a_translation_keeps_its_own_credit() -> None:
    line = "{}\t{}\tCC-BY 2.0 (France) Attribution: tatoeba.org #{} (a) & #{} (b)\n"
    table = line.format("Damn.", "Vaya.", 1, 2) + line.format("Go.", "Ve.", 3, 4)
    assert translate.build(table) == {Pair("Go.", "Ve."): "3\ta\t4\tb"}


def test_selection_drops_repeats_and_ignores_input_order() -> None:
    pairs = [Pair("a", "b"), Pair("A", "B"), Pair("a", ""), Pair("a", "b " * 41)]
    assert usable(pairs) == pairs[:1]
    many = [Pair("a", str(n)) for n in range(20)]
    assert limit_replies(many, most=3) == limit_replies(many[::-1], most=3)


def test_a_wrong_checksum_is_refused(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    downloads = tmp_path / "adapbridge" / "downloads"
    downloads.mkdir(parents=True)
    (downloads / "sample-1-py3-none-any.whl").write_bytes(b"changed")
    with pytest.raises(FetchError, match="SHA-256"):
        Wheel("sample", "1", "0" * 64).fetch()
