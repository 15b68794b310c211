"""Every catalogued bug must lose marks in its exercise, at every seed."""

import ast

from mcrl.submission import Cell, Program
from mcrl_grader.audit.bench import Grading
from mcrl_grader.audit.context import Audit, loses_marks
from mcrl_grader.course import catalogue
from mcrl_grader.errors import UserError


def audit_bugs(audit: Audit) -> None:
    texts = {bug: _text(audit, bug) for bug in catalogue.bugs(audit.assignment)}
    bugs = [bug for bug in texts if bug.exercise in audit.exercises]
    tried = [(seed, bug) for seed in audit.plan.seeds for bug in bugs]
    gradings = [
        Grading(
            texts[bug],
            (bug.exercise,),
            seed,
            audit.tight_limits([bug.exercise]) if audit.plan.short else None,
        )
        for seed, bug in tried
    ]
    missed: dict[catalogue.Bug, str] = {}
    for (seed, bug), outcome in zip(tried, audit.bench.run("bugs", gradings), strict=True):
        if outcome.faults:
            missed[bug] = f"at seed {seed} causes a {outcome.faults[bug.exercise]}"
        elif not loses_marks(outcome.results[bug.exercise]):
            missed.setdefault(bug, f"loses no mark at seed {seed}")
    for bug in bugs:
        row = audit.findings.exercises[bug.exercise]
        row.bugs += 1
        row.bugs_caught += bug not in missed
        if bug in missed:
            audit.fall_short(bug.exercise, f"the bug {bug.name!r} {missed[bug]}")


def audit_diagnoses(audit: Audit) -> None:
    """Count the bugs that the grader calls by their own name."""
    rows = audit.findings.exercises
    bugs = [bug for bug in catalogue.bugs(audit.assignment) if bug.exercise in rows]
    gradings = [_with_its_helpers(audit, bug) for bug in bugs]
    for name, row in rows.items():
        row.bugs = sum(bug.exercise == name for bug in bugs)
    for bug, outcome in zip(bugs, audit.bench.run("diagnoses", gradings), strict=True):
        if outcome.faults:
            fault = next(iter(outcome.faults.values()))
            audit.fall_short(bug.exercise, f"diagnosing the bug {bug.name!r} causes a {fault}")
        elif (name := outcome.results[bug.exercise].misconception) == bug.name:
            rows[bug.exercise].bugs_diagnosed += 1
        else:
            verdict = f"is diagnosed as {name!r}" if name else "gets no name"
            audit.findings.remarks.append(f"{bug.exercise}: the bug {bug.name!r} {verdict}")


def _with_its_helpers(audit: Audit, bug: catalogue.Bug) -> Grading:
    """A helper that was not graded would be replaced, as a wrong one is."""
    text = _text(audit, bug)
    used = Program([Cell("", text)], list(audit.source.exercises)).uses(bug.exercise)
    return Grading(text, (*sorted(used), bug.exercise), audit.plan.seeds[0], explain=True)


def _text(audit: Audit, bug: catalogue.Bug) -> str:
    text = catalogue.apply(bug, audit.source.text)
    try:
        ast.parse(text)
    except SyntaxError as error:  # it would lose marks, but not for the mistake that it names
        raise UserError(f"The bug {bug.name!r} is not valid Python: {error.msg}.") from error
    return text
