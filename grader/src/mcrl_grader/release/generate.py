"""`make generate`: rewrite a checkout's generated files. Arguments choose the assignments."""

import json
import sys
from importlib import import_module
from typing import Any

from mcrl.observations import encode
from mcrl.plots.support import exact_path
from mcrl.values import plain
from mcrl_grader.course.layout import BUILT_IN, KIT_PROJECT, Assignment, Course
from mcrl_grader.course.public_data import build, false_alarms, to_json
from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.release.contents import STUDENT_GUIDE
from mcrl_grader.release.diagnoses import with_fingerprints
from mcrl_grader.release.one_source import default_stub, stub_path

GUIDE_SOURCE = KIT_PROJECT.parents[1] / "docs" / "student-guide.md"


def exact_values(assignment: Assignment) -> Any:
    """What the figures show beside a student's results. The kit cannot compute it."""
    return plain(import_module(f"mcrl_reference.figures.{assignment.name}").exact())


def generate(assignment: Assignment) -> bool:
    """Write the stub, public data and exact values. False if the checks wrong a right solution."""
    built = build(assignment)
    data = with_fingerprints(assignment, built)
    write_atomically(stub_path(assignment), default_stub(assignment).encode())
    write_atomically(assignment.public.with_suffix(".json"), to_json(data).encode())
    exact = json.dumps(encode(exact_values(assignment))) + "\n"
    write_atomically(exact_path(assignment.name), exact.encode())
    total = len(built.diagnosed) + len(built.undiagnosed)
    further = sum(len(known.get("mistakes", ())) for known in data.values())
    print(
        f"{assignment.name}: the probes tell {len(built.diagnosed)} of {total} bugs apart, "
        f"and the kit knows {further} mistakes by their fingerprints"
    )
    for bug, reason in built.undiagnosed:
        print(f"  {bug.exercise}, {bug.name!r}: {reason}")
    for problem in (problems := false_alarms(assignment, built.data)):
        print(f"  RIGHT SOLUTION {problem}")
    return not problems


if __name__ == "__main__":
    try:
        write_atomically(STUDENT_GUIDE, GUIDE_SOURCE.read_bytes())
        fair = [generate(Course().assignment(name)) for name in sys.argv[1:] or BUILT_IN]
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    sys.exit(0 if all(fair) else 1)
