"""String analysis: sentences, words, abbreviations, contrasts and negation."""
