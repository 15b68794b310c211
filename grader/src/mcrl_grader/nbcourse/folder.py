"""What `mcrl-grader init` adds to an nbgrader course's folder."""

from pathlib import Path

CONFIG_FILE = "nbgrader_config.py"
CONFIG_LINE = "import mcrl_grader.nbcourse; mcrl_grader.nbcourse.configure(get_config())"
# The records behind the gradebook. They hold rubrics, so they stay out of `autograded/`,
# whose files nbgrader copies into `feedback/`.
RECORDS_FOLDER = ".mcrl"


def course_folder(folder: Path | None) -> Path | None:
    """`folder`, if `mcrl-grader init` has prepared it."""
    return folder if folder and (folder / RECORDS_FOLDER).is_dir() else None
