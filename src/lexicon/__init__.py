"""From notes to a reviewed, exported list of synonyms."""
