"""From a kind and a seed to a pool of multiple-choice questions."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import combinations
from random import Random
from typing import NamedTuple

from mcrl_grader.errors import UserError
from mcrl_grader.quiz.api import Kind, Mistake, Problem, Redraw, Value
from mcrl_grader.quiz.cues import N_CHOICES, Look, Tally
from mcrl_grader.quiz.notation import as_html, as_text, number, printed

LETTERS = "ABCD"
MOST_DIGITS = 4
LARGEST_DENOMINATOR = 16

_MOST_DRAWS = 3000  # for one question
_MOST_PROBLEMS = 12  # usable ones, compared for one question
_MOST_SELECTIONS = 10  # of wrong choices, compared for one problem
_MOST_REPEATS = 40  # in one search, before the kind counts as used up
_LEVEL = 16.0  # an imbalance that needs no further search
_WARM_UP = 12  # questions thrown away, so that the first one kept is levelled too


class Choice(NamedTuple):
    text: str
    feedback: str


@dataclass(frozen=True)
class Question:
    kind: Kind
    text: str
    html: str
    choices: list[Choice]
    key: int  # the right choice's place
    steps: list[str]

    @property
    def letter(self) -> str:
        return LETTERS[self.key]

    @property
    def answer(self) -> str:
        return self.choices[self.key].text


@dataclass(frozen=True)
class Pool:
    """One kind's question for each version."""

    kind: Kind
    questions: list[Question]
    telling_cue: str  # one that finds the key well beyond chance, if there is any


class _Candidate(NamedTuple):
    problem: Problem
    text: str
    wrong: tuple[Mistake, ...]
    tally: Tally


def generator(*labels: object) -> Random:
    """A generator whose draws say nothing about the labels, or about any other generator."""
    return Random(sha256(repr(labels).encode()).digest())


def draw_pool(kind: Kind, seed: int | str, size: int, practice: Sequence[Question] = ()) -> Pool:
    """`size` questions, none of them in `practice`. A larger pool starts with the same ones."""
    barred = {question.text for question in practice}
    familiar = {question.answer for question in practice}
    tally = Tally()
    used: set[str] = set()
    questions = []
    for place in range(-_WARM_UP, size):
        rng = generator(seed, kind.name, place)
        chosen = _least_telling(_usable_problems(kind, rng, barred, used), rng, tally, familiar)
        tally = chosen.tally
        if place >= 0:
            used.add(chosen.text)
            questions.append(_question(kind, chosen, rng))
    cue, excess = tally.strongest()
    return Pool(kind, questions, cue if excess > 5 + size / 10 else "")


def is_friendly(value: Value) -> bool:
    """Whether a value is text, a short decimal or a simple fraction."""
    if isinstance(value, str):
        return True
    text = number(value)
    if "/" in text and value.denominator > LARGEST_DENOMINATOR:
        return False
    return sum(map(str.isdigit, text)) <= MOST_DIGITS


def _usable_problems(
    kind: Kind, rng: Random, barred: Collection[str], used: set[str]
) -> Iterator[tuple[Problem, str, list[Mistake]]]:
    """Problems with their texts and possible wrong choices. `used` is emptied once all are."""
    refusals: Counter[str] = Counter()
    found = repeats = 0
    for _ in range(_MOST_DRAWS):
        try:
            problem = kind.draw(rng)
            if not isinstance(problem, Problem) or isinstance(problem.text, str):
                raise TypeError("A kind returns a Problem, whose text is a list of paragraphs.")
            wrong = _wrong_choices(problem)
            text = as_text(problem.text)
            if text in barred:
                raise Redraw("the question is on the practice page")
        except Redraw as reason:
            refusals[str(reason) or "it raised Redraw"] += 1
            continue
        if text in used:
            repeats += 1
            if repeats < _MOST_REPEATS:
                continue
            used.clear()
        yield problem, text, wrong
        found += 1
        if found == _MOST_PROBLEMS:
            return
    if found:
        return
    if repeats:
        used.clear()
        yield from _usable_problems(kind, rng, barred, used)
        return
    raise UserError(
        f"The kind {kind.name} gave no usable question in {_MOST_DRAWS:,} draws. Most often, "
        f"{refusals.most_common(1)[0][0]}. Let it draw other numbers, or list more mistakes."
    )


def _wrong_choices(problem: Problem) -> list[Mistake]:
    """The friendly values that exactly one mistake gives, so that the feedback is true."""
    if not is_friendly(problem.answer):
        raise Redraw("the answer is not a friendly number")
    answer = printed(problem.answer)
    by_text: dict[str, list[Mistake]] = {}
    for value, feedback in problem.mistakes:
        text = printed(value)
        if text == answer:
            raise Redraw("a mistake gives the right answer")
        by_text.setdefault(text, []).append((value, feedback))
    wrong = [first for first, *others in by_text.values() if not others and is_friendly(first[0])]
    if len(wrong) < N_CHOICES - 1:
        raise Redraw("fewer than three mistakes give friendly values of their own")
    return wrong


def _least_telling(
    problems: Iterator[tuple[Problem, str, list[Mistake]]],
    rng: Random,
    tally: Tally,
    familiar: Collection[str],
) -> _Candidate:
    candidates = []
    for problem, text, wrong in problems:
        key = Look.of(problem.answer, familiar)
        looks = {mistake: Look.of(mistake[0], familiar) for mistake in wrong}
        selections = list(combinations(wrong, N_CHOICES - 1))
        for selection in rng.sample(selections, min(len(selections), _MOST_SELECTIONS)):
            after = tally.after([key, *(looks[mistake] for mistake in selection)])
            candidates.append(_Candidate(problem, text, selection, after))
        best = min(candidates, key=lambda candidate: candidate.tally.imbalance)
        if best.tally.imbalance <= max(_LEVEL, tally.imbalance):
            break
    return best


def _question(kind: Kind, chosen: _Candidate, rng: Random) -> Question:
    problem = chosen.problem
    choices = [Choice(printed(value), feedback) for value, feedback in chosen.wrong]
    if isinstance(problem.steps, str) or not all(
        isinstance(line, str) for line in (*problem.steps, *(each.feedback for each in choices))
    ):
        raise TypeError("The steps are a list of lines, and a mistake is (value, sentence).")
    rng.shuffle(choices)
    key = rng.randrange(N_CHOICES)
    choices.insert(key, Choice(printed(problem.answer), "Right."))
    return Question(kind, chosen.text, as_html(problem.text), choices, key, list(problem.steps))
