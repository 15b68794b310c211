"""Hypothesis strategies for the chapter's headline properties."""

from hypothesis import strategies as st

from mcrl_grader.api import Case, Draw
from mcrl_grader.suites.shared.off_policy_cases import Tiny, tiny

seeds = st.integers(0, 2**16)


def hundredths(low: int, high: int) -> st.SearchStrategy[float]:
    return st.integers(low, high).map(lambda number: number / 100)


@st.composite
def one_soft_episode(draw: st.DrawFn) -> Case:
    """The arguments of an off-policy estimator: one episode, whose weights are all positive."""
    states, n_actions = "ABCD"[: draw(st.integers(1, 4))], draw(st.integers(2, 3))
    weights = st.lists(st.integers(1, 9), min_size=n_actions, max_size=n_actions)
    row = weights.map(lambda each: tuple(weight / sum(each) for weight in each))
    policy = st.tuples(*[row] * len(states)).map(lambda rows: dict(zip(states, rows, strict=True)))
    step = st.tuples(
        st.sampled_from(states), st.integers(0, n_actions - 1), st.integers(-9, 9).map(float)
    )
    return {
        "episodes": [draw(st.lists(step, min_size=1, max_size=8))],
        "target": draw(policy),
        "behavior": draw(policy),
        "gamma": draw(st.sampled_from((1.0, 0.5, 0.9))),
    }


@st.composite
def tiny_problem(draw: st.DrawFn) -> Tiny:
    """An MDP of two or three states without loops, with a target and a behavior."""
    n_states = draw(st.integers(2, 3))
    return tiny(Draw.seeded(draw(seeds)), n_states)
