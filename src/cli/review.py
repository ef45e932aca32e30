"""`medsyn review`: serve the review page until the user stops it."""

import getpass
from pathlib import Path

from medsyn.lexicon.review.server import ReviewServer
from medsyn.lexicon.review.session import Session
from medsyn.support.text import one_line


def review(index: Path, port: int, reviewer: str | None) -> None:
    """Print the address of an index's review page, and serve it until the user stops it."""
    with ReviewServer(Session(index, reviewer_name(reviewer)), port) as server:
        print(f"Open {server.url}\nEach decision is saved at once. Ctrl+C stops.", flush=True)
        server.serve_forever()


def reviewer_name(flag: str | None) -> str:
    """Return the reviewer's name as --reviewer gives it, or else the login name."""
    return one_line(flag or "") or getpass.getuser()
