"""Training time to one validation perplexity, under the pilot's schedule, against PyTorch.

A faster step is worth nothing if it teaches less. PyTorch's first round fixes the perplexity,
so any corpus has one.
"""

import itertools
import math
from collections.abc import Iterator
from functools import partial

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.measures.train import fastest_trainer
from bench.ours import pilot_job
from bench.rig import Rig
from bench.rows import Row

# Training seconds and validation perplexity.
Curve = list[tuple[float, float]]
VALIDATIONS_AN_EPOCH = 4


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("dialogue"):
        name = f"converge {rig.options.converge_epochs}"
        yield Case(name, corpus.name, "small", partial(race, rig, corpus))


def seconds_to(perplexity: float, curve: Curve) -> float:
    """Where the loss first falls that low, by a straight line between two validations."""
    if curve[0][1] <= perplexity:
        return curve[0][0]
    for (before, above), (after, below) in itertools.pairwise(curve):
        if below <= perplexity:
            share = math.log(above / perplexity) / math.log(above / below)
            return before + share * (after - before)
    return math.inf


def race(rig: Rig, corpus: Corpus) -> Result:
    job = pilot_job(corpus)
    epochs = job.settings["epochs"]
    validations = epochs * VALIDATIONS_AN_EPOCH
    run, steps = rig.ours.probe(job.but(validations=0), rig.options.seconds)
    variant = fastest_trainer(rig, job, run, steps)
    our_seeds, peer_seeds = itertools.count(1), itertools.count(1)
    goal = 0.0

    def our_curve() -> Curve:
        return [(record["seconds"], record["ppl"]) for record in rig.ours.records("validation")]

    def ours() -> Curve:
        seeded = job.but(seed=next(our_seeds), validations=validations)
        rig.ours.train(seeded, watch=lambda _: any(ppl <= goal for _, ppl in our_curve()))
        return our_curve()

    def theirs() -> Curve:
        nonlocal goal
        curve: Curve = peer.ask(
            seed=next(peer_seeds),
            validations=validations,
            perplexity=goal,
            most_epochs=epochs if goal else rig.options.converge_epochs,
        )["curve"]
        goal = goal or min(ppl for _, ppl in curve)
        return curve

    with rig.peer("converge", variant, run, epochs=epochs) as peer:
        curves = rig.alternate(peer=theirs, ours=ours)
    seconds = {side: [seconds_to(goal, curve) for curve in curves[side]] for side in curves}
    title = f"Time to validation perplexity {goal:.1f}"
    return Result([Row(title, "s", seconds["ours"], seconds["peer"], peer.name)], curves)
