"""Batched beam search by fairseq's rule, with a key-value cache and finished sentences dropped."""

import math

import torch
from torch import Tensor

from bench.peers.batches import pad
from bench.peers.pytorch.model import Node, Transformer
from bench.peers.run import Run
from bench.peers.tokenizer import END, PAD, START, UNKNOWN

Pair = tuple[Tensor, ...]


class BeamSearch:
    def __init__(self, run: Run, model: Transformer, beam: int) -> None:
        self.run, self.model, self.beam = run, model, beam
        self.layers = model.layers
        self.device = model.positions.device
        self.advance = model.compile(self.advance_layer)

    def replies(self, contexts: list[str], batch_size: int) -> list[str]:
        sources = list(self.run.encode(contexts))
        order = sorted(range(len(sources)), key=lambda place: len(sources[place]))
        found: dict[int, list[int]] = {}
        with torch.inference_mode(), self.model.autocast():
            for first in range(0, len(order), batch_size):
                places = order[first : first + batch_size]
                source = torch.from_numpy(pad([sources[place] for place in places]))
                found.update(zip(places, self.search(source.to(self.device)), strict=True))
        return self.run.tokenizer.decode([found[place] for place in range(len(sources))])

    def advance_layer(
        self, w: Node, x: Tensor, past: Pair | None, parents: Tensor, cross: Pair, mask: Tensor
    ) -> tuple[Tensor, Pair]:
        """One more position for each hypothesis, and the cache with that position in it."""
        layers = self.layers
        query, *kv = layers.project(w["self"]["qkv"], layers.enter(w["self"], x), x.shape[0])
        if past is not None:
            pairs = zip(past, kv, strict=True)
            kv = [torch.cat([old.index_select(0, parents), new], dim=2) for old, new in pairs]
        x = layers.attend(w["self"], x, query, *kv)
        # A sentence's hypotheses attend as its positions would, so they share its keys and values.
        x = layers.cross_attention(w["cross"], x, cross, mask)
        return layers.feed_forward(w["ff"], x), tuple(kv)

    def candidates(self, x: Tensor, scores: Tensor, step: int) -> tuple[Tensor, Tensor, Tensor]:
        """Each sentence's best 2 × beam continuations: their scores, hypotheses and tokens."""
        log_probabilities = self.layers.logits(self.model.weights, x).log_softmax(1, torch.float32)
        log_probabilities[:, PAD : START + 1] = -math.inf
        log_probabilities[:, UNKNOWN] = -math.inf
        if step == 0:
            log_probabilities[:, END] = -math.inf
        if step == self.run.data["max_length"]:
            log_probabilities[:, END + 1 :] = -math.inf
        sentences, hypotheses = scores.shape
        totals = log_probabilities.add_(scores.view(-1, 1)).view(sentences, -1)
        best, places = totals.topk(2 * self.beam)
        first = torch.arange(sentences, device=self.device)[:, None] * hypotheses
        return best, first + places // self.run.vocabulary, places % self.run.vocabulary

    def search(self, source: Tensor) -> list[list[int]]:
        model, beam, count = self.model, self.beam, len(source)
        memory, mask = model.encode(source)
        crosses = [self.layers.project(w["cross"]["kv"], memory, count) for w in model.decoders]
        pasts: list[Pair | None] = [None] * len(crosses)
        live = parents = torch.arange(count, device=self.device)
        prefixes = source.new_full((count, 1), START)  # [live × hypotheses, step + 1]
        scores = memory.new_zeros(count, 1, dtype=torch.float32)  # [live, hypotheses]
        finished = torch.zeros_like(live)
        winners: list[tuple[float, list[int]]] = [(-math.inf, [])] * count

        for step in range(self.run.data["max_length"] + 1):
            x = model.embed(prefixes[:, -1:].contiguous(), first=step)
            for layer, w in enumerate(model.decoders):
                x, pasts[layer] = self.advance(w, x, pasts[layer], parents, crosses[layer], mask)
            scores, parents, tokens = self.candidates(x, scores, step)

            ends = tokens == END
            rows, ranks = ends[:, :beam].nonzero(as_tuple=True)
            totals = scores[rows, ranks] / (step + 1) ** self.run.decoding["length_penalty"]
            words = prefixes[parents[rows, ranks], 1:].tolist()
            for sentence, *ended in zip(live[rows].tolist(), totals.tolist(), words, strict=True):
                winners[sentence] = max(winners[sentence], tuple(ended))
            finished += ends[:, :beam].sum(1)

            going = (finished < beam).nonzero().squeeze(1)
            if len(going) == 0:
                break
            if len(going) < len(live):
                live, finished, mask = live[going], finished[going], mask[going]
                crosses = [tuple(part[going] for part in cross) for cross in crosses]
            scores, ranks = scores.masked_fill(ends, -math.inf)[going].topk(beam)
            parents = parents[going].gather(1, ranks).flatten()
            prefixes = torch.cat([prefixes[parents], tokens[going].gather(1, ranks).view(-1, 1)], 1)
        return [words for _, words in winners]
