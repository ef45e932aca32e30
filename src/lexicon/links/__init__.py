"""Turns scored pairs of lemmas into each sense's ranked links, for an index and for a query."""
