"""Readers for the formats that hold annotated mentions."""
