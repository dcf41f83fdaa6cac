"""The page trains, replies, pauses and resets."""

import re

from page_driver import button, train
from page_reading import download, records, reply, results, step
from playwright.sync_api import expect

LONG_RUN = "#/compare?preset=micro&steps=100000"
ANIMALS = ["cat", "dog", "owl", "fox", "hen", "bee"]
COLOURS = ["red", "blue", "green", "black", "white", "pink", "grey", "brown"]


def corpus(pairs):
    """Stands in for the default corpus."""
    return {"corpora/booking.tsv": {"body": "".join(f"{a}\t{b}\n" for a, b in pairs)}}


def test_it_learns_a_small_task_and_replies(visit):
    task = [(f"{c} {a}", f"the {a} is {c}") for a in ANIMALS for c in COLOURS]
    page = visit("#/compare?preset=micro&steps=200&dropout=0", files=corpus(task))
    train(page)

    assert step(page) == 200
    scores = results(page)
    assert list(scores) == ["teacher", "adapbridge"]
    for sampler, row in scores.items():
        # Without reading the context, the best is (6 × 8)^(1/5) = 2.17.
        assert float(row["PPL"]) < 1.5
        assert float(row["BLEU-4"]) > 90
        for context, answer in [task[0], task[-1]]:
            page.get_by_label("Context").fill(context)
            expect(reply(page, sampler)).to_have_text(answer)
    assert float(scores["teacher"]["accepted"]) == 0 < float(scores["adapbridge"]["accepted"])

    for chart in ("Training loss", "Validation perplexity"):
        expect(page.get_by_role("img", name=chart).locator("polyline")).to_have_count(2)
    trace = page.get_by_role("region", name="What the model read")
    expect(trace.get_by_role("group", name="adapbridge")).to_contain_text("the")
    saved = records(download(page, "teacher: metrics.jsonl"))
    assert [r["step"] for r in saved if r["event"] == "progress"][-1] == 200
    assert f">{scores['adapbridge']['PPL']}<" in download(page, "report.html")


def test_it_stays_responsive_and_shows_live_values(visit):
    page = visit("#/compare?preset=small&steps=100000&log_every=1")
    button(page, "Train").click()
    before = step(page)
    longest_wait = page.evaluate(
        """async () => {
            let longest = 0;
            for (let tick = 0; tick < 100; tick++) {
                const start = performance.now();
                await new Promise(resolve => setTimeout(resolve, 20));
                longest = Math.max(longest, performance.now() - start);
            }
            return longest;
        }"""
    )
    assert longest_wait < 300
    expect(page.get_by_role("status")).not_to_contain_text(f"step {before} ")
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"tokens/s · .* left"))
    assert float(results(page)["teacher"]["loss"]) > 0


def test_pause_holds_the_step_and_resume_goes_on(visit):
    page = visit(LONG_RUN)
    button(page, "Train").click()
    button(page, "Pause").click()
    expect(page.get_by_role("status")).to_contain_text("Paused")
    # A step that was under way still ends.
    page.wait_for_timeout(1000)
    paused_at = step(page)
    page.wait_for_timeout(1000)
    assert step(page) == paused_at

    button(page, "Resume").click()
    expect(page.get_by_role("status")).not_to_contain_text(f"step {paused_at} ")
    assert step(page) > paused_at


def test_reset_closes_the_workers_and_the_page_trains_again(visit):
    page = visit(LONG_RUN)
    button(page, "Train").click()
    assert step(page) > 0
    busy = page.workers
    assert len(busy) == 2

    with busy[0].expect_event("close"), busy[1].expect_event("close"):
        button(page, "Reset").click()
    expect(page.get_by_role("status")).not_to_contain_text("step")
    assert results(page) == {}

    page.get_by_label("Steps").fill("3")
    train(page)
    assert step(page) == 3


def test_a_loss_that_turns_nan_is_an_error(visit):
    page = visit("#/compare?preset=micro&steps=200&samplers=teacher&learning_rate=1e30&clip=0")
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("loss")
    expect(button(page, "Train")).to_be_enabled()


def test_markup_stays_text(visit):
    markup = "<img src=x>"
    files = corpus((f"<b>{number}</b>", markup) for number in range(20))
    query = "preset=micro&steps=150&tokenizer=char&samplers=adapbridge&start=0.9&alpha=1&dropout=0"
    page = visit(f"#/compare?{query}", files=files)
    train(page)
    page.get_by_label("Context").fill("<b>1</b>")

    expect(reply(page, "adapbridge")).to_contain_text("<img")
    expect(page.get_by_role("region", name="What the model read")).to_contain_text("<b>")
    page.get_by_label("More settings").fill(markup)
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("<img src")
    expect(page.locator("main img, main b")).to_have_count(0)
    report = download(page, "report.html")
    assert "&lt;img" in report and "<img" not in report
