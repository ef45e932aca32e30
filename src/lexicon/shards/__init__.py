"""The notes of a build in shards: cleaned, tokenised, and kept for the next update."""
