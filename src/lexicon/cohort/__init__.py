"""Finds concepts in notes, and says which patients have them."""
