"""Runs the jax-js peer in a tab of its own."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Route

from bench import process
from bench.places import JAX_JS, PEER_PYTHON, ROOT

# jax-js uses every core in a cross-origin isolated page, and otherwise one.
VARIANTS = {
    "threads": {
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cross-Origin-Embedder-Policy": "require-corp",
    },
    "one thread": {},
}
FOLDERS = {"jax": JAX_JS / "dist", "peer": ROOT / "bench" / "peers" / "jax-js"}
PREPARE = """async (job) => {
    const { prepare } = await import("/peer/train.js");
    window.timed = await prepare(JSON.parse(job));
    return crossOriginIsolated;
}"""


def version() -> str:
    return str(json.loads((JAX_JS / "package.json").read_text("utf-8"))["version"])


def export(run: Path, batches: int) -> str:
    return process.run([PEER_PYTHON, "-m", "bench.peers.export", run, str(batches)]).output


@contextmanager
def warm(
    browser: Browser, address: str, variant: str, job: str
) -> Iterator[Callable[[float], dict[str, Any]]]:
    """Gives a function that trains for some seconds. `address` lends the tab a local origin."""

    def answer(route: Route) -> None:
        *_, folder, name = route.request.url.split("/")
        if folder in FOLDERS:
            route.fulfill(path=FOLDERS[folder] / name, content_type="text/javascript")
        else:
            route.fulfill(body="", content_type="text/html", headers=VARIANTS[variant])

    with browser.new_context() as context:
        context.route("**/*", answer)
        tab = context.new_page()
        tab.goto(address)
        if tab.evaluate(PREPARE, job) != bool(VARIANTS[variant]):
            raise process.Failure(f"the browser would not run jax-js with {variant}")
        yield lambda seconds: tab.evaluate("(seconds) => timed(seconds)", seconds)
