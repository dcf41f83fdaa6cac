"""One line of the table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

HEADINGS = ("Measure", "Corpus", "Preset", "Ours", "Peer", "Ratio")


@dataclass(frozen=True)
class Row:
    """Our figure in each round, and the peer's if there is one."""

    measure: str
    unit: str
    ours: Sequence[float]
    peer: Sequence[float] = ()
    peer_name: str = ""

    def cells(self, corpus: str, preset: str) -> list[str]:
        peer, ratio = "", ""
        if self.peer:
            peer = f"{spread(self.peer, self.unit)}, {self.peer_name}"
            ratio = f"{median(self.ours) / median(self.peer):.2f}×"
        return [self.measure, corpus, preset, spread(self.ours, self.unit), peer, ratio]


def spread(values: Sequence[float], unit: str) -> str:
    middle = f"{number(median(values))} {unit}".strip()
    low, high = number(min(values)), number(max(values))
    return middle if low == high else f"{middle} ({low}–{high})"


def number(value: float) -> str:
    return "∞" if math.isinf(value) else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a Markdown table."""
    return [line(headings), line(["---"] * len(headings)), *map(line, rows)]
