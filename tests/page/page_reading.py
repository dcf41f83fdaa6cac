"""Reads what the page shows, by the roles and names that a screen reader would use."""

import json
import os
import re
import subprocess

from page_driver import DIST, ROOT, button
from page_storage import saved_step
from playwright.sync_api import expect

BINARY = os.environ.get("ADAPBRIDGE_BINARY", ROOT / "target" / "release" / "adapbridge")
LONG_RUN = "#/compare?preset=micro&steps=100000"


def status(page):
    return page.get_by_role("status")


def step(page):
    """The N of the status line's `step N`, once there is one."""
    expect(status(page)).to_contain_text(re.compile(r"step \d+"))
    return int(re.search(r"step (\d+)", status(page).inner_text())[1])


def pass_step(page, least):
    """Waits until the status line's step is above `least`."""
    shown = r"document.querySelector('[role=status]')?.innerText.match(/step (\d+)/)?.[1]"
    page.wait_for_function(f"{shown} > {least}", polling=50)


def pause(page):
    """Pauses, waits for the step under way and its save, and gives the step."""
    button(page, "Pause").click()
    expect(status(page)).to_contain_text("Paused")
    before = None
    for _ in range(200):
        now = step(page)
        if before == now == saved_step(page):
            return now
        before = now
        page.wait_for_timeout(700)
    raise AssertionError(f"step {before} was never saved")


def kept(page):
    return page.get_by_role("region", name="Kept runs").get_by_role("listitem")


def results(page, name="Results", controls=False):
    """A table, by its rows' names and then by column."""
    table = page.get_by_role("table", name=name, exact=True)
    header, *rows = table.evaluate(
        "table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))"
    )
    rows = [row for row in rows if controls or row[0] not in ("constant", "echo", "people")]
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def reply(page, sampler):
    replies = page.get_by_role("region", name="Replies")
    return replies.get_by_role("group", name=sampler).get_by_role("paragraph")


def saved(page, trigger):
    """The path of the file that a button saves."""
    with page.expect_download() as started:
        trigger.click()
    return started.value.path()


def download(page, name):
    return saved(page, button(page, name)).read_text(encoding="utf-8")


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def losses(run):
    return [record["loss"] for record in run if record["event"] == "progress"]


def pasted(page):
    return page.get_by_label("Or paste")


def file(name, contents):
    """For `give`: a file with these bytes."""
    return {"name": name, "mimeType": "application/octet-stream", "buffer": contents}


def give(page, name, files):
    """Picks files with the button of that name."""
    with page.expect_file_chooser() as choosing:
        button(page, name).click()
    choosing.value.set_files(files)


def worker_with(script):
    """For `visit`'s `files`: every worker runs `script` first."""
    body = script + "\n" + (DIST / "adapbridge-worker.js").read_text(encoding="utf-8")
    return {"adapbridge-worker.js": {"body": body, "content_type": "text/javascript"}}


def run_binary(*arguments, cwd=None):
    command = [BINARY, *map(str, arguments)]
    return subprocess.run(command, check=True, timeout=300, stdout=subprocess.PIPE, cwd=cwd).stdout
