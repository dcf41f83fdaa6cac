"""Time and memory until the first step on a corpus of the paper's size, and on a tenth of it."""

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
MOST_SECONDS, MOST_GB = 180, 3
# Replies a context and words a side: like STC, and like WMT'14.
SHAPES = {"dialogue": (20, 15), "translation": (1, 25)}


def cases(rig: Rig) -> Iterator[Case]:
    for shape in SHAPES:
        yield Case("scale", f"generated-{shape}", "tiny", partial(measure, rig, shape))


def measure(rig: Rig, shape: str) -> Result:
    rows, file = [], rig.scratch / "long-tail.tsv"
    for pairs in (PAIRS // 10, PAIRS):
        # In a process of its own, since a child's peak memory starts from ours.
        sizes = map(str, (pairs, *SHAPES[shape]))
        process.run([sys.executable, ROOT / "bench" / "long_tail.py", file, *sizes])
        runs = [first_step(rig, file) for _ in range(rig.options.repeats)]
        title, whole = f"{pairs:,} pairs ({file.stat().st_size / 1e6:,.0f} MB)", pairs == PAIRS
        seconds, peaks = [r.seconds for r in runs], [r.peak_mib * 2**20 / 1e9 for r in runs]
        rows += [
            Row(
                f"First step on {title}",
                "s",
                seconds,
                target=("≤", MOST_SECONDS) if whole else None,
            ),
            Row(f"Peak memory on {title}", "GB", peaks, target=("≤", MOST_GB) if whole else None),
        ]
        file.unlink()
    return Result(rows)


def first_step(rig: Rig, file: Path) -> process.Finished:
    ours = rig.ours
    shutil.rmtree(ours.latest, ignore_errors=True)
    flags = ("--preset", "tiny", "--set", "log_every=1", "--device", ours.device)
    return ours.run(
        "train",
        *("--data", file, *flags, "--out", ours.latest),
        watch=lambda _: bool(ours.records("progress")),
    )
