"""The files of a release, by their paths in it."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template

from mcrl.checking import misplaced, self_study
from mcrl.checking.packs import COURSE_FACTS, RELEASED_KIT
from mcrl_grader.course import attachments, source
from mcrl_grader.course.layout import BUILT_IN, KIT, KIT_PROJECT, Assignment, Course
from mcrl_grader.course.lesson_text import lesson_text
from mcrl_grader.course.public_data import PublicData, to_json
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.files import read_text
from mcrl_grader.release.hints import public_module
from mcrl_grader.release.placing import attachment_files
from mcrl_grader.release.self_study import self_study_data
from mcrl_grader.text import listed

_TEMPLATES = Path(__file__).with_name("templates")
STUDENT_GUIDE = _TEMPLATES / "GUIDE.md"
_PACKAGE = RELEASED_KIT.as_posix()
_VARIANTS = "| `mcrl variant YOUR_ID` | Your own numbers for the maths answers. Use these |\n"
_TEST = '''\
"""The public checks of {name}, for pytest."""

from mcrl.checking.under_pytest import public_checks

test_exercise = public_checks(__file__, "{name}")
'''


def kit_files(course: Course) -> dict[str, bytes]:
    """The student distribution, with what is public of the course's settings."""
    files = {
        f"{_PACKAGE}/{path.relative_to(KIT).as_posix()}": path.read_bytes()
        for path in sorted(KIT.rglob("*"))
        if path.suffix in (".py", ".json", ".typed")
    }
    for name in BUILT_IN:
        files |= _public_checks(course, Assignment.built_in(name))
    skip = {name: settings.skip for name, settings in course.settings.assignments.items()}
    facts = {
        "variants_key": course.settings.variants.key,
        "skip": skip,
        "extra_imports": course.settings.extra_imports,
        "cpu_seconds": course.settings.limits.cpu_seconds,
    }
    files[f"{_PACKAGE}/{COURSE_FACTS}"] = json.dumps(facts).encode()
    files["kit/pyproject.toml"] = KIT_PROJECT.read_bytes()
    return files


def _public_checks(course: Course, assignment: Assignment) -> dict[str, bytes]:
    hints = course.settings.hints_of(assignment.name)
    return {f"{_PACKAGE}/public/{assignment.name}.py": public_module(assignment, hints)}


def describe(assignment: Assignment) -> Iterator[str]:
    """What its instructor should know of an authored assignment before students get it."""
    if assignment.name in BUILT_IN:
        return
    dropped, absent = source.dropped(assignment), source.absent(assignment)
    groups = {
        "is without": [name for name in dropped if name in absent],
        "gives students the solutions of": [name for name in dropped if name not in absent],
        "comes with": list(attachments.attachments(assignment)),
        "keeps back these files, which its lesson does not name": attachments.left_behind(
            assignment
        ),
    }
    for words, names in groups.items():
        if names:
            yield f"{assignment.name} {words}: {listed(names, most=20)}"


def points_of(course: Course, name: str) -> dict[str, float]:
    suite = load_suite(course, name)
    return {exercise: suite.points(exercise) for exercise in suite.checks}


def guide() -> dict[str, bytes]:
    return {STUDENT_GUIDE.name: STUDENT_GUIDE.read_bytes()}


def assignment_files(course: Course, assignment: Assignment, data: PublicData) -> dict[str, bytes]:
    import nbformat

    name, settings = assignment.name, course.settings
    skip, points = settings.of(name).skip, points_of(course, name)
    terms = skip, points, settings.extra_imports
    verdicts = self_study_data(course, assignment)
    script = source.stub_text(assignment, *terms)
    cells = source.lesson_cells(assignment, skip, points)
    lesson = lesson_text(source.read(assignment), cells, script)
    return {
        f"{name}.py": script.encode(),
        f"{name}.ipynb": nbformat.writes(source.notebook(assignment, *terms)).encode() + b"\n",
        f"test_{name}.py": _TEST.format(name=name).encode(),
        **_public_checks(course, assignment),
        **attachment_files(assignment),
        f"{_PACKAGE}/public/{name}.json": to_json(data).encode(),
        f"{_PACKAGE}/{misplaced.FOLDER}/{name}.json": json.dumps(lesson).encode(),
        # It is written even when empty, so that turning the setting off takes it back.
        f"{_PACKAGE}/{self_study.FOLDER}/{name}.json": json.dumps(verdicts).encode(),
    }


def starting_files(course: Course, names: Sequence[str]) -> dict[str, bytes]:
    readme = Template(read_text(_TEMPLATES / "README.md")).substitute(
        assignments="\n".join(f"- `{name}.py` or `{name}.ipynb`" for name in names),
        first=names[0],
        variants=_VARIANTS if course.settings.variants.key else "",
    )
    start = (_TEMPLATES / "start.py").read_bytes()
    return {"README.md": readme.encode(), "start.py": start} | guide()
