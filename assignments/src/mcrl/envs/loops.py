"""One-state MDPs on which estimators misbehave."""

from mcrl.mdp import MDP, Outcome, Policy


def self_loop(p: float = 0.9, r_loop: float = 1.0, r_end: float = 1.0) -> MDP:
    """A state that returns to itself.

    States:  0.
    Actions: 0.
    Rewards: `r_loop` for each loop and `r_end` for the last step; γ = 1.
    Start:   0.
    End:     with probability 1 − `p` at each step.
    """
    if not 0 <= p < 1:
        raise ValueError(f"p must be at least 0 and below 1 for episodes to end, not {p!r}")
    return MDP({0: ((Outcome(p, 0, r_loop), Outcome(1 - p, None, r_end)),)}, {0: 1.0})


def infinite_variance() -> MDP:
    """The MDP on which ordinary importance sampling has infinite variance.

    States:  0.
    Actions: 0 left, 1 right.
    Rewards: +1 when left ends the episode, otherwise 0; γ = 1.
    Start:   0.
    End:     with probability 0.1 after left, and always after right.
    """
    left = (Outcome(0.9, 0, 0.0), Outcome(0.1, None, 1.0))
    right = (Outcome(1.0, None, 0.0),)
    return MDP({0: (left, right)}, {0: 1.0})


def infinite_variance_policy() -> Policy:
    """The target on that MDP: always left."""
    return {0: (1.0, 0.0)}
