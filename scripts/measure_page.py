"""Measures the figures in docs/page.md, in Chromium on the CPU. It takes about five minutes.

Build the page first, with `scripts/demo --build`. Name some figures to measure those alone.
"""

import argparse
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from page_driver import button, finish, first_view, gzipped, launch, serve, train, trainer_files
from playwright.sync_api import Browser, Page, sync_playwright

RACE = "#/learn?step=7"
EVERY_SAMPLER = "teacher,scheduled,word-oracle,sentence-oracle,adapbridge,noise,slips"
RACERS = 5
ROUNDS = 20
# The browser reports no task under 50 ms.
WATCH_TASKS = """() => {
    window.tasks = [];
    const note = (list) => tasks.push(...list.getEntries().map((task) => task.duration));
    new PerformanceObserver(note).observe({type: "longtask"});
}"""


@contextmanager
def visit(browser: Browser, address: str) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1180, "height": 900}) as context:
        page = context.new_page()
        page.goto(address)
        yield page


def sizes(browser: Browser, address: str) -> Iterator[str]:
    with visit(browser, address) as page:
        files = first_view(page)
    yield f"First view: {gzipped(files) / 1e3:.0f} KB gzipped, in {len(files)} files"
    yield f"Trainer: {gzipped(trainer_files()) / 1e6:.2f} MB gzipped"


def estimated(page: Page) -> str:
    shown = page.locator("#estimate", has_text="about").inner_text(timeout=300_000)
    return shown.strip(". ")


def timed_race(page: Page) -> tuple[float, str, str]:
    """Starts training. Gives the seconds, the longest task, and what the page had estimated."""
    estimate = estimated(page)
    page.evaluate(WATCH_TASKS)
    began = time.monotonic()
    page.locator("main button.primary").click()
    finish(page, seconds=900)
    seconds = time.monotonic() - began
    page.wait_for_timeout(2000)
    longest = max(page.evaluate("tasks"), default=0)
    return seconds, f"{longest:.0f} ms" if longest else "under 50 ms", estimate


def race(browser: Browser, address: str) -> Iterator[str]:
    with visit(browser, address + RACE) as page:
        seconds, longest, estimate = timed_race(page)
    yield f"The default race: {seconds:.0f} s ({estimate}); longest main-thread task {longest}"


def slow(browser: Browser, address: str) -> Iterator[str]:
    """Three rivals as busy as the page leave it a quarter of the machine.

    Linux may share the cores out by session, so each has its own, as the browser does.
    """
    busy = ["sh", "-c", "while :; do :; done & " * max(RACERS, os.cpu_count() or 1) + "wait"]
    with ExitStack() as stack:
        for _ in range(3):
            rival = stack.enter_context(subprocess.Popen(busy, start_new_session=True))
            stack.callback(os.killpg, rival.pid, signal.SIGKILL)
        page = stack.enter_context(visit(browser, address + RACE))
        estimated(page)
        shorter = button(page, "Take the shorter race")
        offered = "shorter" if shorter.count() else "default"
        if shorter.count():
            shorter.click()
        seconds, _, estimate = timed_race(page)
        yield f"On a device four times slower, the {offered} race: {seconds:.0f} s ({estimate})"


def tasks(browser: Browser, address: str) -> Iterator[str]:
    query = f"data=grammar&preset=micro&steps=600&samplers={EVERY_SAMPLER}"
    with visit(browser, f"{address}#/compare?{query}") as page:
        _, longest, _ = timed_race(page)
    yield f"Seven samplers in Compare: longest main-thread task {longest}"


def resident_megabytes(browser: Browser, page: Page) -> float:
    """Of the processes that hold the page and its workers, once garbage is collected."""
    page.wait_for_timeout(3000)
    page.request_gc()
    page.wait_for_timeout(1000)
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    ids = ",".join(str(each["id"]) for each in processes if each["type"] == "renderer")
    listed = subprocess.run(["ps", "-o", "rss=", "-p", ids], capture_output=True, check=True)
    return sum(map(int, listed.stdout.split())) * 1024 / 1e6


def memory(browser: Browser, address: str) -> Iterator[str]:
    after = []
    with visit(browser, f"{address}#/compare?steps=20") as page:
        for done in range(1, ROUNDS + 1):
            train(page)
            button(page, "Reset").click()
            if done == 1 or done % 5 == 0:
                after.append(f"{resident_megabytes(browser, page):.0f} MB after {done}")
    yield f"Memory over rounds of training and reset: {', '.join(after)}"


Figure = Callable[[Browser, str], Iterator[str]]
FIGURES: dict[str, Figure] = {each.__name__: each for each in (sizes, race, slow, tasks, memory)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", nargs="*", metavar="|".join(FIGURES))
    chosen = parser.parse_args().figures or list(FIGURES)
    if unknown := set(chosen) - set(FIGURES):
        parser.error(f"unknown figure {unknown.pop()}")
    with serve() as address, sync_playwright() as playwright:
        for name in chosen:
            with launch(playwright) as browser:
                for line in FIGURES[name](browser, address):
                    print(line, flush=True)


if __name__ == "__main__":
    main()
