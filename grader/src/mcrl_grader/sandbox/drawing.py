"""Drawing a student's figure in the student's process. Only its pixels leave."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from mcrl import stand_ins
from mcrl_grader.sandbox.protocol import MAX_FIGURE_SIDE

LIBRARY = "matplotlib"
_DOTS_PER_INCH = 110
_real_modules: dict[str, ModuleType] = {}


def pixels(load: Callable[[], Any]) -> tuple[int, int, bytes] | None:
    """The width, height and RGB values of the figure that a function returns or leaves open."""
    with _real_matplotlib() as plt, plt.rc_context():
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        plt.close("all")
        figure = getattr(returned := load()(), "figure", returned)  # it may be an Axes
        if not isinstance(figure, Figure):
            figure = plt.gcf()
        if not figure.axes:
            return None
        figure.set_dpi(min(_DOTS_PER_INCH, MAX_FIGURE_SIDE / max(figure.get_size_inches())))
        if figure.get_layout_engine() is None:
            figure.set_layout_engine("tight")  # a notebook shows labels that lie off the edge
        canvas: Any = FigureCanvasAgg(figure)
        canvas.draw()
        rgba = np.asarray(canvas.buffer_rgba())[:MAX_FIGURE_SIDE, :MAX_FIGURE_SIDE]
    opacity = rgba[..., 3:].astype(np.uint16)
    on_white = 255 - (255 - rgba[..., :3]) * opacity // 255
    return rgba.shape[1], rgba.shape[0], on_white.astype(np.uint8).tobytes()


def warm_up() -> None:
    """Before the walls are up, since matplotlib looks for fonts and writes a list of them."""

    def rehearsal() -> None:
        from matplotlib import font_manager, get_data_path, pyplot

        fonts = font_manager.fontManager
        fonts.ttflist = [font for font in fonts.ttflist if font.fname.startswith(get_data_path())]
        pyplot.plot([0, 1], label="$x$")
        pyplot.legend()
        # Children would share the position in each font file that is left open.
        pyplot.gcf().canvas.draw()
        vars(font_manager)["_get_font"].cache_clear()

    pixels(lambda: rehearsal)


@contextmanager
def _real_matplotlib() -> Iterator[Any]:
    """Everywhere else it is inert, so that a stray plot in another exercise costs no time."""
    inert = _take_modules(LIBRARY, "IPython")
    finders = sys.meta_path.copy()
    sys.modules.update(_real_modules)
    sys.meta_path[:] = [
        stand_ins.DisplayModules(but=LIBRARY) if isinstance(f, stand_ins.DisplayModules) else f
        for f in finders
    ]
    try:
        if not _real_modules:
            import_module(LIBRARY).use("agg")
            plt = import_module(f"{LIBRARY}.pyplot")
            plt.figure()  # which settles the backend while there is no IPython to ask
            vars(sys.modules[LIBRARY])["use"] = stand_ins.Inert()
            vars(plt).update(dict.fromkeys(("show", "pause", "switch_backend"), stand_ins.Inert()))
            vars(plt)["savefig"] = plt.Figure.savefig = stand_ins.Inert()
        yield sys.modules[f"{LIBRARY}.pyplot"]
    finally:
        _real_modules.update(_take_modules(LIBRARY))
        sys.modules.update(inert)
        sys.meta_path[:] = finders


def _take_modules(*packages: str) -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}
