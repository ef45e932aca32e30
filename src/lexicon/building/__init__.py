"""Builds and updates an index, from the terms of its notes to the files of a new build."""
