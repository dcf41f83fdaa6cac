"""What AMD's compiler makes of a kernel. Mesa's driver runs it with no card."""

import math
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from bench.places import RELEASE
from bench.process import Failure

DRIVER = "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json"
ENVIRONMENT = {
    "VK_ICD_FILENAMES": DRIVER,
    "RADV_FORCE_FAMILY": "navi21",
    "RADV_DEBUG": "shaderstats,shaders,nocache",
    "NODEVICE_SELECT": "1",
}
# A thread of `staging.wgsl` makes four loads for a slab, from one of three buffers.
LOADS, SOURCES = 4, 3


class Compiled(NamedTuple):
    spills: int
    # How often a thread of a matrix product waits for memory to load its part of a slab.
    waits: int


def compile_kernel(file: Path) -> Compiled:
    command = [RELEASE / "examples" / "compile", file]
    done = subprocess.run(command, env=os.environ | ENVIRONMENT, capture_output=True, text=True)
    spills = re.findall(r"Spilled [SV]GPRs: (\d+)", done.stderr)
    if done.returncode or not spills:
        raise Failure(f"AMD's compiler gave nothing for {file.name}: {done.stderr[-2000:]}")
    return Compiled(sum(map(int, spills)), slab_waits(done.stderr))


def slab_waits(listing: str) -> int:
    """Finds the loads of a slab, which lie together, and counts the waits that part them."""
    # For each load, the number of the wait that ends its batch.
    batches: list[int] = []
    batch = 0
    for line in listing.partition("disasm:")[2].splitlines():
        batch += "vmcnt" in line and batch in batches
        batches += [batch] if "\tbuffer_load_dwordx4" in line else []
    starts = range(len(batches) - SOURCES * LOADS + 1)
    fewest = min((len(set(batches[at : at + SOURCES * LOADS])) for at in starts), default=0)
    return math.ceil(fewest / SOURCES)
