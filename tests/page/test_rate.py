"""The Rate view: rating, kept progress, merged files and Table 4."""

import json

import pytest
from page_access import assert_accessible
from page_driver import ROOT, button
from page_reading import download, give, results, run_binary, saved
from playwright.sync_api import expect

STORED = ROOT / "tests" / "stored" / "rating-1"
MARKUP = "<img src=x onerror=alert(1)> & <b>more</b>"
# The ground truth always starts with "true", and the samplers agree on the last context.
SHEET = {
    "title": "small",
    "seed": 1,
    "systems": ["ground truth", "teacher", "<i>ours</i>"],
    "items": [
        {"context": context, "replies": [{"text": t, "systems": s} for t, s in replies]}
        for context, replies in [
            (MARKUP, [("ours 1", [2]), ("true 1", [0]), ("", [1])]),
            ("second", [("true 2", [0]), ("teacher 2", [1]), ("ours 2", [2])]),
            ("你好" * 80, [("both 3", [1, 2]), ("true " + "long" * 60, [0])]),
        ]
    ],
}
KEYS = "23131223"
FULL = "Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }"


def file(name, sheet=SHEET, keys=None, rater=None):
    contents = {"kind": "adapbridge-rating", "format": 1, "sheet": sheet}
    if keys:
        contents["rater"] = {"id": rater or name, "name": name, "scores": [*map(int, keys)]}
    return raw(f"{name}.json", json.dumps(contents))


def raw(name, text):
    return {"name": name, "mimeType": "application/json", "buffer": text.encode()}


def open_files(page, *files):
    give(page, "Open rating files", list(files))


def ballot(page):
    return page.get_by_role("region", name="How well does the reply fit?")


def raters(page):
    return page.get_by_role("region", name="Raters").get_by_role("listitem")


def table(page):
    return {name: list(row.values())[1:] for name, row in results(page, "Table 4").items()}


@pytest.fixture
def rating(visit):
    def rating(**options):
        page = visit("#/rate", **options)
        open_files(page, file("rating"))
        expect(ballot(page)).to_contain_text("ours 1")
        return page

    return rating


def test_it_opens_ready_on_the_recorded_sheet(visit):
    page = visit("#/rate")
    sheet = json.loads((ROOT / "public/recorded/rating.json").read_text("utf-8"))["sheet"]
    expect(ballot(page)).to_contain_text("recorded example")
    expect(ballot(page)).to_contain_text(sheet["items"][0]["context"])
    page.keyboard.press("3")
    page.reload()
    expect(ballot(page)).to_contain_text("The last: relevant")
    expect(ballot(page)).to_contain_text("recorded example")


def test_keys_rate_blind_and_the_end_shows_table_4(rating):
    page = rating()
    expect(ballot(page)).to_contain_text(MARKUP)
    page.keyboard.type(KEYS[:3])
    button(page, "Show results").click()
    assert table(page)["teacher"][:4] == ["0.00", "0.00", "100.00", "1.00"]
    page.keyboard.type(KEYS[3:-1])
    expect(page.get_by_role("table")).to_have_count(0)
    assert not any(name in ballot(page).inner_html() for name in ("teacher", "ground truth"))

    page.keyboard.type(KEYS[-1] + "1")
    expect(ballot(page)).to_contain_text("8 of 8 replies rated. The last: relevant.")
    shown = table(page)
    assert {name: row[:4] for name, row in shown.items()} == {
        "ground truth": ["100.00", "0.00", "0.00", "3.00"],
        "teacher": ["0.00", "33.33", "66.67", "1.33"],
        "<i>ours</i>": ["0.00", "100.00", "0.00", "2.00"],
    }
    # Of all ways to swap three contexts, 2 of 8 keep the truth's lead, and 4 of 8 the other's.
    assert float(shown["ground truth"][4]) == pytest.approx(0.25, abs=0.05)
    assert float(shown["<i>ours</i>"][4]) == pytest.approx(0.5, abs=0.05)
    assert "teacher,0.00,33.33,66.67,1.33,\n" in download(page, "CSV")
    assert "| teacher | 0.00 | 33.33 |" in download(page, "Markdown")
    assert "teacher & 0.00 & 33.33 &" in download(page, "LaTeX")
    assert_accessible(page)


def test_only_a_deliberate_key_in_this_view_is_a_score(rating):
    page = rating()
    page.get_by_label("Your name").press_sequentially("R321")
    page.keyboard.press("Backspace")
    ballot(page).get_by_role("heading").click()
    page.keyboard.press("Control+3")
    for _ in range(3):
        page.keyboard.down("2")
    page.keyboard.up("2")
    page.keyboard.press("1")
    page.keyboard.press("Backspace")
    page.get_by_role("link", name="Compare").click()
    expect(ballot(page)).to_have_count(0)
    page.keyboard.press("3")
    page.go_back()
    expect(ballot(page)).to_contain_text("1 of 8 replies rated. The last: common.")
    expect(page.get_by_label("Your name")).to_have_value("R32")


def test_a_phone_rates_by_touch_on_buttons_that_hold_still(rating):
    page = rating(width=360, touch=True)
    common, places = button(page, "Common"), set()
    for rated in range(1, 7):
        places.add(common.evaluate("it => it.getBoundingClientRect().top + scrollY"))
        common.tap()
        expect(ballot(page)).to_contain_text(f"{rated} of 8")
    assert len(places) == 1
    common.tap()
    button(page, "Show results").tap()
    assert_accessible(page)
    button(page, "Undo").tap()
    expect(ballot(page)).to_contain_text("6 of 8")


def test_progress_outlasts_a_reload_another_sheet_and_a_second_tab(rating):
    page = rating()
    page.keyboard.type("32")
    second = page.context.new_page()
    second.goto(page.url)
    expect(ballot(second)).to_contain_text("2 of 8")
    second.keyboard.press("1")
    expect(ballot(page)).to_contain_text("3 of 8")
    second.close()
    page.keyboard.press("3")

    open_files(page, file("other", {**SHEET, "title": "other", "items": SHEET["items"][1:]}))
    expect(ballot(page)).to_contain_text("5 replies to rate")
    page.reload()
    kept = page.get_by_role("region", name="Kept sheets").get_by_role("listitem")
    button(kept.filter(has_text="small"), "Open").click()
    expect(ballot(page)).to_contain_text("4 of 8")
    for label in ("Remove", "Remove for good"):
        expect(kept).to_have_count(2)
        button(kept.filter(has_text="other"), label).click()
    expect(kept).to_have_count(1)


def test_a_saved_file_opens_alone_and_its_rater_goes_on_there(rating, visit):
    page = rating()
    page.keyboard.type(KEYS[:4])
    page.get_by_label("Your name").fill("first")
    handed_in = saved(page, button(page, "Save my ratings"))
    button(page, "Next rater").click()
    expect(ballot(page)).to_contain_text("8 replies to rate")
    expect(raters(page)).to_contain_text(["4 of 8"])

    elsewhere = visit("#/rate")
    open_files(elsewhere, handed_in)
    button(elsewhere, "Continue as first").click()
    expect(ballot(elsewhere)).to_contain_text("teacher 2")
    expect(raters(elsewhere)).to_have_count(0)


def test_raters_merge_once_each_with_their_agreement(visit):
    page = visit("#/rate")
    open_files(page, file("a", keys=KEYS), file("b", keys=KEYS[:3]))
    expect(raters(page)).to_contain_text(["8 of 8", "3 of 8"])
    open_files(page, file("copy", keys=KEYS, rater="a"), file("b", keys=KEYS[:6] + "13"))
    expect(page.get_by_role("status")).to_contain_text("already here. Updated b.")
    expect(raters(page)).to_contain_text(["8 of 8", "8 of 8"])
    button(page, "Show results").click()
    assert table(page)["<i>ours</i>"][:4] == ["0.00", "83.33", "16.67", "1.83"]
    # They agree on 7 of 8. Of their 16 scores 6 are 3s, 5 are 2s and 5 are 1s.
    chance = (36 + 25 + 25) / 256
    kappa = (7 / 8 - chance) / (1 - chance)
    expect(page.get_by_text(f"agree 88% of the time. Fleiss' κ = {kappa:.2f}")).to_be_visible()
    assert_accessible(page)
    for label in ("Remove b", "Remove for good"):
        button(page, label).click()
    expect(page.get_by_text("Agreement needs a second rater")).to_be_visible()


def test_a_bad_file_is_named_and_stops_nothing(rating):
    page = rating()
    page.keyboard.press("3")
    whole = file("a", keys=KEYS)["buffer"].decode()
    open_files(
        page,
        raw("cut.json", whole[:200]),
        raw("later.json", whole.replace('"format": 1', '"format": 2')),
        raw("log.json", '{"ppl": 3}'),
        file("stranger", {**SHEET, "items": SHEET["items"][:1]}, keys="3"),
        file("good", keys=KEYS),
    )
    for fault in (
        "cut.json cannot be used: it is damaged",
        "later.json cannot be used: it is in format 2",
        "log.json cannot be used: it is not a rating file",
        "stranger.json cannot be used: it rates another sheet",
    ):
        expect(page.get_by_role("alert")).to_contain_text(fault)
    expect(raters(page)).to_contain_text(["good"])
    expect(ballot(page)).to_contain_text("1 of 8")


def test_with_full_storage_rating_goes_on_and_can_be_saved(rating):
    page = rating(script=FULL)
    page.keyboard.type("32")
    expect(page.get_by_role("alert")).to_contain_text("Save your ratings as a file")
    assert json.loads(download(page, "Save my ratings"))["rater"]["scores"] == [3, 2]


def test_the_command_lines_file_opens_with_300_contexts(visit, tmp_path):
    flags = "--data chat --preset micro --steps 2 --beam 1 --device cpu --json"
    run_binary("compare", *flags.split(), "--out", tmp_path)
    page = visit("#/rate")
    open_files(page, tmp_path / "rating.json")
    expect(page.get_by_role("status")).to_contain_text("Opened rating.json")
    expect(ballot(page)).to_contain_text("Context 1 of 300")


def test_format_1_files_and_progress_open(visit):
    page = visit("#/rate")
    stored = json.loads((STORED / "local-storage.json").read_text("utf-8"))
    page.evaluate("stored => Object.assign(localStorage, stored)", stored)
    page.reload()
    expect(page.get_by_label("Your name")).to_have_value("second")
    expect(ballot(page)).to_contain_text("4 of ")
    open_files(page, STORED / "rating.json", STORED / "ratings-first.json")
    button(page, "Show results").click()
    expect(page.get_by_text("2 raters, on 4 of 4 contexts")).to_be_visible()
