"""Tensor operations that are tuned for speed."""
