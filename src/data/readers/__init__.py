"""Readers for each file format. A format is recognised from the file's content."""
