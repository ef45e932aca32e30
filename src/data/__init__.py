"""From files to notes, mentions and batches of sentences."""
