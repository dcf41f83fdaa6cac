"""Reads a run's `tokenizer.json` for a peer."""

import json
from pathlib import Path

PAD, START, END, UNKNOWN = range(4)
# `adapbridge` writes the unknown token so.
UNKNOWN_MARK = "⁇"


class Tokenizer:
    def __init__(self, file: Path) -> None:
        import tokenizers

        self.inner = tokenizers.Tokenizer.from_file(str(file))
        self.size: int = self.inner.get_vocab_size()

    def encode(self, texts: list[str]) -> list[list[int]]:
        return [it.ids for it in self.inner.encode_batch_fast(texts, add_special_tokens=False)]

    def decode(self, replies: list[list[int]]) -> list[str]:
        texts = self.inner.decode_batch(replies, skip_special_tokens=False)
        return [text.replace(self.inner.id_to_token(UNKNOWN), UNKNOWN_MARK) for text in texts]


class SpacedWords:
    """For the made-up corpora, which have only words and spaces. It needs no library."""

    def __init__(self, file: Path) -> None:
        self.ids: dict[str, int] = json.loads(file.read_text("utf-8"))["model"]["vocab"]
        self.words = {number: word for word, number in self.ids.items()} | {UNKNOWN: UNKNOWN_MARK}
        self.size = len(self.ids)

    def encode(self, texts: list[str]) -> list[list[int]]:
        return [[self.ids.get(word, UNKNOWN) for word in text.split()] for text in texts]

    def decode(self, replies: list[list[int]]) -> list[str]:
        return [" ".join(self.words[number] for number in reply) for reply in replies]
