"""Two one-thread ranks against one, and what it costs them to sum a gradient."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.ours import Job, speed_job, steady_speed
from bench.rig import Rig
from bench.rows import Row

# So few tokens that a step is little but the sum and the optimiser.
BARE = {"batch_tokens": 1, "max_length": 8, "steps": 21, "log_every": 1}


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.options.corpora:
        yield Case("ranks", corpus.name, "small", partial(race, rig, corpus))
    for corpus in rig.corpora("dialogue"):
        yield Case("ranks", corpus.name, "base", partial(exchange, rig, corpus))


def race(rig: Rig, corpus: Corpus) -> Result:
    job = speed_job(corpus, "small")
    job = job.but(steps=10 + rig.ours.probe(job, rig.options.seconds)[1])

    def speed(ranks: int) -> float:
        rig.ours.train(replace(job, ranks=ranks))
        return steady_speed(rig.ours.records("progress"))

    speeds = rig.alternate(two=partial(speed, 2), one=partial(speed, 1))
    return Result([Row("Two ranks", "tokens/s", speeds["two"], speeds["one"], "one")])


def exchange(rig: Rig, corpus: Corpus) -> Result:
    def milliseconds(job: Job) -> float:
        rig.ours.train(job)
        first, *_, last = rig.ours.records("progress")
        return float(1e3 * (last["seconds"] - first["seconds"]) / (last["step"] - first["step"]))

    job = speed_job(corpus, "base", **BARE)
    times = rig.alternate(**{str(n): partial(milliseconds, replace(job, ranks=n)) for n in (2, 1)})
    megabytes = (rig.ours.latest / "model.safetensors").stat().st_size / 1e6
    return Result(
        [
            Row("A step of one short pair on two ranks", "ms", times["2"], times["1"], "one"),
            Row("The gradient", "MB", [megabytes]),
        ]
    )
