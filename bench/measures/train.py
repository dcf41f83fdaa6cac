"""Teacher-forced training speed and peak memory, against PyTorch."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.ours import Job, speed_job
from bench.peers.variants import INSTALLED
from bench.rig import Rig, column
from bench.rows import Row

# Real target tokens a step. A CPU would take a minute over a few of `base`'s own batches.
BATCHES = {"tiny": (512, 4096), "small": (1100, 4096), "medium": (2048,), "base": (1100,)}
GPU_BATCHES = {**BATCHES, "base": (8192,)}
UNTUNED_BATCHES = {"tiny": (256,), "small": (256,)}


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.options.corpora:
        batches = GPU_BATCHES if rig.on_gpu else BATCHES
        for preset, sizes in (UNTUNED_BATCHES if corpus.role == "untuned" else batches).items():
            for tokens in sizes:
                run = partial(race, rig, corpus, preset, tokens)
                yield Case(f"train {tokens}", corpus.name, preset, run)


def sample_size(our_steps: int) -> int:
    """Batches for a peer, few enough that one pass over them fits a timed run."""
    return min(max(our_steps // 3, 2), 16)


def fastest_trainer(rig: Rig, job: Job, run: Path, our_steps: int) -> str:
    """The shapes decide which variant wins, so one corpus's trial serves the others."""

    def speed(variant: str) -> float:
        with rig.peer("train", variant, run, batches=sample_size(our_steps)) as peer:
            return float(peer.ask(seconds=rig.options.seconds)["speed"])

    return rig.fastest_variant(f"train {job.settings['batch_tokens']} {job.preset}", speed)


def race(rig: Rig, corpus: Corpus, preset: str, tokens: int) -> Result:
    job = speed_job(corpus, preset, batch_tokens=tokens)
    run, steps = rig.ours.probe(job, rig.options.seconds)
    tuned = fastest_trainer(rig, job, run, steps)
    with ExitStack() as stack:
        peers = {
            variant: stack.enter_context(
                rig.peer("train", variant, run, batches=sample_size(steps))
            )
            for variant in dict.fromkeys((tuned, INSTALLED))
        }
        asks = {
            name: partial(peer.ask, seconds=rig.options.seconds) for name, peer in peers.items()
        }
        ours = {
            side: partial(rig.ours.timed, job.but(precision=precision), steps)
            for side, precision in (("ours", "auto"), ("f32", "f32"))
            if side == "ours" or not rig.on_gpu
        }
        rounds = rig.alternate(**ours, **asks)

    speeds = {side: column(figures, "speed") for side, figures in rounds.items()}
    rows = [
        Row(
            f"Training, {tokens:,} tokens a step",
            "tokens/s",
            speeds["ours"],
            speeds[variant],
            peer.name,
        )
        for variant, peer in peers.items()
    ]
    if "f32" in speeds:
        rows.append(
            Row("The same in f32", "tokens/s", speeds["f32"], speeds[tuned], peers[tuned].name)
        )
    lean = min(peers.values(), key=lambda peer: peer.peak_mib)
    peaks = column(rounds["ours"], "peak_mib")
    title = f"Peak {'host ' if rig.on_gpu else ''}memory, {tokens:,} tokens a step"
    return Result([*rows, Row(title, "MiB", peaks, [lean.peak_mib], lean.name)], rounds)
