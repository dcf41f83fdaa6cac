"""The Rate view: rating, kept progress, merged files and Table 4."""

import json

import pytest
from page_access import assert_accessible
from page_driver import ROOT, button
from page_reading import download, give, results, run_binary, saved
from playwright.sync_api import expect

STORED = ROOT / "tests" / "stored"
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
# Taps that are fewer milliseconds apart are a double tap.
TIME_TO_READ = 500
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


def scoring(page):
    return page.get_by_role("region", name="How well does the reply fit?")


def raters(page):
    return page.get_by_role("region", name="Raters").get_by_role("listitem")


def table(page):
    return {name: list(row.values())[1:] for name, row in results(page, "Table 4").items()}


def show_results(page):
    """For a rater who has not finished the sheet."""
    button(page, "Show results").click()
    button(page, "Show them anyway").click()


def sheets(page):
    return page.get_by_role("region", name="Kept sheets").get_by_role("listitem")


@pytest.fixture
def rating(visit):
    def rating(**options):
        page = visit("#/rate", **options)
        open_files(page, file("rating"))
        expect(scoring(page)).to_contain_text("ours 1")
        return page

    return rating


def test_it_opens_ready_on_the_recorded_sheet(visit):
    page = visit("#/rate")
    sheet = json.loads((ROOT / "public/recorded/rating.json").read_text("utf-8"))["sheet"]
    expect(scoring(page)).to_contain_text("recorded example")
    expect(scoring(page)).to_contain_text(sheet["items"][0]["context"])
    page.keyboard.press("3")
    page.reload()
    expect(scoring(page)).to_contain_text("The last: relevant")
    expect(scoring(page)).to_contain_text("recorded example")


def test_keys_rate_blind_and_the_end_shows_table_4(rating):
    page = rating()
    expect(scoring(page)).to_contain_text(MARKUP)
    page.keyboard.type(KEYS[:3])
    show_results(page)
    assert table(page)["teacher"][:4] == ["0.00", "0.00", "100.00", "1.00"]
    page.keyboard.type(KEYS[3:-1])
    expect(page.get_by_role("table")).to_have_count(0)
    assert not any(name in scoring(page).inner_html() for name in ("teacher", "ground truth"))

    page.keyboard.type(KEYS[-1] + "1")
    expect(scoring(page)).to_contain_text("8 of 8 replies rated. The last: relevant.")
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
    scoring(page).get_by_role("heading").click()
    page.keyboard.press("Control+3")
    for _ in range(3):
        page.keyboard.down("2")
    page.keyboard.up("2")
    page.keyboard.press("1")
    page.keyboard.press("Backspace")
    page.get_by_role("link", name="Compare").click()
    expect(scoring(page)).to_have_count(0)
    page.keyboard.press("3")
    page.go_back()
    expect(scoring(page)).to_contain_text("1 of 8 replies rated. The last: common.")
    expect(page.get_by_label("Your name")).to_have_value("R32")


def test_a_phone_rates_by_touch_on_buttons_that_hold_still(rating):
    page = rating(width=360, touch=True)
    common, places = button(page, "Common"), set()
    for rated in range(1, 7):
        places.add(common.evaluate("it => it.getBoundingClientRect().top + scrollY"))
        common.tap()
        expect(scoring(page)).to_contain_text(f"{rated} of 8")
        page.wait_for_timeout(TIME_TO_READ)
    assert len(places) == 1
    common.tap()
    button(page, "Show results").tap()
    assert_accessible(page)
    button(page, "Show them anyway").tap()
    assert_accessible(page)
    button(page, "Undo").tap()
    expect(scoring(page)).to_contain_text("6 of 8")


def test_progress_outlasts_a_reload_another_sheet_and_a_second_tab(rating):
    page = rating()
    page.keyboard.type("32")
    second = page.context.new_page()
    second.goto(page.url)
    expect(scoring(second)).to_contain_text("2 of 8")
    second.keyboard.press("1")
    expect(scoring(page)).to_contain_text("3 of 8")
    second.close()
    page.keyboard.press("3")

    open_files(page, file("other", {**SHEET, "title": "other", "items": SHEET["items"][1:]}))
    expect(scoring(page)).to_contain_text("5 replies to rate")
    page.reload()
    button(sheets(page).filter(has_text="small"), "Open").click()
    expect(scoring(page)).to_contain_text("4 of 8")


def test_a_saved_file_opens_alone_and_its_rater_goes_on_there(rating, visit):
    page = rating()
    page.keyboard.type(KEYS[:4])
    page.get_by_label("Your name").fill("first")
    handed_in = saved(page, button(page, "Save my ratings"))
    button(page, "Next rater").click()
    expect(scoring(page)).to_contain_text("8 replies to rate")
    expect(raters(page)).to_contain_text(["4 of 8"])

    elsewhere = visit("#/rate")
    open_files(elsewhere, handed_in)
    button(elsewhere, "Continue as first").click()
    button(elsewhere, "Yes, I am first").click()
    expect(scoring(elsewhere)).to_contain_text("teacher 2")
    expect(raters(elsewhere)).to_have_count(0)


def test_raters_merge_once_each_with_their_agreement(visit):
    page = visit("#/rate")
    open_files(page, file("a", keys=KEYS), file("b", keys=KEYS[:3]))
    expect(raters(page)).to_contain_text(["8 of 8", "3 of 8"])
    open_files(page, file("copy", keys=KEYS, rater="a"), file("b", keys=KEYS[:6] + "13"))
    expect(page.get_by_role("status")).to_contain_text("already here. Updated b.")
    expect(raters(page)).to_contain_text(["8 of 8", "8 of 8"])
    show_results(page)
    assert table(page)["<i>ours</i>"][:4] == ["0.00", "83.33", "16.67", "1.83"]
    # They agree on 7 of 8. Of their 16 scores 6 are 3s, 5 are 2s and 5 are 1s.
    chance = (36 + 25 + 25) / 256
    kappa = (7 / 8 - chance) / (1 - chance)
    expect(page.get_by_text(f"agree 88% of the time. Fleiss' κ = {kappa:.2f}")).to_be_visible()
    assert_accessible(page)
    button(page, "Remove b").dblclick()
    expect(page.get_by_text("Agreement needs a second rater")).to_be_visible()
    button(raters(page), "Undo").click()
    expect(page.get_by_text("agree 88% of the time")).to_be_visible()


def test_a_bad_file_is_named_and_stops_nothing(rating):
    page = rating()
    page.keyboard.press("3")
    whole = file("a", keys=KEYS)["buffer"].decode()
    open_files(
        page,
        raw("cut.json", whole[:200]),
        raw("later.json", whole.replace('"format": 1', '"format": 3')),
        raw("log.json", '{"ppl": 3}'),
        file("stranger", {**SHEET, "items": SHEET["items"][:1]}, keys="3"),
        file("good", keys=KEYS),
    )
    for fault in (
        "cut.json cannot be used: it is damaged",
        "later.json cannot be used: it is in format 3",
        "log.json cannot be used: it is not a rating file",
        "stranger.json cannot be used: it rates another sheet",
    ):
        expect(page.get_by_role("alert")).to_contain_text(fault)
    expect(raters(page)).to_contain_text(["good"])
    expect(scoring(page)).to_contain_text("1 of 8")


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
    expect(scoring(page)).to_contain_text("Context 1 of 300")


@pytest.mark.parametrize("folder", ["rating-1", "rating-2"])
def test_stored_files_and_progress_open(visit, folder):
    page = visit("#/rate")
    stored = json.loads((STORED / folder / "local-storage.json").read_text("utf-8"))
    page.evaluate("stored => Object.assign(localStorage, stored)", stored)
    page.reload()
    expect(page.get_by_label("Your name")).to_have_value("second")
    expect(scoring(page)).to_contain_text("4 of ")
    open_files(page, STORED / "rating-1/rating.json", STORED / folder / "ratings-first.json")
    expect(page.get_by_role("status")).to_contain_text("first")
    show_results(page)
    expect(page.get_by_text("2 raters, on 4 of 4 contexts")).to_be_visible()


def test_a_removed_sheet_comes_back_with_every_raters_scores(rating):
    page = rating()
    page.keyboard.type("32")
    open_files(page, file("a", keys=KEYS))
    expect(raters(page)).to_have_count(1)
    button(sheets(page), "Remove").dblclick()
    expect(sheets(page)).to_contain_text("Removed")
    expect(scoring(page)).to_contain_text("recorded example")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect(scoring(other_tab)).to_contain_text("recorded example")
    expect(sheets(other_tab)).to_have_count(0)

    page.reload()
    button(sheets(page), "Undo").click()
    expect(scoring(page)).to_contain_text("2 of 8")
    expect(raters(page)).to_contain_text(["8 of 8"])


@pytest.mark.parametrize("change", ["1", ""], ids=["rescored", "taken back"])
def test_a_raters_later_file_counts_in_either_order(rating, visit, change):
    page = rating()
    page.keyboard.type("233")
    early = raw("early.json", download(page, "Save my ratings"))
    page.keyboard.press("Backspace")
    page.keyboard.type(change)
    later = raw("later.json", download(page, "Save my ratings"))
    for files in [(early, later), (later, early)]:
        merging = visit("#/rate")
        open_files(merging, *files)
        expect(merging.get_by_role("status")).to_contain_text("their latest version counts")
        expect(merging.get_by_role("alert")).to_have_count(0)
        button(merging, "Continue as").click()
        button(merging, "Yes, I am").click()
        scores = json.loads(download(merging, "Save my ratings"))["rater"]["scores"]
        assert scores == [*map(int, "23" + change)]


def test_between_two_files_without_times_the_visitor_chooses(visit):
    page = visit("#/rate")
    open_files(page, file("a", keys="233"), file("a", keys="231"))
    expect(page.get_by_role("status")).to_contain_text("neither says which is later")
    show_results(page)
    assert table(page)["teacher"][3] == "3.00"
    assert_accessible(page)
    button(page, "Use that version").click()
    assert table(page)["teacher"][3] == "1.00"


def test_another_raters_place_and_the_results_are_behind_a_question(rating):
    page = rating()
    page.keyboard.type(KEYS)
    button(page, "Next rater").click()
    for label, question in [("Continue as", "Are you rater"), ("Show results", "rate blind")]:
        button(page, label).dblclick()
        expect(page.get_by_role("alertdialog")).to_contain_text(question)
        button(page, "Cancel").click()
    page.keyboard.press("Backspace")
    expect(page.get_by_role("table")).to_have_count(0)
    expect(scoring(page)).to_contain_text("8 replies to rate")
    expect(raters(page)).to_contain_text(["8 of 8"])


def test_a_trial_is_pointed_out_at_a_merge_and_can_be_removed(rating):
    page = rating()
    page.keyboard.type("111")
    open_files(page, file("a", keys=KEYS))
    expect(page.get_by_role("status")).to_contain_text("Your own 3 scores count too")
    button(page, "Remove my scores").click()
    show_results(page)
    expect(page.get_by_text("1 rater, on 3 of 3")).to_be_visible()
    button(raters(page), "Undo").click()
    expect(page.get_by_text("2 raters, on 3 of 3")).to_be_visible()


@pytest.mark.parametrize("ending", ["Enter", "a pause"])
def test_keys_score_again_once_the_name_is_finished(rating, ending):
    page = rating()
    name = page.get_by_label("Your name")
    name.press_sequentially("rater ")
    page.wait_for_timeout(1700)
    page.keyboard.press("2")
    expect(page.get_by_text("The keys now type your name")).to_be_visible()
    if ending == "Enter":
        page.keyboard.press("Enter")
    else:
        page.wait_for_timeout(1700)
    page.keyboard.type("31")
    expect(scoring(page)).to_contain_text("2 of 8")
    expect(name).to_have_value("rater 2")


def test_a_double_tap_scores_one_reply_and_takes_back_one(rating):
    page = rating()
    page.keyboard.type("33")
    for label, rated in [("Common", 3), ("Undo", 2)]:
        button(page, label).dblclick()
        page.wait_for_timeout(TIME_TO_READ)
        expect(scoring(page)).to_contain_text(f"{rated} of 8")
