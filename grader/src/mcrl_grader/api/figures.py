"""A figure for a person to mark. The student's process sends pixels, and we make the image."""

import hashlib
import io
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Annotated

import msgspec

from mcrl_grader.errors import CodeRaised, NeedsReview, Wrong
from mcrl_grader.sandbox.protocol import MAX_FIGURE_SIDE
from mcrl_grader.sandbox.requests import DrawFigure
from mcrl_grader.sandbox.session import Session, Stopped

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

MAX_PNG_BYTES = 200_000
_Side = Annotated[int, msgspec.Meta(ge=1, le=MAX_FIGURE_SIDE)]
_NO_FIGURE = "The function draws no figure. Draw one with matplotlib, and return it."


def figure_to_review(session: Session, rubric: str) -> NeedsReview:
    from PIL import Image  # only an assignment with figures pays for it, or needs it installed

    try:
        reply = session.request(DrawFigure())
    except Stopped as stop:
        if stop.status != "timeout":
            raise
        # The kit does not run this function, so nothing has warned the student.
        message = "The figure took too long to draw, so a person will mark its code."
        return NeedsReview(message, rubric=rubric)
    if reply.failure:
        raise CodeRaised(reply.failure.message)
    try:
        ((width, height, rgb),) = msgspec.convert(reply.values, tuple[tuple[_Side, _Side, bytes]])
    except msgspec.ValidationError:
        raise Wrong(_NO_FIGURE) from None
    if len(rgb) != 3 * width * height:
        raise Wrong(_NO_FIGURE)
    # A mark is bound to its answer's text, so this text names the picture.
    answer = f"Figure {hashlib.sha256(b'%d ' % width + rgb).hexdigest()[:24]}"
    figure = _png(Image.frombytes("RGB", (width, height), rgb))
    return NeedsReview("A person will mark this.", answer=answer, rubric=rubric, figure=figure)


def stacked(figures: Sequence[bytes]) -> bytes:
    """PNGs of our own making as one, with each below the one before."""
    from PIL import Image

    images = [Image.open(io.BytesIO(figure)) for figure in figures]
    tops = [0, *accumulate(image.height for image in images)]
    whole = Image.new("RGB", (max(image.width for image in images), tops[-1]), "white")
    for image, top in zip(images, tops, strict=False):
        whole.paste(image, (0, top))
    return _png(whole)


def _png(image: "Picture") -> bytes:
    from PIL import Image

    while True:
        image.save(file := io.BytesIO(), "PNG")
        if file.tell() <= MAX_PNG_BYTES:
            return file.getvalue()
        if image.mode == "RGB":
            image = image.quantize(method=Image.Quantize.FASTOCTREE)
        else:
            image = image.resize((1 + 3 * image.width // 4, 1 + 3 * image.height // 4))
