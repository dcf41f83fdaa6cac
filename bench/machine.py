"""What the figures were measured on."""

import hashlib
import platform
import sys
from pathlib import Path

from bench import process
from bench.places import BINARY, DIST


def cpu() -> str:
    if sys.platform == "darwin":
        return process.run(["sysctl", "-n", "machdep.cpu.brand_string"]).output.strip()
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    fields = {name.strip(): value.strip() for name, _, value in lines}
    # A virtual machine's model name may not tell one generation from the next.
    widest = [name for name in ("avx512f", "avx2") if name in fields.get("flags", "").split()]
    return ", ".join([fields.get("model name", platform.machine()), *widest[:1]])


def build(binary: Path = BINARY) -> str:
    """Our version, and a hash of what is timed, since a working tree has no commit to name."""
    digest = hashlib.sha256()
    for path in [binary, *sorted(DIST.glob("*.wasm"))]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"{process.run([binary, '--version']).output.strip()}, build {digest.hexdigest()[:8]}"
