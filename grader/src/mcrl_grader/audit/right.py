"""Right solutions lose no mark, whatever the seed."""

import ast
import math
from dataclasses import asdict, astuple, replace
from operator import ne

from mcrl.values import plain
from mcrl.variants import OwnNumbers, variant
from mcrl_grader.audit.bench import Attempt
from mcrl_grader.audit.plan import Part
from mcrl_grader.audit.subject import Subject, accepted, marks
from mcrl_grader.course.modules import load_module
from mcrl_grader.course.public_data import own_numbers
from mcrl_grader.course.simulation import right_texts
from mcrl_grader.course.source import dropped
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.files import read_toml

LEAST_DEFINITIONS = 4
VARIANTS_FILE = "variants.toml"
SOLVERS_FILE = "variant_answers.py"
_VARIANT_EVERY = 4  # seeds
_KEY = "audit"
_MOST_LISTED = 3  # losses of one solution in one exercise


def audit_right_work(subject: Subject) -> None:
    texts, plan = right_texts(subject.assignment), subject.plan
    _count_definitions(subject, texts)
    seeds = range(plan.seed, plan.seed + math.ceil(plan.right_gradings / len(texts)))
    tried = [
        (file, Attempt(text, subject.exercises, seed))
        for seed in seeds
        for file, text in texts.items()
    ]
    if any(seed % _VARIANT_EVERY == 0 for seed in seeds):
        variants = _Variants(subject)
        tried = [
            (file, attempt if attempt.seed % _VARIANT_EVERY else variants.turned_on(attempt))
            for file, attempt in tried
        ]
    losses: dict[tuple[str, str], list[str]] = {}
    together = len(texts) if len(seeds) > plan.jobs else 1
    outcomes = subject.bench.run("right work", [attempt for _, attempt in tried], together)
    for (file, attempt), outcome in zip(tried, outcomes, strict=True):
        for name in attempt.exercises:
            row, result = subject.findings.exercises[name], outcome.results.get(name)
            row.gradings += 1
            if result and accepted(result):
                row.gradings_accepted += 1
                continue
            loss = f"{marks(result)}: {result.message}" if result else outcome.faults[name]
            again = subject.command(name, Part.right, "--seed", attempt.seed, "--gradings", 1)
            losses.setdefault((name, file), []).append(f"at seed {attempt.seed}, {loss}\n{again}")
    for (name, file), each in losses.items():
        listed = "\n".join(each[:_MOST_LISTED])
        subject.fall_short(name, f"{file} fails at {len(each)} of {len(seeds)} seeds:\n{listed}")


class _Variants:
    """Turns per-student numbers on, and puts them into the answers that depend on them."""

    def __init__(self, subject: Subject) -> None:
        self._own = own_numbers(subject.assignment)
        self._path = subject.assignment.folder / VARIANTS_FILE
        listed, unset = read_toml(self._path, dict[str, str]), dropped(subject.assignment)
        self._answers = {name: text for name, text in listed.items() if name not in unset}
        for name in self._answers:
            if name not in subject.source.exercises:
                advice = did_you_mean(name, subject.source.exercises)
                raise UserError(f"{self._path}: there is no exercise {name!r}. {advice}")
        path = subject.assignment.folder / SOLVERS_FILE
        defined = vars(load_module(subject.assignment, path.stem)) if path.is_file() else {}
        self._solvers = {name: defined[name] for name in subject.exercises if name in defined}
        probe = Attempt(subject.source.text, subject.exercises, subject.plan.seed)
        probe = replace(probe, student=_student_unlike_the_lesson(self._own), variants_key=_KEY)
        (outcome,) = subject.bench.run("variants", [probe])
        self._left_out = [
            name
            for name, result in outcome.results.items()
            if not accepted(result) and name not in self._answers | self._solvers
        ]
        subject.findings.remarks += [
            f"{name}: not tried with variants on, since {VARIANTS_FILE} has no answer for it"
            for name in self._left_out
        ]

    def turned_on(self, attempt: Attempt) -> Attempt:
        student = f"s{attempt.seed:03}"
        theirs = variant(student, _KEY, self._own)
        numbers = {key: f"({value})" for key, value in asdict(theirs).items()}
        try:
            own = [f"{name} = {text.format(**numbers)!r}" for name, text in self._answers.items()]
        except (LookupError, ValueError) as error:
            known = ", ".join(numbers)
            raise UserError(f"{self._path}: braces may only hold one of {known}.") from error
        own += [f"{name} = {plain(solve(theirs))!r}" for name, solve in self._solvers.items()]
        return replace(
            attempt,
            text="\n".join([attempt.text, *own]),
            exercises=tuple(name for name in attempt.exercises if name not in self._left_out),
            student=student,
            variants_key=_KEY,
        )


def _student_unlike_the_lesson(own: OwnNumbers) -> str:
    students = (f"s{number:03}" for number in range(1, 1000))
    lesson = astuple(variant("", "", own))
    return max(students, key=lambda s: sum(map(ne, astuple(variant(s, _KEY, own)), lesson)))


def _count_definitions(subject: Subject, texts: dict[str, str]) -> None:
    files = []
    for file, text in texts.items():
        try:
            files.append(_definitions(text))
        except SyntaxError as error:
            raise UserError(f"{file}.py, line {error.lineno}: {error.msg}") from error
    found = subject.findings
    for name, row in found.exercises.items():
        row.definitions = len({each[name] for each in files if name in each})
        if subject.source.exercises[name].is_function and row.definitions < LEAST_DEFINITIONS:
            (found.shortfalls if subject.is_built_in else found.remarks).append(
                f"{name}: different right definitions: {row.definitions}, "
                f"where {LEAST_DEFINITIONS} are wanted"
            )


def _definitions(text: str) -> dict[str, str]:
    """The code of each top-level name, without layout, comments, signature or docstring."""
    found = {}
    for node in ast.parse(text).body:
        match node:
            case ast.FunctionDef(name=name, body=body):
                code = body[1:] if ast.get_docstring(node) else body
                found[name] = "\n".join(map(ast.dump, code))
            case ast.ClassDef(name=name, body=body):
                found[name] = "\n".join(map(ast.dump, body))
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                found[name] = ast.dump(value)
    return found
