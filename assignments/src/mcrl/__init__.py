"""The student kit: environments, public checks and plots.

A lesson's own cells call the functions here. Under the grader they do nothing.
"""

import sys
from collections.abc import Callable
from typing import Any


def check(assignment: str, exercise: str | None = None) -> None:
    """In a notebook: run the public checks on what the cells have defined, and show the result."""
    if namespace := _caller():
        from mcrl.checking.notebook import show_checks

        show_checks(namespace, assignment, exercise)


def ready(assignment: str, file: str | None = None) -> None:
    """In a notebook: check everything, and say whether the saved file is ready to hand in.

    `file` names the saved notebook, where it cannot be found by itself.
    """
    if namespace := _caller():
        from mcrl.handing_in import show_readiness

        show_readiness(namespace, assignment, file)


def validate(assignment: str) -> None:
    """For `nbgrader validate`: write to stderr unless every public check passes."""
    if namespace := _caller():
        from mcrl.handing_in import validate

        validate(namespace, assignment)


def experiment(function: Callable[..., object]) -> None:
    """Run the decorated function at once, or say which exercises it is still waiting for.

    In a script it runs only if `RUN_DEMOS` is true. Its variables are its own.
    """
    namespace = function.__globals__
    if namespace.get("__name__") == "__main__" and namespace.get("RUN_DEMOS", True):
        from mcrl.checking.experiments import run_experiment

        run_experiment(function)


def keep(**results: object) -> None:
    """In an experiment: hand results to later ones, which take them as parameters."""
    from mcrl.checking.experiments import KEPT

    KEPT.update(results)


def _caller() -> dict[str, Any] | None:
    """The globals of the cell that called us, unless it is being read as a submission."""
    from mcrl.submission.program import MODULE_NAME

    namespace = sys._getframe(2).f_globals
    return None if namespace.get("__name__") == MODULE_NAME else namespace


# From its first import, the kit notes which cells run, so that it can tell stale code.
if "get_ipython" in vars(sys.modules["__main__"]):
    from mcrl.checking.kernel import history_of

    history_of(vars(sys.modules["__main__"]))
