"""Arguments: DEVICE, to describe PyTorch; or DEVICE TASK VARIANT RUN SETTINGS, to serve a task.

A task prints a line when it is warm, and then answers each line of JSON with another. It stays
alive between rounds so that importing, compiling and warming up are paid for once.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch

from bench.peers.pytorch.tasks import TASKS
from bench.peers.run import Run
from bench.peers.variants import VARIANTS


def open_device(kind: str) -> torch.device:
    if kind == "cpu":
        return torch.device("cpu")
    gpu = torch.accelerator.current_accelerator(check_available=True)
    return gpu or sys.exit("PyTorch finds no GPU")


def describe(device: torch.device) -> dict[str, Any]:
    is_cuda, threads = device.type == "cuda", torch.get_num_threads()
    name = torch.cuda.get_device_name() if is_cuda else device.type
    # Without instructions for it, bf16 is many times slower than f32.
    has_bf16 = device.type != "cpu" or any(
        has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name
    )
    return {
        "has_bf16": has_bf16,
        "version": torch.__version__,
        "device": name,
        "is_cuda": is_cuda,
        "threads": threads,
    }


def serve(device: torch.device, task: str, variant_name: str, run: str, settings: str) -> None:
    variant = VARIANTS[variant_name]
    torch.set_float32_matmul_precision("highest")
    torch.set_flush_denormal(variant.tuned)
    torch.manual_seed(0)
    if variant.graphs and device.type != "cuda":
        sys.exit("CUDA graphs need an NVIDIA GPU")
    options = json.loads(settings)
    ours = Run(Path(run), options.pop("is_made_up", False))
    if variant.compiled:
        # Remembers which sizes vary, so that a later start does not compile its first batch's too.
        torch.compiler.config.job_id = (
            f"{task} {variant_name} {ours.model['width']} {ours.vocabulary}"
        )
        # Decoding meets each special case of a size of 1, and past the limit it would run eagerly.
        torch.compiler.config.recompile_limit = 64
    timed = TASKS[task](ours, variant, device, **options)
    print("{}", flush=True)
    for line in sys.stdin:
        print(json.dumps(timed(**json.loads(line))), flush=True)


if __name__ == "__main__":
    kind, *job = sys.argv[1:]
    if job:
        serve(open_device(kind), *job)
    else:
        print(json.dumps(describe(open_device(kind))))
