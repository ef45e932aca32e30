"""Readers for the formats that hold notes and admissions."""
