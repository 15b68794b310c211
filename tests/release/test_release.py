import json

import pytest

from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError
from mcrl_grader.release import release
from mcrl_grader.release.folder import other_files, require_handout_folder, write_release
from toy_assignment import BUGS, PUBLIC, SOURCE, SUITE, edited, write_toy

BODY = "running = 0\nfor number in numbers:\n    running += number * UNIT\nreturn running"
LENIENT = """@check("total", points=1)
def test_nothing(student):
    \"\"\"It is there.\"\"\"

@check"""


def test_an_authored_assignment_is_released_with_the_course_facts(tmp_path):
    write_toy(tmp_path)
    (tmp_path / "course.toml").write_text(
        'extra_imports = ["pandas"]\nvariants.key = "k"\nassignments.sums.skip = ["triangle"]'
    )
    out = tmp_path / "out"
    assert release(Course.open(tmp_path), out, ["sums"]) == ["sums"]
    shown = sorted(path.name for path in out.glob("[!.]*"))
    assert shown == [
        "GUIDE.md",
        "README.md",
        "kit",
        "start.py",
        "sums.ipynb",
        "sums.py",
        "test_sums.py",
    ]
    facts = json.loads((out / "kit/src/mcrl/course.json").read_text())
    assert facts == {
        "variants_key": "k",
        "skip": {"sums": ["triangle"]},
        "extra_imports": ["pandas"],
        "cpu_seconds": 10,
    }
    assert "triangle = " not in (out / "sums.py").read_text("utf-8")
    assert "mcrl variant" in (out / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"suite": edited("== 7", "== 8", SUITE)}, "the solution gets 0 of 1 for total"),
        ({"suite": SUITE.replace("@check", LENIENT, 1)}, "the stub gets 1 of 2 for total"),
        (
            {"source": SOURCE + "# %% [markdown]\n# " + BODY.replace("\n", "\n# ")},
            "through the stub",
        ),
        ({"source": SOURCE + "# %% [markdown]\n# It is `n*(n+1)/2`."}, "triangle would leak"),
        (
            {"public": edited("Divide.", "return total(numbers) / len(numbers)", PUBLIC)},
            "hints of mean",
        ),
        ({"public": PUBLIC + f'"""{BODY}"""'}, "through the public checks"),
        (
            {"bugs": edited('"Only the last number counts."', f'"""{BODY}"""', BUGS)},
            "the diagnosis",
        ),
        ({"source": edited("    # ## END SOLUTION\n", "")}, "no END SOLUTION"),
        ({"public": edited('("n",)', '("k",)', PUBLIC)}, "triangle does not suit its `Maths`"),
        (
            {"suite": edited("assert student.call(numbers=[1, 2, 6])", "open('log.csv')", SUITE)},
            r"a check of mean.* raises FileNotFoundError.*\n.*suite.py, line 15: open",
        ),
    ],
)
def test_an_unfit_assignment_is_refused_and_nothing_is_written(tmp_path, files, said):
    write_toy(tmp_path, **files)
    with pytest.raises(UserError, match=said):
        release(Course.open(tmp_path), tmp_path / "out", ["sums"])
    assert not (tmp_path / "out").exists()


def test_only_what_a_release_wrote_is_replaced(tmp_path):
    write_release(tmp_path, {"a.py": b"1", "b.py": b"1"})
    write_release(tmp_path, {"a.py": b"2", "b.py": b"2"})
    (tmp_path / "b.py").write_bytes(b"my answers")
    (tmp_path / "README.md").write_bytes(b"my notes")
    with pytest.raises(UserError, match=r"work: b\.py, README\.md"):
        write_release(tmp_path, {"a.py": b"3", "b.py": b"3", "README.md": b"3"})
    assert (tmp_path / "a.py").read_bytes() == b"2"
    assert (tmp_path / "b.py").read_bytes() == b"my answers"


@pytest.mark.parametrize("name", ["exam.pdf", "course.toml", "old/exam.pdf", ".seed"])
def test_a_folder_that_holds_other_things_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).touch()
    with pytest.raises(UserError, match=f"students would get everything.* {name.split('/')[0]}"):
        release(Course(), tmp_path, ["control"])
    assert len(list(tmp_path.iterdir())) == 1


def test_a_handout_that_was_used_takes_another_release_unless_it_holds_grades(tmp_path):
    (tmp_path / ".git").mkdir()
    require_handout_folder(tmp_path)
    write_release(tmp_path, {"kit/a.py": b"1"})
    for name in (".venv", "kit/__pycache__", "results"):
        (tmp_path / name).mkdir()
    require_handout_folder(tmp_path)
    assert other_files(tmp_path) == ["results"]
    (tmp_path / "results/grades.csv").touch()
    with pytest.raises(UserError, match=r"results/grades\.csv"):
        require_handout_folder(tmp_path)
