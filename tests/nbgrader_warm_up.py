"""What every nbgrader command would otherwise pay for, done once in the process that forks them."""

from importlib import import_module

from nbgrader.api import Gradebook  # noqa: F401
from sqlalchemy.orm import configure_mappers

_THEIRS = ("nbgrader.apps.nbgraderapp", "sqlalchemy.dialects.sqlite", "gymnasium", "pytest")
_OURS = ("cli", "classroom", "office", "nbcourse.hooks", "nbcourse.collected", "nbcourse.preparing")

for module in (*_THEIRS, *(f"mcrl_grader.{each}" for each in _OURS), "nbgrader_course"):
    import_module(module)
configure_mappers()
