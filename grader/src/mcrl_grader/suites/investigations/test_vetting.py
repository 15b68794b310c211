"""The check of a student's own tests."""

from typing import Literal

from mcrl.envs.witnesses import Input, Unusable, read_inputs
from mcrl.mdp import State
from mcrl_grader.api import Draw, Student, Wrong, check, show

from .black_boxes import ACCURACY, RIGHT, WRONG, results

_BOXES = [*RIGHT, *WRONG]
Tables = list[dict[State, float]]  # one estimator's V for each input


def _order(draw: Draw) -> list[int]:
    """Each estimator comes twice, so that verdicts which are guessed contradict one another."""
    return draw.shuffled(2 * list(range(len(_BOXES))))


def _largest_error(tables: Tables, right: Tables) -> tuple[float, str]:
    errors = (
        (abs(table.get(state, 0.0) - value), number, state, table.get(state, 0.0), value)
        for number, (table, truth) in enumerate(zip(tables, right, strict=True), 1)
        for state, value in truth.items()
    )
    size, number, state, got, value = max(errors, key=lambda error: error[0])
    return size, f"On input {number} it gave V({show(state)}) = {got:.10g}, and not {value:.10g}."


def _why_right(inputs: list[Input], tables: Tables) -> str:
    visited = [{step[0] for steps in given["episodes"] for step in steps} for given in inputs]
    habit = ""
    if any(seen - set(table) for table, seen in zip(tables, visited, strict=True)):
        habit = " It leaves out the states whose total weight is 0."
    elif any(set(table) - seen for table, seen in zip(tables, visited, strict=True)):
        habit = " It gives 0 for the states that no episode visits."
    return f"Its values are within {ACCURACY:g} of the exact ones.{habit}"


@check("vet_estimator", points=10)
def test_verdicts(student: Student) -> None:
    """Every right estimator is accepted, and every wrong one is rejected.

    Give each thing that the definition speaks of an input on which it matters, at both extremes.
    """
    try:
        inputs = read_inputs(student.call(trials=[]))
    except Unusable as fault:
        raise Wrong(str(fault)) from fault
    outputs: list[Tables] = [*map(list, zip(*(results(_BOXES, g) for g in inputs), strict=True))]
    order = student.prepare(_order)
    cases = [{"trials": list(zip(inputs, outputs[box], strict=True))} for box in order]
    verdicts: dict[int, bool] = {}
    for box, verdict in zip(order, student.call_each(cases, bool | Literal[0, 1]), strict=True):
        if verdicts.setdefault(box, bool(verdict)) != verdict:
            raise Wrong(
                "The same trials were accepted once and rejected once, so no marks are given. "
                "A verdict must depend on the trials alone."
            )
    for box in range(len(RIGHT)):
        if not verdicts[box]:
            reason = _why_right(inputs, outputs[box])
            message = f"A right estimator was rejected, so no marks are given. {reason}"
            raise Wrong(message, example={"its results": outputs[box]})

    errors = {
        box: _largest_error(outputs[box], outputs[0]) for box in range(len(RIGHT), len(_BOXES))
    }
    exposed = [box for box, (size, _) in errors.items() if size > ACCURACY]
    excused = [errors[box] for box in exposed if verdicts[box]]
    caught = len(exposed) - len(excused)
    if caught < len(WRONG):
        message = f"Your tests catch {caught} of the {len(WRONG)} wrong estimators."
        if hidden := len(WRONG) - len(exposed):
            message += f" None of your inputs brings out the bug in {hidden} of them."
        if excused:
            message += f" You accepted {len(excused)} whose results were wrong. Here is one. "
            message += max(excused)[1]
        raise Wrong(message, credit=caught / len(WRONG))
