"""The page trains, replies, pauses and resets."""

import csv
import re
from xml.etree import ElementTree

from page_access import assert_accessible
from page_driver import button, train
from page_reading import (
    LONG_RUN,
    download,
    kept,
    pass_step,
    pause,
    records,
    reply,
    results,
    saved,
    status,
    step,
)
from playwright.sync_api import expect

ANIMALS = ["cat", "dog", "owl", "fox", "hen", "bee"]
COLOURS = ["red", "blue", "green", "black", "white", "pink", "grey", "brown"]


def corpus(pairs):
    """Stands in for the default corpus."""
    return {"corpora/booking.tsv": {"body": "".join(f"{a}\t{b}\n" for a, b in pairs)}}


def test_it_learns_a_small_task_and_replies(visit):
    task = [(f"{c} {a}", f"the {a} is {c}") for a in ANIMALS for c in COLOURS]
    page = visit("#/compare?preset=micro&steps=200&dropout=0&test_size=0", files=corpus(task))
    train(page)

    assert step(page) == 200
    scores = results(page)
    assert list(scores) == ["teacher", "adapbridge"]
    for sampler, row in scores.items():
        # Without reading the context, the best is (6 × 8)^(1/5) = 2.17.
        assert float(row["PPL"]) < 1.5
        assert float(row["BLEU-4"]) > 90
        for context, answer in [task[0], task[-1]]:
            page.get_by_label("Context", exact=True).fill(context)
            expect(reply(page, sampler)).to_have_text(answer)
    assert float(scores["teacher"]["accepted"]) == 0 < float(scores["adapbridge"]["accepted"])

    for chart in ("Training loss", "Validation perplexity"):
        expect(page.get_by_role("img", name=chart).locator("polyline")).to_have_count(2)
    trace = page.get_by_role("region", name="What the model read")
    expect(trace.get_by_role("group", name="adapbridge")).to_contain_text("the")
    log = records(download(page, "teacher: metrics.jsonl"))
    assert [r["step"] for r in log if r["event"] == "progress"][-1] == 200
    assert f">{scores['adapbridge']['PPL']}<" in download(page, "Save report")

    chart = page.get_by_role("group", name="Training loss").get_by_role("button", name="SVG")
    assert len(ElementTree.parse(saved(page, chart)).findall(".//{*}polyline")) == 2
    table = page.get_by_role("group", name="Results").get_by_role("button", name="CSV")
    rows = csv.DictReader(saved(page, table).read_text(encoding="utf-8-sig").splitlines())
    shown = {name: row["relevance"] for name, row in results(page, controls=True).items()}
    assert {row["sampler"]: row["relevance"] for row in rows} == shown
    assert list(shown) == ["teacher", "adapbridge", "constant", "echo"]
    assert shown["constant"] == "0.00" and float(shown["teacher"]) > 80


def test_dialogue_ends_in_a_conclusion_with_a_row_of_people_and_a_curve(visit):
    page = visit("#/compare?preset=micro&steps=100")
    train(page)
    expect(page.locator(".conclusion")).to_contain_text("On relevance")
    assert float(results(page, controls=True)["people"]["relevance"]) > 0
    curve = page.get_by_role("group", name="Relevance against variety")
    assert len(ElementTree.parse(saved(page, button(curve, "SVG"))).findall(".//{*}circle")) == 8


def test_it_shows_live_values_and_goes_on_behind_other_views(visit):
    page = visit(LONG_RUN)
    button(page, "Train").click()
    expect(status(page)).to_contain_text(re.compile(r"tokens/s · .* left"))
    assert float(results(page)["teacher"]["loss"]) > 0
    expect(reply(page, "teacher")).not_to_be_empty()

    before = step(page)
    page.get_by_role("link", name="Rate", exact=True).click()
    page.wait_for_timeout(1500)
    page.get_by_role("link", name="Compare", exact=True).click()
    assert step(page) > before


def test_it_trains_without_timers_as_in_a_hidden_tab_and_after_a_freeze(visit):
    page = visit(LONG_RUN)
    button(page, "Train").click()
    pass_step(page, 0)
    page.evaluate("() => { window.setTimeout = window.requestAnimationFrame = () => 0 }")
    before = step(page)
    expect(status(page)).not_to_contain_text(f"step {before} ")

    session = page.context.new_cdp_session(page)
    session.send("Page.setWebLifecycleState", {"state": "frozen"})
    page.wait_for_timeout(1000)
    session.send("Page.setWebLifecycleState", {"state": "active"})
    expect(status(page)).not_to_contain_text(f"step {step(page)} ")


def test_pause_holds_the_step_one_step_adds_one_and_resume_goes_on(visit):
    page = visit(LONG_RUN)
    button(page, "Train").click()
    pass_step(page, 0)
    paused_at = pause(page)
    before = {name: int(row["step"]) for name, row in results(page).items()}

    button(page, "One step").click(click_count=2)
    expect(status(page)).to_contain_text(f"Paused at step {paused_at + 2} ")
    page.wait_for_timeout(1000)
    after = {name: int(row["step"]) for name, row in results(page).items()}
    assert after == {name: step + 2 for name, step in before.items()}

    button(page, "Resume").click()
    pass_step(page, paused_at + 2)


def test_reset_closes_the_workers_keeps_the_runs_and_the_page_trains_again(visit):
    page = visit(LONG_RUN)
    button(page, "Train").click()
    pass_step(page, 0)
    busy = page.workers

    button(page, "Reset").click()
    expect(status(page)).to_have_text("Nothing is running.")
    expect(page.get_by_role("table")).to_have_count(0)
    # Of those, only the one for tables and files stays.
    for _ in range(100):
        if len(left := [worker for worker in page.workers if worker in busy]) == 1:
            break
        page.wait_for_timeout(100)
    assert len(left) == 1 < len(busy)

    page.get_by_label("Steps", exact=True).fill("3")
    train(page)
    assert step(page) == 3
    expect(kept(page)).to_have_count(2)


def test_the_grammar_shows_its_exposure_measures(visit):
    page = visit("#/compare?data=grammar&preset=micro&steps=30&validations=2")
    train(page)
    for chart, curves in [("R, the error", 2), ("Recovery", 2), ("Error along the reply", 4)]:
        expect(page.get_by_role("img", name=chart).locator("polyline")).to_have_count(curves)
    assert list(results(page, "Exposure bias")) == ["teacher", "adapbridge"]
    assert_accessible(page)


def test_markup_stays_text(visit):
    markup = "<img src=x>"
    files = corpus((f"<b>{number}</b>", markup) for number in range(20))
    query = "preset=micro&steps=150&tokenizer=char&samplers=adapbridge&start=0.9&alpha=1&dropout=0"
    page = visit(f"#/compare?{query}&test_size=0", files=files)
    train(page)
    page.get_by_label("Context", exact=True).fill("<b>1</b>")

    expect(reply(page, "adapbridge")).to_contain_text("<img")
    expect(page.get_by_role("region", name="What the model read")).to_contain_text("<b>")
    page.get_by_label("More settings").fill(markup)
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("<img src")
    expect(page.locator("main img, main b")).to_have_count(0)
    report = download(page, "Save report")
    assert "&lt;img" in report and "<img" not in report
