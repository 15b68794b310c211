"""Checks of batch Monte Carlo and batch TD(0)."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

from mcrl.mdp import Episode, State
from mcrl_grader.api import Case, CodeRaised, Draw, Student, check, difference
from mcrl_grader.suites.shared import caps
from mcrl_reference import bootstrapping, estimators

_STATES: tuple[Sequence[State], ...] = ("ABCD", range(4), [(0, 0), (0, 1), (1, 0), (2, 1)])
_GAMMAS = (1.0, 0.5, 0.9, 0.0, 0.99)
_DIVERGED = 1e6
Method = Callable[[Sequence[Episode], float], Mapping[State, Fraction]]


def _in_floats(method: Method) -> Callable[[list[Episode], float], dict[State, float]]:
    return lambda *given: {state: float(value) for state, value in method(*given).items()}


def _batch(draw: Draw, route: Callable[[Sequence[State]], Sequence[State]]) -> Case:
    states = draw.choice(_STATES)
    episodes = [
        [(state, draw.integer(0, 1), draw.integer(-20, 20) / 4) for state in route(states)]
        for _ in range(draw.integer(1, draw.size + 1))
    ]
    return {"episodes": episodes, "gamma": draw.choice(_GAMMAS)}


def _without_cycles(draw: Draw) -> Case:
    return _batch(draw, lambda states: [s for s in states if draw.integer(0, 1)] or states)


def _with_cycles(draw: Draw) -> Case:
    length = min(8, draw.size + 2)
    return _batch(
        draw, lambda states: [draw.choice(states) for _ in range(draw.integer(1, length))]
    )


def _long_log(draw: Draw) -> Case:
    return {"episodes": [[step] for step in caps.rising_episode(draw)], "gamma": 0.5}


def _long_episode(draw: Draw) -> Case:
    return {"episodes": [caps.rising_episode(draw)], "gamma": 0.5}


def _long_batch_fault(bootstraps: bool, case: Case, got: Any) -> str | None:
    """Both methods have a closed form where there is one state."""
    episodes, gamma = case.values()
    rewards = [reward for steps in episodes for _, _, reward in steps]
    if bootstraps:
        value = sum(rewards) / (len(rewards) - gamma * (len(rewards) - len(episodes)))
    else:
        value = estimators.every_visit_prediction(episodes, gamma)["A"]
    # Sweeps with a constant step size diverge on enough visits, which is no cap.
    found = got.get("A") if isinstance(got, dict) else None
    if isinstance(found, float) and not abs(found) < _DIVERGED:
        return None
    return difference({"A": value}, got, scale=10 * value)


def _expect_no_cap(student: Student, *, bootstraps: bool) -> None:
    def outlast(student: Student, size: int) -> None:
        for generate in (_long_log, _long_episode):
            judge = partial(_long_batch_fault, bootstraps)
            with suppress(CodeRaised):  # right sweeps may well say that they diverge
                student.verify(generate, judge, cases=1, longest=size)

    student.past_caps(outlast)


@check("batch_monte_carlo", points=1)
def test_batch_monte_carlo(student: Student) -> None:
    """Each state's Monte Carlo errors add up to 0.

    Every visit counts, also a second one in the same episode.
    """
    student.replay(_with_cycles, _in_floats(bootstrapping.batch_monte_carlo), cases=24, longest=20)
    _expect_no_cap(student, bootstraps=False)


@check("batch_td", points=1)
def test_batch_td_without_cycles(student: Student) -> None:
    """Where no state can be reached from itself, each state's TD errors add up to 0.

    The value after an episode's last step is 0. A move that occurs twice counts twice.
    """
    student.replay(_without_cycles, _in_floats(bootstrapping.batch_td), cases=16, longest=6)


@check("batch_td", points=2)
def test_batch_td_with_cycles(student: Student) -> None:
    """Where states recur, each state's TD errors add up to 0.

    A fixed number of sweeps may stop short. Solve the equations, or sweep until nothing moves.
    """
    student.replay(_with_cycles, _in_floats(bootstrapping.batch_td), cases=20, longest=20)
    _expect_no_cap(student, bootstraps=True)


@check("why_td_differs", points=2)
def test_why_td_differs(student: Student) -> None:
    """The answer says what TD assumes, why that usually helps, and when it does harm."""
    student.review(
        "An unlucky sample is no answer to the last part, which is about unlimited data.",
        items={
            "TD takes what follows a state to be the same however it was reached.": 0.25,
            "So it pools all visits to a later state, and that lowers the variance.": 0.25,
            "A problem where this fails, such as two situations that share one state, so that TD "
            "stays biased and Monte Carlo does not.": 0.5,
        },
    )
