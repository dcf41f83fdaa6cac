"""The ways to run PyTorch. All share one model, with fused attention and fused Adam."""

from typing import NamedTuple


class Variant(NamedTuple):
    # Keeps freed memory in the heap and flushes denormals, as PyTorch's tuning guide advises.
    tuned: bool = True
    onednn: bool = False
    compiled: bool = False
    bf16: bool = False
    # Replays each training step as a CUDA graph, which leaves the host nothing to do.
    graphs: bool = False


INSTALLED = "installed"
CPU_VARIANTS = {
    INSTALLED: Variant(tuned=False),
    "eager": Variant(),
    "onednn": Variant(onednn=True),
    "compile": Variant(compiled=True),
    "compile-onednn": Variant(onednn=True, compiled=True),
}
GPU_VARIANTS = {
    INSTALLED: CPU_VARIANTS[INSTALLED],
    "bf16": Variant(bf16=True),
    "compile-bf16": Variant(compiled=True, bf16=True),
    "graphs-bf16": Variant(compiled=True, bf16=True, graphs=True),
}
VARIANTS = CPU_VARIANTS | GPU_VARIANTS
