"""The first two updates of the paper's `stc` preset, on a made-up corpus of STC's size."""

import shutil
from collections.abc import Iterator
from functools import partial

from bench.case import Case, Result
from bench.measures.scale import PAIRS, generate
from bench.rig import Rig
from bench.rows import Row

UPDATES = 2


def cases(rig: Rig) -> Iterator[Case]:
    yield Case("stc", "generated-dialogue", "base", partial(measure, rig))


def measure(rig: Rig) -> Result:
    ours, file = rig.ours, generate(rig, "dialogue", PAIRS)
    shutil.rmtree(ours.latest, ignore_errors=True)
    flags = ("--preset", "stc", "--set", "log_every=1", "--device", ours.device)
    run = ours.run(
        "train",
        *("--data", file, *flags, "--out", ours.latest),
        watch=lambda _: len(ours.records("progress")) >= UPDATES,
    )
    file.unlink()
    last = ours.records("progress")[UPDATES - 1]
    return Result(
        [
            Row(f"From the start to the end of update {UPDATES}", "s", [run.seconds]),
            Row("An update", "s", [last["seconds"] / UPDATES]),
            Row("Its size", "tokens", [last["tokens"] / UPDATES]),
            Row("Updates in the whole run", "", [last["steps"]]),
            Row("Peak memory", "GB", [run.peak_mib * 2**20 / 1e9]),
        ]
    )
