"""Writes a large made-up corpus whose words follow Zipf's law, as real ones do.

python bench/long_tail.py FILE PAIRS REPLIES WORDS
"""

import random
import sys
from pathlib import Path

# The rarest occur only in a large corpus, so the vocabulary grows with the text.
VOCABULARY = 2_000_000
SYLLABLES = [first + vowel for first in "bdfghklmnprstvwz" for vowel in ("a", "e", "i", "o", "un")]


def word(rank: int) -> str:
    """Commoner words are shorter."""
    rest, last = divmod(rank, len(SYLLABLES))
    return (word(rest - 1) if rest else "") + SYLLABLES[last]


def write(
    path: Path,
    pairs: int,
    replies: int,
    words: int,
    vocabulary: int = VOCABULARY,
    even: bool = False,
) -> None:
    """Each context has `replies` replies, far apart in the file.

    A side has `words` on average, or if the corpus is `even` exactly that many.
    """
    draw, spelling = random.Random(1).random, [word(rank) for rank in range(vocabulary)]

    def sentence() -> str:
        length = words if even else 3 + int(draw() * (2 * words - 5))
        return " ".join([spelling[int(vocabulary ** draw()) - 1] for _ in range(length)])

    contexts = [sentence() for _ in range(pairs // replies)] if replies > 1 else []
    with path.open("w", encoding="utf-8") as file:
        for pair in range(pairs):
            context = contexts[pair % len(contexts)] if contexts else sentence()
            file.write(f"{context}\t{sentence()}\n")


if __name__ == "__main__":
    pairs, replies, words = map(int, sys.argv[2:])
    write(Path(sys.argv[1]), pairs, replies, words)
