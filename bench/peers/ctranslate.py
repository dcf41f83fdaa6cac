"""Beam search in CTranslate2, with the weights of one of our runs that has its norms first."""

import tempfile
from typing import Any

import ctranslate2
import torch

from bench.peers.pytorch.model import Node, sinusoids
from bench.peers.pytorch.weights import load, nest
from bench.peers.run import Run
from bench.peers.tokenizer import END, PAD, START, UNKNOWN


def fill(norm: Any, linears: list[Any], w: Node, names: str) -> None:
    """Gives a sublayer our weights `w`: its norm, and the linear layers of these `names`."""
    norm.gamma, norm.beta = w["norm"]["gain"].numpy(), w["norm"]["bias"].numpy()
    for linear, name in zip(linears, names.split(), strict=True):
        linear.weight, linear.bias = w[name]["weight"].numpy(), w[name]["bias"].numpy()


def convert(run: Run, folder: str) -> None:
    """Saves the run as a model whose tokens are our ids, written out."""
    weights, shape = nest(load(run, torch.device("cpu"))), run.model
    layers = (shape["encoder_layers"], shape["decoder_layers"])
    spec = ctranslate2.specs.TransformerSpec.from_config(layers, shape["heads"], pre_norm=True)
    for side in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        side.weight = weights["embedding"].numpy()
    for name, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = sinusoids(shape["width"]).numpy()
        fill(stack.layer_norm, [], weights[name], "")
        for number, layer in enumerate(stack.layer):
            w, own, ffn = weights[name][str(number)], layer.self_attention, layer.ffn
            fill(own.layer_norm, own.linear, w["self"], "qkv out")
            fill(ffn.layer_norm, [ffn.linear_0, ffn.linear_1], w["ff"], "up down")
            if name == "decoder":
                fill(layer.attention.layer_norm, layer.attention.linear, w["cross"], "q kv out")
    tokens = [str(token) for token in range(run.vocabulary)]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    config = spec.config
    config.bos_token = config.decoder_start_token = str(START)
    config.eos_token, config.unk_token, config.layer_norm_epsilon = str(END), str(UNKNOWN), 1e-5
    spec.validate()
    spec.optimize()
    spec.save(folder)


class Translator:
    def __init__(self, run: Run, beam: int, compute_type: str) -> None:
        self.run, self.beam = run, beam
        with tempfile.TemporaryDirectory() as folder:
            convert(run, folder)
            # A batch for each thread is faster than threads that share one.
            threads = {"inter_threads": torch.get_num_threads(), "intra_threads": 1}
            self.inner = ctranslate2.Translator(folder, compute_type=compute_type, **threads)

    def replies(self, contexts: list[str], batch_size: int) -> list[str]:
        found = self.inner.translate_batch(
            [[str(token) for token in source] for source in self.run.encode(contexts)],
            max_batch_size=batch_size,
            beam_size=self.beam,
            length_penalty=self.run.decoding["length_penalty"],
            max_decoding_length=self.run.data["max_length"],
            suppress_sequences=[[str(PAD)], [str(START)]],
            disable_unk=True,
        )
        return self.run.tokenizer.decode([list(map(int, it.hypotheses[0])) for it in found])
