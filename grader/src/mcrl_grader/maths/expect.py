"""The checks that suites call with the plain value of a student's variable."""

from collections.abc import Collection, Hashable, Mapping

from mcrl.maths import Line, NotAnAnswer, read_answer
from mcrl.maths.markup import restore_backslashes
from mcrl.maths.tokens import MAX_LENGTH
from mcrl_grader.errors import NeedsReview, Wrong
from mcrl_grader.maths import process
from mcrl_grader.maths.question import Domain, Question

SHOWN = 300


def expect_answer(
    answer: object,
    expected: Hashable,
    symbols: Mapping[str, Domain],
    *,
    closed_form: bool = True,
    given: Mapping[str, str] | None = None,
) -> None:
    """Return if `answer` is proved equal to `expected`; else raise Wrong or NeedsReview.

    `expected` is typed maths, a Derived or a sympy expression. `given` defines some of the symbols
    by the others, as in {"pi2": "1 - pi1"}.
    """
    _mark(answer, _question(expected, symbols, given)._replace(closed_form=closed_form))


def expect_working(
    lines: object,
    start: Hashable,
    result: Hashable,
    symbols: Mapping[str, Domain],
    *,
    given: Mapping[str, str] | None = None,
    without: Collection[str] | None = None,
    start_is_given: bool = False,
) -> None:
    """Return if `lines` lead from `start` to a final form; else raise Wrong or NeedsReview.

    A final form has no sum, product, derivative or limit, and no symbol of `without`: by default,
    those that `start` has and `result` lacks. If `start` has none of these, the task is to
    simplify: a final form is multiplied out, or at least halfway to the size of `result`.
    With `start_is_given`, a copy of `start` is no step, so some line must lie between the two.
    """
    cancelled = None if without is None else tuple(sorted(without))
    question = _question(result, symbols, given)
    _mark(lines, question._replace(start=start, without=cancelled, start_is_given=start_is_given))


def _question(
    result: Hashable, symbols: Mapping[str, Domain], given: Mapping[str, str] | None
) -> Question:
    return Question(tuple(sorted(symbols.items())), result, tuple((given or {}).items()))


def _mark(answer: object, question: Question) -> None:
    is_working = question.start is not None
    try:
        lines = read_answer(answer, dict(question.domains), working=is_working)
    except NotAnAnswer as error:
        raise Wrong(str(error)) from None
    if not is_working and lines[0].problem:
        raise Wrong(f"Your answer cannot be read:\n{lines[0].problem}")
    mark = process.mark(question, tuple(lines))
    if mark.outcome == "right":
        return
    readings = "".join(f"\n{_reading(line, is_working)}" for line in mark.about)
    if mark.outcome == "review":
        message = f"{mark.message} An instructor will mark it.{readings}"
        raise NeedsReview(message, answer=_as_typed(answer))
    raise Wrong(mark.message + readings, credit=mark.credit)


def _reading(line: Line, is_working: bool) -> str:
    subject = f"Line {line.number}" if is_working else "It"
    text = line.text if len(line.text) <= SHOWN else f"{line.text[:SHOWN]} ..."
    return f"{subject} was read as: {text}\n{line.doubt}".rstrip()


def _as_typed(answer: object) -> str:
    items = answer if isinstance(answer, list | tuple) else [answer]
    return "\n".join(restore_backslashes(str(item))[: 4 * MAX_LENGTH] for item in items)
