"""One of our run folders, from which a peer takes its shapes, settings, data and tokeniser."""

import tomllib
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from tokenizers import Tokenizer

from bench.corpora import read_lines

PAD, START, END, UNKNOWN = range(4)


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        experiment = tomllib.loads((folder / "experiment.toml").read_text("utf-8"))
        self.data = experiment["data"]
        self.model = experiment["model"]
        self.training = experiment["training"]
        self.decoding = experiment["decoding"]
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.vocabulary: int = self.tokenizer.get_vocab_size()

    def encode(self, texts: Iterable[str]) -> Iterator["array[int]"]:
        """Each text's ids and the end token."""
        keep = self.data["max_length"] if self.data["cut"] else None
        texts = iter(texts)
        # Small chunks and compact arrays keep the corpus out of the peer's peak memory.
        while chunk := list(islice(texts, 1000)):
            for encoding in self.tokenizer.encode_batch_fast(chunk, add_special_tokens=False):
                yield array("i", [*encoding.ids[:keep], END])

    def decode(self, replies: list[list[int]]) -> list[str]:
        """The unknown token is written as `adapbridge` writes it."""
        unknown = self.tokenizer.id_to_token(UNKNOWN)
        texts = self.tokenizer.decode_batch(replies, skip_special_tokens=False)
        return [text.replace(unknown, "⁇") for text in texts]

    def pairs(self, split: str) -> list[tuple["array[int]", "array[int]"]]:
        """A split's sources and targets. Training drops what is too long."""
        sources, targets = (self.encode(read_lines(Path(path))) for path in self.data[split])
        pairs = zip(sources, targets, strict=True)
        longest = self.data["max_length"] + 1
        return [pair for pair in pairs if split != "train" or max(map(len, pair)) <= longest]
