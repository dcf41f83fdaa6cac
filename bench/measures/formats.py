"""Time and memory until the first step on a large corpus, in each format beside plain text."""

import shutil
from collections.abc import Iterator
from functools import partial

from bench import process
from bench.case import Case, Result
from bench.measures.scale import PAIRS, first_step, generate
from bench.places import PEER_PYTHON, ROOT
from bench.rig import Rig
from bench.rows import Row

# Each format, and the name of its file or folder.
FORMATS = {"parquet": "pairs.parquet", "messages": "messages.jsonl", "shards": "shards"}


def cases(rig: Rig) -> Iterator[Case]:
    yield Case("formats", "generated-dialogue", "tiny", partial(measure, rig))


def measure(rig: Rig) -> Result:
    files = [generate(rig, "dialogue", PAIRS), *(rig.scratch / name for name in FORMATS.values())]
    for kind, file in zip(FORMATS, files[1:], strict=True):
        process.run([PEER_PYTHON, ROOT / "bench" / "reformat.py", files[0], kind, file])
    rounds = [[first_step(rig, file) for file in files] for _ in range(rig.options.repeats)]
    rows = []
    for title, unit, figure in (("First step", "s", 0), ("Peak memory", "GB", 2)):
        plain, *others = ([each[at][figure] for each in rounds] for at in range(len(files)))
        for kind, ours in zip(FORMATS, others, strict=True):
            rows.append(Row(f"{title}, {kind}", unit, ours, plain, "tab-separated"))
    for file in files:
        shutil.rmtree(file) if file.is_dir() else file.unlink()
    return Result(rows)
