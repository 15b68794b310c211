import csv
import sys
from dataclasses import replace
from random import Random

import pytest

from browser import browser, page  # noqa: F401
from copying import disguised
from mcrl.submission import read_cells
from mcrl_grader import cli
from mcrl_grader.classroom import grade_class
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import Assignment, Course
from mcrl_grader.course.simulation import as_notebook, hand_in
from mcrl_grader.similarity.parts import ComparedWork, Cutter, Part, Place
from mcrl_grader.similarity.scoring import MOST_PARTNERS, flagged_pairs

NAME = "importance_sampling"
ASSIGNMENT = Assignment.built_in(NAME)
AUTHORED, STUB = source.read(ASSIGNMENT), source.stub_text(ASSIGNMENT)
FIRST, SECOND, THIRD = list(catalogue.right_solutions(ASSIGNMENT).values())[:3]
CUTTER = Cutter(list(AUTHORED.exercises), read_cells("stub.py", STUB.encode()))
HOSTILE = "=<img src=x onerror=document.title=1>"


def hidden(text, seed=0):
    return disguised(text, list(AUTHORED.exercises), Random(seed))


def work(name, text, author=None):
    return ComparedWork(name, author or name, CUTTER.parts(read_cells("w.py", text.encode()), {}))


def pairs(*works):
    found = flagged_pairs(works, replace(work("solution", AUTHORED.text), is_classmate=False))
    return {(pair.a.name, pair.b.name): pair for pair in found}


def similar(out, *options):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as exit:
        arguments = ["similar", out, "--assignment", NAME, *options]
        patch.setattr(sys, "argv", ["mcrl-grader", *map(str, arguments)])
        cli.main()
    return exit.value.code


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("similar")
    commented = FIRST.replace("    return", "    # </script> is all there is to it\n    return")
    texts = {"s1": commented, "s2": SECOND, "s3": THIRD, "key": hidden(AUTHORED.text)}
    for student, text in (texts | {"blank1": STUB, "blank2": STUB}).items():
        hand_in(folder / "in", student, f"{NAME}.py", text)
    hand_in(folder / "in", HOSTILE, f"{NAME}.ipynb", as_notebook(commented))
    hand_in(folder / "spring", "old", f"{NAME}.py", hidden(SECOND))
    hand_in(folder / "spring", "s3", f"{NAME}.py", THIRD)
    grade_class(Course(), NAME, folder / "in", folder / "out", seed=1, jobs=1)
    grades = (folder / "out" / "grades.csv").read_bytes()
    assert similar(folder / "out", "--past", folder / "spring") == 0
    assert (folder / "out" / "grades.csv").read_bytes() == grades
    return folder / "out"


def test_copies_of_classmates_earlier_terms_and_the_key_are_flagged_and_nothing_else(results):
    with (results / "similar.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["assignment", "student_a", "student_b", "score", "evidence"]
    assert {(row["student_a"], row["student_b"]) for row in rows} == {
        (f"'{HOSTILE}", "s1"),
        ("s2", "spring/old"),
        ("key", "solution"),
    }
    assert all("the same structure" in row["evidence"] for row in rows)


def test_the_page_shows_both_sides_as_text(results, page):  # noqa: F811
    page.goto((results / f"similar-{NAME}.html").as_uri())
    page.get_by_text(HOSTILE).click()
    left, right = page.locator("details[open] .sides").first.locator("pre").all()
    assert "def " in left.inner_text() and left.inner_text() == right.inner_text()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert page.title() == f"Similar work: {NAME}"


def test_an_annotated_list_is_not_replaced_and_an_empty_past_is_refused(results, capsys):
    path = results / "similar.csv"
    before = path.read_bytes()
    path.write_bytes(before + b"spoke to both\n")
    assert similar(results) == 2
    assert path.read_bytes().endswith(b"spoke to both\n")
    path.write_bytes(before)
    hand_in(results.parent / "empty", "s9", "notes.txt", "")
    assert similar(results, "--past", results.parent / "empty") == 2
    assert "holds no submission" in capsys.readouterr().err


def test_a_group_is_not_paired_with_itself():
    assert pairs(work("a", FIRST), work("b", FIRST), work("c", SECOND))
    assert not pairs(work("a", FIRST), work("b", FIRST, author="a"), work("c", SECOND))


def test_a_key_that_most_of_the_class_pasted_is_still_found_in_linear_space():
    ring = [work(f"r{n}", hidden(AUTHORED.text, n)) for n in range(5)] * 12
    ring = [replace(each, name=f"r{n}", author=f"r{n}") for n, each in enumerate(ring)]
    found = pairs(work("a", FIRST), work("b", SECOND), *ring)
    assert {a for a, b in found if b == "solution"} == {each.name for each in ring}
    assert len(found) <= len(ring) * (MOST_PARTNERS + 2)


@pytest.mark.parametrize(("kind", "passed"), [("output", ()), ("answer", ("loop_term",))])
def test_a_shared_mistake_or_a_classmates_numbers_add_evidence(kind, passed):
    place, others = Place(kind, "loop_term"), [work("c", SECOND), work("d", THIRD)]
    a, b = replace(work("a", FIRST), passed=frozenset(passed)), work("b", hidden(FIRST))
    a.parts.pop(place, None)
    before = pairs(a, b, *others)["a", "b"]
    a.parts[place] = b.parts[place] = Part(frozenset(["0.3*1.7^k"]), "")
    after = pairs(a, b, *others)["a", "b"]
    assert after.score > before.score


def test_blank_and_deeply_nested_work_is_no_trouble():
    deep = "def covers(target, behavior): return " + "+".join(["1"] * 900)
    assert not pairs(work("a", STUB), work("b", STUB), work("c", deep), work("d", "def ("))
    assert not pairs()


def test_the_class_is_not_its_own_past(results, capsys):
    assert similar(results, "--past", results) == 2
    assert "this class's results" in capsys.readouterr().err
