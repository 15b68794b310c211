"""The law of the actions that `generate_episode` takes."""

from collections.abc import Callable, Iterator
from functools import partial

from mcrl.mdp import MDP, Episode, Outcome, Policy, State
from mcrl_grader.api import RNG, Decision, Env, Event, Run, Student, outcomes

# No rounding leaves these alone. The last has a rare action, a near tie and many actions.
_ODD: Policy = {"A": (1 / 3, 0.004, 2 / 3 - 0.004), "B": (0.1372, 0.5817, 0.2811)}
_SKEWED: Policy = {"A": (0.00004, 0.99996), "B": (0.9627, 0.0373)}
_WIDE: Policy = {"A": (0.0004, *(n / 45 * 0.3996 for n in range(10)), 0.29999, 0.30001)}
TESTS = 4


def _ring(policy: Policy, steps: int, starts: str = "A") -> Env:
    """The states come in turn, whatever the actions."""
    states = list(policy)
    transitions: dict[State, tuple[tuple[Outcome, ...], ...]] = {
        state: ((Outcome(1.0, after, 0.0),),) * len(policy[state])
        for state, after in zip(states, [*states[1:], states[0]], strict=True)
    }
    return Env(MDP(transitions, dict.fromkeys(starts, 1 / len(starts))), steps)


_WALKS = [(_ring(p, steps), p) for p, steps in ((_WIDE, 1), (_ODD, 3), (_SKEWED, 3))]
_LONG_RING = _ring(_ODD, 8, starts="AB")


def expect_policy(student: Student, play: Callable[[int, Env, Policy], list[Episode]]) -> None:
    """`play` gives that many episodes. Makes `TESTS` tests."""
    for env, policy in _WALKS:
        case = {"env": env, "policy": policy, "rng": RNG}
        if not student.follow(case, partial(_decisions, policy)):
            student.expect_events(lambda size: _events(play(size // 2 + 1, _LONG_RING, _ODD)))
            return


def _decisions(policy: Policy, run: Run) -> Iterator[Decision]:
    steps = run.episodes[-1].steps if run.episodes and run.episodes[-1].finished else []
    for t, (state, action, _) in enumerate(steps):
        before = f"After the actions {[step[1] for step in steps[:t]]}, the" if t else "The first"
        yield Decision(f"{before} action in {state!r}", action, dict(enumerate(policy[state])))


def _events(episodes: list[Episode]) -> list[Event]:
    # A fixed seed for the environment shows here. The bounds let a small pool of seeds pass.
    events = [Event("An episode starts in 'A'", [s[0][0] == "A" for s in episodes], 0.4, 0.6)]
    for state, row in _ODD.items():
        taken = (action for steps in episodes for at, action, _ in steps if at == state)
        events += outcomes(f"The action in {state!r}", taken, dict(enumerate(row)))
    for lag, earlier in ((1, "the action before"), (2, "its state's last action")):
        pairs = [(s[t], s[t - lag][1]) for s in episodes for t in range(lag, len(s))]
        repeats = [step[1] == action for step, action in pairs]
        chances = [_ODD[step[0]][action] for step, action in pairs]
        events.append(Event(f"An action repeats {earlier}", repeats, chances))
    return events
