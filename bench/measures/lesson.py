"""The lesson's races, from pressing Train to the result, on the page's CPU."""

import json
import time
from collections.abc import Iterator
from functools import partial

from page_driver import ROOT, train

from bench.case import Case, Result
from bench.measures.page import chromium
from bench.our_page import PATIENCE_SECONDS
from bench.rig import Rig, column
from bench.rows import Row

# The short race has three minutes on a device that is four times slower.
SECONDS = {"grammar": 60, "short": 180 / 4}


def cases(rig: Rig) -> Iterator[Case]:
    races = json.loads((ROOT / "public/recorded/race.json").read_text("utf-8"))["races"]
    for race in races:
        if race["name"] in SECONDS:
            run = partial(measure, rig, race["name"], race["query"])
            yield Case(f"lesson {race['name']}", "grammar", "", run)


def measure(rig: Rig, name: str, query: str) -> Result:
    def visit() -> dict[str, float]:
        with chromium() as (browser, address):
            page = browser.new_page()
            page.goto(f"{address}#/compare?{query}")
            started = time.perf_counter()
            train(page, PATIENCE_SECONDS)
            return {"seconds": time.perf_counter() - started}

    seconds = column(rig.alternate(visits=visit)["visits"], "seconds")
    return Result([Row(f"Page, the `{name}` race", "s", seconds, target=("≤", SECONDS[name]))])
