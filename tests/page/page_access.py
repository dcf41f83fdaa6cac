"""One accessibility check for every view."""

from axe_playwright_python.sync_playwright import Axe


def assert_accessible(page):
    """axe-core finds nothing in the light or the dark scheme, and nothing scrolls sideways."""
    # A view's code is fetched when it is first shown, and its heading comes with it.
    page.locator("h1").first.wait_for(state="attached")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page).response["violations"]
        faults = [
            (rule["id"], node["html"][:120], node["failureSummary"])
            for rule in found
            for node in rule["nodes"]
        ]
        assert faults == [], f"in the {scheme} scheme: {faults}"
    page.emulate_media(color_scheme="null")
    overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    assert page.evaluate(overflow) == 0
