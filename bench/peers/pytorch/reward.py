"""The step of model/src/objective/reward.rs.

Each context is encoded once, and its keys and values serve all its replies. Sampling has a
key-value cache, and drops the contexts whose samples have all ended.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bench.peers.batches import pad
from bench.peers.pytorch.bleu import sentence_bleu
from bench.peers.pytorch.model import Node
from bench.peers.pytorch.trainer import Trainer
from bench.peers.pytorch.weights import load
from bench.peers.run import Run
from bench.peers.tokenizer import END, PAD, START
from bench.peers.variants import Variant

OTHER_CONTEXTS = 6
Pair = tuple[Tensor, ...]
Dialogue = tuple[Sequence[int], list[Sequence[int]]]


class Batch(NamedTuple):
    source: Tensor  # [contexts, length]
    gold: Tensor  # [contexts, replies, length], with end tokens
    references: Tensor  # [contexts, groups, replies, length]: its own, then other contexts'
    longest: Tensor  # [contexts]: the most words in a sample


class RewardTrainer(Trainer):
    def __init__(self, run: Run, variant: Variant, device: torch.device) -> None:
        weights = {name: it.requires_grad_() for name, it in load(run, device).items()}
        super().__init__(run, variant, device, weights)
        self.run, self.method, self.layers = run, run.method, self.model.layers
        self.advance = self.model.compile(self.advance_layer)
        self.decode = self.model.compile(self.decode_layer)
        self.spread = torch.tensor(0.1, device=device)

    def batches(self, count: int) -> list[Batch]:
        """Batches of contexts whose replies are about as long, at evenly spaced lengths."""
        grouped: dict[tuple[int, ...], list[Sequence[int]]] = {}
        for source, target in self.run.pairs("train"):
            grouped.setdefault(tuple(source), []).append(target)
        together = int(np.median([len(replies) for replies in grouped.values()]))
        every = [
            (it, replies[:together]) for it, replies in grouped.items() if len(replies) >= together
        ]
        every.sort(key=lambda it: (max(map(len, it[1])) // 2, len(it[0])))
        tokens = np.cumsum([sum(map(len, replies)) for _, replies in every])
        starts = (np.arange(count) + 0.5) * tokens[-1] / count
        cuts = np.searchsorted(tokens, [starts, starts + self.settings["batch_tokens"]]).T
        return [self.batch(every[first:end], every) for first, end in cuts]

    def batch(self, dialogues: Sequence[Dialogue], every: Sequence[Dialogue]) -> Batch:
        random, count = np.random.default_rng(0), len(dialogues)
        others = OTHER_CONTEXTS if self.method["generic"] else 0
        groups = [
            [own, *(every[it][1] for it in random.integers(len(every), size=others))]
            for _, own in dialogues
        ]
        gold = pad([reply for _, replies in dialogues for reply in replies])
        references = pad([reply[:-1] for it in groups for replies in it for reply in replies])
        words = np.array([max(map(len, replies)) - 1 for _, replies in dialogues])
        arrays = (
            pad([source for source, _ in dialogues]),
            gold.reshape(count, -1, gold.shape[1]),
            references.reshape(count, 1 + others, -1, references.shape[1]),
            np.minimum(words + words // 2 + 4, self.run.data["max_length"]),
        )
        return Batch(*(torch.from_numpy(it).to(self.device) for it in arrays))

    def advance_layer(
        self, w: Node, x: Tensor, past: Pair | None, cross: Pair, mask: Tensor
    ) -> tuple[Tensor, Pair]:
        layers = self.layers
        query, *kv = layers.project(w["self"]["qkv"], layers.enter(w["self"], x), x.shape[0])
        if past is not None:
            kv = [torch.cat(pair, dim=2) for pair in zip(past, kv, strict=True)]
        x = layers.cross_attention(w["cross"], layers.attend(w["self"], x, query, *kv), cross, mask)
        return layers.feed_forward(w["ff"], x), tuple(kv)

    def decode_layer(self, w: Node, x: Tensor, replies: int, cross: Pair, mask: Tensor) -> Tensor:
        x = self.layers.self_attention(w["self"], x, replies, is_causal=True)
        return self.layers.feed_forward(
            w["ff"], self.layers.cross_attention(w["cross"], x, cross, mask)
        )

    def sample(self, crosses: list[Pair], mask: Tensor, longest: Tensor) -> Tensor:
        """[contexts, samples, length], with the end token of each reply that chose one."""
        model, samples = self.model, self.method["samples"]
        replies = longest.new_full((len(longest), samples, int(longest.max())), PAD)
        live = torch.arange(len(longest), device=self.device)
        tokens = longest.new_full((len(longest), samples), START)
        pasts: list[Pair | None] = [None] * len(crosses)
        for step in range(replies.shape[2]):
            x = model.embed(tokens.view(-1, 1), first=step)
            for layer, w in enumerate(model.decoders):
                x, pasts[layer] = self.advance(w, x, pasts[layer], crosses[layer], mask)
            # Only the unfinished rows are projected. One draw a row is faster than `multinomial`.
            rows = ((tokens != END) & (tokens != PAD)).flatten().nonzero().squeeze(1)
            logits = self.layers.logits(model.weights, x[rows]).float()
            logits[:, : END + (step == 0)] = -math.inf
            totals = logits.div_(self.method["reply_temperature"]).softmax(1).cumsum_(1)
            draws = torch.rand(len(rows), 1, device=self.device) * totals[:, -1:]
            tokens = torch.zeros_like(tokens)
            tokens.view(-1)[rows] = torch.searchsorted(totals, draws).squeeze(1)
            replies[live, :, step] = tokens
            going = (tokens > END).any(1) & (longest[live] > step + 1)
            if not going.any():
                break
            if not going.all():
                live, tokens, mask = live[going], tokens[going], mask[going]
                crosses = [tuple(part[going] for part in cross) for cross in crosses]
                kept = going.repeat_interleave(samples)
                pasts = [tuple(part[kept] for part in past or ()) for past in pasts]
        return replies[:, :, : step + 1]

    def rewards(self, replies: Tensor, references: Tensor) -> Tensor:
        words = replies.masked_fill(replies == END, PAD)
        scores = sentence_bleu(words, references.flatten(1, 2), self.method["order"])
        scores = scores.unflatten(2, references.shape[1:3]).amax(3)
        if self.method["soft"]:
            table, first = (
                functional.normalize(self.model.weights["embedding"]),
                references[:, :, 0],
            )
            table[PAD] = 0
            cosines = table[words.flatten(1)] @ table[first.flatten(1)].mT
            best = cosines.unflatten(1, words.shape[1:]).amax(2).clamp(min=0)
            covered = best.unflatten(2, first.shape[1:]).sum(3) / (first != PAD).sum(2)[:, None]
            scores += self.method["soft"] * covered
        generic: Tensor = self.method["generic"] * scores[..., 1:].mean(2).nan_to_num()
        return scores[..., 0] - generic

    def loss(
        self, labels: Tensor, weights: Tensor, crosses: list[Pair], mask: Tensor, smoothing: float
    ) -> Tensor:
        """The summed loss of [contexts, replies, length] `labels`, with a weight for each reply."""
        model, labels = self.model, labels.flatten(0, 1)
        x = model.embed(functional.pad(labels[:, :-1], (1, 0), value=START))
        for w, cross in zip(model.decoders, crosses, strict=True):
            x = self.decode(w, x, len(labels), cross, mask)
        real = (labels != PAD).flatten().nonzero().squeeze(1)
        logits = self.layers.logits(model.weights, x.index_select(0, real))
        losses = functional.cross_entropy(
            logits, labels.flatten()[real], reduction="none", label_smoothing=smoothing
        )
        return losses @ weights.flatten()[real // labels.shape[1]]

    def reward_step(self, batch: Batch, rate: float) -> Tensor:
        model, samples = self.model, self.method["samples"]
        with model.autocast():
            memory, mask = model.encode(batch.source)
            crosses = [
                self.layers.project(w["cross"]["kv"], memory, len(mask)) for w in model.decoders
            ]
            with torch.no_grad():
                detached = [tuple(part.detach() for part in cross) for cross in crosses]
                replies = self.sample(detached, mask, batch.longest)
                rewards = self.rewards(replies, batch.references)
            advantages = rewards - (rewards.sum(1, keepdim=True) - rewards) / (samples - 1)
            weights = advantages / self.spread * batch.gold.shape[1] / samples
            self.spread = self.spread.square().lerp(advantages.square().mean(), 0.1).sqrt()
            gold = weights.new_full(batch.gold.shape[:2], self.method["gold"])
            loss = self.loss(replies, weights, crosses, mask, 0.0)
            loss += self.loss(batch.gold, gold, crosses, mask, self.settings["label_smoothing"])
        self.update(loss / (batch.gold != PAD).sum(), rate)
        return rewards.mean()
