"""The ways to run PyTorch. All share one model, with fused attention and fused Adam."""

from typing import NamedTuple


class Variant(NamedTuple):
    # Keeps freed memory in the heap and flushes denormals, as PyTorch's tuning guide advises.
    # It also encodes a context once for all its replies.
    tuned: bool = True
    onednn: bool = False
    compiled: bool = False
    # Under autocast, and with the operands of the linear layers alone cast.
    bf16: bool = False
    bf16_linears: bool = False
    # Replays each training step as a CUDA graph, which leaves the host nothing to do.
    graphs: bool = False


INSTALLED = "installed"
CPU_VARIANTS = {
    INSTALLED: Variant(tuned=False),
    "eager": Variant(),
    "onednn": Variant(onednn=True),
    "compile": Variant(compiled=True),
    "compile-onednn": Variant(onednn=True, compiled=True),
    "bf16": Variant(bf16=True),
    "bf16-linears": Variant(bf16_linears=True),
    "bf16-onednn": Variant(bf16_linears=True, onednn=True),
}
GPU_VARIANTS = {
    INSTALLED: CPU_VARIANTS[INSTALLED],
    "bf16": CPU_VARIANTS["bf16"],
    "compile-bf16": Variant(compiled=True, bf16=True),
    "graphs-bf16": Variant(compiled=True, bf16=True, graphs=True),
}
VARIANTS = CPU_VARIANTS | GPU_VARIANTS
