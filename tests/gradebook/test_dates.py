import pytest

from mcrl_grader.commands.extend import extend
from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.decisions import Decision, Kind
from mcrl_grader.gradebook.lateness import days_late
from mcrl_grader.records import Origin
from sample_results import graded, publish
from term import Term, work

DAY = 24 * 60 * 60
# The clocks go back on the third.
SETTINGS = """time_zone = "america/new york"
[late]
percent_per_day = 10
grace_minutes = 15
slip_days = 2
[assignments.sums]
due = 2030-11-02 17:00:00
[assignments.more]
due = "Nov 1, 2030"
"""


def extension(value=0, text=""):
    return Decision("s1", "sums", Kind.EXTENSION, value=value, text=text)


@pytest.mark.parametrize(
    ("origin", "given", "days"),
    [
        (Origin(), None, 0),
        (Origin(late=True), None, None),
        (Origin(late=True), extension(2), None),
        (Origin(submitted_at="2030-11-02T17:15:00"), None, 0),
        (Origin(submitted_at="2030-11-02T17:15:01"), None, 1),
        (Origin(submitted_at="2030-11-02T21:10:00+00:00"), None, 0),
        (Origin(submitted_at="2030-11-03T22:00:00+00:00"), None, 1),  # 25 hours on
        (Origin(seconds_late=3.5 * DAY), None, 4),
        (Origin(seconds_late=3.5 * DAY), extension(2), 2),
        (Origin(seconds_late=3.5 * DAY), extension(text="2030-11-06 17:00-05:00"), 0),
        (Origin(seconds_late=0, submitted_at="2030-11-09T17:00"), None, 0),
        (Origin(seconds_late=0, submitted_at="2030-11-09T17:00"), extension(1), 0),
        (Origin(submitted_at="2030-11-09T17:00"), extension(text="2030-11-08 17:00-05:00"), 1),
    ],
)
def test_the_days_late(tmp_path, origin, given, days):
    settings = Course.open(Term(tmp_path, SETTINGS).folder).settings
    assert days_late(origin, settings, "sums", given) == days


def test_slip_days_are_spent_in_the_order_of_the_due_dates(tmp_path):
    term = Term(tmp_path, SETTINGS)
    graded(term.out, "s1", "sums", Origin(submitted_at="2030-11-05T12:00"))
    publish(term.out)
    assert term.outcomes() == {"s1": 9}
    graded(term.out, "s1", "more", Origin(late=True))
    publish(term.out)
    assert term.outcomes() == {"s1": "Slip days await an earlier assignment"}
    term.type("s1", "more", days_late=1)
    publish(term.out)
    assert (term.outcomes("more"), term.outcomes()) == ({"s1": 10}, {"s1": 8})
    extend(term.out, "more", "s1", until="2030-11-02")
    assert term.outcomes() == {"s1": 9}


def test_an_extension_waits_for_its_student(tmp_path, capsys):
    term = Term(tmp_path)
    extend(term.out, "sums", "ADA", days=2)
    extend(term.out, "sums", "adda", days=2)
    term.grade({"ada": work()})
    assert "adda has an extension, but no work" in capsys.readouterr().err
    term.type("ada", days_late=3)
    term.type("ada", exercise="why", mark=2)
    term.report()
    assert term.outcomes() == {"ada": 9}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[assignments.sums]\ndue = 2030-01-31", "in no time zone"),
        ('time_zone = "UTC"\n[assignments.sums]\ndue = "01/02/2030"', "two different days"),
        ('time_zone = "Europe/Londn"', "such as 'Europe/London'"),
    ],
)
def test_an_unclear_date_is_refused(tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        Course.open(Term(tmp_path, settings).folder)
