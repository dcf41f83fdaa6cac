"""Our side: the `adapbridge` binary, driven as a user drives it."""

import json
import os
import shutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench import process
from bench.corpora import Corpus, Split
from bench.places import BINARY, ROOT

Settings = Mapping[str, Any]
Record = dict[str, Any]

# Long enough that replies have their natural length, which sets the cost of decoding.
DECODER_STEPS = 300
PROBE_STEPS = {"tiny": 20, "small": 10, "medium": 2, "base": 2}
# The last two let Open MPI start in a container, whose user is often root.
ONE_THREAD_RANKS = {
    "RAYON_NUM_THREADS": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


@dataclass(frozen=True)
class Job:
    """The arguments of `adapbridge train`."""

    corpus: Corpus
    preset: str
    settings: Settings
    sampler: str = "teacher"
    valid: Split = "few"
    test: Split = "few"
    # Above 0, `mpirun` starts this many, each with one thread.
    ranks: int = 0

    def but(self, **settings: object) -> "Job":
        return replace(self, settings={**self.settings, **settings})


def speed_job(corpus: Corpus, preset: str, **settings: object) -> Job:
    return Job(corpus, preset, {"validations": 0, "beam": 1, **settings})


def pilot_job(corpus: Corpus) -> Job:
    sections = tomllib.loads((ROOT / "bench" / "pilot.toml").read_text("utf-8"))
    settings = {key: value for section in sections.values() for key, value in section.items()}
    if corpus.name == "multi30k":
        settings |= {"vocabulary": 6000, "tokenize": "space"}
    return Job(corpus, "small", settings, valid="valid")


class Ours:
    def __init__(self, device: str, threads: int, scratch: Path) -> None:
        self.device, self.scratch = device, scratch
        self.environment = {"RAYON_NUM_THREADS": str(threads)}
        # Where a run goes unless it is kept; the next one replaces it.
        self.latest = scratch / "latest"

    def run(
        self,
        *arguments: str | Path,
        stdin: Path = Path(os.devnull),
        watch: process.Watch | None = None,
        ranks: int = 0,
    ) -> process.Finished:
        launcher = ["mpirun", "-n", str(ranks)] if ranks else []
        environment = ONE_THREAD_RANKS if ranks else self.environment
        return process.run([*launcher, BINARY, *arguments], environment, stdin, watch)

    def train(
        self, job: Job, out: Path | None = None, watch: process.Watch | None = None
    ) -> process.Finished:
        out = out or self.latest
        shutil.rmtree(out, ignore_errors=True)
        arguments: list[str | Path] = ["--preset", job.preset, "--sampler", job.sampler]
        splits: dict[str, Split] = {"--data": "train", "--valid": job.valid, "--test": job.test}
        for flag, split in splits.items():
            arguments += [flag, *job.corpus.files(split, self.scratch)]
        for key, value in job.settings.items():
            arguments += ["--set", f"{key}={json.dumps(value)}"]
        arguments += ["--device", self.device, "--out", out, "--json"]
        return self.run("train", *arguments, watch=watch, ranks=job.ranks)

    def records(self, event: str) -> list[Record]:
        """Those of the latest run, which may be under way."""
        file = self.latest / "metrics.jsonl"
        return parse_records(file.read_text("utf-8") if file.exists() else "", event)

    def probe(self, job: Job, seconds: float) -> tuple[Path, int]:
        """A run folder for a peer to copy, and the number of steps that take us `seconds`."""
        self.train(job.but(steps=PROBE_STEPS[job.preset], log_every=1))
        first, *_, last = self.records("progress")
        step_seconds = (last["seconds"] - first["seconds"]) / (last["step"] - first["step"])
        folder = self.scratch / "probe"
        shutil.rmtree(folder, ignore_errors=True)
        return self.latest.rename(folder), max(2, round(seconds / step_seconds))

    def decoder(self, corpus: Corpus) -> Path:
        """A briefly trained `small` run, made once."""
        folder = self.scratch / f"{corpus.name}.decoder"
        if not folder.exists():
            self.train(speed_job(corpus, "small", steps=DECODER_STEPS, warmup=50))
            self.latest.rename(folder)
        return folder


def parse_records(text: str, event: str) -> list[Record]:
    whole_lines = text.split("\n")[:-1]
    return [record for record in map(json.loads, whole_lines) if record["event"] == event]


def steady_speed(progress: list[Record]) -> float:
    """Real target tokens a second after the first record, since the peers warm up untimed too."""
    first, *_, last = progress
    return float((last["tokens"] - first["tokens"]) / (last["seconds"] - first["seconds"]))
