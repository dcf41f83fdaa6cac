"""Reads what the page shows, by the roles and names that a screen reader would use."""

import json
import re

from page_driver import button
from playwright.sync_api import expect


def step(page):
    """The N of the status line's `step N`, once there is one."""
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"step \d+"))
    return int(re.search(r"step (\d+)", page.get_by_role("status").inner_text())[1])


def results(page):
    """The results table, by sampler and then by column."""
    locator = page.get_by_role("table", name="Results").get_by_role("row")
    # A live table may be redrawn between finding its rows and reading them, and a row that has
    # left the page has no tabs between its cells.
    for _ in range(50):
        rows = locator.all_inner_texts()
        if all("\t" in row for row in rows):
            break
    header, *rows = (row.split("\t") for row in rows)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def reply(page, sampler):
    replies = page.get_by_role("region", name="Replies")
    return replies.get_by_role("group", name=sampler).get_by_role("paragraph")


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    assert name.endswith(started.value.suggested_filename)
    return started.value.path().read_text(encoding="utf-8")


def records(text):
    return [json.loads(line) for line in text.splitlines()]
