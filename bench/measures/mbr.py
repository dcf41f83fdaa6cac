"""What MBR decoding costs, beside drawing as many samples."""

import json
from collections.abc import Iterator
from functools import partial

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.rig import Rig
from bench.rows import Row

SAMPLES = "32"


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("dialogue", "translation"):
        yield Case("mbr", corpus.name, "small", partial(race, rig, corpus))


def race(rig: Rig, corpus: Corpus) -> Result:
    run, contexts = rig.ours.decoder(corpus), corpus.test_contexts(rig.scratch)

    def seconds(*flags: str) -> float:
        flags = (*flags, "--device", rig.options.device, "--json")
        return float(
            json.loads(rig.ours.run("generate", run, *flags, stdin=contexts).output)["seconds"]
        )

    rounds = rig.alternate(
        mbr=partial(seconds, "--mbr", SAMPLES),
        sampling=partial(seconds, "--temperature", "1", "--n-best", SAMPLES),
    )
    return Result(
        [
            Row(
                f"MBR over {SAMPLES} samples",
                "s",
                rounds["mbr"],
                rounds["sampling"],
                "sampling them",
            )
        ]
    )
