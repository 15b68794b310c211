"""`mcrl-grader init`: adding our assignments to a new or an existing nbgrader course."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template

from nbgrader.apps.baseapp import NbGrader
from nbgrader.exchange.default import Exchange

from mcrl_grader.course.layout import Course
from mcrl_grader.course.settings import SETTINGS_FILE
from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook.folder import locked
from mcrl_grader.gradebook.seeds import secret_seed
from mcrl_grader.nbcourse.folder import CONFIG_FILE, CONFIG_LINE, RECORDS_FOLDER
from mcrl_grader.nbcourse.hooks import load_course
from mcrl_grader.nbcourse.privacy import exposures
from mcrl_grader.nbcourse.sources import write_source
from mcrl_grader.nbcourse.students import folder_of
from mcrl_grader.text import warn

_TEMPLATES = Path(__file__).with_name("templates")
_ADDITION = f"\n# Keep this last. It changes nothing for other assignments.\n{CONFIG_LINE}\n"


def prepare(folder: Path, names: Sequence[str] = ()) -> Iterator[str]:
    """Yields what was done, as it happens."""
    folder = folder.resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder / SETTINGS_FILE).exists():
        write_atomically(folder / SETTINGS_FILE, (_TEMPLATES / SETTINGS_FILE).read_bytes())
        yield f"Wrote {SETTINGS_FILE}, the course's settings."
    course = Course.open(folder)
    chosen = [course.assignment(name).name for name in dict.fromkeys(names or course.assignments)]
    app = load_course(folder)
    with locked(folder / RECORDS_FOLDER):
        yield from _configure(folder, app)
        secret_seed(folder)
        problems = []
        for name in chosen:
            try:
                yield write_source(course, name, folder_of(app.coursedir, "source", ".", name))
            except UserError as error:
                problems.append(str(error))
    for exposure in exposures(folder, groupshared=app.coursedir.groupshared):
        warn(exposure)
    if problems:
        raise UserError("\n".join(problems))
    yield f"Next, in {folder}: nbgrader generate_assignment {chosen[0]}"


def _configure(folder: Path, app: NbGrader) -> Iterator[str]:
    path = folder / CONFIG_FILE
    if path.exists():
        if "installed" not in app.config.Mcrl:
            try:
                with path.open("a", encoding="utf-8") as file:
                    file.write(_ADDITION)
            except PermissionError as error:
                raise UserError(f"{path} is read-only. Add this line: {CONFIG_LINE}") from error
            yield f"Added to {CONFIG_FILE}: {CONFIG_LINE}"
        return
    has_exchange = "ExchangeFactory" in app.config or Path(Exchange(parent=app).root).is_dir()
    has_exchange |= "root" in app.config.Exchange
    course_id = app.coursedir.course_id or re.sub(r"[^\w-]+", "-", folder.name)
    text = _fill(
        f"{CONFIG_FILE}.in", course_id=repr(course_id), exchange="# " if has_exchange else ""
    )
    if not has_exchange:
        (folder / "exchange").mkdir(exist_ok=True)
    write_atomically(path, text + _ADDITION.encode())
    yield f"Wrote {CONFIG_FILE}."
    if not has_exchange:
        yield "This machine has no exchange, so the course has one that only you can use."


def _fill(template: str, **values: str) -> bytes:
    return Template((_TEMPLATES / template).read_text(encoding="utf-8")).substitute(values).encode()
