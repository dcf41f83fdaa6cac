"""One of our run folders, from which a peer takes its shapes, settings, data and tokeniser."""

import tomllib
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from bench.corpora import read_lines
from bench.peers.tokenizer import END, SpacedWords, Tokenizer


class Run:
    def __init__(self, folder: Path, is_made_up: bool = False) -> None:
        self.folder = folder
        experiment = tomllib.loads((folder / "experiment.toml").read_text("utf-8"))
        self.data = experiment["data"]
        self.model = experiment["model"]
        self.training = experiment["training"]
        self.decoding = experiment["decoding"]
        self.method = experiment["sampler"]
        self.tokenizer = (SpacedWords if is_made_up else Tokenizer)(folder / "tokenizer.json")
        self.vocabulary = self.tokenizer.size

    def encode(self, texts: Iterable[str]) -> Iterator["array[int]"]:
        """Each text's ids and the end token."""
        keep = self.data["max_length"] if self.data["cut"] else None
        texts = iter(texts)
        # Small chunks and compact arrays keep the corpus out of the peer's peak memory.
        while chunk := list(islice(texts, 1000)):
            yield from (array("i", [*ids[:keep], END]) for ids in self.tokenizer.encode(chunk))

    def pairs(self, split: str) -> list[tuple["array[int]", "array[int]"]]:
        """A split's sources and targets. Training drops what is too long."""
        sources, targets = (self.encode(read_lines(Path(path))) for path in self.data[split])
        pairs = zip(sources, targets, strict=True)
        longest = self.data["max_length"] + 1
        return [pair for pair in pairs if split != "train" or max(map(len, pair)) <= longest]
