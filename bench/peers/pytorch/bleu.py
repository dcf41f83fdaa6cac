"""Smoothed sentence BLEU of many replies against many references at once, in tensors."""

import torch
from torch import Tensor
from torch.nn import functional

from bench.peers.tokenizer import PAD, UNKNOWN


def ngrams(ids: Tensor, order: int) -> Tensor:
    """Each n-gram as one number, or -1 where it runs into padding or holds the unknown token."""
    windows = functional.pad(ids, (0, order - 1), value=PAD).unfold(-1, order, 1)
    numbers = (windows << (15 * torch.arange(order, device=ids.device))).sum(-1)
    numbers = numbers.int() if order <= 2 else numbers
    return numbers.masked_fill((windows <= UNKNOWN).any(-1), -1)


def sentence_bleu(replies: Tensor, references: Tensor, order: int) -> Tensor:
    """[contexts, samples, length] against [contexts, references, length], for each pair of them."""
    length, their_length = (
        (replies != PAD).sum(-1)[:, :, None],
        (references != PAD).sum(-1)[:, None],
    )
    logs = (1 - their_length / length.clamp(min=1)).clamp(max=0)
    for n in range(1, order + 1):
        ours, theirs = ngrams(replies, n), ngrams(references, n)
        # An n-gram matches if the reference has it more often than the reply had it before.
        before = (ours[..., None] == ours[..., None, :]).tril(-1).sum(-1, dtype=torch.int16)
        same = ours.flatten(1)[:, :, None, None] == theirs[:, None]
        counts = same.view(torch.uint8).sum(-1, dtype=torch.uint8).unflatten(1, ours.shape[1:])
        matches = ((counts > before[..., None]) & (ours >= 0)[..., None]).sum(2)
        smoothed = matches.clamp(min=0.0 if n == 1 else 0.1)
        logs = logs + (smoothed / (length - n + 1).clamp(min=1)).log() / order
    return logs.exp()
