"""Checks the product against Hugging Face `transformers`, which this Python must have, with torch.

mix           docs/pytorch.md's code against `adapbridge inspect`
bert MODEL    `adapbridge score --bert MODEL` against that library's BERT
fixture       writes tests/inputs/bert/: a random BERT, some texts, and that library's figure
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("ADAPBRIDGE_BINARY", ROOT / "target" / "release" / "adapbridge")
FIXTURE = ROOT / "tests" / "inputs" / "bert"
# A reply, and its references.
TEXTS = [
    ("The cat is red.", ["The cat is red.", "A dog, and a blue hat!"]),
    ("", ["the pen"]),
    ("Café cats 你好", ["green cups are not cars", "hat"]),
    ("the dog " * 300, ["the dog is black"]),
]
PAD, START, END = range(3)
PAIRS = 40
TOLERANCE = 1e-4


def adapbridge(*arguments: str | Path, lines: str = "") -> Any:
    command = [BINARY, *arguments, "--json"]
    done = subprocess.run(command, input=lines, capture_output=True, text=True)
    return json.loads(done.stdout) if done.returncode == 0 else sys.exit(done.stderr)


def their_similarity(name: str) -> float:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval()
    longest = model.config.max_position_embeddings

    def pooled(text: str) -> Any:
        tokens = tokenizer(text, truncation=True, max_length=longest, return_tensors="pt")
        return model(**tokens).last_hidden_state.mean(1).detach()

    return mean(
        mean(float(torch.cosine_similarity(pooled(reply), pooled(text))) for text in references)
        for reply, references in TEXTS
    )


def write_texts(folder: Path) -> list[Path]:
    files = [folder / name for name in ("replies.txt", "first.txt", "second.txt")]
    for column, file in enumerate(files):
        lines = ([reply, *references, ""][column].strip() for reply, references in TEXTS)
        file.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return files


def check_bert(name: str, scratch: Path) -> None:
    replies, *references = write_texts(scratch)
    ours = adapbridge("score", "--bert", name, "--hyp", replies, "--ref", *references)["similarity"]
    theirs = their_similarity(name)
    print(f"ours {ours:.7f}, theirs {theirs:.7f}")
    assert abs(ours - theirs) < TOLERANCE


def write_fixture() -> None:
    words = "[PAD] [UNK] [CLS] [SEP] [MASK] the a is cat dog hat pen cup red blue cafe ##s . , 你"
    vocabulary = {word: number for number, word in enumerate(words.split())}
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=24,
        max_position_embeddings=32,
    )
    torch.manual_seed(1)
    model = transformers.BertModel(config, add_pooling_layer=False)
    # Small layers and large words keep the sentences apart, and every weight still counts.
    for name, weights in model.requires_grad_(False).named_parameters():
        weights += torch.randn_like(weights) * (1.0 if "word_embeddings" in name else 0.15)
    model.save_pretrained(FIXTURE)
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(FIXTURE)
    write_texts(FIXTURE)
    expected = {"made_with": transformers.__version__, "similarity": their_similarity(str(FIXTURE))}
    # The same weights in heads of width 2, which is no multiple of 4.
    with tempfile.TemporaryDirectory() as narrow:
        shutil.copytree(FIXTURE, narrow, dirs_exist_ok=True)
        config.num_attention_heads = 8
        config.save_pretrained(narrow)
        expected["similarity_with_8_heads"] = their_similarity(narrow)
    (FIXTURE / "expected.json").write_text(json.dumps(expected) + "\n", "utf-8")


def check_mix(scratch: Path) -> None:
    page: dict[str, Any] = {}
    exec((ROOT / "docs/pytorch.md").read_text("utf-8").split("```")[1].removeprefix("python"), page)
    run, beta = scratch / "run", 0.5
    # With room for every word, none is unknown. A step's first pass shares the encoder's dropout.
    flags = "--data booking --steps 300 --set vocabulary=10000 --set dropout=0 --set log_every=1"
    adapbridge("train", *flags.split(), "--device", "cpu", "--out", run)
    records = map(json.loads, (run / "metrics.jsonl").read_text("utf-8").splitlines())
    for record in (each for each in records if "beta" in each):
        alpha, threshold = page["schedule"]((record["step"] - 1) / record["steps"])
        assert abs(alpha - record["alpha"]) + abs(threshold - record["beta"]) < TOLERANCE

    subprocess.run([BINARY, "export", run, "--out", scratch / "model"], check=True)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(scratch / "model").requires_grad_(
        False
    )
    tokenizer = Tokenizer.from_file(str(run / "tokenizer.json"))
    sampler = ["--sampler", f"adapbridge alpha=1 beta={beta}", "--device", "cpu"]
    shown = [adapbridge("inspect", run, "--pair", str(n + 1), *sampler) for n in range(PAIRS)]

    def padded(key: str, padding: int) -> Any:
        rows = [torch.tensor([*tokenizer.encode(each[key]).ids, END]) for each in shown]
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)

    source = padded("context", PAD)
    batch = {"input_ids": source, "attention_mask": source != PAD, "labels": padded("reply", -100)}
    inputs, predicted, best = page["mix"](model, batch, [PAD, START, END], 1.0, beta)
    count = changed = 0
    for row, inspection in enumerate(shown):
        for at, word in enumerate(inspection["words"]):
            theirs = [tokenizer.id_to_token(id) for id in (predicted[row, at], inputs[row, at + 1])]
            fed = word["predicted" if word["accepted"] else "gold"]
            assert theirs == [word["predicted"], fed], (theirs, word)
            assert abs(best[row, at] - word["best"]) < TOLERANCE, (best[row, at], word)
            count, changed = count + 1, changed + (fed != word["gold"])
    assert changed > 0 and page["loss"](model, batch, [PAD, START, END], 0.9).isfinite()
    print(f"all {count} words agree, of which {changed} were changed")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=("mix", "bert", "fixture"))
    parser.add_argument("model", nargs="?", default="google-bert/bert-base-uncased")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.check == "mix":
            check_mix(Path(scratch))
        elif given.check == "bert":
            check_bert(given.model, Path(scratch))
        else:
            write_fixture()


if __name__ == "__main__":
    main()
