"""Mines and counts terms in each shard with NumPy, and merges the results."""
