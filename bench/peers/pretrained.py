"""Times one job on a pretrained model in f32, and prints the figures as JSON.

train MODEL CONTEXTS REPLIES TOKENS STEPS SET_UP     fine-tuning in `transformers`
decode MODEL FOLDER PROMPT WORDS                     greedy decoding in CTranslate2, kept in FOLDER

The set-up `padded` has a row for each pair. `shared` has one row without padding, in which a mask
lets a context's replies share it. With `-onednn` the linear layers go through oneDNN.
"""

import itertools
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import transformers

from bench.corpora import read
from bench.peers.pytorch.linear import default_linear, onednn_linear

# A context's tokens, and those of each of its replies with the end token.
Dialogue = tuple[list[int], list[list[int]]]
IGNORED = -100


def batches(tokenizer: Any, files: list[Path], tokens: int) -> Iterator[list[Dialogue]]:
    batch: list[Dialogue] = []
    for context, pairs in itertools.groupby(read(files), lambda pair: pair[0]):
        replies = [[*tokenizer(reply).input_ids, tokenizer.eos_token_id] for _, reply in pairs]
        batch.append((tokenizer(f"{context}\n").input_ids, replies))
        if sum(len(reply) for _, replies in batch for reply in replies) >= tokens:
            yield batch
            batch = []


def padded(batch: list[Dialogue]) -> tuple[dict[str, Any], Any]:
    """The model's arguments, and a label for each of its rows. Padding at the end needs no mask."""
    pairs = [(context, reply) for context, replies in batch for reply in replies]
    inputs = [torch.tensor([*context, *reply[:-1]]) for context, reply in pairs]
    labels = [torch.tensor([IGNORED] * (len(context) - 1) + reply) for context, reply in pairs]
    pad = torch.nn.utils.rnn.pad_sequence
    return {"input_ids": pad(inputs, True)}, pad(labels, True, IGNORED)


def shared(batch: list[Dialogue]) -> tuple[dict[str, Any], Any]:
    rows = []
    for number, (context, replies) in enumerate(batch):
        rows += [(token, IGNORED, at, number, 0) for at, token in enumerate(context[:-1])]
        for branch, reply in enumerate(replies, 1):
            pairs = enumerate(itertools.pairwise([context[-1], *reply]), len(context) - 1)
            rows += [(token, label, at, number, branch) for at, (token, label) in pairs]
    tokens, labels, positions, numbers, branches = torch.tensor(rows).T[:, None]
    sees = (numbers == numbers.T) & (positions <= positions.T)
    sees &= (branches == branches.T) | (branches == 0)
    return {
        "input_ids": tokens,
        "position_ids": positions,
        "attention_mask": sees[None, None],
    }, labels


def use_onednn(model: Any) -> None:
    for module in model.modules():
        if isinstance(module, transformers.pytorch_utils.Conv1D):
            module.weight = torch.nn.Parameter(module.weight.T.contiguous())
        elif not isinstance(module, torch.nn.Linear):
            continue
        module.forward = lambda x, it=module: onednn_linear(x[0], it.weight, it.bias, False)[None]


def train(name: str, contexts: str, replies: str, tokens: str, steps: str, set_up: str) -> Any:
    torch.set_flush_denormal(True)
    # We have no dropout inside attention, which would also rule out PyTorch's fused kernel.
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).train()
    for part, module in model.named_modules():
        if part.endswith("attn_dropout"):
            module.p = 0.0
    linear = default_linear
    if set_up.endswith("onednn"):
        linear = onednn_linear
        use_onednn(model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    optimiser, marks, count = torch.optim.Adam(model.parameters(), 1e-4, fused=True), [], 0
    for batch in itertools.islice(
        batches(tokenizer, [Path(contexts), Path(replies)], int(tokens)), int(steps)
    ):
        inputs, labels = padded(batch) if set_up == "padded" else shared(batch)
        hidden = model.base_model(**inputs, use_cache=False).last_hidden_state[labels != IGNORED]
        logits = linear(hidden, model.lm_head.weight, None, False)
        torch.nn.functional.cross_entropy(logits, labels[labels != IGNORED]).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        count += len(hidden)
        marks.append((count, time.perf_counter()))
    return {"speed": (count - marks[0][0]) / (marks[-1][1] - marks[0][1])}


def decode(name: str, folder: str, prompt: str, words: str) -> Any:
    import ctranslate2

    if not Path(folder).exists():
        ctranslate2.converters.TransformersConverter(name).convert(folder, quantization="float32")
    threads = int(os.environ["OMP_NUM_THREADS"])
    model = ctranslate2.Generator(folder, compute_type="float32", intra_threads=threads)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    prompts = [tokenizer.tokenize(prompt)]
    model.generate_batch(prompts, max_length=2, include_prompt_in_result=False)
    began = time.perf_counter()
    found = model.generate_batch(prompts, max_length=int(words), include_prompt_in_result=False)
    seconds = time.perf_counter() - began
    return {"seconds": seconds, "replies": [tokenizer.decode(found[0].sequences_ids[0])]}


if __name__ == "__main__":
    job, *arguments = sys.argv[1:]
    print(json.dumps(train(*arguments) if job == "train" else decode(*arguments)))
