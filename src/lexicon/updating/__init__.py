"""Updates an index after a small change to its notes, by judging only the lemmas that changed."""
