"""Whether the GPU computes what the CPU does."""

import json
import os
import re
import subprocess
from typing import Any

from bench.gpu_check.modes import F32, MIXED, TENSOR_CORES, Mode
from bench.gpu_check.report import Report
from bench.ours import Job, Ours
from bench.process import Command, Failure

# The samplers are on from the first step. Adam's usual epsilon would turn the rounding of a
# gradient near 0 into a whole step.
FEW_STEPS = {"steps": 8, "start": 0, "log_every": 1, "validations": 0, "adam_epsilon": 1e-3}


def check_adapter(ours: Ours) -> dict[str, Any]:
    """What `adapbridge devices` says of the GPU, which it does even if a kernel is wrong."""
    command: Command = [ours.binary, "devices", "--device", "gpu", "--json"]
    done = subprocess.run(
        command, env=os.environ | ours.environment, capture_output=True, text=True
    )
    if not done.stdout:
        listing = subprocess.run([ours.binary, "devices"], capture_output=True, text=True)
        said = (done.stderr or f"exit status {done.returncode}\n") + listing.stdout
        raise Failure(said.removeprefix("error: ").strip())
    return dict(json.loads(done.stdout)["adapters"][0])


def kernels(report: Report, ours: Ours, adapter: dict[str, Any]) -> list[Mode]:
    """Reports each kernel's error, and returns the modes that the adapter has."""
    about = "The error is the length of the difference from the CPU's result, over that result's."
    add = report.section("Kernels", about, "Kernel", "Error", "Limit")

    def note(checked: dict[str, Any], only: str, suffix: str) -> None:
        for it in (it for it in checked["kernels"] if only in it["kernel"]):
            error = "not finite" if it["error"] is None else f"{it['error']:.1e}"
            add(it["kernel"] + suffix, error, f"{it['limit']:.0e}")
        if checked["failure"]:
            raise Failure(checked["failure"])

    modes = [F32, MIXED] if adapter["mixed_precision"] == "shader" else [F32]
    with report.part("kernels"):
        note(adapter, "", "")
    with report.part("kernels on tensor cores", share=0.25):
        with_cores = check_adapter(TENSOR_CORES.of(ours))
        has_cores = with_cores["mixed_precision"] == "tensor-cores"
        report.facts["Tensor cores"] = "yes" if has_cores else "none that wgpu can use"
        if has_cores or with_cores["failure"] != adapter["failure"]:
            note(with_cores, "f16", ", on tensor cores")
            modes.append(TENSOR_CORES)
    return modes


def sampler_names(ours: Ours) -> list[str]:
    listed = re.search(r"--sampler <SAMPLER>\s+([^;]+);", ours.run("train", "--help").output)
    assert listed
    return re.findall(r"[\w-]+", listed[1])


def samplers(report: Report, gpu: Ours, cpu: Ours, job: Job, modes: list[Mode]) -> None:
    about = f"Each method trains `micro` for {FEW_STEPS['steps']} steps on the GPU and on the CPU."
    headings = ("Sampler", "Precision", "Largest difference in loss", "Limit")
    add = report.section("Samplers", about, *headings, "Words changed on the GPU, and on the CPU")

    # Only `distil` reads the truth.
    truth = cpu.scratch / "truth"
    with report.part("a truth to distil", share=0.25):
        cpu.train(job.but(**FEW_STEPS, seed=2), out=truth)

    def train(ours: Ours, sampler: str, precision: str) -> tuple[list[float], str]:
        settings = {**job.settings, **FEW_STEPS, "precision": precision, "truth": str(truth)}
        summary = json.loads(ours.train(Job(job.corpus, "micro", settings, sampler)).output)
        return [it["loss"] for it in ours.records("progress")], f"{summary['changed']:.1f}%"

    cases = [(name, F32) for name in sampler_names(gpu)] + [("adapbridge", it) for it in modes[1:]]
    for sampler, mode in cases:
        with report.part(f"{sampler} in {mode.name}", share=0.25):
            found, changed = train(mode.of(gpu), sampler, mode.precision)
            expected, on_the_cpu = train(cpu, sampler, "f32")
            if len(found) < len(expected):
                raise Failure("it skipped updates whose gradient was not finite")
            apart = max(abs(a / b - 1) for a, b in zip(found, expected, strict=True))
            add(
                sampler,
                mode.name,
                f"{apart:.1e}",
                f"{mode.tolerance:.0e}",
                f"{changed}, {on_the_cpu}",
            )
            if not apart <= mode.tolerance:
                raise Failure("its losses differ from the CPU's")
