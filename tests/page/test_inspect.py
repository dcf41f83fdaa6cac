"""One pair's two passes, in recorded models and in paused runs."""

import pytest
from page_access import assert_accessible
from page_driver import button
from page_figures import matrix, settled, tape
from playwright.sync_api import expect


def heading(page):
    return page.locator("#passes")


@pytest.mark.parametrize("width", [360, 1180])
def test_it_opens_on_a_recorded_model_and_walks_its_pairs(visit, width):
    page = visit("#/inspect", width=width)
    first = tape(page)
    expect(heading(page)).to_contain_text("pair 1 of")
    expect(page.locator(".coin")).to_contain_text("The coin drew")
    assert len(matrix(page)) == len(first[0])
    expect(page.get_by_role("group", name="Nearest to")).to_be_visible()
    assert_accessible(page)
    button(page, "Next pair").click()
    expect(heading(page)).to_contain_text("pair 2 of")
    assert tape(page) != first


def test_a_typed_pair_shows_its_synonyms_as_neighbours(visit):
    page = visit("#/inspect?model=grammar-teacher")
    settled(page)
    expect(page.locator(".coin")).to_contain_text("teacher forcing")
    page.get_by_role("combobox", name="Pair").select_option("typed")
    page.get_by_label("Gold reply").fill("the film looks great <img src=x>")
    page.get_by_label("Gold reply").press("Enter")
    expect(page.locator(".tape label").first).to_contain_text("goldthe")
    expect(page.locator("main img")).to_have_count(0)
    page.get_by_role("radio").nth(3).check()
    nearest = page.get_by_role("group", name="Nearest to “great”").locator(".name")
    expect(nearest).to_have_count(6)
    assert set(nearest.all_inner_texts()[:2]) == {"wonderful", "fantastic"}


def test_another_sampler_can_be_tried_and_a_bad_setting_is_named(visit):
    page = visit("#/inspect?model=grammar-teacher")
    page.get_by_role("combobox", name="Sampler").select_option("adapbridge")
    expect(page.locator(".coin")).to_contain_text("under α = 1.000")
    page.get_by_label("Its settings").fill("alpha=2")
    page.get_by_label("Its settings").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("alpha")
    page.get_by_role("combobox", name="Sampler").select_option("scheduled")
    expect(page.locator(".coin")).to_contain_text("Each word has its own coin")
    expect(page.get_by_role("alert")).to_have_count(0)


def tried(visit, sampler, keys=""):
    page = visit(f"#/inspect?model=grammar-teacher&inspect.sampler={sampler}{keys}")
    settled(page)
    expect(page.get_by_role("combobox", name="Sampler")).to_have_value(sampler)
    return page


def test_random_words_are_not_the_models_and_noise_has_no_matrix(visit):
    page = tried(visit, "noise")
    gold, _, fed = tape(page)
    changed = sum(one != other for one, other in zip(gold, fed, strict=True))
    expect(page.locator(".coin")).to_contain_text(" random)")
    expect(page.locator(".decision")).to_contain_text("uniformly random word")
    assert page.locator(".tape .random").count() >= 2 * changed > 0
    expect(page.locator(".tape .said, #matrix")).to_have_count(0)
    assert_accessible(page)


def test_slips_shows_only_the_cosines_that_it_tested(visit):
    page = tried(visit, "slips", "&inspect.settings=share=0.6+fade=1")
    expect(page.locator(".rule")).to_contain_text("Only candidates that are not close are fed")
    rows = matrix(page)
    assert {bool(row.verdict) for row in rows} == {True, False}
    for at, (row, gold, candidate, fed) in enumerate(zip(rows, *tape(page), strict=True)):
        compared = [column for column, cosine in enumerate(row.cosines) if cosine is not None]
        assert compared == ([at] if row.verdict else [])
        assert fed == (candidate if row.verdict == "no" else gold)
    assert_accessible(page)


@pytest.mark.parametrize(
    ("sampler", "reason"), [("word-oracle", "sampled"), ("sentence-oracle", "beam search")]
)
def test_an_oracles_pick_is_explained_and_marked_among_the_bars(visit, sampler, reason):
    page = tried(visit, sampler, "&inspect.settings=schedule=constant+p=0+noise=3")
    expect(page.locator(".decision")).to_contain_text(reason)
    expect(page.locator(".decision")).to_contain_text("need not be the likeliest")
    candidate = page.locator(".tape label:has(:checked) .cell").nth(1).inner_text()
    marked = page.get_by_role("group", name="Pass 1").locator(".name", has_text="candidate")
    expect(marked).to_have_text(f"{candidate} candidate")
    expect(page.locator("#matrix")).to_have_count(0)


def test_an_unknown_word_is_named_and_an_empty_reply_leaves_no_figures(visit):
    page = tried(visit, "adapbridge", "&context=okapi&reply=the+zebra+looks+great")
    expect(page.locator(".remark")).to_contain_text("lacks “okapi”, “zebra”")
    assert [row.cosines[1] for row in matrix(page)] == [None] * 4
    page.get_by_label("Gold reply").fill("")
    page.get_by_label("Gold reply").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("the gold reply has 0 tokens")
    expect(page.locator(".tape, .matrix, .bars")).to_have_count(0)


def test_a_live_run_goes_on_one_step_at_a_time(visit):
    page = visit("#/inspect")
    button(page, "Start a live run, paused").click()
    seen = []
    for step in range(3):
        expect(heading(page)).to_contain_text(f"after {step} updates")
        seen.append(tape(page))
        button(page, "One step").click()
    assert seen[0] != seen[1] != seen[2]


def test_a_run_on_the_gpu_shows_its_shaders_matrix(visit):
    run = "data=grammar&preset=micro&samplers=adapbridge&start=0&alpha=1&beta=0.3&steps=100000"
    page = visit(f"#/compare?{run}&device=gpu", webgpu=True)
    button(page, "Train").click()
    button(page, "Pause").click(timeout=90_000)
    page.get_by_role("link", name="Inspect").click()
    expect(page.get_by_role("combobox", name="Model")).to_have_value("0")
    gold, predicted, fed = tape(page)
    for row, *words in zip(matrix(page), gold, predicted, fed, strict=True):
        assert row.best == pytest.approx(max(row.cosines), abs=0.011)
        assert row.passes == (row.best > 0.3) or abs(row.best - 0.3) < 0.001
        assert words[2] == (words[1] if row.passes else words[0])
