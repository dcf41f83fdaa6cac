"""Our side: the `adapbridge` binary, driven as a user drives it."""

import json
import os
import shutil
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from bench import process
from bench.corpora import Corpus, Split
from bench.places import BINARY, ROOT

Settings = Mapping[str, Any]
Record = dict[str, Any]

# Long enough that replies have their natural length, which sets the cost of decoding.
DECODER_STEPS = 300
# A pipe that holds every context hands them over at once, as a file does.
PIPE_BYTES = 1 << 20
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
    flags: tuple[str, ...] = ()
    # A run of the same preset to start from.
    parent: Path | None = None

    def but(self, **settings: object) -> "Job":
        return replace(self, settings={**self.settings, **settings})


def speed_job(corpus: Corpus, preset: str, **settings: object) -> Job:
    return Job(corpus, preset, {"validations": 0, "beam": 1, **settings})


def pilot_job(corpus: Corpus) -> Job:
    """The settings of the recorded studies, at the default precision."""
    sections = tomllib.loads((ROOT / "bench" / "pilot.toml").read_text("utf-8"))
    settings = {key: value for section in sections.values() for key, value in section.items()}
    del settings["precision"]
    if corpus.name == "multi30k":
        settings |= {"vocabulary": 6000, "tokenize": "space"}
    return Job(corpus, "small", settings, valid="valid")


class Ours:
    def __init__(self, device: str, threads: int, scratch: Path, binary: Path = BINARY) -> None:
        self.device, self.scratch, self.binary = device, scratch, binary
        self.environment = {"RAYON_NUM_THREADS": str(threads), "RUST_BACKTRACE": "0"}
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
        return process.run([*launcher, self.binary, *arguments], environment, stdin, watch)

    def train(
        self, job: Job, out: Path | None = None, watch: process.Watch | None = None
    ) -> process.Finished:
        out = out or self.latest
        shutil.rmtree(out, ignore_errors=True)
        arguments: list[str | Path] = ["--sampler", job.sampler]
        arguments += ["--from", job.parent] if job.parent else ["--preset", job.preset]
        splits: dict[str, Split] = {"--data": "train", "--valid": job.valid, "--test": job.test}
        for flag, split in splits.items():
            arguments += [flag, *job.corpus.files(split, self.scratch)]
        for key, value in job.settings.items():
            arguments += ["--set", f"{key}={json.dumps(value)}"]
        arguments += ["--device", self.device, "--out", out, "--json", *job.flags]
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

    def timed(self, job: Job, steps: int) -> dict[str, Any]:
        """The speed and the peak memory of `steps`, after a few that are not timed."""
        warm_up = 10 if steps >= 20 else 1
        peak_mib = self.train(job.but(steps=warm_up + steps, log_every=warm_up)).peak_mib
        return {
            "speed": steady_speed(self.records("progress")),
            "steps": steps,
            "peak_mib": peak_mib,
        }

    @contextmanager
    def replying(
        self, run: Path, contexts: Path, beam: int, *flags: str
    ) -> Iterator[Callable[[], Record]]:
        """Gives a function that times the replies to `contexts`, in one process that is warm."""
        flags = ("--beam", str(beam), "--device", self.device, *flags)
        command: process.Command = [self.binary, "generate", run, *flags]
        text, environment = contexts.read_bytes(), os.environ | self.environment
        with (
            tempfile.TemporaryFile() as errors,
            Popen(
                command,
                stdin=PIPE,
                stdout=PIPE,
                stderr=errors,
                env=environment,
                pipesize=PIPE_BYTES,
            ) as child,
            ThreadPoolExecutor(1) as writer,
            process.ended_on_error(child),
        ):

            def ask() -> Record:
                assert child.stdin and child.stdout
                began = time.perf_counter()
                writer.submit(os.write, child.stdin.fileno(), text)
                replies = [child.stdout.readline().decode() for _ in range(text.count(b"\n"))]
                if not replies[-1]:
                    raise process.Failure(f"`generate` stopped: {process.last_words(errors)}")
                return {"speed": len(replies) / (time.perf_counter() - began), "replies": replies}

            ask()
            yield ask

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


def alike_percent(ours: list[str], theirs: list[str]) -> float:
    """How many replies are the same. Spaces are the detokeniser's business, not the search's."""
    pairs = zip(ours, theirs, strict=True)
    return 100 * sum("".join(a.split()) == "".join(b.split()) for a, b in pairs) / len(ours)
