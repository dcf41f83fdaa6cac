"""Starts the PyTorch peer and talks to it."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from bench import process
from bench.peers.variants import VARIANTS
from bench.places import PEER_PYTHON, PEERS

COMMAND: process.Command = [PEER_PYTHON, "-m", "bench.peers.pytorch"]
TUNED = {
    # glibc would hand large tensors back to the system, and fault their pages in again each step.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 40),
    # oneDNN prepares a kernel for each shape, and an epoch has more shapes than it would keep.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "65536",
    "LRU_CACHE_CAPACITY": "65536",
    "TORCHINDUCTOR_CACHE_DIR": str(PEERS / "inductor"),
}
# OpenMP's threads spin this long after their work, and would take a core from the next side.
SPIN_SECONDS = 0.25


def describe(device: str) -> dict[str, Any]:
    return dict(json.loads(process.run([*COMMAND, device]).output))


class Peer:
    """A task of `bench/peers/pytorch/tasks.py`, which warms up in the background once it is made.

    Entering it waits until it is warm, and `peak_mib` is known once it is left.
    """

    def __init__(
        self,
        device: str,
        threads: int,
        task: str,
        variant: str,
        run: Path,
        settings: Mapping[str, object],
    ) -> None:
        self.name = f"PyTorch ({variant})"
        self.peak_mib = 0.0
        environment = {**os.environ, **(TUNED if VARIANTS[variant].tuned else {})}
        environment |= {"OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads)}
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.child = subprocess.Popen(
            [*COMMAND, device, task, variant, run, json.dumps(settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            text=True,
            env=environment,
        )

    def ask(self, **request: object) -> dict[str, Any]:
        print(json.dumps(request), file=self.child.stdin, flush=True)
        return self.answer()

    def answer(self) -> dict[str, Any]:
        assert self.child.stdout
        with process.ended_on_error(self.child):
            line = self.child.stdout.readline()
        if not line:
            raise process.Failure(f"{self.name} stopped: {process.last_words(self.errors)}")
        time.sleep(SPIN_SECONDS)
        return dict(json.loads(line))

    def __enter__(self) -> Self:
        self.answer()
        return self

    def __exit__(self, *_: object) -> None:
        assert self.child.stdin
        self.child.stdin.close()
        self.errors.close()
        self.peak_mib = process.wait(self.child)
