"""`survivors.toml`: why each mutant that keeps its marks may do so."""

import json
from typing import Annotated, Literal

import msgspec

from mcrl_grader.audit.findings import StatisticalTest
from mcrl_grader.audit.mutation import Identity
from mcrl_grader.course.layout import Assignment
from mcrl_grader.course.source import dropped
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.files import read_toml

FILE = "survivors.toml"
PLACEHOLDER = "TODO"


class Survivor(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    exercise: str
    original: str
    mutated: str
    kind: Literal["equivalent", "below_threshold"]
    why: str
    occurrence: int = 1
    check: str = ""
    test: str = ""  # one of the check's tests; otherwise the keenest of them counts
    effect: Annotated[float, msgspec.Meta(ge=0)] | None = None

    @property
    def identity(self) -> Identity:
        return Identity(self.exercise, self.original, self.mutated, self.occurrence)

    def flaw(self, tests: list[StatisticalTest]) -> str:
        """Why this is no explanation, or "" if it is one."""
        if not self.why.strip() or PLACEHOLDER in self.why:
            return "its `why` is not filled in"
        if self.kind == "equivalent":
            return ""
        if self.effect is None or not self.check:
            return "below_threshold needs `check` and `effect`"
        if not tests:
            return "the exercise has no statistical test"
        own = [test for test in tests if test.check == self.check]
        if not own:
            advice = did_you_mean(self.check, dict.fromkeys(test.check for test in tests))
            return f"{self.check!r} is not a statistical check of the exercise. {advice}"
        named = [test.smallest_effect for test in own if self.test in ("", test.what)]
        if not named:
            return f"there is no such test. {did_you_mean(self.test, (t.what for t in own))}"
        if self.effect >= min(named):
            return f"its effect {self.effect:g} is not below the smallest effect, {min(named):.3g}"
        return ""


class _File(msgspec.Struct, forbid_unknown_fields=True):
    survivor: list[Survivor] = []


def read_survivors(assignment: Assignment) -> dict[Identity, Survivor]:
    path = assignment.folder / FILE
    survivors: dict[Identity, Survivor] = {}
    for entry in read_toml(path, _File).survivor:
        if entry.identity in survivors:
            raise UserError(f"{path} explains {describe(entry.identity)} twice.")
        survivors[entry.identity] = entry
    unset = dropped(assignment)
    return {key: entry for key, entry in survivors.items() if entry.exercise not in unset}


def describe(identity: Identity) -> str:
    return f"`{identity.original}` → `{identity.mutated}`"


def blank_entry(identity: Identity, comment: str) -> str:
    fields = identity._asdict() | {"kind": "equivalent", "why": PLACEHOLDER}
    if identity.occurrence == 1:
        del fields["occurrence"]
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items())
    return "\n".join([f"[[survivor]]  # {comment}", *lines])
