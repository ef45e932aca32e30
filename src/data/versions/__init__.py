"""One record of each note: which of all that the files say of it holds."""
