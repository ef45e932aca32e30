"""Analysis of plain strings: sentences, words, abbreviations, contrasts and negation."""
