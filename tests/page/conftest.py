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
    """Gives a browser with or without WebGPU, and with any further flags."""
    launched = {}
    with sync_playwright() as playwright:

        def browser(webgpu, flags):
            if (webgpu, flags) not in launched:
                launched[webgpu, flags] = launch(playwright, *flags, webgpu=webgpu)
            return launched[webgpu, flags]

        yield browser


@pytest.fixture
def visit(address, browsers):
    """Opens the page at a hash, in a fresh profile.

    `files` maps a file's name to a Playwright response for it, and `script` runs before the page.
    """
    contexts, requests, crashes = [], [], []

    def visit(
        fragment="",
        *,
        webgpu=False,
        files=None,
        width=1180,
        dark=False,
        touch=False,
        script="",
        flags=(),
    ):
        context = browsers(webgpu, flags).new_context(
            viewport={"width": width, "height": 900},
            color_scheme="dark" if dark else "light",
            has_touch=touch,
        )
        contexts.append(context)
        context.add_init_script(script)
        context.on("request", lambda request: requests.append(request.url))
        context.on("weberror", lambda error: crashes.append(error.error))
        for name, response in (files or {}).items():
            context.route(address + name, lambda route, _, r=response: route.fulfill(**r))
        page = context.new_page()
        page.goto(address + fragment)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert requests
    assert [url for url in requests if not url.startswith((address, "blob:"))] == []
    assert crashes == []
