"""The page: training on the CPU against jax-js, one reply, and the wait for the first step."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from statistics import median
from typing import Any

from page_driver import launch, serve
from playwright.sync_api import Browser, Error, sync_playwright

from bench import jax_js, our_page
from bench.case import Case, Result
from bench.corpora import Corpus, read_lines
from bench.ours import speed_job
from bench.process import Failure
from bench.rig import Rig, column
from bench.rows import Row

# Enough for a few seconds, and for `tiny` to reply in whole sentences.
STEPS_A_SECOND = {"tiny": 50, "small": 10}
# jax-js compiles the whole step again for each batch's shape.
PEER_BATCHES = 3
REPLIES = 20
# How the page reads its default corpus.
TOKENS = {"tokenizer": "word", "lowercase": True, "max_length": 48}


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("dialogue"):
        for preset in STEPS_A_SECOND:
            yield Case("page", corpus.name, preset, partial(race, rig, corpus, preset))
    for device in ("cpu", "gpu"):
        yield Case(f"page opening {device}", "booking", "tiny", partial(opening, rig, device))


@contextmanager
def chromium(webgpu: bool = False) -> Iterator[tuple[Browser, str]]:
    """A fresh browser, with no compiled shader in its cache, and the page's address."""
    try:
        with (
            serve() as address,
            sync_playwright() as driver,
            launch(driver, webgpu=webgpu) as browser,
        ):
            yield browser, address
    except (Error, FileNotFoundError) as error:
        raise Failure(str(error)) from error


def race(rig: Rig, corpus: Corpus, preset: str) -> Result:
    seconds = rig.options.seconds
    job = speed_job(corpus, preset, **TOKENS)
    run, _ = rig.ours.probe(job, seconds)
    exported = jax_js.export(run, PEER_BATCHES)
    text = "".join(f"{context}\t{reply}\n" for context, reply in corpus.pairs("train"))
    contexts = list(islice(read_lines(corpus.test_contexts(rig.scratch)), REPLIES))
    steps = max(10, round(STEPS_A_SECOND[preset] * seconds))
    settings = {**job.settings, "preset": preset, "device": "cpu", "steps": steps, "log_every": 5}

    def ours() -> dict[str, Any]:
        with our_page.visit(browser, address, settings, text) as page:
            speed = our_page.training_speed(page)
            # The page asks for a reply as a run ends; that one must not be taken for ours.
            page.wait_for_timeout(500)
            waits = [our_page.reply_milliseconds(page, context) for context in contexts]
            return {"speed": speed, "reply_ms": median(waits)}

    def peer_speed(variant: str) -> float:
        with jax_js.warm(browser, address, variant, exported) as timed:
            return float(timed(seconds)["speed"])

    with chromium() as (browser, address):
        versions = f"jax-js {jax_js.version()} in Chromium {browser.version}"
        case = f"page {corpus.name} {preset} with {versions}"
        variant = rig.fastest(case, list(jax_js.VARIANTS), peer_speed)
        with jax_js.warm(browser, address, variant, exported) as timed:
            rounds = rig.alternate(ours=ours, peer=partial(timed, seconds))
    speeds = [column(rounds[side], "speed") for side in ("ours", "peer")]
    peer = f"{versions} ({variant})"
    rows = [
        Row("Page, training on the CPU", "tokens/s", speeds[0], speeds[1], peer),
        Row("Page, one reply on the CPU", "ms", column(rounds["ours"], "reply_ms")),
    ]
    return Result(rows, rounds)


def opening(rig: Rig, device: str) -> Result:
    def visit() -> dict[str, Any]:
        # A progress record reads from the device, so the first step is done and not just queued.
        settings = {"preset": "tiny", "device": device, "log_every": 1}
        with (
            chromium(webgpu=device == "gpu") as (browser, address),
            our_page.visit(browser, address, settings) as page,
        ):
            ready, step = our_page.first_step(page)
            return {"ready": ready, "step": step, "device": our_page.device(page)}

    visits = rig.alternate(visits=visit)["visits"]
    where = visits[0]["device"]
    rows = [
        Row(f"Page, opening, on {where}", "s", column(visits, "ready")),
        Row(f"Page, from Train to the first step, on {where}", "s", column(visits, "step")),
    ]
    return Result(rows)
