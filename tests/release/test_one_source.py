"""Edits to copies of a lesson, each assignment's own settings, and one kit for several releases."""

import json

import pytest

from mcrl.checking import packs
from mcrl.public import load_pack
from mcrl_grader.course.layout import BUILT_IN, Assignment, Course
from mcrl_grader.course.source import stub_text
from mcrl_grader.errors import UserError
from mcrl_grader.nbcourse.sources import bring_up_to_date, write_source
from mcrl_grader.release import one_source, release
from mcrl_grader.release.contents import kit_files
from toy_assignment import edited, release_toy, write_toy


@pytest.fixture
def unvetted(monkeypatch):
    monkeypatch.setattr("mcrl_grader.release.vetting._wrong_marks", lambda *_: [])


@pytest.mark.parametrize("place", ["control/source.py", "Control.ipynb", "off-policy/public.py"])
def test_a_version_of_a_built_in_lesson_in_the_course_is_refused(tmp_path, place):
    (tmp_path / "authored" / place).parent.mkdir(parents=True)
    (tmp_path / "authored" / place).touch()
    with pytest.raises(UserError, match="mcrl-grader fork"):
        Course.open(tmp_path)


def test_nbgraders_copy_follows_the_source_and_takes_no_edit(tmp_path, unvetted):
    toy, course, place = write_toy(tmp_path), Course.open(tmp_path), tmp_path / "source/sums"
    write_source(course, "sums", place)
    toy.source.write_text(edited("The mean is", "![](bar.png) We write"), "utf-8")
    (toy.folder / "bar.png").touch()
    bring_up_to_date(course, "sums", place)
    notebook = place / "sums.ipynb"
    assert "We write" in notebook.read_text("utf-8")
    assert (place / "bar.png").is_file()

    notebook.write_text(json.dumps(json.loads(notebook.read_bytes())))  # as Jupyter would save it
    bring_up_to_date(course, "sums", place)
    notebook.write_text(notebook.read_text().replace("We write", "Write"))
    with pytest.raises(UserError, match=r"Make the change in .*sums/source\.py"):
        bring_up_to_date(course, "sums", place)
    with pytest.raises(UserError, match="only a copy"):
        release(course, tmp_path / "out", ["sums"])


def test_an_edited_handout_is_refused_with_the_place(tmp_path, unvetted):
    out = release_toy(tmp_path)
    (out / "sums.py").write_text("reworded")
    with pytest.raises(UserError, match=r"sums\.py in .* Make the change in .*source\.py"):
        release(Course.open(tmp_path), out, ["sums"])


def test_a_generated_stub_may_be_filled_in_but_not_reworded(tmp_path, monkeypatch):
    control, stub = Assignment.built_in("control"), tmp_path / "control.py"
    text = one_source.default_stub(control)
    monkeypatch.setattr(one_source, "stub_path", lambda _: stub)
    stub.write_text(text.replace("raise NotImplementedError", "return 1"), "utf-8")
    one_source.require_one_source(Course(), control)
    for old, new in (("The probability of each", "Each"), ("# The catch", "# Mind.\n# The catch")):
        stub.write_text(text.replace(old, new), "utf-8")
        with pytest.raises(UserError, match="is generated from"):
            one_source.require_one_source(Course(), control)


def test_an_assignment_has_its_own_feedback_level_and_hints(tmp_path):
    (tmp_path / "course.toml").write_text(
        'feedback = "claims"\nhints = 1\n[assignments.control]\nfeedback = "Marks"\nhints = false'
    )
    course = Course.open(tmp_path)
    assert [*map(course.settings.feedback_of, ("control", "prediction"))] == ["marks", "claims"]
    kit = kit_files(course)
    for name in BUILT_IN:
        text, kept = kit[f"kit/src/mcrl/public/{name}.py"].decode(), int(name != "control")
        released = load_pack(compile(text, name, "exec"))
        for exercise in load_pack(Assignment.built_in(name).public).values():
            assert list(released[exercise.name].hints) == list(exercise.hints[:kept])
            assert not any(hint in text for hint in exercise.hints if name == "control")


def test_the_installed_kit_finds_a_later_assignment_or_says_where_it_is(tmp_path):
    out = release_toy(tmp_path)
    (out / "mine").mkdir()
    stub = stub_text(Course.open(tmp_path).assignment("sums"))
    for path in (out / "mine/try 2.py", tmp_path / "moved.py"):
        path.write_text(stub, "utf-8")
    assert packs.pack_for(out / "mine/try 2.py", packs.read_work(path)).name == "sums"
    with pytest.raises(packs.Problem, match="work in that handout's folder"):
        packs.pack_for(path, packs.read_work(path))
