"""Swaps a word in the lesson's second step, in Chromium, and writes `docs/screenshot.png`.

Build the page first, with `scripts/demo --build`.
"""

from page_driver import ROOT, launch, serve
from playwright.sync_api import expect, sync_playwright

PICTURE = ROOT / "docs" / "screenshot.png"


def main() -> None:
    with serve() as address, sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1180, "height": 875})
        page.goto(address + "#/learn?step=2&learn.word=hungry")
        expect(page.get_by_text("wrong words that could stand here")).to_be_visible(timeout=60_000)
        page.screenshot(path=PICTURE)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
