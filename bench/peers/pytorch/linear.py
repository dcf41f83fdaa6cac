"""Linear layers through PyTorch's default BLAS, or through oneDNN, which is faster on some CPUs."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Linear = Callable[[Tensor, Tensor, Tensor | None, bool], Tensor]


def default_linear(x: Tensor, weight: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    y = functional.linear(x, weight, bias)
    return y.relu_() if relu else y


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    apply = OneDnnLinear.apply if torch.is_grad_enabled() else product
    return apply(x, weight, bias, relu)


def in_bf16(linear: Linear) -> Linear:
    """Casts the operands alone, since attention and norms are faster in f32 on a CPU."""

    def cast(x: Tensor, weight: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
        bias = None if bias is None else bias.bfloat16()
        return linear(x.bfloat16(), weight.bfloat16(), bias, relu).float()

    return cast


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    """x [rows, in] times the transpose of weight [out, in]."""
    return (opaque_product if torch.compiler.is_compiling() else onednn)(x, weight, bias, relu)


def onednn(x: Tensor, weight: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "relu" if relu else "none", [], "")


# The compiler's own handling of this operator expects frozen weights.
opaque_product = torch.library.custom_op("bench::product", onednn, mutates_args=())
opaque_product.register_fake(lambda x, weight, bias, relu: x.new_empty(x.shape[0], weight.shape[0]))


class OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
        y = product(x, weight, bias, relu)
        context.save_for_backward(x, weight, y if relu else None)
        return y

    @staticmethod
    def backward(context: Any, dy: Tensor) -> tuple[Tensor, Tensor, Tensor | None, None]:
        x, weight, rectified = context.saved_tensors
        if rectified is not None:
            dy = torch.ops.aten.threshold_backward(dy, rectified, 0)
        dy = dy.contiguous()
        # oneDNN copies a transposed left operand, so the narrower matrix takes that place.
        narrow = dy.shape[1] <= x.shape[1]
        d_weight = product(dy.t(), x.t()) if narrow else product(x.t(), dy.t()).t()
        d_bias = dy.sum(0) if context.needs_input_grad[2] else None
        return product(dy, weight.t()), d_weight, d_bias, None
