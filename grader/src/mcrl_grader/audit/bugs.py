"""Every catalogued bug must lose marks in its exercise, at every seed."""

import ast

from mcrl.submission import Cell, Program
from mcrl_grader.audit.bench import Attempt
from mcrl_grader.audit.subject import Subject, loses_marks
from mcrl_grader.course import catalogue
from mcrl_grader.errors import UserError


def audit_bugs(subject: Subject) -> None:
    texts = {bug: _text(subject, bug) for bug in catalogue.bugs(subject.assignment)}
    bugs = [bug for bug in texts if bug.exercise in subject.exercises]
    tried = [(seed, bug) for seed in subject.plan.seeds for bug in bugs]
    attempts = [
        Attempt(
            texts[bug],
            (bug.exercise,),
            seed,
            subject.tight_limits([bug.exercise]) if subject.plan.short else None,
        )
        for seed, bug in tried
    ]
    missed: dict[catalogue.Bug, str] = {}
    for (seed, bug), outcome in zip(tried, subject.bench.run("bugs", attempts), strict=True):
        if outcome.faults:
            missed[bug] = f"at seed {seed} causes a {outcome.faults[bug.exercise]}"
        elif not loses_marks(outcome.results[bug.exercise]):
            missed.setdefault(bug, f"loses no mark at seed {seed}")
    for bug in bugs:
        row = subject.findings.exercises[bug.exercise]
        row.bugs += 1
        row.bugs_caught += bug not in missed
        if bug in missed:
            subject.fall_short(bug.exercise, f"the bug {bug.name!r} {missed[bug]}")


def audit_diagnoses(subject: Subject) -> None:
    """Count the bugs that the grader calls by their own name."""
    rows = subject.findings.exercises
    bugs = [bug for bug in catalogue.bugs(subject.assignment) if bug.exercise in rows]
    attempts = [_with_its_helpers(subject, bug) for bug in bugs]
    for name, row in rows.items():
        row.bugs = sum(bug.exercise == name for bug in bugs)
    for bug, outcome in zip(bugs, subject.bench.run("diagnoses", attempts), strict=True):
        if outcome.faults:
            fault = next(iter(outcome.faults.values()))
            subject.fall_short(bug.exercise, f"diagnosing the bug {bug.name!r} causes a {fault}")
        elif (name := outcome.results[bug.exercise].misconception) == bug.name:
            rows[bug.exercise].bugs_diagnosed += 1
        else:
            verdict = f"is diagnosed as {name!r}" if name else "gets no name"
            subject.findings.remarks.append(f"{bug.exercise}: the bug {bug.name!r} {verdict}")


def _with_its_helpers(subject: Subject, bug: catalogue.Bug) -> Attempt:
    """A helper that was not graded would be replaced, as a wrong one is."""
    text = _text(subject, bug)
    used = Program([Cell("", text)], list(subject.source.exercises)).uses(bug.exercise)
    return Attempt(text, (*sorted(used), bug.exercise), subject.plan.seeds[0], explain=True)


def _text(subject: Subject, bug: catalogue.Bug) -> str:
    text = catalogue.apply(bug, subject.source.text)
    try:
        ast.parse(text)
    except SyntaxError as error:  # it would lose marks, but not for the mistake that it names
        raise UserError(f"The bug {bug.name!r} is not valid Python: {error.msg}.") from error
    return text
