"""Our page, driven as a visitor drives it. Times are taken inside the page."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from page_driver import button, train
from playwright.sync_api import Browser, Page

from bench.ours import Settings, parse_records, steady_speed
from bench.process import Failure

PATIENCE_SECONDS = 300
STOPWATCH = Path(__file__).with_name("stopwatch.js")


@contextmanager
def visit(
    browser: Browser, address: str, settings: Settings, corpus: str | None = None
) -> Iterator[Page]:
    """A first visit, set to teacher forcing. `corpus` takes the place of the shipped one."""
    query = {key: str(value).lower() for key, value in settings.items()}
    with browser.new_context() as context:
        context.add_init_script(path=STOPWATCH)
        if corpus:
            context.route("**/corpora/booking.tsv", lambda route: route.fulfill(body=corpus))
        page = context.new_page()
        page.goto(f"{address}#/compare?data=booking&samplers=teacher&{urlencode(query)}")
        yield page


def first_step(page: Page) -> tuple[float, float]:
    """Seconds from opening to a device being ready, and from pressing Train to the first step."""
    ready, step = page.evaluate("(patience) => stopwatch.firstStep(patience)", PATIENCE_SECONDS)
    return ready, step


def training_speed(page: Page) -> float:
    try:
        train(page, PATIENCE_SECONDS)
    except (AssertionError, RuntimeError) as error:
        raise Failure(f"the page did not finish: {error}") from error
    with page.expect_download() as download:
        button(page, "metrics.jsonl").click()
    return steady_speed(parse_records(download.value.path().read_text("utf-8"), "progress"))


def reply_milliseconds(page: Page, context: str) -> float:
    return float(page.evaluate("(context) => stopwatch.reply(context)", context))


def device(page: Page) -> str:
    """The device's name in `Runs on NAME: REASON.`"""
    return page.locator("#device-report").inner_text().removeprefix("Runs on ").rsplit(": ", 1)[0]
