"""The hybrid: abbreviations, spelling, learned and pretrained meaning, and context in one score."""
