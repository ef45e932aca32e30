"""Scores pairs of lemmas: candidates, features, the judge, and the rules that follow it."""
