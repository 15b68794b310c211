"""The templates that the static pages and the marking site share."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from mcrl_grader.review import feedback, groups
from mcrl_grader.sheets import number_text

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = Path(__file__).parent / "templates"


def render(template: str, **context: object) -> bytes:
    """A self-contained page."""
    page = _static_environment().get_template(template).render(context)
    return b"<!doctype html>\n" + page.encode(errors="replace")


def new_environment(*more_templates: Path) -> "Environment":
    import jinja2

    from mcrl_grader.review import typesetting

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([TEMPLATES, *more_templates]),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        points=number_text,
        segment=lambda text: quote(text, safe=""),
        heading=lambda name: name.replace("_", " ").capitalize(),
        typeset=typesetting.typeset,
        markdown=typesetting.markdown,
        looked_up=lambda keys, table: [table[key] for key in keys],
        headline=feedback.headline,
        helpers_note=feedback.helpers_note,
        png_address=feedback.png_address,
        verdict=feedback.verdict,
        tone=feedback.tone,
    )
    environment.globals.update(groups=groups)
    return environment


@cache
def _static_environment() -> "Environment":
    return new_environment()
