"""Prints a run's settings and some of its batches as JSON, for jax-js. Arguments: RUN COUNT."""

import json
import sys
from pathlib import Path

import numpy as np

from bench.peers.batches import Batch, Batcher, Ids
from bench.peers.run import Run

# jax-js's matrix kernel takes this many rows at a time only where they divide the matrix.
TILE = 4


def tiled(batcher: Batcher, rows: Ids) -> Batch:
    batch = batcher.batch(np.resize(rows, len(rows) + -len(rows) % TILE))
    tokens = len(batch.labels) // TILE * TILE
    return batch._replace(real=batch.real[:tokens], labels=batch.labels[:tokens])


if __name__ == "__main__":
    run = Run(Path(sys.argv[1]))
    batcher = Batcher(run.pairs("train"), run.training["batch_tokens"])
    sample = (tiled(batcher, rows)._asdict() for rows in batcher.sample(int(sys.argv[2])))
    batches = [{name: ids.tolist() for name, ids in batch.items()} for batch in sample]
    settings = {"model": run.model, "training": run.training, "vocabulary": run.vocabulary}
    print(json.dumps({**settings, "batches": batches}))
