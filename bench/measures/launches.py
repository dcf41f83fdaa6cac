"""What a step asks of the GPU. These are counts, so a software adapter gives them too."""

import json
from collections.abc import Iterator
from functools import partial

from bench import process
from bench.case import Case, Result
from bench.corpora import Corpus
from bench.places import RELEASE
from bench.rig import Rig
from bench.rows import Row

COUNTS = {
    "launches_per_step": "GPU launches a step, AdapBridge on",
    "reads_per_step": "GPU read-backs a step",
    "compilations_after_warm_up": "Shaders compiled after the first steps",
}


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("dialogue"):
        yield Case("launches", corpus.name, "tiny", partial(count, corpus))


def count(corpus: Corpus) -> Result:
    command = [RELEASE / "examples" / "launches", *corpus.paths("train")]
    counted = json.loads(process.run(command).output)
    rows = [
        Row(f"{title}, on {counted['adapter']}", "", [counted[key]])
        for key, title in COUNTS.items()
    ]
    return Result(rows)
