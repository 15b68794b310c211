"""Running the assignments inside an nbgrader course. Importing this does not import nbgrader."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from traitlets.config import Config


def configure(config: "Config") -> None:
    """Called by a course's nbgrader_config.py."""
    from mcrl_grader.nbcourse import hooks

    hooks.install(config)
