"""The other side of the benchmark. Its Python runs in the environment that holds PyTorch."""
