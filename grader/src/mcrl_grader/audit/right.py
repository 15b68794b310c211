"""Right solutions lose no mark, whatever the seed."""

import ast
import math
from dataclasses import asdict, astuple, replace
from operator import ne

from mcrl.values import plain
from mcrl.variants import OwnNumbers, variant
from mcrl_grader.audit.bench import Grading
from mcrl_grader.audit.context import Audit, accepted, marks
from mcrl_grader.audit.plan import Part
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


def audit_right_work(audit: Audit) -> None:
    texts, plan = right_texts(audit.assignment), audit.plan
    _count_definitions(audit, texts)
    seeds = range(plan.seed, plan.seed + math.ceil(plan.right_gradings / len(texts)))
    tried = [
        (file, Grading(text, audit.exercises, seed))
        for seed in seeds
        for file, text in texts.items()
    ]
    if any(seed % _VARIANT_EVERY == 0 for seed in seeds):
        variants = _Variants(audit)
        tried = [
            (file, grading if grading.seed % _VARIANT_EVERY else variants.turned_on(grading))
            for file, grading in tried
        ]
    losses: dict[tuple[str, str], list[str]] = {}
    together = len(texts) if len(seeds) > plan.jobs else 1
    outcomes = audit.bench.run("right work", [grading for _, grading in tried], together)
    for (file, grading), outcome in zip(tried, outcomes, strict=True):
        for name in grading.exercises:
            row, result = audit.findings.exercises[name], outcome.results.get(name)
            row.gradings += 1
            if result and accepted(result):
                row.gradings_accepted += 1
                continue
            loss = f"{marks(result)}: {result.message}" if result else outcome.faults[name]
            again = audit.command(name, Part.right, "--seed", grading.seed, "--gradings", 1)
            losses.setdefault((name, file), []).append(f"at seed {grading.seed}, {loss}\n{again}")
    for (name, file), each in losses.items():
        listed = "\n".join(each[:_MOST_LISTED])
        audit.fall_short(name, f"{file} fails at {len(each)} of {len(seeds)} seeds:\n{listed}")


class _Variants:
    """Turns per-student numbers on, and puts them into the answers that depend on them."""

    def __init__(self, audit: Audit) -> None:
        self._own = own_numbers(audit.assignment)
        self._path = audit.assignment.folder / VARIANTS_FILE
        listed, unset = read_toml(self._path, dict[str, str]), dropped(audit.assignment)
        self._answers = {name: text for name, text in listed.items() if name not in unset}
        for name in self._answers:
            if name not in audit.source.exercises:
                advice = did_you_mean(name, audit.source.exercises)
                raise UserError(f"{self._path}: there is no exercise {name!r}. {advice}")
        path = audit.assignment.folder / SOLVERS_FILE
        defined = vars(load_module(audit.assignment, path.stem)) if path.is_file() else {}
        self._solvers = {name: defined[name] for name in audit.exercises if name in defined}
        probe = Grading(audit.source.text, audit.exercises, audit.plan.seed)
        probe = replace(probe, student=_student_unlike_the_lesson(self._own), variants_key=_KEY)
        (outcome,) = audit.bench.run("variants", [probe])
        self._left_out = [
            name
            for name, result in outcome.results.items()
            if not accepted(result) and name not in self._answers | self._solvers
        ]
        audit.findings.remarks += [
            f"{name}: not tried with variants on, since {VARIANTS_FILE} has no answer for it"
            for name in self._left_out
        ]

    def turned_on(self, grading: Grading) -> Grading:
        student = f"s{grading.seed:03}"
        theirs = variant(student, _KEY, self._own)
        numbers = {key: f"({value})" for key, value in asdict(theirs).items()}
        try:
            own = [f"{name} = {text.format(**numbers)!r}" for name, text in self._answers.items()]
        except (LookupError, ValueError) as error:
            known = ", ".join(numbers)
            raise UserError(f"{self._path}: braces may only hold one of {known}.") from error
        own += [f"{name} = {plain(solve(theirs))!r}" for name, solve in self._solvers.items()]
        return replace(
            grading,
            text="\n".join([grading.text, *own]),
            exercises=tuple(name for name in grading.exercises if name not in self._left_out),
            student=student,
            variants_key=_KEY,
        )


def _student_unlike_the_lesson(own: OwnNumbers) -> str:
    students = (f"s{number:03}" for number in range(1, 1000))
    lesson = astuple(variant("", "", own))
    return max(students, key=lambda s: sum(map(ne, astuple(variant(s, _KEY, own)), lesson)))


def _count_definitions(audit: Audit, texts: dict[str, str]) -> None:
    files = []
    for file, text in texts.items():
        try:
            files.append(_definitions(text))
        except SyntaxError as error:
            raise UserError(f"{file}.py, line {error.lineno}: {error.msg}") from error
    found = audit.findings
    for name, row in found.exercises.items():
        row.definitions = len({each[name] for each in files if name in each})
        if audit.source.exercises[name].is_function and row.definitions < LEAST_DEFINITIONS:
            (found.shortfalls if audit.is_built_in else found.remarks).append(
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
