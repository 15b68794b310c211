"""One audit from end to end."""

import time

from mcrl_grader.audit.bench import Bench
from mcrl_grader.audit.bugs import audit_bugs, audit_diagnoses
from mcrl_grader.audit.calibration import audit_calibration
from mcrl_grader.audit.context import Audit
from mcrl_grader.audit.findings import Findings
from mcrl_grader.audit.mutants import audit_mutants
from mcrl_grader.audit.plan import Part, Plan
from mcrl_grader.audit.right import audit_right_work
from mcrl_grader.audit.trivial import audit_trivial_answers
from mcrl_grader.course.layout import Course
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.errors import UserError, did_you_mean

_PARTS = {
    Part.bugs: audit_bugs,
    Part.mutants: audit_mutants,
    Part.trivial: audit_trivial_answers,
    Part.right: audit_right_work,
    Part.calibration: audit_calibration,
    Part.diagnoses: audit_diagnoses,
}


def run_audit(course: Course, name: str, plan: Plan) -> Findings:
    start = time.monotonic()
    with Bench(course, name, plan.jobs) as bench:
        audit = Audit(bench, plan)
        # Against a solution that loses marks, every bug and mutant would look caught.
        if audit.measure_solution():
            for part in plan.parts:
                _PARTS[part](audit)
                audit.findings.parts.append(part)
    audit.findings.seconds = round(time.monotonic() - start, 1)
    return audit.findings


def assignments_to_audit(course: Course, names: list[str], plan: Plan) -> list[str]:
    """Those named, or else all; but only those that have one of the plan's exercises."""
    chosen = [course.assignment(name).name for name in dict.fromkeys(names or course.assignments)]
    if not plan.exercises:
        return chosen
    exercises = {name: load_suite(course, name).checks for name in chosen}
    known = [exercise for each in exercises.values() for exercise in each]
    for exercise in plan.exercises:
        if exercise not in known:
            raise UserError(f"There is no exercise {exercise!r}. {did_you_mean(exercise, known)}")
    return [name for name in chosen if set(exercises[name]) & set(plan.exercises)]
