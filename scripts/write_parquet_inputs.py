"""Writes the Parquet files in tests/inputs/kinds that need a particular shape. It needs pyarrow."""

import json
from pathlib import Path

import pyarrow
import pyarrow.parquet

KINDS = Path(__file__).resolve().parent.parent / "tests/inputs/kinds"


def main() -> None:
    lines = (KINDS / "messages.jsonl").read_text(encoding="utf-8").splitlines()
    extras = {"score": 0.5, "image": b"\xff\xd8", "note": None}
    messages = pyarrow.Table.from_pylist([json.loads(line) | extras for line in lines])
    pyarrow.parquet.write_table(
        messages, KINDS / "messages.parquet", compression="zstd", row_group_size=4
    )
    # One text of 64 KiB is stored once, and stands in 5,000 rows.
    text = pyarrow.DictionaryArray.from_arrays([0] * 5000, ["a " * (32 << 10)])
    swelling = pyarrow.table({"context": text, "response": text})
    pyarrow.parquet.write_table(swelling, KINDS / "swelling.parquet", compression="zstd")


if __name__ == "__main__":
    main()
