"""What every measure works with: the options, our binary and the peers."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from bench import machine, pytorch, trial
from bench.corpora import Corpus, Role
from bench.options import Options
from bench.ours import Ours
from bench.peers.variants import VARIANTS
from bench.process import Failure

T = TypeVar("T")


class Rig:
    def __init__(self, options: Options, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self.on_gpu = options.device == "gpu"
        self.torch = pytorch.describe(options.device)
        self.threads: int = options.threads or self.torch["threads"]
        self.ours = Ours(options.device, self.threads, scratch)
        self.cpu = f"{machine.cpu()}, {self.threads} threads"

    def conditions(self) -> dict[str, str]:
        options = self.options
        return {
            "CPU": self.cpu,
            **({"GPU": self.gpus()} if self.on_gpu else {}),
            "Ours": machine.build(),
            "PyTorch": f"{self.torch['version']}, the fastest of {', '.join(options.variants)}",
            "Rounds": f"{options.repeats}, alternating; timed runs of about {options.seconds:g} s",
        }

    def gpus(self) -> str:
        """Each side picks its own, so both are named."""
        adapter = json.loads(self.ours.run("devices", "--device", "gpu", "--json").output)[
            "adapters"
        ][0]
        if adapter["kind"] == "software":
            raise Failure(
                f"{adapter['name']} is a software adapter, whose speed says nothing of a GPU"
            )
        return f"ours on {adapter['name']}; PyTorch on {self.torch['device']}"

    def corpora(self, *roles: Role) -> list[Corpus]:
        return [corpus for corpus in self.options.corpora if corpus.role in roles]

    def alternate(self, **sides: Callable[[], T]) -> dict[str, list[T]]:
        """Each side once a round, with a different one first, so that drift favours none."""
        names = list(sides)
        results: dict[str, list[T]] = {name: [] for name in names}
        for _ in range(self.options.repeats):
            for name in names:
                results[name].append(sides[name]())
            names = [*names[1:], names[0]]
        return results

    def peer(self, task: str, variant: str, run: Path, **settings: object) -> pytorch.Peer:
        return pytorch.Peer(self.options.device, self.threads, task, variant, run, settings)

    def fastest_variant(self, case: str, speed: Callable[[str], float], trains: bool = True) -> str:
        can_record = trains and self.torch["is_cuda"]
        names = [it for it in self.options.variants if can_record or not VARIANTS[it].graphs]
        names = [it for it in names if self.torch["has_bf16"] or "bf16" not in it] or names
        return self.fastest(f"{case} with PyTorch {self.torch['version']}", names, speed)

    def fastest(self, case: str, candidates: list[str], speed: Callable[[str], float]) -> str:
        key = f"{case} on {self.cpu} for {self.options.seconds:g} s"
        return trial.fastest(key, candidates, speed)


def column(rounds: list[dict[str, Any]], key: str) -> list[Any]:
    return [figures[key] for figures in rounds]
