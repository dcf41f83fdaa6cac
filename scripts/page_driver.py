"""Serves the built page and drives it in Chromium, for its tests, figures and screenshot."""

import gzip
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, Playwright, expect

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
# Nothing is served at the root, so an absolute address in the page fails.
SUB_PATH = "/some/sub-path/"


class Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path: str) -> str:
        self.directory = str(DIST)
        if not path.startswith(SUB_PATH):
            return str(DIST / "outside-the-sub-path")
        return super().translate_path(path.removeprefix(SUB_PATH))

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serve() -> Iterator[str]:
    """Serves `dist/` on a free local port, and gives the page's address."""
    if not (DIST / "index.html").exists():
        raise FileNotFoundError(f"{DIST} holds no page: run scripts/demo --build")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        finally:
            server.shutdown()


def launch(playwright: Playwright, *flags: str, webgpu: bool = False) -> Browser:
    """With `webgpu`, a machine without a GPU offers a software adapter, and otherwise none."""
    names = ("chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(
        executable_path=next(filter(None, map(shutil.which, names)), None),
        args=["--enable-unsafe-webgpu" if webgpu else "--disable-gpu", *flags],
    )


def button(page: Page, name: str) -> Locator:
    return page.get_by_role("button", name=name)


def finish(page: Page, seconds: float = 90) -> None:
    """Waits for the end. Fails at once if the page shows an error."""
    finished = page.get_by_role("status").filter(has_text="Finished")
    alert = page.get_by_role("alert")
    expect(finished.or_(alert).first).to_be_visible(timeout=seconds * 1000)
    if alert.count():
        raise RuntimeError(alert.first.inner_text())


def train(page: Page, seconds: float = 90) -> None:
    button(page, "Train").click()
    finish(page, seconds)


def first_view(page: Page) -> list[Path]:
    """Every file that a page has fetched, once it has been left alone for a while."""
    page.get_by_role("navigation", name="Views").wait_for()
    page.wait_for_load_state("networkidle")
    page.wait_for_timeout(3000)
    urls = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    names = {url.partition(SUB_PATH)[2] for url in urls if SUB_PATH in url}
    return [DIST / name for name in sorted(names | {"index.html"})]


def trainer_files() -> list[Path]:
    return sorted(DIST.glob("adapbridge-worker*"))


def gzipped(files: Iterable[Path]) -> int:
    """Their bytes, at the level that `gzip` and most servers use."""
    return sum(len(gzip.compress(file.read_bytes(), 6)) for file in files)
