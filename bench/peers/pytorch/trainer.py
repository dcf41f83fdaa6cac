"""Teacher-forced updates and validation."""

import math
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from bench.peers.batches import Batch
from bench.peers.pytorch.model import Transformer
from bench.peers.pytorch.weights import Weights, initialise
from bench.peers.run import Run
from bench.peers.variants import Variant


class Trainer:
    def __init__(
        self, run: Run, variant: Variant, device: torch.device, weights: Weights | None = None
    ) -> None:
        self.settings = run.training
        self.device = device
        weights = weights or initialise(run, device)
        self.model = Transformer(run, variant, weights)
        self.parameters = list(weights.values())
        betas = (self.settings["adam_beta1"], self.settings["adam_beta2"])
        options = {
            "eps": self.settings["adam_epsilon"],
            "fused": True,
            "capturable": variant.graphs,
        }
        self.adam = torch.optim.Adam(self.parameters, betas=betas, **options)

    def upload(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        source, inputs, real, labels = (torch.from_numpy(ids).to(self.device) for ids in batch)
        return source, inputs, real, labels

    def rate(self, step: int, steps: int) -> float:
        """As `Training::rate` in lab/src/experiment/schedule.rs."""
        risen = (step + 1) / max(self.settings["warmup"], 1)
        falls = {"linear": 1 - step / steps, "inverse-sqrt": min(risen**-0.5, 1), "constant": 1}
        return float(self.settings["learning_rate"] * min(risen, 1) * falls[self.settings["decay"]])

    def step(self, batch: tuple[Tensor, Tensor, Tensor, Tensor], rate: float) -> Tensor:
        """One update. The loss stays on the device: reading it waits for the update."""
        with self.model.autocast():
            loss = self.model.loss(*batch, self.settings["label_smoothing"])
        return self.update(loss, rate)

    def update(self, loss: Tensor, rate: float) -> Tensor:
        loss.backward()
        if self.settings["clip"]:
            torch.nn.utils.clip_grad_norm_(self.parameters, self.settings["clip"], foreach=True)
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        self.adam.zero_grad()
        return loss.detach()

    def record(self, batch: tuple[Tensor, Tensor, Tensor, Tensor]) -> Callable[[], Tensor]:
        """Records a step on `batch` as a CUDA graph, and returns what replays it."""
        rate, stream = self.rate(0, 1 << 30), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):
                self.step(batch, rate)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            loss = self.step(batch, rate)

        def replay() -> Tensor:
            graph.replay()
            return loss

        return replay

    def perplexity(self, batches: Iterable[Batch]) -> float:
        total, tokens = 0.0, 0
        # Validation is not timed, so it is not worth compiling.
        with torch.no_grad(), torch.compiler.set_stance("force_eager"):
            for batch in batches:
                total += self.model.loss(*self.upload(batch), 0.0).item() * len(batch.labels)
                tokens += len(batch.labels)
        return math.exp(total / tokens)
