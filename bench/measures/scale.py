"""Time and memory until the first step on a corpus of the paper's size, and on a tenth of it."""

import os
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import process
from bench.case import Case, Result
from bench.places import ROOT
from bench.rig import Rig
from bench.rows import Row

PAIRS = 4_400_000
# Replies a context and words a side: like STC, and like WMT'14.
SHAPES = {"dialogue": (20, 15), "translation": (1, 25)}


def cases(rig: Rig) -> Iterator[Case]:
    for shape in SHAPES:
        yield Case("scale", f"generated-{shape}", "tiny", partial(measure, rig, shape))


def generate(rig: Rig, shape: str, pairs: int) -> Path:
    """In a process of its own, since a child's peak memory starts from ours."""
    file, sizes = rig.scratch / "long-tail.tsv", map(str, (pairs, *SHAPES[shape]))
    process.run([sys.executable, ROOT / "bench" / "long_tail.py", file, *sizes])
    return file


def measure(rig: Rig, shape: str) -> Result:
    rows = []
    for pairs in (PAIRS // 10, PAIRS):
        file = generate(rig, shape, pairs)
        seconds, cpu, peaks = zip(
            *(first_step(rig, file) for _ in range(rig.options.repeats)), strict=True
        )
        title = f"{pairs:,} pairs ({file.stat().st_size / 1e6:,.0f} MB)"
        rows += [
            Row(f"First step on {title}", "s", seconds),
            Row(f"CPU time until then on {title}", "s", cpu),
            Row(f"Peak memory on {title}", "GB", peaks),
        ]
        file.unlink()
    return Result(rows)


def first_step(rig: Rig, file: Path) -> tuple[float, float, float]:
    """Its wall time, its CPU time over all threads, and its peak memory in GB."""
    ours, before = rig.ours, os.times()
    shutil.rmtree(ours.latest, ignore_errors=True)
    flags = ("--preset", "tiny", "--set", "log_every=1", "--device", ours.device)
    run = ours.run(
        "train",
        *("--data", file, *flags, "--out", ours.latest),
        watch=lambda _: bool(ours.records("progress")),
    )
    after = os.times()
    cpu = after.children_user - before.children_user
    cpu += after.children_system - before.children_system
    return run.seconds, cpu, run.peak_mib * 2**20 / 1e9
