"""What `mcrl-grader init` adds to an nbgrader course's folder."""

from pathlib import Path

from mcrl_grader.gradebook.folder import DATABASE
from mcrl_grader.gradebook.hosting import HOME_FOLDER, is_view
from mcrl_grader.records import read_records, record_path

CONFIG_FILE = "nbgrader_config.py"
CONFIG_LINE = "import mcrl_grader.nbcourse; mcrl_grader.nbcourse.configure(get_config())"
# The home of our gradebook. Its records hold rubrics, so they stay out of `autograded/`,
# whose files nbgrader copies into `feedback/`.
RECORDS_FOLDER = HOME_FOLDER


def course_folder(folder: Path | None) -> Path | None:
    """`folder`, if `mcrl-grader init` has prepared it."""
    return folder if folder and (folder / RECORDS_FOLDER).is_dir() else None


def shows_gradebook(out: Path, course: Path) -> bool:
    """Whether `out` is the home of the course's gradebook, or a view of it.

    Version 0.1.0 did not label its views, so those are known by their records.
    """
    home = course / RECORDS_FOLDER
    if is_view(out) or out.resolve() == home.resolve():
        return True
    records = [] if (out / DATABASE).exists() else list(read_records(out))
    return bool(records) and all(
        each.origin.file == each.assignment  # the name of the folder that was collected
        and record_path(home, each.student, each.assignment).exists()
        for each in records
    )
