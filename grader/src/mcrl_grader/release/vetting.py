"""Refusing an assignment that is not fit to release."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from mcrl.public import Maths
from mcrl_grader.course import attachments, catalogue, source
from mcrl_grader.course.experiments import names_in
from mcrl_grader.course.layout import BUILT_IN, Assignment, Course
from mcrl_grader.course.public_data import PublicData, exercises_of, false_alarms
from mcrl_grader.course.settings import Variants
from mcrl_grader.errors import UserError
from mcrl_grader.files import read_text
from mcrl_grader.release.leaks import leaks, near_copies
from mcrl_grader.release.one_source import require_one_source
from mcrl_grader.release.self_study import JUDGES_FILE

_SEED = 0  # the solution must pass under every seed, so any will do


def vet(course: Course, assignment: Assignment, data: PublicData) -> None:
    require_one_source(course, assignment)
    problems = [*attachments.missing(assignment), *find_leaks(assignment, data)]
    problems += _misread_formulas(assignment, data)
    with attachments.within_reach(assignment):
        problems += false_alarms(assignment, data)
    if problems := problems or _wrong_marks(course, assignment):
        listed = "".join(f"\n- {problem}" for problem in problems)
        raise UserError(f"{assignment.name} was not released, and nothing was written:{listed}")


def find_leaks(assignment: Assignment, data: PublicData) -> list[str]:
    """With nothing skipped, since a skipped exercise may be handed out solved on purpose."""
    pack = exercises_of(assignment)
    prose = {f"the hints of {name}": "\n".join(each.hints) for name, each in pack.items()}
    for known in data.values():
        for kind in (known.get("mistakes", []), known["bugs"]):
            prose |= {f"the diagnosis {each['name']!r}": each["diagnosis"] for each in kind}
    results = "\n".join(str(known["expected"]) for known in data.values())
    code = _handed_out(assignment) | {"the results of the public checks": results}
    return list(leaks(source.read(assignment), pack, code, prose))


def _misread_formulas(assignment: Assignment, data: PublicData) -> Iterator[str]:
    """Students would be expected to get the same complaint as the solution."""
    for name, exercise in exercises_of(assignment).items():
        if isinstance(exercise, Maths):
            for seen in data[name]["expected"][:-1]:  # the last is of state between calls
                if (said := seen["value"]) != exercise.sound_form:
                    yield f"the solution of {name} does not suit its `Maths` in public.py: {said}"


def unnamed_bugs(assignment: Assignment, data: PublicData) -> Iterator[str]:
    """The author's own bugs whose diagnosis the kit will never give, though one was written."""
    if assignment.name in BUILT_IN:
        return
    inherited = source.inherited(assignment)
    for bug in catalogue.bugs(assignment):
        known = data[bug.exercise]
        is_named = "inputs" in known or any(each["name"] == bug.name for each in known["bugs"])
        if not is_named and bug.exercise not in inherited:
            yield (
                f"`mcrl check` cannot name the bug {bug.name!r}. Give {bug.exercise} a probe that "
                "tells it from the solution and from the other bugs."
            )


def answers_to_others(course: Course, assignment: Assignment) -> Iterator[str]:
    """Where its code comes close to a solution of another of the course's assignments.

    This is no ground for refusal: one week's lesson may hand out the last week's answer.
    """
    code = _handed_out(assignment)
    for other in course.assignments.values():
        if other.name == assignment.name:
            continue
        try:
            lesson = source.read(other)
        except UserError:  # a draft, which is refused when its own turn comes
            continue
        for exercise, place, function in near_copies(lesson, code):
            yield (
                f"{assignment.name} gives away much of {exercise}, an exercise of {other.name}: "
                f"see {function} in {place}."
            )


def _handed_out(assignment: Assignment) -> dict[str, str]:
    code = {
        "the stub": _stub_without_given_code(assignment),
        "the public checks": read_text(assignment.public),
    }
    if (judges := assignment.folder / JUDGES_FILE).is_file():
        code[JUDGES_FILE] = read_text(judges)
    for name, path in attachments.attachments(assignment).items():
        code[name] = path.read_text("utf-8", "ignore")
    return code


def _stub_without_given_code(assignment: Assignment) -> str:
    stub, dropped = source.stub_text(assignment), source.dropped(assignment)
    for cell in source.read(assignment).cells:
        if cell.is_code and names_in(cell.stub).bound.intersection(dropped):
            stub = stub.replace(cell.stub, "")
    return stub


def _wrong_marks(course: Course, assignment: Assignment) -> list[str]:
    from mcrl_grader.engine.grader import Grader

    # The solution answers with the chapter's numbers, and the instructor may see every reason.
    settings = msgspec.structs.replace(course.settings, variants=Variants(), feedback="full")
    stub = source.stub_text(assignment, settings.of(assignment.name).skip)
    texts = {"solution": source.read(assignment).text, "stub": stub}
    with Grader(replace(course, settings=settings), assignment.name, _SEED, trusted=True) as grader:
        records = {
            role: grader.grade(role, f"{assignment.name}.py", text.encode())
            for role, text in texts.items()
        }
    problems = []
    for role, record in records.items():
        if record.status != "graded":
            problems.append(f"the {role} could not be graded: {record.message}")
        for name, result in record.exercises.items():
            marks = f"the {role} gets {result.score:g} of {result.max_score:g} for {name}"
            if role == "stub" and result.score > 0:
                problems.append(marks)
            elif role == "solution" and result.score + result.pending < result.max_score - 1e-9:
                problems.append(f"{marks}: {result.message}")
    if any("FileNotFoundError" in problem for problem in problems):
        problems.append(attachments.ADVICE)
    return problems
