"""The weights under the names of `model.safetensors`, with matrices as PyTorch's [out, in]."""

import math
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from bench.peers.run import Run

Weights = dict[str, Tensor]


def load(run: Run, device: torch.device) -> Weights:
    stored = load_file(run.folder / "model.safetensors")
    # Copies let go of the mapped file, which would count towards the peak memory.
    return {
        name: (tensor.t() if name.endswith(".weight") else tensor).to(
            device, copy=True, memory_format=torch.contiguous_format
        )
        for name, tensor in stored.items()
    }


def initialise(run: Run, device: torch.device) -> Weights:
    """Fresh weights for training, in the shapes of the run's own."""
    weights = load(run, device)
    scaled = run.model["init"] == "scaled"
    for name, tensor in weights.items():
        if tensor.dim() == 1:
            tensor.fill_(float(name.endswith(".gain")))
        else:
            bound = math.sqrt((3 if name == "embedding" else 1) / tensor.shape[1])
            bound = bound if scaled else 0.1
            tensor.uniform_(-bound, bound)
        tensor.requires_grad_()
    return weights


def nest(weights: Weights) -> dict[str, Any]:
    """Turns `a.b.c` into `[a][b][c]`, so that one compiled layer serves every layer."""
    tree: dict[str, Any] = {}
    for name, tensor in weights.items():
        *path, leaf = name.split(".")
        node = tree
        for part in path:
            node = node.setdefault(part, {})
        node[leaf] = tensor
    return tree
