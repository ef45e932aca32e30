"""The one step between reading a note and tokenising it, for training and the lexicon alike."""
