"""Term extraction: finds the terms in notes, and counts their occurrences."""
