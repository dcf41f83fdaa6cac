"""The unit that is run, saved and skipped on resuming."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bench.rows import Row


@dataclass(frozen=True)
class Result:
    rows: list[Row]
    # What else the rounds reported, for `results.json`.
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    measure: str
    corpus: str
    preset: str
    run: Callable[[], Result]

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.measure, self.corpus, self.preset)))
