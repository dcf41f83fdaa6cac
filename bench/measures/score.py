"""`score` against sacreBLEU's own command, from start to exit, on the same files."""

import json
import random
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import process
from bench.case import Case, Result
from bench.corpora import Corpus, write_lines
from bench.rig import Rig
from bench.rows import Row

# A usual test set, and a very large one.
LINES = (3_000, 50_000)
# The chance that a word of the reference is replaced, for each of two systems.
SLIPS = (0.30, 0.29)


def cases(rig: Rig) -> Iterator[Case]:
    for corpus in rig.corpora("translation"):
        for lines in LINES:
            yield Case(f"score {lines}", corpus.name, "", partial(race, rig, corpus, lines))


def write_files(corpus: Corpus, lines: int, folder: Path) -> list[Path]:
    """The references, each of two sentences so that few repeat, and each system's lines."""
    rng = random.Random(1)
    sentences = [reply for _, reply in corpus.pairs("train")]
    words = " ".join(sentences).split()
    references = [" ".join(rng.choices(sentences, k=2)) for _ in range(lines)]

    def damaged(line: str, slips: float) -> str:
        return " ".join(rng.choice(words) if rng.random() < slips else w for w in line.split())

    files = []
    for index, slips in enumerate((0.0, *SLIPS)):
        files.append(folder / f"score-{index}.txt")
        write_lines(files[-1], (damaged(line, slips) for line in references))
    return files


def race(rig: Rig, corpus: Corpus, lines: int) -> Result:
    references, first, second = write_files(corpus, lines, rig.scratch)
    ours = partial(rig.ours.run, "score", "--json", "--ref", references, "--hyp", first)
    peer: list[str | Path] = [sys.executable, "-m", "sacrebleu", references, "--force", "-i", first]
    tested = [second, "--paired-ar", "--paired-ar-n", "1000", "--format", "text"]
    rounds = rig.alternate(
        ours=ours,
        peer=partial(process.run, [*peer, "--score-only", "--width", "6"]),
        ours_tested=partial(ours, second),
        peer_tested=partial(process.run, [*peer, *map(str, tested)]),
    )
    scores = json.loads(rounds["ours"][0].output)["sacrebleu"], float(rounds["peer"][0].output)
    if abs(scores[0] - scores[1]) > 1e-5:
        raise process.Failure(f"our sacreBLEU is {scores[0]}, and its own is {scores[1]}")
    seconds = {name: [run.seconds for run in runs] for name, runs in rounds.items()}
    rows = [
        Row(title, "s", seconds[f"ours{kind}"], seconds[f"peer{kind}"], "sacreBLEU")
        for kind, title in (
            ("", f"Scoring {lines:,} lines"),
            ("_tested", f"Two systems of {lines:,} lines, with p-values"),
        )
    ]
    return Result(rows, {name: runs[0].peak_mib for name, runs in rounds.items()})
