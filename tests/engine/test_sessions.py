"""What one process leaves behind must change no record, and fill no memory."""

from contextlib import closing

import pytest

from mcrl.submission import Cell
from mcrl_grader.api import Event
from mcrl_grader.api.checks import Check, LookAgain
from mcrl_grader.diagnosis.subject import Subject
from mcrl_grader.errors import Wrong
from mcrl_grader.records import ExerciseResult
from mcrl_grader.sandbox.protocol import pack
from mcrl_grader.sandbox.requests import Call
from mcrl_grader.sandbox.session import Stopped

DRAWS = """
import os, random
def total(ends): return os._exit(0) if ends else random.random()
"""
LARGE = "def total(size): return 'x' * size if size else 1 / 0"


def opened(grader, code):
    session = grader.session([Cell("", code)])
    session.select("total")
    return closing(session)


def call(session, argument):
    return session.request(Call([pack((argument,))], 1, 0)).values


def student_in(grader, session):
    check = Check("total", "A claim.", "", 1, False, 0, "caps", print)
    return grader.student("s001", session, check, ExerciseResult("passed", 0, 1, ""))


def test_a_process_that_replaces_another_is_seeded_too(grader):
    with opened(grader, DRAWS) as session:
        session.reseed(5)
        first = call(session, False)
        with pytest.raises(Stopped):
            call(session, True)
        assert call(session, False) == first


def test_a_diagnosis_does_not_depend_on_how_much_the_checks_drew(grader):
    with opened(grader, DRAWS) as session:
        assert Subject(session).sample(3, ends=False) == Subject(session).sample(3, ends=False)


def test_large_results_are_not_kept(grader):
    with opened(grader, LARGE) as session:
        for size in (1, 10**6, 10**6):
            call(session, size)
        assert session.returned == ["x"]


def test_a_diagnosis_gives_up_on_large_results(grader):
    with opened(grader, LARGE) as session, pytest.raises(Stopped, match="more than the limit"):
        Subject(session).outcomes([pack((size,)) for size in (10**6, 0) * 20])


def test_cases_do_not_depend_on_which_caps_were_tried(grader):
    def cases_met(cap):
        met = []

        def outlast(student, size):
            met.append(student.prepare(lambda draw: ("first", draw.seed())))
            if size > 1100:
                raise Stopped("timeout", "")
            met.append(student.prepare(lambda draw: ("second", draw.seed())))

        with opened(grader, f"def total(numbers): return {cap}") as session:
            student = student_in(grader, session)
            student.past_caps(outlast)
            return [*met[-2:], student.prepare(lambda draw: draw.seed())]

    assert cases_met(2000) == cases_met(100)


def test_a_search_for_caps_that_raises_is_no_fault_of_the_work(grader):
    code = """
class Settings:
    __slots__ = ()
    def __getattr__(self, name): return {"start": 0}[name]
SETTINGS = Settings()
def total(numbers): return sum(numbers, SETTINGS.start)
"""
    sizes = []
    with opened(grader, code) as session:
        student_in(grader, session).past_caps(lambda student, size: sizes.append(size))
    assert sizes == [1100]


def test_an_exercise_is_asked_for_its_numbers_once(grader, monkeypatch):
    sizes, asked = [], []
    check = Check("total", "A claim.", "", 1, False, 0, "caps", print)
    with opened(grader, "def total(numbers): return sum(numbers[:20])") as session:
        request = session.request
        monkeypatch.setattr(session, "request", lambda each: asked.append(each) or request(each))
        so_far = ExerciseResult("passed", 0, 1, "")
        for options in ({}, {"outlasted": 60}, {"in_the_task": [20]}):
            student = grader.student("s001", session, check, so_far)
            student.past_caps(lambda student, size: sizes.append(size), **options)
        assert (sizes, len(asked)) == ([60], 1)
        session.select("total")  # as each marking does
        student_in(grader, session).past_caps(print, outlasted=60)
        assert len(asked) == 2


@pytest.mark.parametrize(
    "expect",
    [
        lambda student: student.expect_mean("Pulls", [], 0.5),
        lambda student: student.expect_law("Pulls", [], {0: 0.5, 1: 0.5}),
        lambda student: student.expect_law("Pulls", [], lambda x: x),
    ],
)
def test_an_empty_sample_earns_nothing(grader, expect):
    with opened(grader, "") as session:
        student = student_in(grader, session)
        with pytest.raises(LookAgain):
            expect(student)
        with pytest.raises(Wrong, match="Pulls: your code gave nothing to measure"):
            expect(student.second_look())


def test_events_with_no_trials_earn_nothing(grader):
    check = Check("total", "A claim.", "", 1, False, 1, "events", print)
    with opened(grader, "") as session, pytest.raises(Wrong, match="nothing to measure"):
        grader.student("s001", session, check, ExerciseResult("passed", 0, 1, "")).expect_events(
            lambda size: [Event("A pull pays", [], 0.5)]
        )
