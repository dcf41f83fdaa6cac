"""Writes a tab-separated corpus in another format. Parquet needs pyarrow.

python bench/reformat.py FILE messages|parquet|shards OUT
"""

import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path

SHARDS = 1000
ROW_GROUP = 100_000


def pairs(file: Path) -> Iterator[list[str]]:
    with file.open(encoding="utf-8") as lines:
        yield from (line.rstrip("\n").split("\t") for line in lines)


def messages(file: Path, out: Path) -> None:
    with out.open("w", encoding="utf-8") as lines:
        for asked, answer in pairs(file):
            turns = [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]
            lines.write(json.dumps({"messages": turns}) + "\n")


def parquet(file: Path, out: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema({"context": pyarrow.string(), "response": pyarrow.string()})
    with pyarrow.parquet.ParquetWriter(out, schema) as writer:
        rows = pairs(file)
        while group := list(itertools.islice(rows, ROW_GROUP)):
            writer.write_table(pyarrow.table(list(zip(*group, strict=True)), schema=schema))


def shards(file: Path, out: Path) -> None:
    out.mkdir()
    with file.open("rb") as lines:
        for shard in range(SHARDS):
            some = lines.readlines(file.stat().st_size // SHARDS if shard + 1 < SHARDS else -1)
            (out / f"{shard:04}.tsv").write_bytes(b"".join(some))


if __name__ == "__main__":
    write = {"messages": messages, "parquet": parquet, "shards": shards}[sys.argv[2]]
    write(Path(sys.argv[1]), Path(sys.argv[3]))
