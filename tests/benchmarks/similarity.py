"""How well and how fast `similar` finds planted copies. If copydetect is installed, it runs too.

python tests/benchmarks/similarity.py [ASSIGNMENT]
"""

import csv
import sys
import tempfile
import tomllib
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

from classes import cost

sys.path.insert(0, str(Path(__file__).parents[1]))

from copying import planted_class
from mcrl_grader import classroom
from mcrl_grader.course import source
from mcrl_grader.course.layout import Course
from mcrl_grader.course.simulation import hand_in
from mcrl_grader.records import Record
from toy import MCRL_GRADER

ORIGINALS = tomllib.loads(Path(__file__).with_name("independent.toml").read_text(encoding="utf-8"))


def unmarked(job, tasks):
    """Stands in for grading, so that neither detector learns anything from wrong outputs."""
    for task in tasks:
        marks = {"status": "graded", "score": 0, "max_score": 0}
        yield Record(student=task.student, assignment=job.assignment, **marks)


def ours(folder, name):
    with patch.object(classroom, "_pool", lambda *_: unmarked):
        classroom.grade_class(Course(), name, folder / "in", folder / "out")
    seconds = cost([MCRL_GRADER, "similar", folder / "out", "--assignment", name]).seconds
    with (folder / "out" / "similar.csv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file)
        return {frozenset((row["student_a"], row["student_b"])) for row in rows}, seconds


def copydetect_scores(folder, name):
    import copydetect

    assignment = Course().assignment(name)
    (folder / "stub.py").write_text(source.stub_text(assignment), encoding="utf-8")
    given = copydetect.CodeFingerprint(str(folder / "stub.py"), 25, 1).hashes
    paths = {path.parent.name: path for path in folder.glob("in/*/*.py")}
    prints = {
        student: copydetect.CodeFingerprint(str(path), 25, 1, list(given))
        for student, path in (paths | {"solution": assignment.source}).items()
    }
    return {
        frozenset((a, b)): max(copydetect.compare_files(prints[a], prints[b])[1])
        for a, b in combinations(prints, 2)
    }


def tally(label, flagged, planted, originals):
    independent = sum(pair <= {*originals, "solution"} for pair in flagged)
    print(
        f"  {label}: {len(flagged & planted)} of {len(planted)} copies, {independent} pairs of "
        f"originals, {len(flagged - planted) - independent} other pairs"
    )


def main(name):
    originals = ORIGINALS[name]
    for size, copies, rewritten in (
        (len(originals) + 10, 10, 0),
        (300, 40, 0),
        (300, 40, 0.25),
        (3000, 400, 0),
    ):
        texts, planted = planted_class(name, originals, size, copies, rewritten=rewritten)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for student, text in texts.items():
                hand_in(folder / "in", student, f"{name}.py", text)
            flagged, seconds = ours(folder, name)
            print(f"{size:,} students, {rewritten:.0%} of each copy rewritten: {seconds:.1f} s")
            tally("similar", flagged, planted, originals)
            if size <= 300 and find_spec("copydetect"):
                scores = copydetect_scores(folder, name)
                highest_false = max(scores[pair] for pair in scores.keys() - planted)
                for label, least in (("its default", 0.33), ("no false flag", highest_false)):
                    above = {pair for pair, score in scores.items() if score > least}
                    tally(f"copydetect at {label}", above, planted, originals)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "prediction")
