"""Training and beam search, beside PyTorch."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench import corpora
from bench.gpu_check.modes import F32, Mode
from bench.gpu_check.report import Report
from bench.ours import Job, Ours, alike_percent, speed_job
from bench.peers.variants import INSTALLED, VARIANTS
from bench.process import Failure
from bench.pytorch import Peer
from bench.rows import number

BEAM = 5
PEER_BATCHES = 4
PROFILED_STEPS = 3
PEER_NAMES = {
    INSTALLED: "eager f32",
    "bf16": "eager bf16",
    "compile-bf16": "compiled bf16",
    "graphs-bf16": "compiled bf16 in CUDA graphs",
}


class Sizes(NamedTuple):
    presets: tuple[str, ...]
    # What replaces the presets' own settings.
    settings: dict[str, Any]
    # How long each side is timed.
    seconds: float
    decoder: str
    decoder_steps: int
    contexts: int


FULL = Sizes(("tiny", "small", "base"), {}, 2.0, "small", 300, 1000)
# A software adapter is a thousand times slower than a card.
REHEARSAL = Sizes(("tiny",), {"batch_tokens": 64, "max_length": 21}, 0.2, "micro", 20, 4)


@dataclass
class Race:
    """One case, and each side's speed in it."""

    name: str
    unit: str
    task: str
    # The run folder that the peer copies, and what else its task takes.
    run: Path
    settings: dict[str, Any]
    ours: dict[str, float] = field(default_factory=dict)
    replies: list[str] = field(default_factory=list)


class Timings:
    def __init__(self, report: Report, ours: Ours, modes: list[Mode], sizes: Sizes) -> None:
        self.report, self.ours, self.modes, self.sizes = report, ours, modes, sizes
        self.races: list[Race] = []
        about = (
            "Teacher forcing on made-up sentences of 20 words, and beam search that gives as many."
        )
        self.add = report.section("Our speed", about, "Case", "Precision", "Speed")

    def job(self, corpus: corpora.Corpus, preset: str, mode: Mode) -> Job:
        settings = {"tokenizer": "word", "precision": mode.precision, **self.sizes.settings}
        return speed_job(corpus, preset, **settings)

    def note(self, race: Race, mode: Mode, speed: float) -> None:
        race.ours[mode.name] = speed
        self.add(race.name, mode.name, f"{number(speed)} {race.unit}")

    def training(self, corpus: corpora.Corpus, preset: str) -> None:
        name, race = f"training `{preset}`", None
        with self.report.part(name, share=0.25):
            run, steps = self.ours.probe(self.job(corpus, preset, F32), self.sizes.seconds)
            run = run.rename(run.with_name(preset))
            race = Race(name, "tokens/s", "train", run, {"batches": PEER_BATCHES})
            self.races.append(race)
        for mode in self.modes if race else ():
            assert race
            job, ours = self.job(corpus, preset, mode), mode.of(self.ours)
            with self.report.part(f"{name} in {mode.name}", share=0.25):
                self.note(race, mode, ours.timed(job, steps)["speed"])
            # Without tensor cores the kernels are the same in both precisions.
            if mode in (F32, self.modes[-1]):
                with self.report.part(f"the kernels of `{preset}` in {mode.name}", share=0.25):
                    self.profile(ours, job, f"Kernels in a step of `{preset}`, in {mode.name}")

    def profile(self, ours: Ours, job: Job, title: str) -> None:
        job = replace(job.but(steps=PROFILED_STEPS), flags=("--profile",))
        about = "Each dispatch is timed alone, by the GPU's own clock where it has one."
        add = self.report.section(title, about, "Kernel", "Dispatches", "ms", "GFLOP/s")
        for it in json.loads(ours.train(job).output)["kernels"]:
            seconds = it["seconds"] or float("nan")
            speed = number(2e-9 * it["multiply_adds"] / seconds) if it["multiply_adds"] else ""
            add(it["kernel"], f"{it['dispatches']:.0f}", f"{1e3 * seconds:.3f}", speed)

    def beam(self) -> None:
        """Every reply of this corpus has one length, which a model learns within a few steps."""
        scratch, sizes = self.ours.scratch, self.sizes
        corpus, contexts = corpora.made_up(scratch, even=True), scratch / "contexts"
        pairs = itertools.islice(corpus.pairs("train"), sizes.contexts)
        corpora.write_lines(contexts, (context for context, _ in pairs))
        settings = {"contexts": str(contexts), "width": BEAM}
        race = Race(
            f"beam {BEAM}, `{sizes.decoder}`", "replies/s", "beam", scratch / "f32", settings
        )
        for mode in self.modes:
            with self.report.part(f"{race.name} in {mode.name}", share=0.25):
                ours, run = mode.of(self.ours), scratch / mode.name
                job = self.job(corpus, sizes.decoder, mode)
                ours.train(job.but(steps=sizes.decoder_steps, warmup=20, max_length=21), run)
                with ours.replying(run, contexts, BEAM) as ask:
                    rounds = [ask() for _ in range(3)]
                self.note(race, mode, median(it["speed"] for it in rounds))
                if mode == F32:
                    race.replies = rounds[0]["replies"]
                    self.races.append(race)

    def pytorch(self, device: str, threads: int, variants: list[str]) -> None:
        """The compiled variants come last, and share the time that is left."""
        about = (
            "A ratio is our speed divided by PyTorch's. The run's weights and data are the same."
        )
        ratios = (f"Ratio, in {mode.name}" for mode in self.modes)
        add = self.report.section("PyTorch's speed", about, "Case", "PyTorch", "Speed", *ratios)

        def start(variant: str, race: Race) -> Peer:
            settings = {**race.settings, "is_made_up": True}
            return Peer(device, threads, race.task, variant, race.run, settings)

        for place, variant in enumerate(variants):
            races = [it for it in self.races if it.task == "train" or not VARIANTS[variant].graphs]
            name, share = f"PyTorch, {PEER_NAMES[variant]}", 2 / (len(variants) - place)
            with self.report.part(name, is_ours=False, share=min(share, 1)), ExitStack() as stack:
                # They compile at the same time, and none is timed until all are warm.
                peers = [start(variant, race) for race in races]
                for peer in peers:
                    stack.callback(peer.child.kill)
                for race, peer in list(self.warm(zip(races, peers, strict=True))):
                    self.race(race, variant, peer, add)

    def warm(self, cases: Iterable[tuple[Race, Peer]]) -> Iterator[tuple[Race, Peer]]:
        for race, peer in cases:
            try:
                peer.answer()
                yield race, peer
            except Failure as failure:
                self.report.gaps.append(f"{race.name}: {failure}")

    def race(self, race: Race, variant: str, peer: Peer, add: Callable[..., None]) -> None:
        answer = peer.ask(**({"seconds": self.sizes.seconds} if race.task == "train" else {}))
        ours = (race.ours.get(mode.name) for mode in self.modes)
        ratios = (f"{speed / answer['speed']:.2f}×" if speed else "" for speed in ours)
        add(race.name, PEER_NAMES[variant], f"{number(answer['speed'])} {race.unit}", *ratios)
        if race.replies and variant == INSTALLED:
            alike = alike_percent(race.replies, answer["replies"])
            self.report.facts["Beam search"] = f"{alike:.1f}% of the replies in f32 equal PyTorch's"
