"""Terms in text: the one matcher, examples, and telling people's names from terms."""
