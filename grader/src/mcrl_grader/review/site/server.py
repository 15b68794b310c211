"""Serving the site, and keeping the folder's files in step with what is marked there."""

import gc
import logging
import signal
import socket
import sys
import threading
import time
from contextlib import closing
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from waitress.server import create_server

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.announcing import print_changes
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.opening import open_gradebook
from mcrl_grader.review.publishing import publish
from mcrl_grader.review.site.app import LARGEST_REQUEST, new_app
from mcrl_grader.review.site.links import Links
from mcrl_grader.text import print_lines, warn

_REST = 10  # times as long as the last rebuild, so that rebuilding takes little from the pages


class Publisher(threading.Thread):
    """Rebuilds grades.csv and the static pages soon after a change, and once more at the end."""

    def __init__(self, out: Path, course: Path | None) -> None:
        super().__init__(daemon=True)
        self._out, self._course = out, course
        self._is_due, self._is_ending = True, threading.Event()  # the last run may have been killed

    def note_change(self) -> None:
        self._is_due = True

    def run(self) -> None:
        seconds = 0.0
        while not self._is_ending.wait(max(1, _REST * seconds)):
            began = time.thread_time()
            self._publish_if_due()
            seconds = time.thread_time() - began

    def close(self) -> None:
        self._is_ending.set()
        self.join()
        self._publish_if_due()

    def _publish_if_due(self) -> None:
        if not self._is_due:
            return
        self._is_due = False
        try:
            with open_gradebook(self._out, self._course) as book:
                changes = publish(book).changes
            if changes:
                print_changes(book.course, changes)
                sys.stdout.flush()
        except (UserError, OSError) as error:
            warn(f"The marks are saved, but grades.csv and the pages were not rebuilt: {error}")


def serve(out: Path, course: Path | None, host: str, port: int, url: str) -> None:
    public_url = _origin(url) if url else ""
    with open_gradebook(out, course) as opened:
        book = Gradebook(out, opened.course)
    with closing(book), _listening(host, port) as listener:
        publisher, links = Publisher(out, course), Links(out)
        app = new_app(book, publisher.note_change, public_url)
        gc.freeze()  # or a collection would pass over the whole index in the middle of a page
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            app, sockets=[listener], threads=1, max_request_body_size=LARGEST_REQUEST, ident=""
        )
        owner = links.serve_at(public_url or _address(listener))
        if not ip_address(listener.getsockname()[0]).is_loopback and not public_url:
            warn("On a network, plain HTTP shows links and marks to others. Prefer an SSH tunnel.")
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        publisher.start()
        with closing(publisher):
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
