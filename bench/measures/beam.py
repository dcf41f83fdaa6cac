"""Beam search over a test set, against PyTorch with the same weights."""

from collections.abc import Iterator
from functools import partial

from bench.case import Case, Result
from bench.corpora import Corpus
from bench.ours import alike_percent
from bench.pytorch import Peer
from bench.rig import Rig, column
from bench.rows import Row

BEAM = 5


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("dialogue", "translation"):
        yield Case("beam", corpus.name, "small", partial(race, rig, corpus))


def race(rig: Rig, corpus: Corpus) -> Result:
    run, contexts = rig.ours.decoder(corpus), corpus.test_contexts(rig.scratch)

    def start(variant: str) -> Peer:
        return rig.peer("beam", variant, run, contexts=str(contexts), width=BEAM)

    def speed(variant: str) -> float:
        with start(variant) as peer:
            return float(peer.ask()["speed"])

    with (
        start(rig.fastest_variant("beam", speed, trains=False)) as peer,
        rig.ours.replying(run, contexts, BEAM) as ours,
    ):
        rounds = rig.alternate(ours=ours, peer=peer.ask)
    speeds = [column(rounds[side], "speed") for side in ("ours", "peer")]
    alike = alike_percent(*(side[0]["replies"] for side in rounds.values()))
    rows = [
        Row(f"Beam {BEAM}", "replies/s", speeds[0], speeds[1], peer.name),
        Row(f"Beam {BEAM}, replies identical to PyTorch's", "%", [alike]),
    ]
    return Result(rows, {"peer_batch_size": rounds["peer"][0]["batch_size"]})
