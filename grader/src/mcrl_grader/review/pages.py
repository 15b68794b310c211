"""Rendering the templates into self-contained pages."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import msgspec

from mcrl_grader.files import write_atomically
from mcrl_grader.sheets import number_text

if TYPE_CHECKING:
    from jinja2 import Template

TEMPLATES = Path(__file__).parent / "templates"


def write_page(path: Path, template: str, **context: object) -> None:
    """Render a page, unless the checksum on its first line shows that nothing has changed."""
    inputs = msgspec.json.encode(context, order="deterministic")
    checksum = sha256(_templates_checksum() + inputs).hexdigest()[:32]
    stamp = f"<!doctype html><!-- {checksum} -->\n".encode()
    if path.is_file():
        with path.open("rb") as page:
            if page.readline() == stamp:
                return
    write_atomically(path, stamp + _template(template).render(context).encode())


def render(template: str, **context: object) -> bytes:
    return b"<!doctype html>\n" + "".join(_template(template).generate(context)).encode()


@cache
def _templates_checksum() -> bytes:
    return sha256(b"".join(path.read_bytes() for path in sorted(TEMPLATES.iterdir()))).digest()


@cache
def _template(name: str) -> "Template":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(points=number_text, segment=lambda text: quote(text, safe=""))
    return environment.get_template(name)
