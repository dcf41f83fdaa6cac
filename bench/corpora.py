"""The corpora, rewritten as line-aligned splits so that both sides read the very same pairs."""

import itertools
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bench import long_tail
from bench.places import ROOT

Role = Literal["dialogue", "translation", "untuned"]
Split = Literal["train", "valid", "test", "few"]
Pair = tuple[str, str]

HELD_OUT_ONE_IN = 25


@dataclass(frozen=True)
class Corpus:
    name: str
    role: Role
    folder: Path
    # One tab-separated file, or two aligned ones. Without `{split}`, the splits are held out.
    patterns: tuple[str, ...]

    def paths(self, split: Split) -> list[Path]:
        return [self.folder / pattern.format(split=split) for pattern in self.patterns]

    def pairs(self, split: Split) -> Iterator[Pair]:
        """`few` is two pairs, for runs whose validation and test are beside the point."""
        if split == "few":
            return itertools.islice(self.pairs("valid"), 2)
        pairs = read(self.paths(split))
        if "{split}" in self.patterns[0]:
            return pairs
        return (pair for pair in pairs if split_of(pair[0]) == split)

    def files(self, split: Split, scratch: Path) -> list[Path]:
        """The split's contexts and replies, written on first use."""
        files = [scratch / f"{self.name}.{split}.{side}" for side in ("source", "target")]
        for side, file in enumerate(files):
            if not file.exists():
                write_lines(file, (pair[side] for pair in self.pairs(split)))
        return files

    def test_contexts(self, scratch: Path) -> Path:
        file = scratch / f"{self.name}.contexts"
        write_lines(file, dict.fromkeys(context for context, _ in self.pairs("test")))
        return file


def find(data: Path | None) -> list[Corpus]:
    if data is None:
        shipped = ROOT / "public" / "corpora"
        return [
            Corpus("booking", "dialogue", shipped, ("booking.tsv",)),
            Corpus("translate", "translation", shipped, ("translate.tsv",)),
            Corpus("chat", "untuned", shipped, ("chat.tsv",)),
        ]
    return [
        Corpus("dailydialog-pp", "dialogue", data / "dailydialog-pp", ("{split}.tsv",)),
        Corpus("multi30k", "translation", data / "multi30k", ("{split}.en", "{split}.de")),
        Corpus("tatoeba-en-de", "untuned", data / "tatoeba-en-de", ("pairs.tsv",)),
    ]


def made_up(folder: Path, even: bool = False) -> Corpus:
    """Pairs of 20 words a side, with enough different words to fill any preset's vocabulary."""
    name = "even" if even else "made-up"
    long_tail.write(folder / f"{name}.tsv", 12_500, 1, 20, vocabulary=15_000, even=even)
    return Corpus(name, "translation", folder, (f"{name}.tsv",))


def split_of(context: str) -> Split:
    lot = zlib.crc32(context.lower().encode()) % HELD_OUT_ONE_IN
    return "test" if lot == 0 else "valid" if lot == 1 else "train"


def read(paths: list[Path]) -> Iterator[Pair]:
    first, *rest = (read_lines(path) for path in paths)
    rows = zip(first, *rest, strict=True) if rest else (line.split("\t") for line in first)
    for row in rows:
        cells = [" ".join(cell.split()) for cell in row]
        if len(cells) == 2 and all(cells):
            yield cells[0], cells[1]


def read_lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8") as file:
        yield from (line.rstrip("\n") for line in file)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
