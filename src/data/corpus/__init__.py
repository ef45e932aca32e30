"""Training input: the tokenised corpus, its batches and the DataModule."""
