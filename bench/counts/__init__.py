"""What the kernels would ask of a large card. Run it with `scripts/gpu-counts`."""
