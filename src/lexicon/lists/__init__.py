"""A site's own lists of synonyms: reading them, taking them in, and finding what they lack."""
