"""Calibration: at a false-fail bound large enough to observe, right work must keep within it."""

from itertools import cycle

from scipy.special import bdtrc

from mcrl_grader.audit.bench import Grading
from mcrl_grader.audit.context import Audit, accepted
from mcrl_grader.audit.findings import Calibration
from mcrl_grader.course.simulation import right_texts

BOUND = 0.5  # for the exercise under calibration
ALARM = 1e-4  # the chance that a sound exercise is reported
_LEAST_RUNS = 30
_GRADINGS_PER_RUN = 20


def audit_calibration(audit: Audit) -> None:
    texts, plan = right_texts(audit.assignment).values(), audit.plan
    runs = max(_LEAST_RUNS, plan.right_gradings // _GRADINGS_PER_RUN)
    for name, row in audit.findings.exercises.items():
        tests = sum(check.random_tests for check in audit.suite.checks[name])
        if not tests:
            continue
        budget = BOUND * audit.suite.random_tests / tests
        # A seed for each run, since the binomial test needs them independent.
        gradings = [
            Grading(text, (name,), seed, budget=budget)
            for seed, text in zip(range(plan.seed, plan.seed + runs), cycle(texts))
        ]
        outcomes = list(audit.bench.run(f"calibrating {name}", gradings))
        if fault := next((each.faults[name] for each in outcomes if each.faults), ""):
            audit.fall_short(name, f"in calibration, right work causes a {fault}")
            continue
        failures = sum(not accepted(outcome.results[name]) for outcome in outcomes)
        row.calibration = Calibration(
            runs, failures, BOUND, float(bdtrc(failures - 1, runs, BOUND))
        )
        if row.calibration.p_value < ALARM:
            audit.fall_short(
                name,
                f"with its false-fail bound raised to {BOUND}, right work fails {failures} of "
                f"{runs} runs. Are a test's samples dependent, or is its law slightly off?",
            )
