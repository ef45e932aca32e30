"""Writes a lexicon in the formats that search engines and NLP tools read."""
