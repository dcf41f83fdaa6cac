"""Walks every view of the built page in Firefox and in WebKit, and prints what it did.

It needs Debian's `firefox-esr`, `webkit2gtk-driver` and `xvfb`, and Mozilla's `geckodriver`:

    scripts/demo --build && xvfb-run python scripts/walk_browsers.py
"""

import argparse
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from page_driver import serve
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

PATIENCE_SECONDS = 180
LESSON_STEPS = 7
PAIRS = "".join(f"say {number},the number is {number}\n" for number in range(40))
TYPE = """const [field, text] = arguments;
field.value = text;
field.dispatchEvent(new Event("input", {bubbles: true}));"""
# The page asks a worker for each moment of training.
COUNT_WHILE_HIDDEN = """window.asked = 0;
document.addEventListener("visibilitychange", () => (window.wasHidden = true));
const post = Worker.prototype.postMessage;
Worker.prototype.postMessage = function (message) {
    window.asked += document.hidden;
    post.call(this, message);
};"""


def program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise SystemExit(f"error: {name} is not on PATH")
    return path


def firefox() -> WebDriver:
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit() -> WebDriver:
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"))
    return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service)


class Walk:
    def __init__(self, driver: WebDriver, address: str, pictures: Path | None) -> None:
        self.driver, self.address, self.pictures = driver, address, pictures

    def text(self, selector: str) -> str:
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return "\n".join(self.driver.execute_script(script, selector))

    def wait(self, selector: str, pattern: str = r"\S") -> re.Match[str]:
        """Waits for an element's text to match. Fails at once if the page shows an error."""

        def shown(_: WebDriver) -> re.Match[str] | None:
            if error := self.text("[role=alert]"):
                raise RuntimeError(error)
            return re.search(pattern, self.text(selector))

        found = WebDriverWait(self.driver, PATIENCE_SECONDS, 0.2).until(
            shown, f"{selector} never showed {pattern}"
        )
        assert found
        return found

    def find(self, selector: str) -> WebElement:
        wait = WebDriverWait(self.driver, PATIENCE_SECONDS)
        return wait.until(lambda driver: driver.find_element(By.CSS_SELECTOR, selector))

    def settle(self) -> None:
        """Waits until a figure shows and no question to a model is under way."""
        self.wait(".tape label, .finding, .chart")
        self.wait("[aria-busy=true], .waiting", r"\A\Z")

    def press(self, label: str) -> None:
        self.wait("button:enabled", label)
        self.driver.find_element(By.XPATH, f"//button[contains(., '{label}')]").click()

    def done(self, name: str) -> None:
        if self.pictures:
            browser = self.driver.capabilities["browserName"]
            self.driver.save_screenshot(self.pictures / f"{browser}-{name}.png")
        print(f"  {name}", flush=True)

    def learn(self) -> None:
        for step in range(1, LESSON_STEPS + 1):
            self.driver.get(f"{self.address}#/learn?step={step}")
            self.wait("[aria-current=step]", str(step))
            self.settle()
            self.done(f"learn-{step}")

    def inspect(self) -> None:
        self.driver.get(f"{self.address}#/inspect")
        self.wait(".matrix", r"\.\d\d")
        self.settle()
        self.done("inspect")

    def compare(self) -> None:
        self.driver.get(f"{self.address}#/compare?data=own&preset=micro&steps=3000")
        self.driver.execute_script(TYPE, self.find("#pasted"), PAIRS)
        self.wait("#reading", "40 pairs")
        self.press("Train")
        self.wait("[role=status]", r"step [1-9]")

        self.driver.execute_script(COUNT_WHILE_HIDDEN)
        tab = self.driver.current_window_handle
        self.driver.switch_to.new_window("tab")
        time.sleep(4)
        self.driver.close()
        self.driver.switch_to.window(tab)
        if not self.driver.execute_script("return window.wasHidden"):
            print("  (this browser's driver does not hide a tab)")
        elif self.driver.execute_script("return window.asked") < 10:
            raise RuntimeError("training did not go on in a hidden tab")
        else:
            self.done("compare-hidden")

        self.driver.refresh()
        self.wait("[role=status]", r"step [1-9]")
        self.done("compare-reloaded")
        self.wait("[role=status]", "Finished at step 3000")
        self.wait("table", "BLEU-4")
        self.wait(".reply", "the number is")
        self.done("compare-finished")

    def rate(self) -> None:
        self.press("Rate the replies")
        self.press("Not relevant")
        self.wait("main", r"1 of \d+ replies rated")
        self.done("rate")


BROWSERS: dict[str, Callable[[], WebDriver]] = {"firefox": firefox, "webkit": webkit}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=BROWSERS)
    parser.add_argument("--pictures", type=Path, help="a folder for a screenshot of each stop")
    arguments = parser.parse_args()
    with serve() as address:
        for name in [arguments.only] if arguments.only else BROWSERS:
            with BROWSERS[name]() as driver:
                print(name, driver.capabilities["browserVersion"])
                driver.set_window_size(1180, 1000)
                walk = Walk(driver, address, arguments.pictures)
                for view in (walk.learn, walk.inspect, walk.compare, walk.rate):
                    view()


if __name__ == "__main__":
    main()
