"""Checks first, then times our side, and gives PyTorch the time that is left."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from bench import corpora, machine, pytorch
from bench.gpu_check import checks, install, timings
from bench.gpu_check.modes import F32
from bench.gpu_check.report import Report
from bench.options import positive
from bench.ours import Ours, speed_job
from bench.peers.variants import GPU_VARIANTS
from bench.process import Failure

# This much of the time is kept for starting and for tidying up.
SPARE_SECONDS = 5


def parse() -> argparse.Namespace:
    about = "Checks AdapBridge's results on this machine's GPU, and times it beside PyTorch."
    parser = argparse.ArgumentParser(prog="scripts/gpu-check", description=about)
    add = parser.add_argument
    add("--binary", type=Path, required=True, metavar="PATH", help="adapbridge, or adapbridge.gz")
    add("--out", type=Path, required=True, metavar="DIR", help="gets report.md")
    add("--minutes", type=positive(float), default=8, metavar="N", help="the time limit (8)")
    add("--allow-software", action="store_true", help="rehearse on a software adapter")
    parser.epilog = "PYTHON names a Python with PyTorch to use in place of python3."
    return parser.parse_args()


def check(given: argparse.Namespace, report: Report, scratch: Path) -> None:
    binary = install.unpack(given.binary, scratch)
    lent = install.reach_vulkan(given.binary.parent / "lib", scratch)
    gpu, cpu = (Ours(device, os.cpu_count() or 1, scratch, binary) for device in ("gpu", "cpu"))
    report.facts["AdapBridge"] = machine.build(binary)
    report.facts["Machine"] = f"{platform.platform()}; {machine.cpu()}"
    report.facts |= {"Libraries carried along": ", ".join(lent)} if lent else {}
    adapter = None
    with report.part("opening the GPU"):
        adapter = checks.check_adapter(F32.of(gpu))
    if not adapter:
        raise Failure([*report.faults, *report.gaps][0])
    report.facts["Adapter"] = "{name} ({kind}; {driver})".format(**adapter)
    is_software = adapter["kind"] == "software"
    if is_software and not given.allow_software:
        listing = gpu.run("devices").output.strip().splitlines()[-1]
        raise Failure(
            f"{adapter['name']} is a software adapter, which only --allow-software takes.\n"
            + listing
        )
    sizes = timings.REHEARSAL if is_software else timings.FULL
    if is_software:
        report.facts["Speeds"] = "these come from a small rehearsal, and say nothing of a GPU"
    report.facts["Multiply-adds in a submission"] = (
        f"{adapter['submission_multiply_adds'] or 0:.1e}"
    )

    corpus = corpora.made_up(scratch)
    modes = checks.kernels(report, gpu, adapter)
    short = speed_job(corpus, "micro", tokenizer="word", batch_tokens=128, max_length=12, cut=True)
    checks.samplers(report, gpu, cpu, short, modes)
    timer = timings.Timings(report, F32.of(gpu), modes, sizes)
    for preset in sizes.presets:
        timer.training(corpus, preset)
    timer.beam()

    device, torch = "cpu" if is_software else "gpu", None
    with report.part("finding PyTorch", is_ours=False):
        torch = pytorch.describe(device)
    if torch:
        report.facts["PyTorch"] = f"{torch['version']}, on {torch['device']}"
        variants = [name for name, it in GPU_VARIANTS.items() if torch["is_cuda"] or not it.graphs]
        timer.pytorch(device, torch["threads"], variants)


def main() -> None:
    given = parse()
    report = Report(given.out / "report.md", 60 * given.minutes - SPARE_SECONDS)
    try:
        given.out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="adapbridge-gpu-check-") as scratch:
            check(given, report, Path(scratch))
    except (Failure, OSError) as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        sys.exit(f"interrupted; {report.file} has what was done")
    report.is_finished = True
    report.write()
    print(report.markdown())
    print(f"Saved in {report.file}", file=sys.stderr)
    sys.exit(1 if report.faults else 0)


if __name__ == "__main__":
    main()
