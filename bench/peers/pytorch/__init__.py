"""The same Transformer, training and beam search in PyTorch."""
