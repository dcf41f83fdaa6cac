"""The command line."""

import argparse
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from bench import corpora
from bench.measures import DEFAULT_MEASURES, MEASURES
from bench.peers.variants import CPU_VARIANTS, GPU_VARIANTS, VARIANTS
from bench.places import ROOT

PRESETS = ("tiny", "small", "medium", "base")


@dataclass(frozen=True)
class Options:
    measures: list[str]
    corpora: list[corpora.Corpus]
    presets: list[str]
    variants: list[str]
    device: str
    threads: int | None
    repeats: int
    seconds: float
    converge_epochs: int
    quality_epochs: int
    out: Path
    no_build: bool


def parse() -> Options:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Times AdapBridge against its peers. Run it on an idle machine.",
        epilog="BENCH_PYTHON names a Python with torch, numpy and tokenizers to use instead.",
    )

    def add_list(flag: str, known: Collection[str], default: Collection[str], about: str) -> None:
        about = f"{about}: {', '.join(known)}"
        parser.add_argument(flag, type=among(known), default=[*default], metavar="A,B", help=about)

    add = parser.add_argument
    add("--data", type=Path, metavar="DIR", help="holds dailydialog-pp, multi30k and tatoeba-en-de")
    add("--device", choices=("cpu", "gpu"), default="cpu")
    add_list("--only", MEASURES, DEFAULT_MEASURES, "measures, by default those up to page")
    add_list("--presets", PRESETS, PRESETS, "keep the cases of these presets")
    add("--corpora", metavar="A,B", help="keep the cases of these corpora")
    add_list(
        "--variants",
        VARIANTS,
        (),
        "the tuned PyTorch is the fastest of these, by default all that suit the device",
    )
    add("--repeats", type=positive(int), default=3, metavar="N", help="rounds of each case (3)")
    add("--seconds", type=positive(float), default=3.0, metavar="S", help="of a timed run (3)")
    add("--threads", type=positive(int), metavar="N", help="for both sides (PyTorch's default)")
    add(
        "--converge-epochs",
        type=int,
        choices=range(1, 9),
        default=1,
        metavar="N",
        help="`converge` races to PyTorch's perplexity after N of the pilot's 8 epochs (1)",
    )
    add("--quality-epochs", type=positive(int), default=8, metavar="N", help="of `quality` (8)")
    add(
        "--out",
        type=Path,
        default=ROOT / "runs" / time.strftime("bench-%Y%m%d-%H%M%S"),
        metavar="DIR",
        help="gets table.md and results.json; finished cases there are not run again",
    )
    add("--no-build", action="store_true", help="time the binary and the page as they are")
    given = parser.parse_args()

    chosen = corpora.find(given.data and given.data.resolve())
    if given.corpora:
        try:
            names = among([corpus.name for corpus in chosen])(given.corpora)
        except argparse.ArgumentTypeError as error:
            parser.error(f"argument --corpora: {error}")
        chosen = [corpus for corpus in chosen if corpus.name in names]
    for path in (path for corpus in chosen for path in corpus.paths("train")):
        if not path.is_file():
            parser.error(f"{path} is missing; --corpora can leave that corpus out")
    given.variants = given.variants or [*(GPU_VARIANTS if given.device == "gpu" else CPU_VARIANTS)]
    alike = {name: value for name, value in vars(given).items() if name in Options.__annotations__}
    return Options(**{**alike, "measures": given.only, "corpora": chosen})


def among(known: Collection[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        for name in text.split(","):
            if name not in known:
                raise argparse.ArgumentTypeError(f"no `{name}`; choose from: {', '.join(known)}")
        return text.split(",")

    return names


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < float("inf"):
            raise argparse.ArgumentTypeError("must be above 0")
        return kind(text)

    return number
