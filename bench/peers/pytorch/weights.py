"""The weights under the names of `model.safetensors`, with matrices as PyTorch's [out, in]."""

import json
import math
from typing import Any

import torch
from torch import Tensor

from bench.peers.run import Run

Weights = dict[str, Tensor]


def load(run: Run, device: torch.device) -> Weights:
    """Reads the file itself, since `scripts/gpu-check` can count on no library but PyTorch."""
    weights = {}
    with (run.folder / "model.safetensors").open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
        for name in sorted(header.keys() - {"__metadata__"}):
            begin, end = header[name]["data_offsets"]
            file.seek(start + begin)
            tensor = torch.frombuffer(bytearray(file.read(end - begin)), dtype=torch.float32)
            tensor = tensor.view(header[name]["shape"])
            weights[name] = (tensor.t() if name.endswith(".weight") else tensor).contiguous()
    return {name: tensor.to(device) for name, tensor in weights.items()}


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
