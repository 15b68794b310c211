"""Solving the witnesses of the prediction assignment exactly."""

from functools import cache

from numpy.linalg import LinAlgError

from mcrl.envs import blackjack, stick_on, uniform_policy
from mcrl.envs.bias_witness import read_witness
from mcrl.mdp import State
from mcrl.precision import TOLERANCE
from mcrl_grader.api import Wrong
from mcrl_reference import exact

SMALLEST_GAP = 1.0
SMALLEST_BIAS = 0.1
LONGEST_MEAN_LENGTH = 10_000


@cache
def gaps() -> dict[State, float]:
    """V* less the value of sticking on 20."""
    game = blackjack()
    best = exact.state_values(game, exact.optimal_policy(game))
    return {s: best[s] - value for s, value in exact.state_values(game, stick_on(20)).items()}


def noticeable_bias(answer: object) -> tuple[float, str]:
    """The witness's every-visit bias after one episode, and the direction that it claims."""
    try:
        mdp, state, claimed = read_witness(answer)
    except ValueError as error:
        raise Wrong(f"This witness cannot be used: {error}.") from error
    policy = uniform_policy(mdp)
    try:
        lengths = exact.expected_lengths(mdp, policy).values()
        solvable = all(0 < length <= LONGEST_MEAN_LENGTH * (1 + TOLERANCE) for length in lengths)
    except LinAlgError:
        solvable = False
    if not solvable:
        raise Wrong(f"Episodes must end within {LONGEST_MEAN_LENGTH:,} steps on average.")
    value = exact.state_values(mdp, policy)[state]
    bias = exact.every_visit_expectation(mdp, policy)[state] - value
    if not abs(bias) >= SMALLEST_BIAS - TOLERANCE:
        raise Wrong(
            f"The state's value is {value:.4g}, and the every-visit estimate is biased by only "
            f"{abs(bias):.5f}. At least {SMALLEST_BIAS} is asked for."
        )
    return bias, claimed
