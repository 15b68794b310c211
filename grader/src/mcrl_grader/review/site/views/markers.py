"""Markers: their links, which are the owner's to make and revoke, and whether they see names."""

from flask import Blueprint, abort, request
from werkzeug import Response

from mcrl_grader.review.site.context import address, go, marker, show, site, typed_text

blueprint = Blueprint("markers", __name__)


@blueprint.get("/markers")
def links() -> Response:
    _require_owner()
    return show("markers.html", links=site().links)


@blueprint.post("/markers")
def change_links() -> Response:
    _require_owner()
    if "revoke" in request.form:
        site().links.revoke(typed_text("revoke"))
    else:
        site().links.add(typed_text("name"))
    return go(address("markers"))


@blueprint.post("/names")
def show_or_hide_names() -> Response:
    names, back = site().showing_names, request.form.get("back", "")
    if request.form.get("show"):
        names.add(marker().name)
    else:
        names.discard(marker().name)
    return go(back if back.startswith(address("")) and back.isprintable() else address(""))


def _require_owner() -> None:
    if not marker().is_owner:
        abort(403, "Only the one who runs the site can see and change the links.")
