"""Each kind of weakness, put into a copy of the toy assignment, makes the audit fall short."""

import json
import shlex
import shutil
import subprocess

import pytest

import toy
from mcrl_grader.audit.plan import Part, Plan
from mcrl_grader.audit.run import assignments_to_audit, run_audit
from mcrl_grader.course.layout import Course
from mcrl_grader.engine import grader
from mcrl_grader.errors import UserError
from mcrl_grader.sandbox.launcher import launcher_for

FIVE = """
[[survivor]]
exercise = "is_six"
original = "return roll(rng) == 6"
mutated = "return roll(rng) == {}"
"""
EXACT_TOTAL = "student.replay(numbers, fsum, longest=60)"


@pytest.fixture(scope="module", autouse=True)
def one_server():
    """Starting a server costs more than most of these audits do."""
    server = launcher_for(toy.COURSE, "toy")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grader, "launcher_for", lambda *_: server)
        patch.setattr(server, "close", lambda: None)
        yield
    server.close()


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(toy.COURSE.folder, tmp_path / "course") / "authored" / "toy"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def audit(folder, part, *exercises, short=True, gradings=None):
    plan = Plan(short, (part,), exercises, gradings)
    return run_audit(Course.open(folder.parents[1]), "toy", plan)


def falls_short(findings, *phrases):
    return all(any(phrase in each for each in findings.shortfalls) for phrase in phrases)


def test_the_command_passes_a_sound_exercise_and_writes_its_figures(tmp_path):
    options = ["--course", toy.COURSE.folder, "--assignment", "toy", "--exercise", "total"]
    options += ["--short", "--jobs", "2", "--json", tmp_path / "j", "--markdown", tmp_path / "m"]
    run = subprocess.run([toy.MCRL_GRADER, "audit", *options], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    (findings,) = json.loads((tmp_path / "j").read_text())
    row = findings["exercises"]["total"]
    assert row["mutants_caught"] == row["mutants"] > 10
    assert row["trivial_refused"] == row["trivial"] > 10
    assert "different right definitions: 1" in findings["remarks"][0]
    assert "| total | 1/1 |" in (tmp_path / "m").read_text()


def test_a_mistyped_exercise_is_refused():
    with pytest.raises(UserError, match="Did you mean 'total'"):
        assignments_to_audit(toy.COURSE, ["toy"], Plan(exercises=("totl",)))


def test_nothing_counts_as_caught_if_the_solution_fails(folder):
    edit(folder / "source.py", "result = 0", "result = 1")
    findings = audit(folder, Part.bugs, "total")
    assert falls_short(findings, "the solution gets 0 of 2")
    assert not findings.exercises["total"].bugs_caught


@pytest.mark.parametrize(
    ("check", "phrase"),
    [
        ("assert student.call(numbers=[0, 2]) == 2", "loses no mark"),
        ("assert 2 / student.call(numbers=[2]) == 1", "causes a grader_error"),
    ],
)
def test_a_bug_that_keeps_its_marks_or_breaks_the_suite(folder, check, phrase):
    edit(folder / "suite.py", EXACT_TOTAL, check)
    findings = audit(folder, Part.bugs, "total")
    assert falls_short(findings, phrase)
    assert not findings.exercises["total"].bugs_caught


def test_a_survivor_needs_its_printed_entry_filled_in(folder):
    findings = audit(folder, Part.mutants, "is_six")
    assert falls_short(findings, "unexplained mutants: 1")
    (folder / "survivors.toml").write_text(*findings.survivors_to_explain)
    assert falls_short(audit(folder, Part.mutants, "is_six"), "not filled in")
    edit(folder / "survivors.toml", "TODO", "A five is as likely as a six.")
    assert not audit(folder, Part.mutants, "is_six").shortfalls


@pytest.mark.parametrize(
    ("face", "entry", "phrase"),
    [
        (4, 'kind = "equivalent"', "matches no mutant"),
        (7, 'kind = "equivalent"', "equivalent, but it loses marks"),
        (5, 'kind = "below_threshold"\ncheck = "test_is_six"\neffect = 0.2', "is not below"),
        (5, 'kind = "below_threshold"\ncheck = "test_roll"\neffect = 0', "not a statistical"),
        (5, 'kind = "below_threshold"\ncheck = "test_is_six"\neffect = 0.01', None),
    ],
)
def test_explanations_are_verified(folder, face, entry, phrase):
    (folder / "survivors.toml").write_text(f'{FIVE.format(face)}{entry}\nwhy = "A fixture."')
    findings = audit(folder, Part.mutants, "is_six")
    assert falls_short(findings, phrase) if phrase else not findings.shortfalls


def test_an_endless_mutant_is_stopped_and_counted_apart(folder):
    loop = "while numbers:\n        result += numbers[0]\n        del numbers[:1:]"
    edit(folder / "source.py", "for number in numbers:\n        result += number", loop)
    row = audit(folder, Part.mutants, "total").exercises["total"]
    assert row.mutants_stopped >= 1
    assert row.mutants_caught > row.mutants_stopped


def test_a_trivial_answer_that_earns_marks(folder):
    edit(folder / "suite.py", ", supporting=True", "")
    assert falls_short(audit(folder, Part.trivial, "mean"), "the answer `1` gets 0.5 of 2")


def test_an_odd_answer_that_breaks_the_suite(folder):
    edit(folder / "suite.py", EXACT_TOTAL, "assert student.call(numbers=[3, 4]) + 1 == 8")
    assert falls_short(audit(folder, Part.trivial, "total"), "`[]` causes a grader_error")


def test_right_work_that_loses_marks_comes_with_a_command_that_shows_it(folder):
    (folder / "right_1.py").write_text("def total(numbers):\n    return float(sum(numbers))")
    edit(folder / "suite.py", EXACT_TOTAL, "assert type(student.call(numbers=[3])) is int")
    findings = audit(folder, Part.right, "total")
    assert falls_short(findings, "right_1 fails at 1 of 1 seeds")
    assert findings.exercises["total"].definitions == 2
    command = shlex.split(findings.shortfalls[0].split("\n")[-1])
    again = subprocess.run([toy.MCRL_GRADER, *command[1:]], capture_output=True, text=True)
    assert again.returncode == 1
    assert "right_1 fails" in again.stdout


def test_answers_are_tried_with_each_students_numbers(folder):
    with (folder / "source.py").open("a") as source:
        source.write('\n# %%\n### BEGIN SOLUTION\nn = "(4)"\n### END SOLUTION\n')
    with (folder / "suite.py").open("a") as suite:
        suite.write(
            '\n@check("n", points=1)\ndef test_n(student):\n    """Yours."""\n'
            '    assert student.value() == f"({student.variant.n_actions})"\n'
        )
    assert "not tried with variants on" in audit(folder, Part.right, "n", gradings=4).remarks[0]
    (folder / "variants.toml").write_text('n = "{n_actions}"')
    assert audit(folder, Part.right, "n", gradings=4).exercises["n"].gradings_accepted == 4
    (folder / "variants.toml").write_text('n = "{eps}"')
    assert falls_short(audit(folder, Part.right, "n", gradings=4), "at seed 4")


def test_calibration_exposes_a_test_on_dependent_samples(folder):
    edit(folder / "suite.py", "samples(1000)", "samples(60)")
    assert not audit(folder, Part.calibration, "roll").shortfalls
    edit(folder / "suite.py", '"Rolls", rolls', '"Rolls", rolls * 8')
    assert falls_short(audit(folder, Part.calibration, "roll"), "false-fail bound raised")
