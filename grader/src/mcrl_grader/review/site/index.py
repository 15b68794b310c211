"""The class, held in memory and kept in step, so that no page passes over every grade."""

import secrets
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable
from hashlib import blake2s
from typing import NamedTuple

from msgspec.structs import replace

from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.decisions import Decision
from mcrl_grader.gradebook.grades import Grade
from mcrl_grader.review.search import Directory
from mcrl_grader.review.summary import AssignmentSummary, Line, Members
from mcrl_grader.text import words

ALL, WAITING, CHANGED, MARKED = "all", "waiting", "changed", "marked"
_ORDERS: dict[str, Callable[[Line], str | float]] = {
    "student": lambda line: line.student,
    "name": lambda line: line.name.casefold(),
    "score": lambda line: -1 if line.score is None else line.score,
    "state": lambda line: line.hold,
}

# Whichever process changes a grade, the triggers give it the highest id in this table.
_CHANGES = """
CREATE TABLE IF NOT EXISTS changed_grades (
    id INTEGER PRIMARY KEY AUTOINCREMENT, assignment TEXT NOT NULL, student TEXT NOT NULL,
    UNIQUE (assignment, student)
)"""
_TRIGGER = """
CREATE TRIGGER IF NOT EXISTS note_{event} AFTER {event} ON grades BEGIN
    DELETE FROM changed_grades WHERE assignment = {row}.assignment AND student = {row}.student;
    INSERT INTO changed_grades VALUES (NULL, {row}.assignment, {row}.student);
END"""


class Answer(NamedTuple):
    """One that a person has to mark, or has marked."""

    student: str
    text: str
    likeness: str  # the filter that gives those which are marked along with it
    mark: Decision | None
    score: float
    max_score: float
    comment: str
    filters: tuple[str, ...]

    @property
    def words(self) -> tuple[str, ...]:
        return tuple({*words(f"{self.text} {self.comment} {self.mark.text if self.mark else ''}")})


class Question:
    """Answers go by their students' aliases, so their order says nothing of who wrote them."""

    def __init__(self) -> None:
        self.answers: dict[str, Answer] = {}
        self.members = Members()  # by filter
        self.markers: set[str] = set()
        self.rubric = ""  # none for a formula that was left undecided
        self._by_word: Members | None = None  # until the first search

    def add(self, alias: str, answer: Answer) -> None:
        self.answers[alias] = answer
        self.members.enter(alias, answer.filters)
        if answer.mark:
            self.markers.add(answer.mark.marker)
        if self._by_word is not None:
            self._by_word.enter(alias, answer.words)

    def remove(self, alias: str) -> None:
        if answer := self.answers.pop(alias, None):
            self.members.leave(alias, answer.filters)
            if self._by_word is not None:
                self._by_word.leave(alias, answer.words)

    def find(self, which: str, query: str) -> list[str]:
        """Those of a filter that have all these words, in the answer, its comment or its note."""
        lists = [self.members[which]]
        for word in set(words(query)):
            if self._by_word is None:
                self._by_word = Members()
                for alias in self.members[ALL]:
                    self._by_word.enter(alias, self.answers[alias].words)
            lists.append(self._by_word[word])
        found, *others = sorted(lists, key=len)
        for other in others:
            found = found if len(other) == len(self.answers) else among(found, other)
        return found

    def count(self, which: str) -> int:
        return len(self.members[which])


class AssignmentIndex:
    def __init__(self, name: str, key: bytes) -> None:
        self.name, self._key = name, key
        self.summary = AssignmentSummary()
        self.questions: dict[str, Question] = defaultdict(Question)
        self.directory = Directory()
        self.orders: dict[str, list[str]] = {order: [] for order in _ORDERS}
        self.aliases: dict[str, str] = {}  # by student
        self.students: dict[str, str] = {}  # by alias
        self._grades: dict[str, Grade] = {}

    def add(self, grade: Grade, has_variants: bool) -> None:
        student = grade.record.student
        alias = blake2s(f"{self.name}/{student}".encode(), key=self._key, digest_size=8).hexdigest()
        self.aliases[student], self.students[alias] = alias, student
        grade = self._grades[student] = _without_details(grade)
        self.summary.add(grade)
        self.directory.add(self.summary.lines[student])
        for order, students in self.orders.items():
            insort(students, student, key=self._place(order))
        answered = [name for name, result in grade.record.exercises.items() if result.answer]
        for name in {*grade.awaiting, *grade.marked, *set(answered).intersection(grade.overridden)}:
            question = self.questions[name]
            question.add(alias, _answer(grade, name, has_variants))
            question.rubric = grade.record.exercises[name].rubric or question.rubric

    def remove(self, student: str) -> None:
        if student not in self._grades:
            return
        alias = self.aliases.pop(student)
        del self.students[alias]
        self.directory.remove(student)
        for order, students in self.orders.items():
            place = self._place(order)
            del students[bisect_left(students, place(student), key=place)]
        self.summary.remove(self._grades.pop(student))
        for name, question in list(self.questions.items()):
            question.remove(alias)
            if not question.answers:
                del self.questions[name]

    def _place(self, order: str) -> Callable[[str], tuple[str | float, str]]:
        return lambda student: (_ORDERS[order](self.summary.lines[student]), student)


class Index:
    def __init__(self, book: Gradebook) -> None:
        self._book = book
        self._seen = 0  # the last change that has been taken in
        self.assignments: dict[str, AssignmentIndex] = {}
        with book.transaction():
            book.db.execute(_CHANGES)
            for event, row in (("insert", "new"), ("update", "new"), ("delete", "old")):
                book.db.execute(_TRIGGER.format(event=event, row=row))
            self._key = book.fact("key of aliases", bytes) or secrets.token_bytes(16)
            book.set_fact("key of aliases", self._key)
        self._load()

    def catch_up(self) -> None:
        if bool(self._book.settings.variants.key) != self._has_variants:
            self._load()
        query = "SELECT * FROM changed_grades WHERE id > ? ORDER BY id"
        for change, name, student in self._book.db.execute(query, (self._seen,)).fetchall():
            grade, assignment = self._book.grade(student, name), self._of(name)
            assignment.remove(student)
            if grade:
                assignment.add(grade, self._has_variants)
            elif not assignment.students:
                del self.assignments[name]
            self._seen = change

    def _load(self) -> None:
        self._has_variants = bool(self._book.settings.variants.key)
        self._seen = self._book.value("SELECT max(id) FROM changed_grades") or 0
        self.assignments.clear()
        for name in self._book.assignments():
            for grade in self._book.grades(name):
                self._of(name).add(grade, self._has_variants)

    def _of(self, name: str) -> AssignmentIndex:
        if name not in self.assignments:
            self.assignments[name] = AssignmentIndex(name, self._key)
        return self.assignments[name]


def among(ordered: list[str], others: list[str]) -> list[str]:
    return list(filter(set(others).__contains__, ordered))


def marked_by(marker: str) -> str:
    return f"by:{marker}"


def having(item: int) -> str:
    return f"item:{item}"


def _without_details(grade: Grade) -> Grade:
    exercises = {
        name: replace(result, checks=[], notes=[], message="", output="", figure=b"")
        for name, result in grade.record.exercises.items()
    }
    return replace(grade, record=replace(grade.record, exercises=exercises))


def _answer(grade: Grade, name: str, has_variants: bool) -> Answer:
    record, result = grade.record, grade.record.exercises[name]
    # Not `answer_id`, which is short enough for a student to find another text that has it.
    text = " ".join(result.answer.split()) if result.rubric else result.answer
    # With their own numbers, one formula can be right for one student and wrong for the next.
    is_alone = has_variants and not (result.rubric and not any(map(str.isdigit, text)))
    same = text or record.sha256 or record.student, result.rubric, is_alone and record.student
    likeness = "like:" + blake2s(repr(same).encode(), digest_size=16).hexdigest()
    mark = next((each for each in grade.applied if each.exercise == name), None)
    comment = grade.comments.get(name, "")
    filters = [ALL, likeness, MARKED if mark else WAITING]
    if name in grade.changed:
        filters.append(CHANGED)
    if mark:
        earned = "full" if result.status == "passed" else "part" if result.score else "none"
        filters += earned, marked_by(mark.marker), *map(having, set(mark.items))
    return Answer(
        record.student,
        result.answer,
        likeness,
        mark,
        result.score,
        result.max_score,
        comment,
        tuple(filters),
    )
