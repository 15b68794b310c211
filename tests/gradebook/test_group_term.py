"""Groups, slip days and corrections over two assignments, at random against a plain model."""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from mcrl_grader import office
from mcrl_grader.commands.confirm import confirm
from mcrl_grader.commands.correct import correct
from mcrl_grader.commands.extend import extend
from mcrl_grader.gradebook.decisions import Kind
from term import LATE, Term, work

IDS, SLIP_DAYS = ("ada", "bo", "cy"), 2
# In the order of their due dates, which is not that of their names.
TEAMS = {"sums": [("ada", "bo"), ("cy",)], "more": [("ada",), ("bo", "cy")]}
SETTINGS = f"""time_zone = "UTC"
{LATE}slip_days = {SLIP_DAYS}
[assignments]
sums = {{ due = 2026-03-01, groups = "sums.csv" }}
more = {{ due = 2026-04-01, groups = "more.csv" }}
"""
ROSTER = "id,lms id\nada,0\nbo,1\ncy,2\n"
students, assignments, flips = st.sampled_from(IDS), st.sampled_from(list(TEAMS)), st.booleans()


@dataclass
class Team:
    is_right: bool = True
    is_late: bool = False
    mark: float = 2
    days: int | None = None
    extension: int = 0
    added: dict = field(default_factory=dict)  # by member

    @property
    def days_late(self):
        if self.days is None:
            return None if self.is_late else 0
        return max(0, self.days - self.extension)


class GroupTermMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.term = Term(Path(tempfile.mkdtemp()).resolve(), SETTINGS)
        self.teams, self.corrections = {}, set()

    def teardown(self):
        shutil.rmtree(self.term.folder)

    def finals(self, student):
        slip_days, is_balance_known = SLIP_DAYS, True
        for name in TEAMS:
            team = self.teams[student, name]
            if team.days_late is None:
                is_balance_known = False
                yield None
                continue
            spent = min(slip_days, team.days_late)
            slip_days -= spent
            score = 8 if team.is_right or (name, "give") in self.corrections else 2
            score, most = (
                (score, 8) if (name, "drop") in self.corrections else (score + team.mark, 10)
            )
            score = max(0, score - (team.days_late - spent) * most / 10)
            is_final = is_balance_known or not spent
            yield max(0, score + team.added.get(student, 0)) if is_final else None

    @invariant()
    def grades_are_the_models(self):
        outcomes = [self.term.outcomes(name) for name in TEAMS]
        for student in IDS:
            found = [None if isinstance(each[student], str) else each[student] for each in outcomes]
            assert found == pytest.approx(list(self.finals(student)))

    @initialize()
    def start(self):
        for name, teams in TEAMS.items():
            rows = (f"{student},{team[0]}'s\n" for team in teams for student in team)
            (self.term.folder / f"{name}.csv").write_text("student,group\n" + "".join(rows))
            self.term.grade({team[0]: work() for team in teams}, name, roster=ROSTER)
            for team in teams:
                self.teams |= dict.fromkeys(((student, name) for student in team), Team())
                self.mark(team[-1], name, 2)

    @rule(student=students, name=assignments, is_right=flips, is_late=flips)
    def resubmit(self, student, name, is_right, is_late):
        file = f"{student}_{'LATE_' * is_late}{IDS.index(student)}_9_{name}.py"
        self.term.grade({file: work(is_right)}, name, roster=ROSTER)
        team = self.teams[student, name]
        if is_right != team.is_right:
            team.days, team.added = None, {}
            for each in IDS:
                confirm(self.term.out, name, each, discard=True)
        team.is_right, team.is_late = is_right, is_late

    @rule(student=students, name=assignments, value=st.sampled_from([0, 1.5]))
    def mark(self, student, name, value):
        if (name, "drop") not in self.corrections:
            with office.deciding(self.term.out, None) as book:
                book.decide(student, name, Kind.MARK, "why", value=value)
            self.teams[student, name].mark = value

    @rule(student=students, name=assignments, days=st.sampled_from([3, 1, 0, 6]))
    def enter_days(self, student, name, days):
        with office.deciding(self.term.out, None) as book:
            book.decide(student, name, Kind.DAYS_LATE, value=days)
        self.teams[student, name].days = days

    @rule(student=students, name=assignments, days=st.sampled_from([1, 2, None]))
    def extend(self, student, name, days):
        extend(self.term.out, name, student, days=days, undo=days is None)
        self.teams[student, name].extension = days or 0

    @rule(student=students, name=assignments, points=st.sampled_from([-3, 1, None]))
    def add(self, student, name, points):
        correct(self.term.out, name, student=student, add=points, undo=points is None)
        added = self.teams[student, name].added
        added[student] = added.get(student, 0) + points if points else 0

    @rule(name=assignments, how=st.sampled_from([("give", "total"), ("drop", "why")]))
    def correct_or_undo(self, name, how):
        correct(self.term.out, name, **dict([how]), undo=(name, how[0]) in self.corrections)
        self.corrections ^= {(name, how[0])}


TestGroupTerm = GroupTermMachine.TestCase
TestGroupTerm.settings = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=8,
    stateful_step_count=25,
    suppress_health_check=list(HealthCheck),
)
