"""Reads the figures of Learn and Inspect."""

from typing import NamedTuple

from playwright.sync_api import expect


class Row(NamedTuple):
    """A cosine is None where the two words were not compared."""

    cosines: list[float | None]
    best: float | None
    verdict: str

    @property
    def passes(self):
        return self.verdict in ("yes", "same word")


def settled(page):
    """Waits until a figure shows and no question to a model is under way."""
    expect(page.locator(".tape label, .finding").first).to_be_visible(timeout=90_000)
    expect(page.locator("[aria-busy=true], .waiting")).to_have_count(0, timeout=90_000)
    expect(page.get_by_role("alert")).to_have_count(0)


def cells(holder):
    return holder.locator(".cell").all_inner_texts()


def tape(page):
    """Its rows, each a list of words."""
    settled(page)
    read = "columns => columns.map(c => [...c.querySelectorAll('.cell')].map(c => c.textContent))"
    return [list(row) for row in zip(*page.locator(".tape label").evaluate_all(read), strict=True)]


def number(text):
    return float(text) if text else None


def matrix(page):
    read = "rows => rows.map(row => [...row.querySelectorAll('td')].map(td => td.textContent))"
    return [
        Row([number(text) for text in cosines], number(best), verdict)
        for *cosines, best, verdict in page.locator(".matrix tbody tr").evaluate_all(read)
    ]
