"""`report.md`, which is written again whenever something is added to it."""

import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench.rows import line, table


class OutOfTime(BaseException):
    """The clock has interrupted a part."""


def interrupt(*_: object) -> None:
    raise OutOfTime


class Report:
    def __init__(self, file: Path, seconds: float) -> None:
        self.file, self.began, self.seconds = file, time.monotonic(), seconds
        self.facts: dict[str, str] = {}
        self.sections: dict[str, list[str]] = {}
        # What went wrong with AdapBridge, and what else is missing from the report.
        self.faults: list[str] = []
        self.gaps: list[str] = []
        self.is_finished = False
        signal.signal(signal.SIGALRM, interrupt)

    def seconds_left(self) -> float:
        return self.began + self.seconds - time.monotonic()

    def section(self, title: str, about: str, *headings: str) -> Callable[..., None]:
        """Returns a function that adds a row to a table."""

        def add(*cells: str) -> None:
            self.sections.setdefault(title, [about, "", *table(headings, [])]).append(line(cells))
            self.write()

        return add

    @contextmanager
    def part(self, name: str, is_ours: bool = True, share: float = 1.0) -> Iterator[None]:
        """Gives a part at most `share` of the time that is left. If it fails, the others go on."""
        if self.seconds_left() > 0:
            print(f"{self.seconds - self.seconds_left():4.0f} s  {name}", file=sys.stderr)
        try:
            signal.setitimer(signal.ITIMER_REAL, max(share * self.seconds_left(), 1e-3))
            try:
                yield
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        except OutOfTime:
            self.gaps.append(f"{name}: no time was left for it")
        # A faulty driver can make any result senseless, and no later part should be lost to that.
        except Exception as failure:
            (self.faults if is_ours else self.gaps).append(f"{name}: {failure}")
        self.write()

    def verdict(self) -> str:
        if self.faults:
            return "AdapBridge **failed** on this adapter."
        if not self.is_finished:
            return "The check has not finished."
        if self.gaps:
            return "No fault was found, but some parts are missing."
        return "Every check passed."

    def markdown(self) -> str:
        took = f"{self.seconds - self.seconds_left():.0f} s"
        facts = [f"- {name}: {fact}" for name, fact in {**self.facts, "Time": took}.items()]
        lines = ["# GPU check", "", self.verdict(), "", *facts]
        lists = {"Faults": bullets(self.faults), **self.sections, "Missing": bullets(self.gaps)}
        for title, body in lists.items():
            lines += ["", f"## {title}", "", *body] if body else []
        return "\n".join([*lines, ""])

    def write(self) -> None:
        self.file.write_text(self.markdown(), "utf-8")


def bullets(items: Sequence[str]) -> list[str]:
    return ["- " + item.replace("\n", "\n  ") for item in items]
