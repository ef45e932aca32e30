"""Evaluation splits: mentions with their gold concepts."""
