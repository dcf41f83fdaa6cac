"""What a step asks of the GPU. These are counts, so a software adapter gives them too."""

from collections.abc import Iterator
from functools import partial

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.counts.steps import launches
from bench.rig import Rig
from bench.rows import Row

COUNTS = {
    "dispatches": "GPU dispatches a step of AdapBridge",
    "reads": "GPU reads a step",
    "compilations": "Shaders compiled a step, after the first steps",
}


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("dialogue"):
        yield Case("launches", corpus.name, "tiny", partial(count, corpus))


def count(corpus: Corpus) -> Result:
    counted = launches("tiny", "adapbridge", corpus.paths("train"))
    rows = [
        Row(f"{title}, on {counted['adapter']}", "", [counted[key]])
        for key, title in COUNTS.items()
    ]
    return Result(rows)
