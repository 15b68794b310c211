"""The `mcrl-grader` command."""

import atexit
import gc
import os
import pkgutil
import sys
from importlib import import_module

import typer

from mcrl.values import printable
from mcrl_grader import commands
from mcrl_grader.errors import UserError


def main() -> None:
    gc.set_threshold(50_000)  # importing makes many containers, and hardly any garbage
    atexit.register(gc.freeze)  # or Python looks through them all again as it exits
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores go to whole submissions
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Release, grade and report on the Monte Carlo course.")(lambda: None)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [name for name in sys.argv[1:2] if name in names] or names:
        app.command()(getattr(import_module(f"{commands.__name__}.{name}"), name))
    try:
        app()
    except (UserError, OSError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}."
        print(printable(f"error: {cause}"), file=sys.stderr)
        sys.exit(2)
