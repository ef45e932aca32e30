"""`medsyn review`: serve the review page until the user stops it."""

import getpass
from pathlib import Path

from medsyn.lexicon.review.server import ReviewServer
from medsyn.lexicon.review.session import Session
from medsyn.support.text import one_line


def review(index: Path, port: int, reviewer: str | None) -> None:
    with ReviewServer(Session(index, reviewer_named(reviewer)), port) as server:
        print(f"Open {server.url}\nEach decision is saved at once. Ctrl+C stops.", flush=True)
        server.serve_forever()


def reviewer_named(flag: str | None) -> str:
    return one_line(flag or "") or getpass.getuser()
