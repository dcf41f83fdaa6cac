"""Checks and times a GPU, with Python and PyTorch alone. Run it with `scripts/gpu-check`."""
