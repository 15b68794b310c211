import pytest

from mcrl_grader.audit.plan import Plan
from mcrl_grader.audit.report import as_text
from mcrl_grader.audit.run import run_audit
from mcrl_grader.course.layout import BUILT_IN, Course


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_assignment_passes_the_short_audit(name):
    findings = run_audit(Course(), name, Plan(short=True))
    assert not findings.shortfalls, as_text(findings)
    rows = findings.exercises.values()
    for count in ("bugs_caught", "mutants_caught", "trivial_refused", "gradings_accepted"):
        assert sum(getattr(row, count) for row in rows), count
