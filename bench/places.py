"""Where the builds and the peers are. `scripts/bench` sets the variables."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
BINARY = RELEASE / "adapbridge"
DIST = ROOT / "dist"

PEERS = Path(os.environ.get("BENCH_PEERS", ""))
PEER_PYTHON = Path(os.environ.get("BENCH_PYTHON", "python3"))
JAX_JS = PEERS / "node_modules" / "@jax-js" / "jax"
