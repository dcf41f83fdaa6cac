"""The Transformer. Activations are [sentences × length, width], so each linear is one product."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from bench.peers.pytorch.linear import default_linear, in_bf16, onednn_linear
from bench.peers.pytorch.weights import Weights, nest
from bench.peers.run import Run
from bench.peers.tokenizer import PAD, START
from bench.peers.variants import Variant

Node = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., Any])
MOST_POSITIONS = 2048


class Layers:
    """What the model computes, apart from its weights."""

    def __init__(self, run: Run, variant: Variant) -> None:
        self.width: int = run.model["width"]
        self.heads: int = run.model["heads"]
        self.pre_norm = run.model["norm"] == "pre"
        self.rate: float = run.model["dropout"]
        linear = onednn_linear if variant.onednn else default_linear
        self.product = in_bf16(linear) if variant.bf16_linears else linear

    def linear(self, w: Node, x: Tensor, relu: bool = False) -> Tensor:
        return self.product(x, w["weight"], w["bias"], relu)

    def norm(self, w: Node, x: Tensor) -> Tensor:
        return functional.layer_norm(x, (self.width,), w["norm"]["gain"], w["norm"]["bias"])

    def dropout(self, x: Tensor) -> Tensor:
        return functional.dropout(x, self.rate, training=torch.is_grad_enabled())

    def enter(self, w: Node, x: Tensor) -> Tensor:
        return self.norm(w, x) if self.pre_norm else x

    def leave(self, w: Node, x: Tensor, update: Tensor) -> Tensor:
        x = x + self.dropout(update)
        return x if self.pre_norm else self.norm(w, x)

    def project(self, w: Node, x: Tensor, sentences: int) -> tuple[Tensor, ...]:
        """Queries, keys or values, each [sentences, heads, length, head width]."""
        y = self.linear(w, x)
        y = y.view(sentences, -1, y.shape[1] // self.width, self.heads, self.width // self.heads)
        parts = y.unbind(2) if y.shape[2] > 1 else [y.squeeze(2)]
        return tuple(part.transpose(1, 2) for part in parts)

    def attend(self, w: Node, x: Tensor, *qkv: Tensor, **masks: Any) -> Tensor:
        mixed = functional.scaled_dot_product_attention(*qkv, **masks)
        return self.leave(w, x, self.linear(w["out"], mixed.transpose(1, 2).reshape(x.shape)))

    def self_attention(self, w: Node, x: Tensor, sentences: int, **masks: Any) -> Tensor:
        return self.attend(w, x, *self.project(w["qkv"], self.enter(w, x), sentences), **masks)

    def cross_attention(self, w: Node, x: Tensor, kv: tuple[Tensor, ...], mask: Tensor) -> Tensor:
        query = self.project(w["q"], self.enter(w, x), mask.shape[0])
        return self.attend(w, x, *query, *kv, attn_mask=mask)

    def feed_forward(self, w: Node, x: Tensor) -> Tensor:
        hidden = self.linear(w["up"], self.enter(w, x), relu=True)
        return self.leave(w, x, self.linear(w["down"], hidden))

    def embed(self, embedding: Tensor, ids: Tensor, positions: Tensor) -> Tensor:
        x = torch.add(positions, functional.embedding(ids, embedding), alpha=math.sqrt(self.width))
        return self.dropout(x.flatten(0, 1))

    def encoder(self, w: Node, x: Tensor, mask: Tensor) -> Tensor:
        x = self.self_attention(w["self"], x, mask.shape[0], attn_mask=mask)
        return self.feed_forward(w["ff"], x)

    def decoder(
        self, w: Node, x: Tensor, memory: Tensor, mask: Tensor, own: Tensor | None
    ) -> Tensor:
        # Padding comes last, so the causal mask alone hides it from every real token.
        x = self.self_attention(w["self"], x, mask.shape[0], attn_mask=own, is_causal=own is None)
        kv = self.project(w["cross"]["kv"], memory, mask.shape[0])
        return self.feed_forward(w["ff"], self.cross_attention(w["cross"], x, kv, mask))

    def logits(self, w: Node, x: Tensor) -> Tensor:
        return self.product(self.enter(w["decoder"], x), w["embedding"], None, False)

    def loss(self, w: Node, x: Tensor, real: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        logits = self.logits(w, x.index_select(0, real))
        return functional.cross_entropy(logits, labels, label_smoothing=smoothing)


class Transformer:
    def __init__(self, run: Run, variant: Variant, weights: Weights) -> None:
        self.variant = variant
        # Whether a row of a batch may hold several replies, one after another.
        self.joins_replies = False
        self.layers = Layers(run, variant)
        self.weights = nest(weights)
        self.encoders, self.decoders = (
            [self.weights[side][str(layer)] for layer in range(run.model[f"{side}_layers"])]
            for side in ("encoder", "decoder")
        )
        self.positions = sinusoids(self.layers.width).to(weights["embedding"].device)
        self.embed_at = self.compile(self.layers.embed)
        self.encoder = self.compile(self.layers.encoder)
        self.decoder = self.compile(self.layers.decoder)
        self.output_loss = self.compile(self.layers.loss)

    def compile(self, function: Function) -> Function:
        """Compiles a layer at a time, with shapes left open where they turn out to vary."""
        # On a CPU, eager PyTorch draws dropout's masks faster than the compiler's own generator.
        options = {"fallback_random": self.positions.device.type == "cpu"}
        if self.variant.compiled:
            function = torch.compile(function, options=options)
        return function

    def autocast(self) -> Any:
        """Within this, matrix products are in the variant's precision."""
        device, variant = self.positions.device.type, self.variant
        return torch.autocast(
            device, torch.bfloat16, variant.bf16, cache_enabled=not variant.graphs
        )

    def embed(self, ids: Tensor, first: int = 0) -> Tensor:
        positions = self.positions[first : first + ids.shape[1]]
        return self.embed_at(self.weights["embedding"], ids, positions)

    def encode(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """The encoder's output, and the additive mask [sentences, 1, 1, length] of its padding."""
        mask = torch.where(source == PAD, -math.inf, 0.0)[:, None, None, :]
        x = self.embed(source)
        for weights in self.encoders:
            x = self.encoder(weights, x, mask)
        return self.layers.enter(self.weights["encoder"], x), mask

    def loss(
        self, source: Tensor, inputs: Tensor, real: Tensor, labels: Tensor, smoothing: float
    ) -> Tensor:
        memory, mask = self.encode(source)
        if self.joins_replies:
            places, own = separate(inputs)
            x = self.embed_at(self.weights["embedding"], inputs, self.positions[places])
        else:
            x, own = self.embed(inputs), None
        for weights in self.decoders:
            x = self.decoder(weights, x, memory, mask, own)
        return self.output_loss(self.weights, x, real, labels, smoothing)


def separate(inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Each token's position in its own reply, and the mask that lets it see that reply alone."""
    columns = torch.arange(inputs.shape[1], device=inputs.device)
    starts = torch.where(inputs == START, columns, 0).cummax(1).values
    sees = (starts[:, :, None] <= columns) & (columns <= columns[:, None])
    return columns - starts, torch.where(sees, 0.0, -math.inf)[:, None]


def sinusoids(width: int) -> Tensor:
    angles = torch.arange(MOST_POSITIONS)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)
