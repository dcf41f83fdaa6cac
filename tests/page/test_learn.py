"""The lesson, step by step, on its recordings and live."""

import json
import math
import re

import pytest
from page_access import assert_accessible
from page_driver import ROOT, button, finish
from page_figures import cells, matrix, settled, tape
from page_reading import worker_with
from playwright.sync_api import expect

RECORDED = ROOT / "public" / "recorded"
RACES = json.loads((RECORDED / "race.json").read_text())["races"]


def step(visit, number, keys="", **options):
    page = visit(f"#/learn?step={number}{keys}", **options)
    settled(page)
    return page


def figure(page):
    return page.locator(".showing").first


def recorded_score(racer, measure, race=RACES[0]):
    runs = next(each["runs"] for each in race["racers"] if each["name"] == racer)
    return runs[0]["scores"][race["measures"].index(measure)]


@pytest.mark.parametrize("width", [360, 1180])
def test_next_leads_through_seven_accessible_steps(visit, width):
    page = visit(width=width)
    headings = set()
    for number in range(1, 8):
        current = page.get_by_role("navigation", name="Steps", exact=True).locator("[aria-current]")
        expect(current).to_contain_text(str(number))
        settled(page)
        expect(page.locator(".badge").first).to_have_text("Recorded")
        assert_accessible(page)
        headings.add(page.locator("h1").inner_text())
        page.locator(".onward .primary").press("Enter")
        if number < 7:
            expect(page.locator("h1")).to_be_focused()
    assert len(headings) == 7
    expect(page).to_have_url(re.compile("#/compare"))


def test_the_decoder_reads_gold_whatever_it_guessed_and_opens_without_a_worker(visit):
    page = step(visit, 1)
    reads, guesses, labels = tape(page)
    assert reads[1:] == labels[:-1]
    assert guesses != labels
    fetched = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert not any("worker" in name for name in fetched)

    page.get_by_role("radio", checked=True).press("ArrowRight")
    expect(page.locator(".finding")).to_contain_text("At position 2")
    page.get_by_label("Gold reply").select_option("1")
    expect(page.locator(".tape label").first).to_contain_text("should sayno")
    reads, _, labels = tape(page)
    assert reads[1:] == labels[:-1]


def test_a_wrong_word_derails_the_reply_and_its_own_word_does_not(visit):
    page = step(visit, 2)
    [own] = tape(page)
    words = page.get_by_role("radiogroup", name="Put in place of word 6")
    words.get_by_role("radio", name="hungry").check()
    expect(page.locator(".swap")).to_contain_text("It derails")
    assert cells(page.locator(".swap"))[:6] == [*own[:5], "hungry"]
    wrong, derailed = map(int, re.findall(r"\d+", page.locator(".tally").inner_text())[:2])
    assert derailed == words.locator(".wrong").count() > wrong / 2

    words.get_by_role("radio", name=f"{own[5]} , no mistake").check()
    expect(page.locator(".swap")).to_contain_text("No mistake")
    assert cells(page.locator(".swap")) == own


def test_a_word_in_its_own_place_does_not_derail_a_reply_that_was_already_wrong(visit):
    page = step(visit, 2, "&model=adapbridge")
    page.get_by_label("Context").select_option(label="fancy a thriller on friday?")
    remark = page.locator(".remark")
    expect(remark).to_contain_text("Even with no swap, this model's reply goes wrong")
    first_wrong = int(re.findall(r"\d+", remark.inner_text())[0])
    [own] = tape(page)
    for place in (first_wrong - 1, first_wrong, first_wrong + 1):
        page.locator(".tape input").nth(place - 1).check()
        words = page.get_by_role("radiogroup", name=f"Put in place of word {place}")
        settled(page)
        name = re.compile(f"^{re.escape(own[place - 1])}( ,|$)")
        words.get_by_role("radio", name=name).first.check()
        verdict = "No mistake of yours" if place < first_wrong else "Already wrong"
        expect(page.locator(".swap")).to_contain_text(verdict)
        assert cells(page.locator(".swap")) == own
    expect(words.locator(".wrong")).to_have_count(0)
    expect(page.locator(".tally")).to_contain_text("Pick an earlier word")


def test_the_error_by_position_is_the_recorded_one(visit):
    page = step(visit, 3)
    for racer in ("teacher", "noise"):
        page.get_by_label("Trained with").select_option(racer)
        ratio = recorded_score(racer, "regret") / recorded_score(racer, "error_on_gold")
        expect(page.locator(".finding")).to_contain_text(f"{ratio:.1f} times as much")


def test_shared_words_are_marked_in_the_visitors_own_replies(visit):
    page = step(visit, 4)
    dialogue = page.get_by_role("group", name="Dialogue")
    expect(dialogue.locator("mark").first).to_be_visible()
    dialogue.get_by_text("Edit the replies").click()
    dialogue.get_by_role("textbox").fill("i like <b>tea\ni like jam\nno")
    expect(dialogue.locator("mark")).to_have_text(["i", "like", "i", "like"])
    expect(dialogue.locator("b")).to_have_count(0)
    # 4 of the 8 words are in one of the 2 other replies.
    expect(dialogue.locator(".finding")).to_contain_text("25%")
    assert cells(page.locator(".path"))[:2] == ["i", "like"]


def test_mixing_splices_two_replies_and_keeping_gold_does_not(visit):
    page = step(visit, 5)
    expect(figure(page)).to_contain_text("A splice.")
    gold, predicted, fed = tape(page)
    assert all(word in pair for word, *pair in zip(fed, gold, predicted, strict=True))
    for sampler in ("word-oracle", "sentence-oracle"):
        page.get_by_role("combobox", name="Sampler").select_option(sampler)
        page.get_by_role("slider").fill("0")
        expect(page.locator(".coin")).to_contain_text(f"{len(gold)} of {len(gold)} inputs")
        page.get_by_role("slider").fill("1")
        expect(figure(page)).to_contain_text("No splice. No word changed.")


def test_the_mask_feeds_exactly_the_predictions_over_the_threshold(visit):
    page = step(visit, 6)
    expect(page.locator(".coin")).to_contain_text("this reply is mixed")
    page.get_by_role("slider", name="α").fill("1")
    passed = []
    for beta in (0.0, 0.9, 0.999):
        page.get_by_role("slider", name="β cosine").fill(f"{beta:g}")
        expect(page.locator(".matrix thead")).to_contain_text(f"> {beta:.3f}")
        gold, predicted, fed = tape(page)
        rows = matrix(page)
        for row, *words in zip(rows, gold, predicted, fed, strict=True):
            assert row.best == pytest.approx(max(row.cosines), abs=0.011)
            assert row.passes == (row.best > beta) or abs(row.best - beta) < 0.001
            assert words[2] == (words[1] if row.passes else words[0])
        passed.append(sum(row.passes for row in rows))
    assert passed[0] > passed[1] > passed[2]


@pytest.mark.parametrize("scope", ["reference", "prefix", "aligned"])
def test_at_a_threshold_of_one_only_the_same_word_in_scope_passes(visit, scope):
    page = step(visit, 6, f"&learn.alpha=1&learn.beta=1&learn.scope={scope}")
    expect(page.locator(".rule")).to_contain_text("close if it is the same word")
    gold, candidates, _ = tape(page)
    for at, (row, candidate) in enumerate(zip(matrix(page), candidates, strict=True)):
        scopes = {"reference": range(len(gold)), "prefix": range(at + 1), "aligned": [at]}
        compared = [column for column, cosine in enumerate(row.cosines) if cosine is not None]
        assert compared == list(scopes[scope])
        same = any(gold[column] == candidate for column in compared)
        assert row.verdict == ("same word" if same else "no")
    expect(page.locator(".matrix .best:empty")).to_have_count(0)


def test_the_sliders_follow_the_papers_equations_and_stand_in_the_link(visit):
    page = step(visit, 6, "&learn.beta=0.1")
    for name, value in {"n epoch": "30", "k gentle": "2", "w start": "26", "γ": "0.5"}.items():
        page.get_by_role("slider", name=name).fill(value)
    alpha = 1 - 2 / (2 + math.exp((30 - 26) / 2))
    for _ in range(2):
        expect(page.locator(".coin")).to_contain_text(f"α = {alpha:.3f}")
        expect(page.locator(".matrix thead")).to_contain_text(f"> {0.5 + 0.5 * alpha:.3f}")
        page.reload()


def test_adapbridge_repeats_a_word_where_teacher_forcing_does_not(visit):
    page = step(visit, 6)

    def repeats(racer):
        share = page.get_by_role("group", name=racer, exact=True).locator("strong").inner_text()
        return float(share.removesuffix("%"))

    assert repeats("teacher") < 2
    assert repeats("adapbridge") > 10


def test_a_link_hides_the_text_and_any_control(visit):
    page = step(visit, 6, "&hide=header,steps,text,gamma,matrix,live")
    expect(page.get_by_role("slider")).to_have_count(5)
    expect(page.get_by_role("table")).to_have_count(0)
    expect(page.get_by_role("link", name="Next")).to_have_count(0)
    expect(page.get_by_text("Each training step has two passes")).to_be_hidden()
    assert_accessible(page)


def assert_verdicts_fit_the_table(page):
    """Gives the table's scores, by measure and racer."""
    head, *rows = [row.split("\t") for row in page.locator(".verdicts tr").all_inner_texts()]
    scores, words = {}, []
    for label, *numbers, duel in rows:
        scores[label] = dict(zip(head[1:-1], (float(n.strip("%")) for n in numbers), strict=True))
        lead = scores[label]["adapbridge"] - scores[label]["teacher"]
        words.append(duel.split()[0])
        if lead:
            assert words[-1] == ("wins" if (lead > 0) == ("%" in numbers[0]) else "loses")
    said = page.locator(".verdicts")
    expect(said).to_contain_text(
        f"wins on {words.count('wins')} and loses on {words.count('loses')}"
    )
    recovery = scores["Recovery"]
    expect(said).to_contain_text(f"Recovery: {max(recovery, key=recovery.get)} wins")
    return scores


def test_the_race_says_why_its_chart_and_its_table_differ(visit):
    page = step(visit, 7, "&learn.measure=regret")
    expect(page.locator(".plot")).to_contain_text("validation")
    expect(page.locator(".verdicts thead")).to_contain_text("test")
    at = RACES[0]["measures"].index("regret")
    runs = [racer["runs"][0] for racer in RACES[0]["racers"]]
    ends = [(run["curves"][at][-1], run["scores"][at]) for run in runs]
    chart, table = max(ends, key=lambda end: abs(end[0] - end[1]))
    expect(page.locator(".validation")).to_contain_text(
        f"{chart:.3f} in the chart, and {table:.3f}"
    )


def test_the_race_runs_live_and_every_step_then_shows_that_run(visit):
    page = step(visit, 7)
    recorded = assert_verdicts_fit_the_table(page)
    assert recorded["Recovery"]["noise"] == round(recorded_score("noise", "recovery"), 1)
    expect(page.locator("#estimate")).to_contain_text("on this device's CPU")

    button(page, "Start the race").click()
    expect(page.locator(".verdicts")).to_contain_text("The verdicts come when")
    expect(page.locator(".other-setup")).to_have_count(0)
    page.get_by_label("Seed").fill("77")
    page.get_by_label("Seed").press("Enter")
    expect(page.locator(".other-setup")).to_contain_text("another setup, with seed 11. Seed 77")
    expect(page.get_by_role("status")).to_contain_text("Another setup is training")
    expect(page.locator(".verdicts table")).to_be_visible(timeout=600_000)
    expect(page.locator(".other-setup")).to_be_visible()
    page.get_by_label("Seed").fill("11")
    page.get_by_label("Seed").press("Enter")
    finish(page)
    expect(page.locator(".other-setup")).to_have_count(0)
    expect(page.locator(".badge")).to_have_text("Live")
    live = assert_verdicts_fit_the_table(page)
    assert live != recorded
    assert_accessible(page)

    page.get_by_role("link", name="The error").click()
    regret = live["R, the error on its own prefixes"]["teacher"]
    expect(page.locator(".finding", has_text=f"{regret:.3f} on its own")).to_be_visible()
    page.get_by_role("link", name="Inference").click()
    settled(page)
    expect(page.locator(".badge")).to_have_text("Live")
    button(page, "Reset").click()
    expect(page.locator(".badge")).to_have_text("Recorded")


def test_a_slow_device_is_offered_the_shorter_race(visit):
    # The worker times itself by this clock, so its steps seem to take 50 times as long.
    slow = "const now = performance.now.bind(performance); performance.now = () => 50 * now();"
    page = step(visit, 7, files=worker_with(slow))
    button(page, "Take the shorter race").click()
    expect(page.get_by_role("combobox", name="Race")).to_have_value("short")


def test_a_missing_recording_is_named(visit):
    page = visit("#/learn?step=3", files={"recorded/race.json": {"status": 404}})
    expect(page.get_by_role("alert")).to_contain_text("could not load recorded/race.json")
