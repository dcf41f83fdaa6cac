"""The ways to run PyTorch. All share one model, with fused attention and fused Adam."""

from typing import NamedTuple


class Variant(NamedTuple):
    # Keeps freed memory in the heap and flushes denormals, as PyTorch's tuning guide advises.
    tuned: bool = True
    onednn: bool = False
    compiled: bool = False


INSTALLED = "installed"
VARIANTS = {
    INSTALLED: Variant(tuned=False),
    "eager": Variant(),
    "onednn": Variant(onednn=True),
    "compile": Variant(compiled=True),
    "compile-onednn": Variant(onednn=True, compiled=True),
}
