"""What code may make of a number, read from its bytecode.

An instruction's position is that of its expression, so the next one whose position encloses it is
what uses its value. Any use that is not known to be harmless counts as growth.
"""

import dis
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from types import CodeType

_Span = tuple[tuple[int, int], tuple[int, int]]

LITERALS = ("LOAD_CONST", "LOAD_SMALL_INT", "RETURN_CONST")
_STORES = ("STORE_FAST", "STORE_DEREF", "STORE_GLOBAL", "STORE_NAME")
_BOUNDING = {"COMPARE_OP", "BINARY_SUBSCR", "BUILD_SLICE", "BINARY_SLICE", "%", "[]"}
# Their numbers are places, bits, seeds or text.
_TAKE_NO_LENGTH = {
    *("round", "around", "getrandbits", "randbits", "randbytes", "urandom", "print"),
    *("seed", "reset", "default_rng", "Random", "RandomState", "SeedSequence", "PCG64"),
}


class Use(IntEnum):
    NO_LENGTH = 0
    BOUND = 1  # it may limit a length, but to no more than itself
    GROWS = 2


@lru_cache(maxsize=256)  # exercises share their helpers
def instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


class Uses:
    """Follows numbers through some code. Variables of one name count as one, in any scope."""

    def __init__(self, codes: Sequence[CodeType]) -> None:
        self._codes = codes
        self._harmless_calls = _TAKE_NO_LENGTH - {code.co_name for code in codes}

    def of_literal(self, code: CodeType, number: object) -> Use:
        steps = instructions(code)
        loads = [n for n, s in enumerate(steps) if s.opname in LITERALS and s.argval == number]
        return self._furthest(steps, loads, ())

    def of_variable(self, name: str, through: tuple[str, ...] = ()) -> Use:
        furthest = Use.NO_LENGTH
        for code in self._codes if name not in through else ():
            if name in (*code.co_names, *code.co_varnames, *code.co_cellvars, *code.co_freevars):
                steps = instructions(code)
                loads = [n for n, step in enumerate(steps) if _loads(step, name)]
                furthest = max(furthest, self._furthest(steps, loads, (*through, name)))
                if furthest is Use.GROWS:
                    break
        return furthest

    def _furthest(
        self, steps: list[dis.Instruction], loads: Iterable[int], through: tuple[str, ...]
    ) -> Use:
        return max((self._use(steps, at, through) for at in loads), default=Use.NO_LENGTH)

    def _use(self, steps: list[dis.Instruction], at: int, through: tuple[str, ...]) -> Use:
        load, later = steps[at], steps[at + 1 :]
        if load.opname == "RETURN_CONST" or isinstance(load.argval, tuple):  # two steps in one
            return Use.GROWS
        if later[0].opname in _STORES:
            return self.of_variable(later[0].argval, through)
        inner = _span(load)
        outer = next((span for span in map(_span, later) if _encloses(span, inner)), None)
        if outer is None:
            return Use.GROWS
        users = {_operation(step) for step in later if _span(step) == outer}
        if users & _BOUNDING:
            # `steps / len(states) > 20` multiplies by another route.
            divides = any(
                step.argrepr == "//" or (step.argrepr == "/" and _encloses(outer, _span(step)))
                for step in steps
            )
            return Use.GROWS if divides else Use.BOUND
        if users & {"CALL", "CALL_KW"}:
            callee = [step for step in steps[:at] if _names_start_of(step, outer)][-1:]
            if callee and callee[0].argval in self._harmless_calls:
                return Use.NO_LENGTH
        return Use.GROWS


def _loads(step: dis.Instruction, name: str) -> bool:
    if "LOAD" not in step.opname or step.opname in (*LITERALS, "LOAD_CLOSURE"):
        return False
    return name in (step.argval if isinstance(step.argval, tuple) else (step.argval,))


def _operation(step: dis.Instruction) -> str:
    return step.argrepr if step.opname == "BINARY_OP" else step.opname


def _names_start_of(step: dis.Instruction, call: _Span) -> bool:
    span = _span(step)
    return span is not None and span[0] == call[0] and isinstance(step.argval, str)


def _span(step: dis.Instruction) -> _Span | None:
    match step.positions:
        case (int(line), int(last_line), int(column), int(last_column)):
            return (line, column), (last_line, last_column)
    return None


def _encloses(outer: _Span | None, inner: _Span | None) -> bool:
    if outer is None or inner is None or outer == inner:
        return False
    return outer[0] <= inner[0] and inner[1] <= outer[1]
