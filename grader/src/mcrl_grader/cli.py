"""The `mcrl-grader` command."""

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
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores go to whole submissions
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Release, grade and report on the Monte Carlo course.")(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))
    try:
        app()
    except (UserError, OSError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}."
        print(printable(f"error: {cause}"), file=sys.stderr)
        sys.exit(2)
