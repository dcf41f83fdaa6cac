"""Length-bucketed batches, for both peers."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from bench.peers.tokenizer import END, PAD, START

Ids: TypeAlias = "np.typing.NDArray[np.int64]"
Pair: TypeAlias = tuple[Sequence[int], Sequence[int]]


class Batch(NamedTuple):
    source: Ids  # [sentences, source length]
    inputs: Ids  # [sentences, target length]
    real: Ids  # [tokens]: the places in the flattened `inputs` that are not padding
    labels: Ids  # [tokens]


def pad(sentences: Sequence[Sequence[int]]) -> Ids:
    padded = np.full((len(sentences), max(map(len, sentences))), PAD, dtype=np.int64)
    for row, sentence in zip(padded, sentences, strict=True):
        row[: len(sentence)] = sentence
    return padded


def join_replies(pairs: Sequence[Pair], most: int) -> list[Pair]:
    """Gives up to `most` replies to a context one target, so that the context is encoded once."""
    replies: dict[tuple[int, ...], list[Sequence[int]]] = {}
    for source, target in pairs:
        replies.setdefault(tuple(source), []).append(target)
    return [
        (source, list(itertools.chain(*targets[first : first + most])))
        for source, targets in replies.items()
        for first in range(0, len(targets), most)
    ]


class Batcher:
    def __init__(self, pairs: Sequence[Pair], tokens: int) -> None:
        self.pairs = pairs
        self.source_lengths = np.array([len(source) for source, _ in pairs])
        self.target_lengths = np.array([len(target) for _, target in pairs])
        self.count = max(1, round(int(self.target_lengths.sum()) / tokens))
        in_order = np.arange(len(pairs))
        self.band = min(
            (1, 2, 3, 4, 6, 8), key=lambda band: sum(map(self.cost, self.buckets(band, in_order)))
        )

    def buckets(self, band: int, ties: Ids) -> list[Ids]:
        """Cuts the pairs into batches of equally many real target tokens.

        Sorting by one side alone leaves the other padded, so targets go into bands of lengths,
        within which sources are sorted, up and down in turn so that neighbouring bands meet at
        like lengths.
        """
        bands = self.target_lengths // band
        order = np.lexsort((ties, self.source_lengths * (-1) ** bands, bands))
        tokens = np.cumsum(self.target_lengths[order])
        cuts = np.searchsorted(tokens, np.arange(1, self.count) * tokens[-1] / self.count, "right")
        return [rows for rows in np.split(order, cuts) if len(rows)]

    def cost(self, rows: Ids) -> int:
        """A batch's tokens on both sides, padding included."""
        return len(rows) * int(self.source_lengths[rows].max() + self.target_lengths[rows].max())

    def epoch(self, random: np.random.Generator) -> list[Ids]:
        buckets = self.buckets(self.band, random.permutation(len(self.pairs)))
        return [buckets[place] for place in random.permutation(len(buckets))]

    def sample(self, count: int) -> list[Ids]:
        """Batches at evenly spaced quantiles of cost, so that a few stand for an epoch."""
        buckets = sorted(self.epoch(np.random.default_rng(0)), key=self.cost)
        return [buckets[int((i + 0.5) * len(buckets) / count)] for i in range(count)]

    def batch(self, rows: Ids) -> Batch:
        sources, targets = zip(*(self.pairs[row] for row in rows), strict=True)
        labels = pad(targets).ravel()
        real = np.flatnonzero(labels != PAD)
        inputs = pad([[START, *target[:-1]] for target in targets])
        inputs[inputs == END] = START
        return Batch(pad(sources), inputs, real, labels[real])
