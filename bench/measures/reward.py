"""A step of the objective `reward` on a briefly trained model, against the same step in PyTorch."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.measures.train import sample_size
from bench.ours import speed_job
from bench.rig import Rig, column
from bench.rows import Row


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("dialogue", "translation"):
        yield Case("reward", corpus.name, "small", partial(race, rig, corpus))


def race(rig: Rig, corpus: Corpus) -> Result:
    # The rate is so low that the replies keep their length, which sets the cost of a step.
    plain = speed_job(corpus, "small", start=0.0, learning_rate=1e-6)
    job = replace(plain, sampler="reward", parent=rig.ours.decoder(corpus))
    run, steps = rig.ours.probe(job, rig.options.seconds)
    batches, seconds = sample_size(steps), rig.options.seconds

    def speed(variant: str) -> float:
        with rig.peer("reward", variant, run, batches=batches) as peer:
            return float(peer.ask(seconds=seconds)["speed"])

    tuned = rig.fastest_variant("reward small", speed, trains=False)
    with rig.peer("reward", tuned, run, batches=batches) as peer:
        rounds = rig.alternate(
            ours=partial(rig.ours.timed, job, steps),
            teacher=partial(rig.ours.timed, replace(job, sampler="teacher"), steps),
            peer=partial(peer.ask, seconds=seconds),
        )
    ours, teacher, theirs = (column(rounds[side], "speed") for side in ("ours", "teacher", "peer"))
    title, unit = "Training with `reward`", "gold tokens/s"
    rows = [Row(title, unit, ours, theirs, peer.name), Row(title, unit, ours, teacher, "`teacher`")]
    return Result(rows, rounds)
