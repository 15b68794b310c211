"""What every request passes before the site sees it.

The secret is the first part of each path, and there are no cookies: a browser would send those to
every port of this machine, other users' included, and along with another site's requests.
"""

from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Response

from mcrl_grader.review.site.links import Links

MARKER = "mcrl.marker"  # in a request's environment
_ALWAYS = "base-uri 'none'; frame-ancestors 'none'; default-src 'none'; img-src data:"
STATIC_PAGE_POLICY = f"{_ALWAYS}; style-src 'unsafe-inline'; form-action 'none'"
HEADERS = {
    "Content-Security-Policy": (
        f"{_ALWAYS}; style-src 'self'; script-src 'self'; connect-src 'self'; form-action 'self'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # under no-referrer, our own forms would have no Origin
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, site: WSGIApplication, links: Links, public_url: str = "") -> None:
        self._site, self._links, self._public_url = site, links, public_url

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        secret, _, path = environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        if not (marker := self._links.holder(secret)):
            refusal = "This needs a marker's link. If yours was revoked, ask for a new one."
        elif not self._is_our_host(environ.get("HTTP_HOST", "")):
            refusal = "This is not the site's address. Behind a proxy, start it with --url."
        elif environ["REQUEST_METHOD"] not in ("GET", "HEAD") and self._is_foreign(environ):
            refusal = "Nothing was saved, because this was sent by another site."
        else:
            ours = {"SCRIPT_NAME": f"/{secret}", "PATH_INFO": f"/{path}", MARKER: marker}
            return self._site(environ | ours, start)
        return Response(refusal, 403, HEADERS, mimetype="text/plain")(environ, start)

    def _is_our_host(self, host: str) -> bool:
        """Anyone can point a name of theirs at this machine, but not a number."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in ("localhost", urlsplit(self._public_url).hostname):
                ip_address(name)
        except ValueError:
            return False
        return True

    def _is_foreign(self, environ: WSGIEnvironment) -> bool:
        own = f"http://{environ['HTTP_HOST']}"
        is_own_origin = environ.get("HTTP_ORIGIN", own) in (own, self._public_url or own)
        sender = environ.get("HTTP_SEC_FETCH_SITE", "same-origin")
        return not is_own_origin or sender not in ("same-origin", "none")
