"""Beam search over a test set, against PyTorch and CTranslate2 with the same weights."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.ours import alike_percent
from bench.pytorch import Peer
from bench.rig import Rig, column
from bench.rows import Row

BEAM = 5
# Each of CTranslate2's compute types, and our precision that it is compared with.
OUR_PRECISION = {"float32": "f32", "int8": "mixed"}


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("dialogue", "translation"):
        yield Case("beam", corpus.name, "small", partial(race, rig, corpus))


def race(rig: Rig, corpus: Corpus) -> Result:
    run, contexts = rig.ours.decoder(corpus), corpus.test_contexts(rig.scratch)

    def start(variant: str, **settings: str) -> Peer:
        return rig.peer("beam", variant, run, contexts=str(contexts), width=BEAM, **settings)

    def speed(variant: str) -> float:
        with start(variant) as peer:
            return float(peer.ask()["speed"])

    def bleu(precision: str) -> float:
        flags = (
            "--beam",
            str(BEAM),
            "--set",
            f"precision={precision}",
            "--device",
            rig.ours.device,
        )
        test = corpus.files("test", rig.scratch)
        scores = rig.ours.run("evaluate", run, "--test", *test, *flags, "--json").output
        return float(json.loads(scores)["bleu4"])

    with ExitStack() as stack:
        pytorch = stack.enter_context(start(rig.fastest_variant("beam", speed, trains=False)))
        sides: dict[str, Callable[[], dict[str, Any]]] = {pytorch.name: pytorch.ask}
        against = {pytorch.name: "f32"}
        for compute_type, precision in OUR_PRECISION.items():
            ours = rig.ours.replying(run, contexts, BEAM, "--set", f"precision={precision}")
            sides[precision] = stack.enter_context(ours)
            if not rig.on_gpu:
                name = f"CTranslate2 ({compute_type})"
                sides[name] = stack.enter_context(start("eager", ctranslate2=compute_type)).ask
                against[name] = precision
        rounds = rig.alternate(**sides)

    rows = []
    for peer, precision in against.items():
        speeds = [column(rounds[side], "speed") for side in (precision, peer)]
        rows.append(Row(f"Beam {BEAM}, `{precision}`", "replies/s", speeds[0], speeds[1], peer))
    for side in (*against, "mixed"):
        alike = alike_percent(rounds["f32"][0]["replies"], rounds[side][0]["replies"])
        rows.append(Row(f"Replies of {side} that are ours in f32", "%", [alike]))
    rows.append(Row("BLEU-4, `mixed`", "", [bleu("mixed")], [bleu("f32")], "ours in f32"))
    return Result(rows, {peer: rounds[peer][0]["batch_size"] for peer in against})
