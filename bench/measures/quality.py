"""That speed cost no quality: our perplexity in each precision, against a run of PyTorch's."""

import itertools
from collections.abc import Iterator
from functools import partial

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.measures.train import fastest_trainer
from bench.ours import pilot_job
from bench.rig import Rig
from bench.rows import Row


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("dialogue", "translation"):
        name = f"quality {rig.options.quality_epochs}"
        yield Case(name, corpus.name, "small", partial(race, rig, corpus))


def race(rig: Rig, corpus: Corpus) -> Result:
    """Each round is another seed."""
    epochs = rig.options.quality_epochs
    job = pilot_job(corpus).but(epochs=epochs, validations=1)
    run, steps = rig.ours.probe(job.but(validations=0), rig.options.seconds)
    variant = fastest_trainer(rig, job, run, steps)

    def ours(precision: str, seeds: Iterator[int]) -> float:
        rig.ours.train(job.but(precision=precision, seed=next(seeds)))
        return float(rig.ours.records("validation")[-1]["ppl"])

    def theirs(seeds: Iterator[int]) -> float:
        curve = peer.ask(seed=next(seeds), validations=1, perplexity=0, most_epochs=epochs)["curve"]
        return float(curve[-1][1])

    others = ("mixed",) if rig.on_gpu else ("bf16", "int16")
    sides = {it: partial(ours, it, itertools.count(1)) for it in ("f32", *others)}
    with rig.peer("converge", variant, run, epochs=epochs) as peer:
        found = rig.alternate(peer=partial(theirs, itertools.count(1)), **sides)
    title = f"Validation perplexity at epoch {epochs}"
    rows = [Row(f"{title}, `{it}`", "", found[it], found["f32"], "ours in f32") for it in others]
    return Result(
        [Row(f"{title}, `f32`", "", found["f32"], found["peer"], peer.name), *rows], found
    )
