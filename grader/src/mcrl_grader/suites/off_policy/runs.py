"""Tables of estimates from repeated runs, and their errors and variances."""

import numpy as np

from mcrl.mdp import State
from mcrl_grader.api import Case, Draw, Expected, show
from mcrl_grader.suites.shared import caps
from mcrl_grader.suites.shared import episodes as plain

Table = dict[State, float]
READABLE_RUNS = 12


def _tables(draw: Draw, among: list[State], count: int, gaps: bool) -> list[Table]:
    """Estimates in any order of states. With `gaps`, the last table lacks one, and others may."""
    # Many runs hold small values that rounding would lose.
    unit = 1 if draw.size <= READABLE_RUNS else 1e-5 / 7
    tables = [
        {
            s: plain.reward(draw) * unit
            for s in draw.shuffled(among)
            if not gaps or draw.integer(0, 3)
        }
        for _ in range(count)
    ]
    if gaps:
        tables[-1].pop(among[0], None)
    return tables


def _states(draw: Draw, gaps: bool) -> tuple[list[State], list[State]]:
    """The states that the tables hold, and those asked about. With `gaps`, they may differ."""
    among = plain.states(draw)[: 4 if draw.size <= READABLE_RUNS else 2]
    if gaps and len(among) > 1:
        return draw.choice(((among, among), (among[:-1], among), (among, among[:-1])))
    return among, among


def full_runs(draw: Draw, gaps: bool = False) -> Case:
    (held, asked), checkpoints = _states(draw, gaps), draw.integer(1, min(4, draw.size + 1))
    runs = [_tables(draw, held, checkpoints, gaps) for _ in range(draw.size)]
    (truth,) = _tables(draw, asked, 1, gaps=False)
    if draw.size % 3 == 0:
        truth[asked[0]] = 0.0
    return {"estimates": runs, "truth": truth}


def runs_with_gaps(draw: Draw) -> Case:
    return full_runs(draw, gaps=True)


def many_runs(draw: Draw) -> Case:
    return {"estimates": [[{"A": value}] for value in caps.rising(draw)], "truth": {"A": 0.5}}


def many_checkpoints(draw: Draw) -> Case:
    return {"estimates": [[{"A": value} for value in caps.rising(draw)]], "truth": {"A": 0.5}}


def mse(estimates: list[list[Table]], truth: Table) -> Expected:
    values = np.array([[[v.get(s, 0.0) for s in truth] for v in run] for run in estimates])
    squares = (values - list(truth.values())) ** 2
    curves = dict(zip(truth, squares.mean(axis=0).T.tolist(), strict=True))
    return Expected(curves, scale=float(np.square(values).max()))


def full_tables(draw: Draw, gaps: bool = False) -> Case:
    held, asked = _states(draw, gaps)
    return {"estimates": _tables(draw, held, 1 + draw.size, gaps), "states": asked}


def tables_with_gaps(draw: Draw) -> Case:
    return full_tables(draw, gaps=True)


def many_tables(draw: Draw) -> Case:
    return {"estimates": [{"A": value} for value in caps.rising(draw)], "states": ["A"]}


def variances(estimates: list[Table], states: list[State]) -> Expected:
    values = np.array([[table.get(state, 0.0) for state in states] for table in estimates])
    spread = dict(zip(states, values.var(axis=0, ddof=1).tolist(), strict=True))
    return Expected(spread, scale=float(np.square(values).max()))


def unseen_state(draw: Draw) -> Case:
    case = full_tables(draw)
    for table in case["estimates"]:
        del table[case["states"][-1]]
    return case


def state_left_out(case: Case, got: dict[State, float]) -> str | None:
    """A comparison of tables reads an absent entry as 0, but the plots need every state."""
    absent = [state for state in case["states"] if state not in got]
    return f"state {show(absent[0])} has no entry" if absent else None
