"""Counts dispatches, submissions and reads, with `model/examples/launches.rs`."""

import ctypes
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bench import process
from bench.places import RELEASE, ROOT


def launches(
    preset: str, sampler: str, files: Sequence[Path], environment: Mapping[str, str] | None = None
) -> dict[str, Any]:
    command: process.Command = [RELEASE / "examples" / "launches", preset, sampler, *files]
    return dict(json.loads(process.run(command, environment).output))


def idle_card(scratch: Path) -> dict[str, str]:
    """The environment in which the tests' mock driver plays a card that skips its shaders."""
    library, source = scratch / "driver.so", ROOT / "tests" / "mocks" / "driver.rs"
    flags = ["--edition=2024", "--crate-type=cdylib", "-Clink-arg=-Wl,-soname,libvulkan.so.1"]
    process.run(["rustc", source, *flags, "-o", library])
    ctypes.CDLL("libvulkan.so.1")
    mapped = Path("/proc/self/maps").read_text().split()
    loader = next(word for word in mapped if "/libvulkan.so" in word)
    return {"LD_PRELOAD": str(library), "REAL_LOADER": loader, "MOCK_GPUS": "1", "MOCK_IDLE": "1"}
