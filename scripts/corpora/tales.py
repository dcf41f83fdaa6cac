"""The Grimms' tales in Edgar Taylor's and Marian Edwardes's English, as plain text."""

import csv
import io

# The package has tales in other translations too, which do not quote with this mark.
OPENING_QUOTE = "‘"
LEFT_OUT = {"The Juniper Tree"}
HEADER_ROWS = 2


def build(table: str) -> str:
    """A line for each tale."""
    rows = list(csv.DictReader(io.StringIO(table), delimiter="\t"))[HEADER_ROWS:]
    tales = (row["Content"] for row in rows if row["Title"] not in LEFT_OUT)
    return "".join(" ".join(tale.split()) + "\n" for tale in tales if OPENING_QUOTE in tale)
