"""Checks pretrained and exported models against `transformers`, which this Python must have.

model NAME...   log-probabilities, greedy text and ten Adam steps, in that library and here
export          that library's replies from exported runs of each architecture, against ours
fixture         writes tests/inputs/pretrained/: a tiny random model of each family, and that
                library's figures for them and for distilgpt2
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers
from check_transformers import BINARY, ROOT, adapbridge
from tokenizers import ByteLevelBPETokenizer, processors

FIXTURE = ROOT / "tests" / "inputs" / "pretrained"
PAIRS = [
    ("Where is the red cat?", "It sleeps on the warm roof."),
    ("Once upon a time there was a", "king, who had 3 daughters."),
    ("Café prices rose by 12% in", "the north, but not here."),
    ("Hello", "Good morning to you!"),
]
WORDS, STEPS = 20, 10
TRAINING = (
    f"steps={STEPS} warmup=0 decay=constant dropout=0 log_every=1 "
    "batch_tokens=4096 validations=0 max_length=48"
)
DECODER = "architecture=decoder"
EXPORTED = [
    "",
    "norm=post tokenizer=bpe",
    "embedding_norm=true positions=learned activation=gelu tokenizer=char",
    DECODER,
    f"{DECODER} norm=post lowercase=false",
    f"{DECODER} norm_kind=rms activation=swiglu positions=rotary key_heads=1 biases=false",
]


def settings(text: str) -> list[str]:
    return [part for setting in text.split() for part in ("--set", setting)]


def load(name: str | Path, **changes: Any) -> tuple[Any, Any]:
    config = transformers.AutoConfig.from_pretrained(name)
    kind = "Seq2SeqLM" if config.is_encoder_decoder else "CausalLM"
    model = getattr(transformers, f"AutoModelFor{kind}").from_pretrained(name, dtype=torch.float32)
    model.generation_config.update(**changes)
    return model.eval(), transformers.AutoTokenizer.from_pretrained(name)


def prompt(tokenizer: Any, context: str) -> Any:
    if not tokenizer.chat_template:
        return tokenizer(context, return_tensors="pt")
    chat = [{"role": "user", "content": context}]
    return tokenizer.apply_chat_template(
        chat, add_generation_prompt=True, return_dict=True, return_tensors="pt"
    )


def reply(model: Any, tokenizer: Any, context: str) -> str:
    inputs = prompt(tokenizer, context)
    skipped = 0 if model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
    return str(tokenizer.decode(model.generate(**inputs)[0, skipped:], skip_special_tokens=True))


def log_probabilities(model: Any, tokenizer: Any, pair: tuple[str, str], is_text: bool) -> Any:
    """Those of every token, at each of the reply's and at its end, and the reply's own ids."""
    context, text = pair
    if model.config.is_encoder_decoder:
        labels = torch.tensor([tokenizer(text).input_ids])
        logits = model(**prompt(tokenizer, context), labels=labels).logits[0]
        return logits.log_softmax(1), labels[0]
    if not tokenizer.chat_template:
        context, text = (context, f" {text}") if is_text else (f"{context}\n", text)
    first = prompt(tokenizer, context)["input_ids"][0].tolist()
    words = tokenizer(text, add_special_tokens=False).input_ids
    logits = model(torch.tensor([first + words])).logits[0, len(first) - 1 :]
    return logits.log_softmax(1), torch.tensor([*words, tokenizer.eos_token_id])


def their_figures(name: str) -> dict[str, Any]:
    greedy = {"num_beams": 1, "no_repeat_ngram_size": 0, "forced_eos_token_id": None}
    model, tokenizer = load(name, max_new_tokens=WORDS, early_stopping=False, **greedy)
    with torch.no_grad():
        logs, labels = log_probabilities(model, tokenizer, PAIRS[0], is_text=True)
        replies = [reply(model, tokenizer, context) for context, _ in PAIRS]
    # Either rate lowers the loss clearly, and not to 0.
    rate = 1e-5 if model.num_parameters() > 1e6 else 1e-3
    optimiser, losses = torch.optim.Adam(model.parameters(), rate), []
    for _ in range(STEPS):
        each = [log_probabilities(model, tokenizer, pair, is_text=False) for pair in PAIRS]
        loss = torch.nn.functional.nll_loss(*map(torch.cat, zip(*each, strict=True)))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
    labelled = logs.gather(1, labels[:, None])[:, 0].tolist()
    return {"logs": labelled, "replies": replies, "rate": rate, "losses": losses}


def write_pairs(file: Path) -> Path:
    file.write_text("".join(f"{context}\t{text}\n" for context, text in PAIRS), "utf-8")
    return file


def our_replies(name: str | Path, contexts: list[str], *flags: str) -> Any:
    lines = "".join(f"{context}\n" for context in contexts)
    return adapbridge("generate", name, "--device", "cpu", *flags, lines=lines)["replies"]


def check_model(name: str, scratch: Path) -> None:
    theirs, pairs, run = their_figures(name), write_pairs(scratch / "pairs.tsv"), scratch / "run"
    shown = adapbridge("inspect", name, "--context", PAIRS[0][0], "--reply", PAIRS[0][1])
    logs = [token["log_probability"] for token in shown["on_gold"]]
    error = max(abs(a - b) for a, b in zip(logs, theirs["logs"], strict=True))
    replies = our_replies(name, [context for context, _ in PAIRS], *settings(f"max_length={WORDS}"))
    files = [part for flag in ("--data", "--valid", "--test") for part in (flag, pairs)]
    training = settings(f"{TRAINING} learning_rate={theirs['rate']}")
    adapbridge("train", "--from", name, *files, *training, "--out", run)
    records = map(json.loads, (run / "metrics.jsonl").read_text("utf-8").splitlines())
    loss = [record["loss"] for record in records if "loss" in record][-1]
    same = replies == theirs["replies"]
    print(f"{name}: log-probabilities within {error:.1e}, the same text: {same},")
    print(f"  a loss of {loss:.5f} against {theirs['losses'][-1]:.5f}")
    assert error < 1e-3 and abs(loss / theirs["losses"][-1] - 1) < 0.01
    assert same, (replies, theirs["replies"])
    check_replies(run, [context for context, _ in PAIRS])


def check_replies(run: Path, contexts: list[str]) -> None:
    """Exports `run`, compares the replies and deletes both folders."""
    exported = run.with_name("exported")
    subprocess.run([BINARY, "export", run, "--out", exported], check=True, capture_output=True)
    model, tokenizer = load(exported)
    ours, theirs = our_replies(run, contexts), [reply(model, tokenizer, it) for it in contexts]
    assert ours == theirs, (ours, theirs)
    print(f"  {type(model).__name__} gives the same replies, such as {ours[0]!r}")
    for folder in (run, exported):
        shutil.rmtree(folder)


def check_exports(scratch: Path) -> None:
    runs = [("booking", text) for text in EXPORTED] + [("tales", ""), ("booking-zh", "")]
    for data, text in runs:
        small = settings(
            f"steps=600 validations=0 valid_size=20 test_size=20 max_length=100 {text}"
        )
        adapbridge("train", "--data", data, "--preset", "micro", *small, "--out", scratch / "run")
        print(data, text)
        contexts = ["Hotel inform area", "train request day, please", "taxi inform car phone"]
        check_replies(scratch / "run", ["酒店 告知 地址"] if data == "booking-zh" else contexts)


def write_fixture() -> None:
    shutil.rmtree(FIXTURE, ignore_errors=True)
    sizes = {"vocab_size": 320, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    configs = {
        "gpt2": transformers.GPT2Config(n_embd=16, n_layer=2, n_head=2, n_positions=128, **sizes),
        "llama": transformers.LlamaConfig(
            hidden_size=32,
            num_hidden_layers=2,
            num_attention_heads=4,
            num_key_value_heads=2,
            intermediate_size=24,
            **sizes,
        ),
        "bart": transformers.BartConfig(
            d_model=16,
            encoder_layers=1,
            decoder_layers=2,
            encoder_attention_heads=2,
            decoder_attention_heads=2,
            encoder_ffn_dim=24,
            decoder_ffn_dim=24,
            max_position_embeddings=128,
            **sizes,
        ),
    }
    figures = {"distilbert/distilgpt2": their_figures("distilbert/distilgpt2")}
    for family, config in configs.items():
        torch.manual_seed(1)
        kind = "Seq2SeqLM" if config.is_encoder_decoder else "CausalLM"
        model = getattr(transformers, f"AutoModelFor{kind}").from_config(config)
        for weights in model.requires_grad_(False).parameters():
            weights += 0.3 * torch.randn_like(weights)
        # A random model would choose the tokens that a trained one never does.
        never = [1, 3, 4] if family == "bart" else [0, 1, 3]
        model.generation_config.update(suppress_tokens=never, min_new_tokens=1)
        if family == "bart":
            model.generation_config.forced_bos_token_id = 0
        # The Llama has the other ways to be stored: in bf16, in shards, and with a chat template.
        model = model.to(torch.bfloat16) if family == "llama" else model
        model.save_pretrained(
            FIXTURE / family, max_shard_size="30KB" if family == "llama" else "1GB"
        )
        tiny_tokenizer(family).save_pretrained(FIXTURE / family)
        figures[family] = their_figures(str(FIXTURE / family))
    write_pairs(FIXTURE / "pairs.tsv")
    expected = {"made_with": transformers.__version__, "training": TRAINING, "models": figures}
    (FIXTURE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n", "utf-8")


def tiny_tokenizer(family: str) -> Any:
    learnt = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    learnt.train_from_iterator(map(" ".join, PAIRS), 316, min_frequency=1, special_tokens=special)
    if family == "bart":
        learnt.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    template = (
        "{% for it in messages %}{{ bos_token + it.role + ': ' + it.content.strip() + eos_token }}"
        "{% endfor %}{% if add_generation_prompt %}{{ bos_token }}assistant: {% endif %}"
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=learnt._tokenizer,
        bos_token="<s>",
        eos_token="</s>",
        chat_template=template if family == "llama" else None,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=("model", "export", "fixture"))
    parser.add_argument("names", nargs="*", metavar="NAME")
    given = parser.parse_args()
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        if given.check == "export":
            check_exports(Path(scratch))
        elif given.check == "fixture":
            write_fixture()
        for name in given.names:
            check_model(name, Path(scratch))


if __name__ == "__main__":
    main()
