"""Answers that took no work earn nothing, and answers of odd shapes never break the grader."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import NamedTuple

from mcrl_grader.audit.bench import Grading
from mcrl_grader.audit.context import Audit, marks
from mcrl_grader.course.source import Definition, Source, stub_text

# Each answer is a Python expression. A function's may use its `arguments`.
# The short audit takes the first few of each list.
_VALUES = ["'0'", "'1'", "''", "[]", "0", "1", "True", "False", "float('nan')", "{}", "0.5"]
_VALUES += ["['0']", "[0.0, 0.0]"]
_RETURNS = [
    "0",
    "True",
    "[]",
    "{}",
    "float('nan')",
    "arguments[0]",
    "filled(arguments[0], 0.0)",
    "{step[0]: 0.0 for episode in arguments[0] for step in episode}",
    "{state: [0.0] * arguments[0].action_space.n for state in arguments[0].states}",
    "1",
    "False",
    "''",
    "None",
    "arguments[-1]",
    "filled(arguments[1], 0.0)",
    "filled(arguments[0], 1.0)",
    "[0.0] * len(arguments[0])",
    "[1.0] * len(arguments[0])",
    "[1 / len(arguments[0])] * len(arguments[0])",
    "(0, False)",
]
_JUNK = [
    "[[[], {}], {'a': [None]}, 'x']",
    "{'wrong': 1.0, (9, 9): [1.0], None: {}}",
    "[(None, 'a', [])]",
    "[1e308, -1e308]",
    "2**63",
    "10**400",
    "float('inf')",
    "b'bytes'",
    "object()",
]
# The solution's own result with one thing spoilt reaches further into a check than junk does.
_SPOILT = [
    "filled(result, float('nan'))",
    "filled(result, 1e308)",
    "filled(result, -1)",
    "filled(result, 0)",
    "filled(result, 2**63)",
    "filled(result, 'x')",
    "filled(result, None)",
    "filled(result, [])",
    "{str(key) + '?': item for key, item in result.items()}",
    "dict(list(result.items())[1:]) if isinstance(result, dict) else result[1:]",
    "{key: item[1:] for key, item in result.items()}",
    "[result, result]",
]
_SHORT_TRIVIAL, _SHORT_JUNK, _SHORT_SPOILT = 10, 2, 1

_FILLED = """
def filled(value, leaf):
    if isinstance(value, dict):
        return {key: filled(item, leaf) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [filled(item, leaf) for item in value]
    return leaf
"""
_SPOILERS = """
def spoilt(result):
    return {answer}

def spoiling(function, running=[]):
    def outermost_spoilt(*arguments, **named):
        running.append(function)
        try:
            result = function(*arguments, **named)
        finally:
            running.pop()
        return result if running else spoilt(result)
    return outermost_spoilt

def with_spoilt_methods(kind):
    for name, method in list(vars(kind).items()):
        if name[0] != "_" and type(method) is type(spoiling):
            setattr(kind, name, spoiling(method))
    return kind
"""
_CLASS = """
class {name}:
    def __init__(self, *arguments):
        pass

    def __getattr__(self, method):
        return lambda *arguments: {answer}
"""


class _Submission(NamedTuple):
    text: str
    answers: dict[str, str]  # by exercise
    may_earn: bool = False
    calls_helpers: bool = False  # then explaining would grade it again, slowly, with right ones


def audit_trivial_answers(audit: Audit) -> None:
    submissions, plan = list(_submissions(audit)), audit.plan
    gradings = [
        Grading(
            each.text,
            tuple(each.answers),
            plan.seed,
            explain=not (plan.short or each.calls_helpers),
        )
        for each in submissions
    ]
    outcomes = audit.bench.run("trivial answers", gradings)
    for submission, outcome in zip(submissions, outcomes, strict=True):
        for name, answer in submission.answers.items():
            row = audit.findings.exercises[name]
            row.trivial += 1
            if name in outcome.faults:
                audit.fall_short(name, f"the answer `{answer}` causes a {outcome.faults[name]}")
            elif outcome.results[name].score and not submission.may_earn:
                audit.fall_short(name, f"the answer `{answer}` {marks(outcome.results[name])}")
            else:
                row.trivial_refused += 1


def _submissions(audit: Audit) -> Iterator[_Submission]:
    """Each gives one kind of answer to every exercise at once."""
    names, source, short = audit.exercises, audit.source, audit.plan.short
    yield _Submission(stub_text(audit.assignment), dict.fromkeys(names, "as in the stub"))
    for returned, value in islice(
        zip_longest(_RETURNS, _VALUES), _SHORT_TRIVIAL if short else None
    ):
        answers = {
            name: answer
            for name in names
            if (answer := returned if source.exercises[name].is_function else value)
            and not _is_the_solution(source, name, answer)
        }
        yield _Submission(_answering(source, answers), answers)
    for junk in _JUNK[: _SHORT_JUNK if short else None]:
        answers = dict.fromkeys(names, junk)
        yield _Submission(_answering(source, answers), answers, may_earn=True)
    for answer in _SPOILT[: _SHORT_SPOILT if short else None]:
        answers = dict.fromkeys(names, answer)
        yield _Submission(_spoiling(source, answer), answers, may_earn=True, calls_helpers=True)


def _answering(source: Source, answers: dict[str, str]) -> str:
    definitions = (_definition(source.exercises[name], answer) for name, answer in answers.items())
    return "\n".join([_FILLED, *definitions])


def _definition(exercise: Definition, answer: str) -> str:
    if exercise.is_class:
        return _CLASS.format(name=exercise.name, answer=answer)
    if exercise.is_function:
        return f"def {exercise.name}(*arguments):\n    return {answer}"
    return f"{exercise.name} = {answer}"


def _spoiling(source: Source, answer: str) -> str:
    lines = source.text.split("\n")
    for name, found in reversed(source.exercises.items()):
        if found.is_function:
            decorator = "@with_spoilt_methods" if found.is_class else "@spoiling"
            lines.insert(found.first_line - 1, decorator)
        else:
            lines[found.span] = [f"{name} = spoilt({ast.unparse(_value(source, name))})"]
    return "\n".join([_FILLED, _SPOILERS.format(answer=answer), *lines])


def _value(source: Source, name: str) -> ast.expr:
    (statement,) = ast.parse("\n".join(source.text.split("\n")[source.exercises[name].span])).body
    assert isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value
    return statement.value


def _is_the_solution(source: Source, name: str, answer: str) -> bool:
    if source.exercises[name].is_function:
        return False
    with suppress(ValueError):
        return _plainest(ast.literal_eval(answer)) == _plainest(
            ast.literal_eval(_value(source, name))
        )
    return False


def _plainest(value: object) -> object:
    """One form for 1, 1.0, "1" and ["1"]."""
    if isinstance(value, list) and len(value) == 1:
        return _plainest(value[0])
    with suppress(ValueError):
        return float(value) if isinstance(value, str) else value
    return value
