"""Prints each count beside its limit, and fails if one is beyond it."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench import corpora, process
from bench.counts import amd, steps
from bench.places import BINARY
from bench.rows import number, table


class Count(NamedTuple):
    name: str
    value: float
    limit: float
    is_a_floor: bool = False

    def holds(self) -> bool:
        return self.value >= self.limit if self.is_a_floor else self.value <= self.limit

    def cells(self) -> list[str]:
        limit = f"at {'least' if self.is_a_floor else 'most'} {number(self.limit)}"
        return [self.name, number(self.value), limit if self.holds() else f"NOT {limit}"]


def of_steps(scratch: Path) -> Iterator[Count]:
    files = corpora.made_up(scratch).paths("train")
    # Decoding needs real results, and the larger presets would take a software adapter minutes.
    tiny = steps.launches("tiny", "adapbridge", files)
    idle = steps.idle_card(scratch)
    large = {it: steps.launches(it, "adapbridge", files, idle) for it in ("small", "base")}
    yield Count("Dispatches in a `tiny` step", tiny["dispatches"], 110)
    yield Count("Submissions in a `base` step", large["base"]["submissions"], 20)
    for preset, counted in large.items():
        name = f"a large dispatch of a `{preset}` step"
        yield Count(f"Fewest workgroups in {name}", counted["fewest_workgroups"], 256, True)
        each = counted["fewest_multiply_adds"]
        yield Count(f"Fewest multiply-adds for a workgroup in {name}", each, 1 << 16, True)
    yield Count("Reads in a step", max(it["reads"] for it in (tiny, *large.values())), 0)
    yield Count("Reads for a token of greedy decoding", tiny["greedy_reads"], 1 / 8)
    yield Count("Reads for a token of beam search", tiny["beam_reads"], 1)


def of_kernels(scratch: Path) -> Iterator[Count]:
    process.run([BINARY, "devices", "--device", "gpu", "--shaders", scratch / "shaders"])
    kernels = {file.name: amd.compile_kernel(file) for file in (scratch / "shaders").iterdir()}
    spills = sum(kernel.spills for kernel in kernels.values())
    yield Count(f"Registers that AMD's compiler spills, in {len(kernels)} kernels", spills, 0)
    products = [it for name, it in kernels.items() if name.startswith("matmul-registers")]
    yield Count("Waits for a slab's loads, in its code", max(it.waits for it in products), 1)


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            counts = [*of_steps(Path(scratch)), *of_kernels(Path(scratch))]
    except process.Failure as failure:
        sys.exit(f"error: {failure}")
    print(*table(("Count", "Value", "Limit"), [count.cells() for count in counts]), sep="\n")
    sys.exit(0 if all(count.holds() for count in counts) else "error: a count is beyond its limit")
