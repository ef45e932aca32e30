"""Scores pairs of terms with a model. It imports torch, so lookups avoid it."""
