"""Finds the terms of a corpus with no annotations and no ontology."""
