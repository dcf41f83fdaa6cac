"""Pretrained models: fine-tuning against `transformers`, and decoding against CTranslate2."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bench import process
from bench.case import Case, Result
from bench.corpora import Corpus, write_lines
from bench.ours import speed_job, steady_speed
from bench.places import PEER_PYTHON, PEERS
from bench.pytorch import TUNED
from bench.rig import Rig, column
from bench.rows import Row

MODELS = ("distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M")
SET_UPS = ["shared-onednn", "shared", "padded"]
BATCH_TOKENS, STEPS, WORDS = 512, 3, 64
PROMPT = "Once upon a time there was a"


def cases(rig: Rig) -> Iterator[Case]:
    for model in MODELS:
        yield Case(f"decoding {model}", "", "", partial(decode, rig, model))
        for corpus in rig.corpora("dialogue"):
            yield Case(f"fine-tuning {model}", corpus.name, "", partial(tune, rig, model, corpus))


def peer(rig: Rig, *arguments: object) -> dict[str, Any]:
    command = [str(it) for it in (PEER_PYTHON, "-m", "bench.peers.pretrained", *arguments)]
    done = process.run(command, {**TUNED, "OMP_NUM_THREADS": str(rig.threads)})
    return {**json.loads(done.output), "peak_mib": done.peak_mib}


def tune(rig: Rig, model: str, corpus: Corpus) -> Result:
    job = speed_job(corpus, "", steps=STEPS, log_every=1, batch_tokens=BATCH_TOKENS)
    job, files = replace(job, parent=Path(model)), corpus.files("train", rig.scratch)

    def ours() -> dict[str, Any]:
        # The last step's record ends the run, since saving and scoring are not timed.
        done = rig.ours.train(job.but(steps=STEPS + 1), watch=lambda _: len(progress()) >= STEPS)
        return {"speed": steady_speed(progress()), "peak_mib": done.peak_mib}

    progress = partial(rig.ours.records, "progress")
    theirs = partial(peer, rig, "train", model, *files, BATCH_TOKENS, STEPS)
    fastest = rig.fastest(f"fine-tuning {model}", SET_UPS, lambda it: theirs(it)["speed"])
    rounds, name = (
        rig.alternate(ours=ours, peer=partial(theirs, fastest)),
        f"`transformers` ({fastest})",
    )
    rows = [
        Row(
            f"{title} `{model}`",
            unit,
            column(rounds["ours"], key),
            column(rounds["peer"], key),
            name,
        )
        for title, unit, key in (
            ("Fine-tuning", "tokens/s", "speed"),
            ("Its memory,", "MiB", "peak_mib"),
        )
    ]
    return Result(rows)


def decode(rig: Rig, model: str) -> Result:
    prompt, converted = rig.scratch / "prompt", PEERS / "ctranslate2" / model
    write_lines(prompt, [PROMPT])
    generate = partial(rig.ours.run, "generate", model, "--device", "cpu", "--json")
    generate()
    rounds = rig.alternate(
        ours=lambda: json.loads(generate("--set", f"max_length={WORDS}", stdin=prompt).output),
        peer=partial(peer, rig, "decode", model, converted, PROMPT, WORDS),
        loading=lambda: {"seconds": generate().seconds},
    )
    if rounds["ours"][0]["replies"] != rounds["peer"][0]["replies"]:
        raise process.Failure("CTranslate2 wrote another text")
    ours, theirs = ([WORDS / it["seconds"] for it in rounds[side]] for side in ("ours", "peer"))
    return Result(
        [
            Row(f"Greedy decoding, `{model}`", "tokens/s", ours, theirs, "CTranslate2"),
            Row(f"Loading `{model}`", "s", column(rounds["loading"], "seconds")),
        ]
    )
