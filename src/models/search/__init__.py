"""Exact top-k search over a pool of mentions."""
