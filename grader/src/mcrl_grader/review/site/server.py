"""Serving the site until it is stopped."""

import gc
import logging
import signal
import socket
import sys
from contextlib import closing
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from waitress.server import create_server

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.opening import open_gradebook
from mcrl_grader.review.site.app import LARGEST_REQUEST, new_app
from mcrl_grader.review.site.links import Links
from mcrl_grader.review.site.rebuilding import Rebuilder
from mcrl_grader.text import print_lines, warn


def serve(out: Path, course: Path | None, host: str, port: int, url: str) -> None:
    public_url = _origin(url) if url else ""
    with open_gradebook(out, course) as opened:
        book = Gradebook(out, opened.course)
    with closing(book), _listening(host, port) as listener:
        rebuilder, links = Rebuilder(out, course), Links(out)
        app = new_app(book, rebuilder.note_change, public_url)
        gc.freeze()  # or a collection would pass over the whole index in the middle of a page
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            app, sockets=[listener], threads=1, max_request_body_size=LARGEST_REQUEST, ident=""
        )
        owner = links.serve_at(public_url or _address(listener))
        if not ip_address(listener.getsockname()[0]).is_loopback and not public_url:
            warn("On a network, plain HTTP shows links and marks to others. Prefer an SSH tunnel.")
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        rebuilder.start()
        with closing(rebuilder):
            advice = (
                "Keep this link secret. Make others' links under Markers. Ctrl+C stops the site."
            )
            print_lines([f"Marking site: {links.url(owner)}", book.course.description, advice])
            sys.stdout.flush()
            server.run()


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(
            f"The site cannot listen on port {port} of {host}: {error.strerror}. If it is already "
            "running, --list shows its links. If not, give another --port."
        ) from error


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _origin(url: str) -> str:
    origin = url.strip().rstrip("/").lower().removesuffix(":443")
    try:
        is_bare = origin == f"https://{urlsplit(origin).netloc}"
    except ValueError:
        is_bare = False
    if not is_bare:
        raise UserError(
            "Give --url an HTTPS address with no path, such as https://mark.example.edu"
        )
    return origin
