"""What the benchmark asks of PyTorch. Each task warms up, untimed, and returns its timed part."""

import itertools
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bench.corpora import read_lines
from bench.peers.batches import Batcher, join_replies
from bench.peers.pytorch.beam import BeamSearch
from bench.peers.pytorch.model import Transformer
from bench.peers.pytorch.reward import RewardTrainer
from bench.peers.pytorch.trainer import Trainer
from bench.peers.pytorch.weights import load
from bench.peers.run import Run
from bench.peers.tokenizer import PAD
from bench.peers.variants import Variant

Timed = Callable[..., dict[str, Any]]


def training_batcher(run: Run, variant: Variant) -> tuple[Batcher, bool]:
    """Also returns whether it joins a context's replies, which pays once many share one."""
    pairs, tokens = run.pairs("train"), run.training["batch_tokens"]
    joined = join_replies(pairs, run.training["replies_together"])
    joins = variant.tuned and len(joined) < 0.9 * len(pairs)
    return Batcher(joined if joins else pairs, tokens), joins


def train(run: Run, variant: Variant, device: torch.device, batches: int) -> Timed:
    """Whole passes over a sample of batches. The warm-up has seen each of their shapes."""
    trainer = Trainer(run, variant, device)
    batcher, trainer.model.joins_replies = training_batcher(run, variant)
    sample = [batcher.batch(rows) for rows in batcher.sample(batches)]
    uploaded = [trainer.upload(batch) for batch in sample]
    tokens = sum(len(batch.labels) for batch in sample)
    steps = itertools.count()

    def step(batch: Any) -> torch.Tensor:
        return trainer.step(batch, trainer.rate(next(steps), 1 << 30))

    calls = [trainer.record(it) if variant.graphs else partial(step, it) for it in uploaded]
    return whole_passes(calls, tokens)


def reward(run: Run, variant: Variant, device: torch.device, batches: int) -> Timed:
    """Like `train` for the objective `reward`. Its `loss` is the last batch's mean reward."""
    trainer = RewardTrainer(run, variant, device)
    sample, rate = trainer.batches(batches), run.training["learning_rate"]
    tokens = sum(int((batch.gold != PAD).sum()) for batch in sample)
    return whole_passes([partial(trainer.reward_step, batch, rate) for batch in sample], tokens)


def whole_passes(calls: Sequence[Callable[[], torch.Tensor]], tokens: int) -> Timed:
    """Times passes over `calls`, which together train on `tokens`, after one that warms up."""

    def one_pass() -> float:
        losses = [call() for call in calls]
        return float(losses[-1].item())

    def timed(seconds: float) -> dict[str, Any]:
        began = time.perf_counter()
        for passes in itertools.count(1):
            loss = one_pass()
            spent = time.perf_counter() - began
            if spent + spent / passes / 2 >= seconds:
                break
        return {"speed": passes * tokens / spent, "steps": passes * len(calls), "loss": loss}

    one_pass()
    return timed


def converge(run: Run, variant: Variant, device: torch.device, epochs: int) -> Timed:
    """A run scheduled for `epochs`, which stops at a perplexity or after `most_epochs`."""
    batcher, joins_replies = training_batcher(run, variant)
    # Each reply has a row of its own here, so a mask that leaked in training would show.
    valid = Batcher(run.pairs("valid"), run.training["batch_tokens"])
    valid_batches = [valid.batch(rows) for rows in valid.epoch(np.random.default_rng(0))]
    steps = epochs * batcher.count

    def timed(seed: int, validations: int, perplexity: float, most_epochs: int) -> dict[str, Any]:
        torch.manual_seed(seed)
        random = np.random.default_rng(seed)
        trainer = Trainer(run, variant, device)
        trainer.model.joins_replies = joins_replies
        stream = (rows for _ in itertools.count() for rows in batcher.epoch(random))
        curve: list[tuple[float, float]] = []
        seconds = 0.0
        for part in range(validations * most_epochs // epochs):
            began = time.perf_counter()
            for step in range(part * steps // validations, (part + 1) * steps // validations):
                batch = trainer.upload(batcher.batch(next(stream)))
                loss = trainer.step(batch, trainer.rate(step, steps))
            loss.item()
            seconds += time.perf_counter() - began
            curve.append((seconds, trainer.perplexity(valid_batches)))
            if curve[-1][1] <= perplexity:
                break
        return {"curve": curve}

    train(run, variant, device, batches=16)
    return timed


def beam(
    run: Run,
    variant: Variant,
    device: torch.device,
    contexts: str,
    width: int,
    ctranslate2: str = "",
) -> Timed:
    """Decodes every context, in batches of the size that was fastest while warming up.

    With `ctranslate2`, that library decodes in this compute type.
    """
    if ctranslate2:
        from bench.peers.ctranslate import Translator

        decode, sizes = Translator(run, width, ctranslate2).replies, (16, 32, 64, 128)
    else:
        model = Transformer(run, variant, load(run, device))
        decode, sizes = BeamSearch(run, model, width).replies, (64, 128, 256, 1024)
    texts = list(read_lines(Path(contexts)))

    def timed(batch_size: int) -> dict[str, Any]:
        began = time.perf_counter()
        replies = decode(texts, batch_size)
        speed = len(texts) / (time.perf_counter() - began)
        return {"speed": speed, "replies": replies, "batch_size": batch_size}

    if variant.compiled or device.type != "cpu":
        for size in sizes:
            timed(size)
    return partial(timed, max(sizes, key=lambda size: timed(size)["speed"]))


TASKS: dict[str, Callable[..., Timed]] = {
    "train": train,
    "converge": converge,
    "beam": beam,
    "reward": reward,
}
