"""Rerun the unseen right functions: `python tests/benchmarks/unseen_habits.py [FILE ...]`.

Each is graded on its own exercise and checked by the kit. The exit code is 1 if any loses marks.
"""

import sys
import tomllib
from pathlib import Path

from unseen_mistakes import results

from mcrl.checking.packs import kit_for, open_pack
from mcrl.checking.runner import check_cells
from mcrl.submission import Cell
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import Assignment

SETS = sorted(Path(__file__).with_name("unseen").glob("right_functions*.toml"))


def at_home(case):
    solution = source.read(Assignment.built_in(case["assignment"])).text
    text = catalogue.apply(catalogue.Bug(case["exercise"], "", "", code=case["code"]), solution)
    pack = open_pack(kit_for(Path.cwd()), case["assignment"])
    return check_cells(pack, [Cell("", text)], case["exercise"])[0]


def rerun(path):
    cases, passed, passed_at_home = tomllib.loads(path.read_text("utf-8"))["case"], 0, 0
    for case, result in results(cases, alone=True):
        home = at_home(case)
        passed += result.status == "passed"
        passed_at_home += home.status == "passed"
        if {result.status, home.status} != {"passed"} or home.warnings:
            print(f"{case['exercise']}: {case['habit']}")
            print(f"  grader: {result.score:g} of {result.max_score:g}. {result.message}")
            print(f"  kit: {home.status}.", home.problem, home.diagnosis, *home.warnings)
    print(f"{path.name}: of {len(cases)}, the grader passes {passed} and the kit {passed_at_home}")
    return passed == len(cases)


if __name__ == "__main__":
    verdicts = [rerun(Path(each)) for each in sys.argv[1:] or SETS]
    sys.exit(not all(verdicts))
