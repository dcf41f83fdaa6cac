"""A result shows only under the experiment and the data that made it, and at its true step."""

import re
from urllib.parse import quote

import pytest
from page_access import assert_accessible
from page_driver import button, finish, train
from page_reading import (
    LONG_RUN,
    download,
    file,
    give,
    kept,
    pass_step,
    pasted,
    pause,
    results,
    status,
    step,
)
from playwright.sync_api import expect

SHORT = "#/compare?preset=micro&steps=3&samplers=teacher"
OWN = SHORT + "&data=own"
FIRST, SECOND = (
    "".join(f"{word} {number}\tthé {number} {word}\n" for number in range(30))
    for word in ("café", "crème")
)


def notice(page):
    return page.get_by_role("note")


def test_an_exercise_neither_shows_nor_hands_in_a_comparison_that_trains_behind_it(visit, address):
    page = visit(LONG_RUN + "&samplers=quick=teacher steps=2,noise")
    button(page, "Train").click()
    pass_step(page, 20)
    page.goto(address + SHORT + "&hide=setup&question=Why")
    expect(status(page)).to_contain_text("Another setup is training: quick, noise")
    expect(page.get_by_role("table")).to_have_count(0)
    assert "quick" not in download(page, "Save report")
    assert_accessible(page)

    button(page, "Go to that comparison").click()
    expect(status(page)).to_contain_text("tokens/s")
    expect(page.get_by_role("region", name="Exercise")).to_have_count(0)
    page.go_back()
    expect(page.get_by_role("table")).to_have_count(0)
    page.reload()
    expect(notice(page)).to_contain_text("not the open one")
    train(page)
    report = download(page, "Save report")
    assert f">{results(page)['teacher']['PPL']}<" in report and "quick" not in report
    expect(kept(page)).to_have_count(2)


def test_links_that_differ_only_in_their_corpus_each_show_their_own_results(visit, address):
    first, second = (f"{OWN}&question=Why&corpus={quote(text)}" for text in (FIRST, SECOND))
    page = visit(first)
    train(page)
    before = results(page)

    page.goto(address + second)
    expect(pasted(page)).to_have_value(SECOND)
    expect(status(page)).to_have_text("Nothing is running.")
    assert "café" not in download(page, "Save report")
    train(page)
    expect(kept(page).nth(0)).to_contain_text("It has the form's setup")
    expect(kept(page).nth(1)).to_contain_text("Unlike the form, it has the corpus pasted.tsv")

    page.goto(address + first)
    expect(pasted(page)).to_have_value(FIRST)
    expect(page.get_by_role("table", name="Replies to test")).to_contain_text("café")
    assert results(page) == before


def test_results_are_marked_while_the_form_holds_another_setup(visit):
    page = visit(OWN + "&clip=2&question=Why")
    pasted(page).fill(FIRST)
    train(page)
    for change, made_with in [
        (lambda: page.get_by_label("Preset").select_option("tiny"), "preset=micro"),
        (lambda: page.get_by_label("More settings").fill("dropout=0"), "clip=2; the default"),
        (lambda: page.get_by_label("noise", exact=True).check(), "samplers=teacher"),
        (lambda: pasted(page).fill(SECOND), "the corpus pasted.tsv"),
    ]:
        expect(notice(page)).to_have_count(0)
        change()
        expect(notice(page)).to_contain_text(f"another setup's. They were made with {made_with}")
        assert "café" not in download(page, "Save report")
        button(page, "Put that setup back").click()
    page.get_by_label("Device").select_option("cpu")
    expect(notice(page)).to_have_count(0)
    assert "café" in download(page, "Save report")
    expect(pasted(page)).to_have_value(SECOND)


def test_each_kept_run_says_how_it_differs(visit):
    page = visit(SHORT + "&dropout=0.2")
    train(page)
    page.get_by_label("More settings").fill("dropout=0")
    assert_accessible(page)
    train(page)
    expect(kept(page)).to_contain_text(["It has the form's setup", "it has dropout=0.2."])


def test_columns_typed_while_a_file_is_read_are_that_files(visit):
    page = visit(OWN)
    pasted(page).fill(SECOND)
    page.evaluate("""() => {
        const read = Blob.prototype.arrayBuffer, held = Promise.withResolvers();
        Blob.prototype.arrayBuffer = function () {
            window.letRead = held.resolve;
            return held.promise.then(() => read.call(this));
        };
    }""")
    give(page, "Choose files", file("slow.tsv", FIRST.encode()))
    page.wait_for_function("() => window.letRead")
    page.get_by_label("Columns").fill("2,1")
    page.evaluate("() => window.letRead()")
    expect(page.locator("#reading")).to_contain_text("thé 0 café → café 0")


def test_an_encoding_and_columns_belong_to_their_file(visit):
    page = visit(OWN)
    report, encoding = page.locator("#reading"), page.get_by_label("Encoding")

    def choose_old_file():
        encoding.fill("windows-1252")
        give(page, "Choose files", file("old.tsv", FIRST.encode("cp1252")))
        page.get_by_label("Columns").fill("2,1")
        expect(report).to_contain_text("thé 0 café → café 0")

    choose_old_file()
    page.get_by_label("Corpus", exact=True).select_option("translate")
    expect(page.get_by_label("More settings")).to_have_value("")
    page.get_by_label("Corpus", exact=True).select_option("own")
    expect(encoding).to_have_value("windows-1252")
    give(page, "Choose files", file("new.tsv", SECOND.encode()))
    expect(report).to_contain_text("crème 0 → thé 0 crème")

    pasted(page).fill(SECOND)
    choose_old_file()
    button(page, "Use this text").click()
    expect(report).to_contain_text("crème 0 → thé 0 crème")
    encoding.fill("windows-1252")
    train(page)
    expect(page.get_by_role("table", name="Replies to test")).to_contain_text("crème")


def test_a_shipped_corpus_takes_no_encoding_from_a_link(visit):
    page = visit(SHORT + "&data=booking-zh&encoding=windows-1252")
    train(page)
    replies = page.get_by_role("table", name="Replies to test")
    expect(replies).to_contain_text(re.compile("[\u4e00-\u9fff]"))


def test_samplers_of_different_speeds_pause_at_one_step(visit):
    page = visit(LONG_RUN + "&samplers=teacher,sentence-oracle&start=0")
    button(page, "Train").click()
    pass_step(page, 60)
    paused_at = pause(page)
    expect(status(page)).to_have_text(f"Paused at step {paused_at} of 100000")
    assert [int(row["step"]) for row in results(page).values()] == [paused_at] * 2
    page.get_by_role("link", name="Inspect").click()
    expect(page.locator("#passes")).to_contain_text(f"after {paused_at} updates")


@pytest.mark.parametrize("leave", ["reset", "reload"])
def test_a_kept_row_gives_the_step_at_which_it_opens(visit, address, leave):
    page = visit(LONG_RUN + "&samplers=teacher")
    button(page, "Train").click()
    pass_step(page, 150)
    reached = step(page)
    if leave == "reset":
        button(page, "Reset").click()
        expect(status(page)).to_have_text("Nothing is running.")
    else:
        expect(kept(page)).not_to_contain_text("step 0 ")
    page.goto(address + "icon.svg")
    page.goto(address + SHORT)
    listed = int(re.search(r"step (\d+)", kept(page).inner_text())[1])
    button(kept(page), "Open").click()
    expect(status(page)).to_have_text(f"Paused at step {listed} of 100000")
    assert listed >= (reached if leave == "reset" else 1)


def test_inspect_starts_the_runs_on_screen_again_and_not_the_form(visit):
    page = visit(SHORT)
    train(page)
    page.get_by_label("Steps", exact=True).fill("5")
    page.get_by_role("link", name="Inspect").click()
    button(page, "Start again").click()
    finish(page)
    assert step(page) == 3
