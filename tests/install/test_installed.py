"""The product as an instructor gets it: built from a git URL and installed beside numpy."""

import re

from installed import ROOT, shell, site_packages
from mcrl_grader.course.layout import CHAPTER
from mcrl_grader.course.simulation import hand_in
from mcrl_grader.records import read_records

ACTION_BEFORE_COIN = """
def sample_action(q_values, epsilon, rng):
    uniform = rng.choice(len(q_values))
    return q_values.index(max(q_values)) if rng.random() >= epsilon else uniform
"""
EPSILON_IGNORED = """
def epsilon_greedy(q_values, epsilon):
    best = list(q_values).index(max(q_values))
    return [float(action == best) for action in range(len(q_values))]
"""


def test_the_demo_grades_all_four_assignments(prefix, tmp_path):
    printed = shell(prefix, tmp_path, "mcrl-grader demo --out shown")
    assert "shown/results/report.html" in printed
    assert "Look for a loop that never ends." in printed
    for name in CHAPTER:
        records = {each.student: each for each in read_records(tmp_path / "shown/results", name)}
        assert (records["blank"].score, records["cut-off"].status) == (0, "unreadable")
        for student, record in records.items():
            is_full = record.score is not None and record.score + record.pending == record.max_score
            assert is_full == student.startswith("right"), (name, student)


def test_student_code_cannot_read_what_is_installed_beside_numpy(prefix, tmp_path):
    secrets = {
        "discounted_returns": "mcrl_grader/suites/prediction/test_game.py",
        "first_visit_prediction": "mcrl_grader/solutions/prediction.py",
        "every_visit_prediction": "mcrl_reference/estimators.py",
        "hand_value": "mcrl_grader/suites/prediction/right_1.py",
    }
    paths = {name: site_packages(prefix) / secret for name, secret in secrets.items()}
    assert all(path.is_file() for path in paths.values())
    snoop = tmp_path / "in" / "s001" / "prediction.py"
    snoop.parent.mkdir(parents=True)
    snoop.write_text("".join(f"def {name}(*_): open('{path}')\n" for name, path in paths.items()))
    shell(prefix, tmp_path, "mcrl-grader grade in --assignment prediction --out out")
    (record,) = read_records(tmp_path / "out")
    assert all("PermissionError" in record.exercises[name].message for name in secrets)


def test_a_built_in_suite_runs_under_plain_pytest(prefix, tmp_path):
    solution = site_packages(prefix) / "mcrl_grader" / "solutions" / "off_policy.py"
    command = f"python -m pytest --pyargs mcrl_grader.suites.off_policy --submission={solution}"
    assert re.search(r"\d+ passed", shell(prefix, tmp_path, command))


def test_the_authoring_guide_works_word_for_word(prefix, tmp_path):
    guide = (ROOT / "docs" / "authoring.md").read_text().partition("## More kinds")[0]
    for path, language, text in re.findall(
        r"(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```", guide, re.DOTALL
    ):
        if language == "sh":
            shell(prefix, tmp_path, text)
        else:
            assert (tmp_path / path).is_file()
            (tmp_path / path).write_text(text)
    right, wrong = read_records(tmp_path / "results")
    assert (right.score, wrong.score) == (10, 4)
    assert wrong.exercises["draw_index"].misconception == "nothing is rejected"
    assert "max(weights)" not in (tmp_path / "handout" / "rejection.py").read_text()
    assert len((tmp_path / "authored/rejection/suite.py").read_text().splitlines()) < 40


def test_the_reshaping_guide_works_word_for_word(prefix, tmp_path):
    guide = (ROOT / "docs" / "reshaping.md").read_text()
    blocks = re.findall(r"(?:`(\S+)`:\n\n)?```(\w*)\n(.*?)```", guide, re.DOTALL)
    for path, language, text in blocks:
        if language == "sh":
            shell(prefix, tmp_path, text)  # the audit exits 1 on a shortfall
        elif language == "python":
            with (tmp_path / path).open("a") as file:
                file.write(f"\n\n{text}")
    handout = (tmp_path / "handout" / "week3.py").read_text()
    assert "def sample_action" in handout
    assert "stick_threshold" not in handout

    right = (tmp_path / "authored/week3/right_2.py").read_text() + ACTION_BEFORE_COIN
    for student, text in (("right", right), ("wrong", right + EPSILON_IGNORED)):
        hand_in(tmp_path / "in", student, "week3.py", text)
    shell(prefix, tmp_path, "mcrl-grader grade in --assignment week3 --out results --jobs 1")
    right, wrong = read_records(tmp_path / "results")
    assert right.score + right.pending == right.max_score
    assert right.exercises["sample_action"].score == 2
    assert "stick_threshold" not in right.exercises
    assert wrong.exercises["epsilon_greedy"].misconception == "ε ignored"
