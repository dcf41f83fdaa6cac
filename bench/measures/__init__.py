"""A module for each measure. Its `cases(rig)` yields what it can time."""

DEFAULT_MEASURES = ("train", "converge", "samplers", "beam", "memory", "waits", "launches", "page")
MEASURES = (
    *DEFAULT_MEASURES,
    "scale",
    "formats",
    "quality",
    "score",
    "mbr",
    "reward",
    "pretrained",
    "ranks",
    "stc",
)
