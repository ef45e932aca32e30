"""Serves the review page on loopback, to a browser that has the token."""

import json
import re
import secrets
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from string import Template
from urllib.parse import parse_qs, urlsplit

from pydantic import TypeAdapter, ValidationError, validate_call

from medsyn.lexicon.review.session import Session
from medsyn.lexicon.review.views import Json
from medsyn.support.errors import UserError, message_of

_MAX_BODY_BYTES = 2**18
_ARGUMENTS = TypeAdapter(Json)
_FILES = ("page.html", "page.css", "render.js", "actions.js", "input.js")
_UNAUTHORISED = "Open the address that `medsyn review` printed."
# Any port, since an SSH tunnel may use another. A name that merely resolves to loopback is refused.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_POLICY = (
    "default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class ReviewServer(ThreadingHTTPServer):
    """The HTTP server of the review page.

    Actions run one at a time, but for the model's, which may take long and writes nothing.
    """

    def __init__(self, session: Session, port: int) -> None:
        """Listen on a loopback port, make a secret token, and route API paths to the session."""
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise UserError(f"Cannot listen on port {port} ({error}). Change --port.") from None
        self.token, self.session = secrets.token_urlsafe(24), session
        self.lock, self.model_lock = threading.Lock(), threading.Lock()
        methods = ("version", "overview", "search", "concept", "judge", "change", "undo")
        self.actions: dict[str, Callable[..., Json]] = {
            f"/api/{name}": validate_call(getattr(session, name)) for name in methods
        }

    @property
    def url(self) -> str:
        """Return the page's address on loopback, with the secret token."""
        return f"http://127.0.0.1:{self.server_port}/?token={self.token}"


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 60

    def do_GET(self) -> None:
        """Send the review page, or an error if the token, host or path is wrong."""
        address = urlsplit(self.path)
        if not self._is_authorised(parse_qs(address.query).get("token", [""])[0]):
            self._refuse(HTTPStatus.FORBIDDEN, _UNAUTHORISED)
        elif address.path != "/":
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        else:
            nonce = secrets.token_urlsafe(16)
            self._send(HTTPStatus.OK, "text/html", _page(nonce), nonce)

    def do_POST(self) -> None:
        """Run the API action that a request names, after checking its token, host and size."""
        length = self.headers.get("Content-Length", "")
        if not self._is_authorised(self.headers.get("X-Token", "")):
            self._refuse(HTTPStatus.FORBIDDEN, _UNAUTHORISED)
        elif self.path not in self.server.actions:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such action.")
        elif not length.isdecimal() or int(length) > _MAX_BODY_BYTES:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "That is too long.")
        else:
            self._act(self.rfile.read(int(length)))

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, because the URL holds the token."""

    def _is_authorised(self, token: str) -> bool:
        """Return whether a request has the server's token and is addressed to loopback."""
        is_local = bool(_OWN_HOST.fullmatch(self.headers.get("Host", "")))
        return is_local and secrets.compare_digest(token.encode(), self.server.token.encode())

    def _act(self, body: bytes) -> None:
        """Call the session's method for this path with the JSON body, and send the answer or error.

        It holds a lock meanwhile, and first reopens the index if that was rebuilt.
        """
        try:
            arguments = _ARGUMENTS.validate_json(body)
            with self.server.lock:
                self.server.session.follow_rebuild()
            with self.server.model_lock if self.path == "/api/judge" else self.server.lock:
                answer = self.server.actions[self.path](**arguments)
        except ValidationError:
            self._refuse(HTTPStatus.BAD_REQUEST, "The request is malformed.")
        except (UserError, OSError) as error:
            self._refuse(HTTPStatus.BAD_REQUEST, message_of(error))
        else:
            self._send(HTTPStatus.OK, "application/json", json.dumps(answer))

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        """Send an error status with a message in plain text."""
        self._send(status, "text/plain", message)

    def _send(self, status: HTTPStatus, kind: str, text: str, nonce: str = "none") -> None:
        """Send an HTTP response, with headers that forbid caching and any script but the page's."""
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", _POLICY.format(nonce))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)


def _page(nonce: str) -> str:
    """Return the review page's HTML, with its styles and scripts inlined under a nonce."""
    files = resources.files("medsyn.lexicon.review")
    html, css, *scripts = ((files / name).read_text("utf-8") for name in _FILES)
    return Template(html).substitute(nonce=nonce, css=css, js="\n".join(scripts))
