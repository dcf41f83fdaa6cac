"""Whether our memory stays flat over a long run. `train` compares its peak with PyTorch's."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.ours import speed_job
from bench.process import Failure, resident_mib
from bench.rig import Rig
from bench.rows import Row

TIMED_RUNS = 5


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("dialogue"):
        for preset in ("tiny", "small"):
            yield Case("memory", corpus.name, preset, partial(watch, rig, corpus, preset))


def watch(rig: Rig, corpus: Corpus, preset: str) -> Result:
    # A constant α keeps the sampler's work the same from first step to last.
    job = replace(speed_job(corpus, preset, start=0.0, alpha=0.5), sampler="adapbridge")
    _, steps = rig.ours.probe(job, TIMED_RUNS * rig.options.seconds)
    samples: list[tuple[float, float]] = []

    def sample(pid: int) -> bool:
        # Memory is read first, so that a sample from before the last step is not one of saving.
        mib, progress = resident_mib(pid), rig.ours.records("progress")
        samples.append((progress[-1]["step"] / steps if progress else 0, mib))
        return False

    rig.ours.train(job.but(steps=steps, log_every=min(10, 1 + steps // 50)), watch=sample)
    early, late = (
        [mib for done, mib in samples if low <= done < low + 0.25] for low in (0.25, 0.75)
    )
    if not (early and late):
        raise Failure("the run was too short to sample; raise --seconds")
    title = f"Memory in the last quarter of {steps:,} steps"
    row = Row(title, "MiB", late, early, "the second quarter")
    return Result([row], {"done_and_mib": samples})
