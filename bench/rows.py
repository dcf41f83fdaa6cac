"""One line of the table."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

HEADINGS = ("Measure", "Corpus", "Preset", "Ours", "Peer", "Ratio", "Target", "Result")
TESTS = {"≥": operator.ge, "≤": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Row:
    """A figure for each round. The target is for ours ÷ the peer's, or without a peer for ours."""

    measure: str
    unit: str
    ours: Sequence[float]
    peer: Sequence[float] = ()
    peer_name: str = ""
    target: tuple[str, float] | None = None

    def cells(self, corpus: str, preset: str) -> list[str]:
        value, peer, ratio, unit = median(self.ours), "", "", f" {self.unit}"
        if self.peer:
            value /= median(self.peer)
            peer = f"{spread(self.peer, self.unit)}, {self.peer_name}"
            ratio, unit = f"{value:.2f}×", "×"
        target, result = "", ""
        if self.target:
            test, bound = self.target
            target = f"{test} {bound:g}{unit}".strip()
            result = "met" if TESTS[test](value, bound) else "**missed**"
        ours = spread(self.ours, self.unit)
        return [self.measure, corpus, preset, ours, peer, ratio, target, result]


def spread(values: Sequence[float], unit: str) -> str:
    middle = f"{number(median(values))} {unit}".strip()
    low, high = number(min(values)), number(max(values))
    return middle if low == high else f"{middle} ({low}–{high})"


def number(value: float) -> str:
    return "∞" if math.isinf(value) else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
