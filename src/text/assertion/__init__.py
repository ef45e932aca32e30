"""What a note says of a mention: whether it is so, of whom, when, and in which section."""
