"""The part of the lexicon that needs a model, and so is slow to import."""
