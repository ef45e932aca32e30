"""The senses of abbreviations: which there are, and which one an occurrence has."""
