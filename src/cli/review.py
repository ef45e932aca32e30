"""`medsyn review`: serve the review page until the user stops it."""

import getpass
from pathlib import Path

from medsyn.lexicon.review.server import ReviewServer
from medsyn.lexicon.review.session import Session
from medsyn.support.text import one_line


def review(index: Path, port: int, reviewer: str | None) -> None:
    session = Session(index, one_line(reviewer or "") or getpass.getuser())
    with ReviewServer(session, port) as server:
        print(f"Open {server.url}\nEach decision is saved at once. Ctrl+C stops.", flush=True)
        server.serve_forever()
