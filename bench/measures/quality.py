"""That speed cost no quality: teacher forcing at the pilot's settings, against its perplexity."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.ours import pilot_job
from bench.rig import Rig
from bench.rows import Row

PILOT_PERPLEXITY = {"dailydialog-pp": 25.3, "multi30k": 3.85}


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.options.corpora:
        if corpus.name in PILOT_PERPLEXITY:
            yield Case("quality", corpus.name, "small", partial(train, rig, corpus))


def train(rig: Rig, corpus: Corpus) -> Result:
    summary = json.loads(rig.ours.train(replace(pilot_job(corpus), test="test")).output)
    pilot = [PILOT_PERPLEXITY[corpus.name]]
    row = Row("Test perplexity", "", [summary["ppl"]], pilot, "the PyTorch pilot")
    return Result([row], summary)
