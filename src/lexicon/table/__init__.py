"""The table of lemmas that the judge compares: their counts, vectors and types."""
