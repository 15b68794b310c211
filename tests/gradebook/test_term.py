"""A term, played at random against a plain model of what each final grade should be."""

import shutil
import tempfile
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import typer
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from mcrl_grader.commands.confirm import confirm
from mcrl_grader.commands.correct import correct
from mcrl_grader.commands.export import export
from mcrl_grader.commands.extend import extend
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.book import Gradebook
from term import LATE, Killed, Term, read_rows, work, write_rows

IDS = ("ada", "bo", "cy")
ROSTER = "Student,ID,SIS Login ID,Section,Sums (7)\nPoints Possible,,,,{}\n" + "".join(
    f"{name},{number},{name},A,\n" for number, name in enumerate(IDS, 1)
)
SETTINGS = LATE + "[assignments.sums]\npoints = { why = %d }"
# Where each kind of decision is typed in marks.csv: its exercise, and its column.
CELLS = {
    "mark": ("why", "mark"),
    "code": ("total", "override"),
    "whole": ("", "override"),
    "days": ("", "days_late"),
}
students, flips = st.sampled_from(IDS), st.booleans()
files = st.tuples(flips, st.sampled_from(["Because.", "No idea."]))


@dataclass
class Student:
    in_lms: tuple | None = None  # (is right, answer)
    late_in_lms: bool = False
    received: tuple | None = None
    late: bool = False
    graded: tuple | None = None  # the file, or None, and the answer's points
    unfinished: bool = False
    extension: int = 0
    decisions: dict = field(default_factory=dict)  # kind: (value, for what, out of)
    ever_graded: set = field(default_factory=set)
    ever_typed: set = field(default_factory=set)


class TermMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.term = Term(Path(tempfile.mkdtemp()).resolve(), SETTINGS % 2)
        self.students = {name: Student() for name in IDS}
        self.points, self.given, self.unread = 2, False, {}

    def teardown(self):
        shutil.rmtree(self.term.folder)

    # The model.

    def subject(self, student, kind):
        """What a decision made now would be for, and out of."""
        file, points = student.graded
        if kind == "mark":
            return file and file[1], points
        return file, 8 + points if kind == "whole" else None

    def final(self, student):
        file, points = student.graded
        if student.unfinished or points != self.points:
            return None
        fitting = {}
        for kind, (value, what, out_of) in student.decisions.items():
            now, most = self.subject(student, kind)
            if what == now and (out_of == most or value == 0):
                fitting[kind] = value
        if "whole" in fitting:
            return fitting["whole"]
        stale = student.decisions.keys() - fitting.keys() - ({"code"} if self.given else set())
        if not file or stale or "mark" not in fitting or (student.late and "days" not in fitting):
            return None
        code = 8 if self.given else fitting.get("code", 8 if file[0] else 2)
        days = max(0, fitting.get("days", 0) - student.extension)
        return max(0, code + fitting["mark"] - days * (8 + points) / 10)

    def expected(self):
        return {name: self.final(student) for name, student in self.students.items()}

    def check(self):
        self.unread.clear()
        found = {k: None if isinstance(v, str) else v for k, v in self.term.outcomes().items()}
        assert found == pytest.approx(self.expected())
        with closing(Gradebook(self.term.out)) as book:
            assert book.mistakes() == []
            for name, student in self.students.items():
                kept = {book.file(result.record) for result in book.results(name, "sums")}
                assert kept >= {work(*file).encode() for file in student.ever_graded}
                made = book.decisions(name, "sums", withdrawn=True)
                assert {(d.exercise, d.kind, d.value) for d in made} >= student.ever_typed

    # What happens in a term.

    @initialize(first=files, second=files, late=flips)
    def start(self, first, second, late):
        self.hand_in("ada", first, False)
        self.hand_in("bo", second, late)
        self.grade(set(IDS), True, None)
        self.type("ada", "mark", 1, False)
        self.type("bo", "mark", 2, True)

    @rule(name=students, file=files, late=flips, and_grade=flips)
    def resubmit(self, name, file, late, and_grade):
        self.hand_in(name, file, late)
        if and_grade:
            self.grade({name}, late, None)

    def hand_in(self, name, file, late):
        self.students[name].in_lms, self.students[name].late_in_lms = file, late

    @rule(
        who=st.sets(students, min_size=1),
        with_roster=flips,
        kill_after=st.sampled_from([None, None, 0, 1]),
    )
    def grade(self, who, with_roster, kill_after):
        download = {}
        for number, (name, student) in enumerate(self.students.items(), 1):
            if name in who and student.in_lms:
                flag = "LATE_" * student.late_in_lms
                download[f"{name}_{flag}{number}_9_sums.py"] = work(*student.in_lms)
                student.unfinished |= student.received != student.in_lms
                student.received, student.late = student.in_lms, student.late_in_lms
        if not download:
            return
        due = [
            student
            for student in self.students.values()
            if student.unfinished or student.graded != (student.received, self.points)
        ]
        with_files = [student for student in due if student.received]
        is_killed = kill_after is not None and kill_after < len(with_files)
        for student in due if kill_after or not is_killed else ():
            student.unfinished = is_killed and not any(
                student is s for s in with_files[:kill_after]
            )
            if not student.unfinished:
                student.graded = student.received, self.points
                student.ever_graded |= {student.received} - {None}
        with pytest.raises(Killed) if is_killed else nullcontext():
            self.term.grade(
                download, kill_after=kill_after, roster=with_roster and ROSTER.format(10)
            )
        self.report() if is_killed else self.check()

    @rule(
        name=students,
        kind=st.sampled_from(["mark", *CELLS]),
        value=st.sampled_from([1, 2, 0, None]),
        and_report=flips,
    )
    def type(self, name, kind, value, and_report):
        """Each decision has one row of its own, which is edited, cleared, and sorted about."""
        student, (exercise, column) = self.students[name], CELLS[kind]
        if not student.graded[0] and exercise:
            return
        # Beside other changes, taking a value back would be taken for an older copy's doing.
        may_take_back = kind in student.decisions or (name, kind) in self.unread
        if may_take_back:
            self.report()
        path = self.term.out / "marks.csv"
        key = {"student": name, "assignment": "sums", "exercise": exercise}
        rows = [row for row in read_rows(path) if not (key.items() <= row.items() and row[column])]
        write_rows(path, [key | {column: value}, *reversed(rows)])
        self.unread[name, kind] = value
        if value is None:
            student.decisions.pop(kind, None)
        elif value != student.decisions.get(kind, [None])[0]:
            student.decisions[kind] = value, *self.subject(student, kind)
            student.ever_typed.add((exercise, column, value))
        if and_report or may_take_back:
            self.report()

    @rule()
    def report(self):
        with suppress(typer.Exit):
            self.term.report()
        self.check()

    @precondition(lambda self: not self.given)
    @rule(name=students)
    def confirm(self, name):
        student = self.students[name]
        is_overridden = "whole" in student.decisions and self.final(student) is not None
        if student.unfinished or not student.graded[0] or is_overridden:
            return
        if student.graded[1] == self.points:
            confirm(self.term.out, "sums", name)
            for kind, (value, *_) in student.decisions.items():
                student.decisions[kind] = value, *self.subject(student, kind)
            self.check()

    @rule(name=students, days=st.sampled_from([1, 3]))
    def extend(self, name, days):
        extend(self.term.out, "sums", name, days=days)
        self.students[name].extension = days
        self.check()

    @rule()
    def give_everyone_the_code(self):
        correct(self.term.out, "sums", give="total", undo=self.given)
        self.given = not self.given
        self.check()

    @rule(kill_after=st.sampled_from([None, None, 1, "not yet graded"]))
    def change_points(self, kill_after):
        self.points = 7 - self.points
        self.term.set(SETTINGS % self.points)
        if kill_after == "not yet graded":
            self.report()
        else:
            self.grade({"ada"}, False, kill_after)

    @precondition(lambda self: any(score is not None for score in self.expected().values()))
    @rule()
    def export(self):
        sheet, filled = self.term.folder / "sheet.csv", self.term.folder / "filled.csv"
        sheet.write_text(ROSTER.format(8 + self.points))
        filled.unlink(missing_ok=True)
        if any(student.unfinished for student in self.students.values()):
            with pytest.raises(UserError, match="did not finish"):
                export(self.term.out, "sums", sheet, filled)
            return
        export(self.term.out, "sums", sheet, filled)
        rows = [row for row in read_rows(filled) if row["ID"] and row["Sums (7)"]]
        finals = {name: score for name, score in self.expected().items() if score is not None}
        assert {row["Student"]: float(row["Sums (7)"]) for row in rows} == pytest.approx(finals)


TestTerm = TermMachine.TestCase
TestTerm.settings = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    stateful_step_count=30,
    suppress_health_check=list(HealthCheck),
)
