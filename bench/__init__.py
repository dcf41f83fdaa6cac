"""AdapBridge against PyTorch and jax-js. Run it with `scripts/bench`."""
