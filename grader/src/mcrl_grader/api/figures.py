"""A figure for a person to mark. The student's process sends pixels, and we make the image."""

import hashlib
import io
from typing import Annotated

import msgspec

from mcrl_grader.api.replay import Raised
from mcrl_grader.errors import NeedsReview, Wrong
from mcrl_grader.sandbox.protocol import MAX_FIGURE_SIDE
from mcrl_grader.sandbox.requests import DrawFigure
from mcrl_grader.sandbox.session import Session

MAX_PNG_BYTES = 200_000
_Side = Annotated[int, msgspec.Meta(ge=1, le=MAX_FIGURE_SIDE)]
_NO_FIGURE = "The function draws no figure. Draw one with matplotlib, and return it."


def figure_to_review(session: Session, rubric: str) -> NeedsReview:
    reply = session.request(DrawFigure())
    if reply.failure:
        raise Raised(reply.failure.message)
    try:
        ((width, height, rgb),) = msgspec.convert(reply.values, tuple[tuple[_Side, _Side, bytes]])
    except msgspec.ValidationError:
        raise Wrong(_NO_FIGURE) from None
    if len(rgb) != 3 * width * height:
        raise Wrong(_NO_FIGURE)
    # A mark is bound to its answer's text, so this text names the picture.
    answer = f"Figure {hashlib.sha256(b'%d ' % width + rgb).hexdigest()[:24]}"
    figure = _png(width, height, rgb)
    return NeedsReview("A person will mark this.", answer=answer, rubric=rubric, figure=figure)


def _png(width: int, height: int, rgb: bytes) -> bytes:
    from PIL import Image

    image = Image.frombytes("RGB", (width, height), rgb)
    while True:
        image.save(file := io.BytesIO(), "PNG")
        if file.tell() <= MAX_PNG_BYTES:
            return file.getvalue()
        if image.mode == "RGB":
            image = image.quantize(method=Image.Quantize.FASTOCTREE)
        else:
            image = image.resize((1 + 3 * image.width // 4, 1 + 3 * image.height // 4))
