"""Trains the default comparison in Chromium and writes `docs/screenshot.png`.

Build the page first, with `scripts/demo --build`.
"""

from page_driver import ROOT, launch, serve, train
from playwright.sync_api import expect, sync_playwright

PICTURE = ROOT / "docs" / "screenshot.png"


def main() -> None:
    with serve() as address, sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1180, "height": 900})
        page.goto(address)
        train(page, seconds=1800)
        last_step = page.get_by_role("status").inner_text().split()[-1]
        for reply in page.get_by_role("region", name="Replies").get_by_role("group").all():
            expect(reply).to_contain_text(f"at step {last_step}")
        page.mouse.move(0, 0)
        page.screenshot(path=PICTURE, full_page=True)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
