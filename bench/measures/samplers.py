"""What a sampler costs: a whole run with `start` 0, against the same run teacher-forced."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.ours import speed_job
from bench.rig import Rig
from bench.rows import Row

SAMPLERS = ("adapbridge", "word-oracle", "sentence-oracle")


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("dialogue"):
        for preset in ("tiny", "small"):
            yield Case("samplers", corpus.name, preset, partial(race, rig, corpus, preset))


def race(rig: Rig, corpus: Corpus, preset: str) -> Result:
    job = speed_job(corpus, preset, start=0.0)
    _, steps = rig.ours.probe(job, rig.options.seconds)

    def seconds(sampler: str) -> float:
        finished = rig.ours.train(replace(job.but(steps=steps), sampler=sampler))
        speed = json.loads(finished.output)["target_tokens_per_second"]
        return float(rig.ours.records("progress")[-1]["tokens"] / speed)

    times = rig.alternate(**{name: partial(seconds, name) for name in ("teacher", *SAMPLERS)})
    rows = [
        Row(f"A run of `{name}`", "s", times[name], times["teacher"], "`teacher`")
        for name in SAMPLERS
    ]
    return Result(rows, {"steps": steps})
