"""A served page and browsers to open it in. Every test also checks where requests go."""

import pytest
from page_driver import launch, serve
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def address():
    with serve() as address:
        yield address


@pytest.fixture(scope="session")
def browsers():
    """One browser without an adapter and one with WebGPU."""
    with sync_playwright() as playwright:
        yield {webgpu: launch(playwright, webgpu=webgpu) for webgpu in (False, True)}


@pytest.fixture
def visit(address, browsers):
    """Opens the page at a hash. `files` maps a file's name to a Playwright response for it."""
    contexts, requests, crashes = [], [], []

    def visit(fragment="", *, webgpu=False, files=None, width=1180):
        context = browsers[webgpu].new_context(viewport={"width": width, "height": 900})
        contexts.append(context)
        context.on("request", lambda request: requests.append(request.url))
        for name, response in (files or {}).items():
            context.route(address + name, lambda route, _, r=response: route.fulfill(**r))
        page = context.new_page()
        page.on("pageerror", lambda error: crashes.append(error))
        page.goto(address + fragment)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert requests
    assert [url for url in requests if not url.startswith((address, "blob:"))] == []
    assert crashes == []
