"""No slip of the hand in Compare loses a run or a corpus."""

import pytest
from page_access import assert_accessible
from page_driver import button, finish, train
from page_reading import (
    LONG_RUN,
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
MINE, OTHER = (
    "".join(f"{word} {number}\tyes {number}\n" for number in range(30))
    for word in ("mine", "other")
)
NO_STORAGE = "Object.defineProperty(window, 'indexedDB', {get() { throw new Error('denied') }})"


def test_a_double_click_deletes_once_and_undo_brings_the_runs_back_whole(visit):
    page = visit(SHORT)
    train(page)
    before = results(page)
    button(kept(page), "Delete").dblclick()
    expect(kept(page)).to_contain_text("Deleted.")
    expect(status(page)).to_have_text("Nothing is running.")
    assert_accessible(page)

    button(kept(page), "Undo").click()
    expect(kept(page)).to_contain_text("step 3 of 3")
    page.reload()
    button(kept(page), "Open").click()
    finish(page)
    assert results(page) == before


def test_pasted_text_outlasts_a_reload_a_file_a_kept_run_and_a_link(visit, address):
    page = visit(SHORT + "&data=own&clip=2")
    report = page.locator("#reading")
    pasted(page).fill(OTHER)
    train(page)
    pasted(page).fill(MINE)
    page.get_by_label("More settings").fill("dropout=0")
    page.reload()
    expect(page.get_by_role("note")).to_contain_text("the default dropout; the corpus")
    expect(report).to_contain_text("mine 0 → yes 0")

    def open_kept():
        button(page, "Reset").click()
        button(kept(page), "Open").click()

    for bring_another in [
        lambda: give(page, "Choose files", file("other.tsv", OTHER.encode())),
        open_kept,
        lambda: page.goto(address + SHORT + "&corpus=other+0,yes+0%0Aa,b%0Ac,d%0Ae,f"),
    ]:
        bring_another()
        expect(report).to_contain_text("other 0 → yes 0")
        expect(pasted(page)).to_have_value(MINE)
        button(page, "Use this text").click()
        expect(report).to_contain_text("mine 0 → yes 0")


def test_a_reload_keeps_an_untrained_form_and_a_trained_file(visit):
    page = visit("#/compare")
    page.get_by_label("Corpus", exact=True).select_option("own")
    page.get_by_label("Steps", exact=True).fill("3")
    pasted(page).fill(MINE)
    page.reload()
    expect(pasted(page)).to_have_value(MINE)
    give(page, "Choose files", file("other.tsv", OTHER.encode()))
    expect(page.locator("#reading")).to_contain_text("other.tsv")
    train(page)
    page.reload()
    assert step(page) == 3
    expect(page.locator("#reading")).to_contain_text("other.tsv")
    expect(page.get_by_role("note")).to_have_count(0)


def test_enter_adds_the_variants_and_starts_nothing(visit):
    page = visit(LONG_RUN)
    button(page, "Train").click()
    pass_step(page, 0)
    paused_at = pause(page)
    page.get_by_label("Steps", exact=True).press("Enter")
    page.get_by_text("One sampler under several settings").click()
    page.get_by_label("Values").press("Enter")
    expect(page.get_by_role("checkbox", name="gamma-", checked=True)).to_have_count(3)
    expect(status(page)).to_have_text(f"Paused at step {paused_at} of 100000")


def test_a_comparison_that_another_tab_deleted_is_stored_whole_again(visit):
    first = visit(LONG_RUN + "&data=own&samplers=teacher")
    pasted(first).fill(MINE)
    button(first, "Train").click()
    pass_step(first, 0)
    saved_at = pause(first)
    second = first.context.new_page()
    second.goto(first.url.split("?")[0])
    button(second, "Continue here").click()
    button(kept(second), "Delete").click()
    expect(kept(second)).to_contain_text("Deleted.")
    second.close()

    button(first, "Continue here").click()
    pass_step(first, saved_at)
    saved_at = pause(first)
    first.reload()
    button(first, "Resume").click()
    pass_step(first, saved_at)
    expect(first.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize("width", [360, 1180])
def test_a_wrong_file_is_refused_where_it_was_dropped_and_training_goes_on(visit, width):
    page = visit(LONG_RUN, width=width)
    button(page, "Train").click()
    pass_step(page, 0)
    give(page, "Open run files", file("notes.txt", b"hello"))
    alert = page.get_by_role("region", name="Kept runs").get_by_role("alert")
    expect(alert).to_contain_text("hold no run")
    expect(alert).to_be_in_viewport()
    expect(button(page, "Pause")).to_be_enabled()
    pass_step(page, step(page))


def test_runs_that_storage_refused_can_be_opened_again_after_a_reset(visit):
    page = visit(SHORT, script=NO_STORAGE)
    button(page, "Train").click()
    expect(page.get_by_role("table", name="Replies to test")).to_be_visible()
    before = results(page)
    button(page, "Reset").click()
    expect(kept(page)).to_contain_text("lost when the page closes")
    button(kept(page), "Open").click()
    expect(page.get_by_role("table", name="Replies to test")).to_be_visible()
    assert results(page) == before
