"""Cases of (episodes, behavior, gamma, q0) on which every tie rule gives the same Q.

Q starts all tied, but the algorithm only ever asks whether the action that it has just updated is
the best. So each episode is written backwards beside a learner, and each reward is chosen to leave
that action clearly above or clearly below the best of the others.
"""

from collections.abc import Iterable
from math import ceil, floor

from mcrl.mdp import Episode, Policy, State, Step
from mcrl_grader.api import Case, Draw, Expected
from mcrl_grader.suites.shared import episodes as plain
from mcrl_grader.suites.shared.off_policy_cases import HEAVIEST
from mcrl_grader.suites.shared.worlds import NEAR, SLIGHT
from mcrl_reference.control import GreedyLearner, off_policy_control

# The least gap, and its share of the rival's size: far more than `isclose` would call a tie.
GAP, RELATIVE_GAP = 0.05, 1e-3
LARGE_REWARD = 200
SECOND_TAIL = 20
PAIRS: tuple[list[State], ...] = (["A", "B"], [0, 1], [(0, 1), (1, 0)])

Move = tuple[State, int]


class Script:
    """Writes episodes in which the steps that are meant to be greedy are so."""

    def __init__(self, draw: Draw, behavior: Policy, gamma: float, q0: float) -> None:
        self.draw, self.learner = draw, GreedyLearner(behavior, gamma, q0)
        self.episodes: list[Episode] = []

    def add(self, *tail: Move, stop: Move | None = None, unread: Iterable[Move] = ()) -> None:
        """An episode of `unread` steps, then a `stop` that is not greedy, then a greedy `tail`."""
        self.learner.begin_episode()
        steps = [self._step(move, greedy=True) for move in reversed(tail)]
        if stop:
            steps.append(self._step(stop, greedy=False))
            steps += [(*move, plain.reward(self.draw)) for move in unread]
        self.episodes.append(steps[::-1])

    def wander(self, length: int) -> None:
        """An episode of any moves, most of them greedy if a modest reward can make them so."""
        draw, learner, weight = self.draw, self.learner, 1.0
        moves = [(s, a) for s, row in learner.behavior.items() for a, p in enumerate(row) if p]
        learner.begin_episode()
        steps: Episode = []
        greedy = True
        while len(steps) < length and weight < HEAVIEST:
            state, action = move = draw.choice(moves)
            if not greedy:
                steps.append((state, action, plain.reward(draw)))
                continue
            greedy = draw.integer(0, 4) < 4
            if self._bound(move, greedy) * (1 if greedy else -1) > LARGE_REWARD:
                greedy = self._bound(move, True) < -self._bound(move, False)
            steps.append(self._step(move, greedy))
            weight /= learner.behavior[state][action] if greedy else 1
        self.episodes.append(steps[::-1])

    def case(self) -> Case:
        learner = self.learner
        rest = {"behavior": learner.behavior, "gamma": learner.gamma, "q0": learner.q0}
        return {"episodes": self.episodes, **rest}

    def _bound(self, move: Move, greedy: bool) -> float:
        """The least reward that makes `move` clearly greedy, or the most that clearly does not."""
        rival = self.learner.rival(*move)
        gap = GAP + RELATIVE_GAP * abs(rival)
        return self.learner.reward_for(*move, rival + gap if greedy else rival - gap)

    def _step(self, move: Move, greedy: bool) -> Step:
        reward, bound = plain.reward(self.draw), self._bound(move, greedy)
        if greedy and reward < bound:
            reward = float(ceil(bound) + self.draw.integer(0, 5))
        elif not greedy and reward > bound:
            reward = float(floor(bound) - self.draw.integer(0, 5))
        self.learner.read(*move, reward)
        return (*move, reward)


def reference(episodes: list[Episode], behavior: Policy, gamma: float, q0: float) -> Expected:
    """Q, to the rounding of the largest sum of rewards or of `q0`."""
    largest = max(sum(abs(reward) for _, _, reward in steps) for steps in episodes)
    q = off_policy_control(episodes, behavior, gamma, q0)
    return Expected(q, scale=max(1.0, largest, abs(q0)), blank=q0)


def _q0(draw: Draw) -> float:
    return draw.choice((0.0, -10.0, 5.0, -100.0, 2.5))


def _discount(draw: Draw) -> float:
    """Never 0, which would hide the later steps."""
    return plain.gamma(draw) or 0.8


def _two_states(
    draw: Draw, q0: float, gamma: float | None = None
) -> tuple[Script, list[Move], list[Move]]:
    """A blank script, and the moves of each of two states in any order."""
    first, second = draw.shuffled(draw.choice(PAIRS))
    n_actions = draw.integer(2, 4)
    behavior = plain.policy(draw, [first, second], n_actions)
    a, b = ([(s, action) for action in draw.shuffled(range(n_actions))] for s in (first, second))
    return Script(draw, behavior, _discount(draw) if gamma is None else gamma, q0), a, b


def single_steps(draw: Draw) -> Case:
    """One-step episodes, in which no weight and no early exit plays a part."""
    script, a, b = _two_states(draw, _q0(draw))
    script.add(a[0])
    for _ in range(draw.size - 1):
        script.add(draw.choice((a[0], b[0])))
    return script.case()


def one_tail(draw: Draw) -> Case:
    """One greedy episode in which no pair repeats, so that each Q is a plain return."""
    script, a, b = _two_states(draw, draw.choice((0.0, -10.0)))
    script.add(*[b[1], a[1], b[0], a[0]][-1 - draw.size :])
    return script.case()


def mixed_weights(draw: Draw) -> Case:
    """One pair gets returns from greedy tails of different lengths, and twice in an episode."""
    script, a, b = _two_states(draw, _q0(draw))
    episodes = [[a[0]], [a[0], b[0]], [a[0], a[0], b[0]], [a[0], b[0], b[0]]]
    for tail in draw.shuffled(episodes[: 1 + draw.size]):
        script.add(*tail)
    return script.case()


def early_exits(draw: Draw) -> Case:
    """An action that is not greedy, before or after its update, and more episodes after it."""
    script, a, b = _two_states(draw, _q0(draw))
    script.add(b[0])
    script.add(stop=b[1], unread=[a[0]])
    script.add(a[1], b[0])
    if draw.size > 2:
        script.add(a[1], stop=b[1], unread=[a[0], b[0]])
    return script.case()


def each_rival(draw: Draw) -> Case:
    """Each of `size` + 1 actions, in a state of its own, is the only one that beats a later try."""
    n_actions = draw.size + 1
    behavior = plain.policy(draw, list(range(n_actions + 1)), n_actions)
    script = Script(draw, behavior, _discount(draw), -100.0)
    for best in range(n_actions):
        script.add((best, best))
        script.add(stop=(best, (best + 1) % n_actions), unread=[(n_actions, best)])
    return script.case()


def changes_of_mind(draw: Draw) -> Case:
    """An update makes its action the greedy one, and another makes it lose that place."""
    script, a, b = _two_states(draw, _q0(draw))
    script.add(b[0])
    script.add(a[0], b[1])
    script.add(stop=b[1], unread=[a[1]])
    return script.case()


def near_ties(draw: Draw) -> Case:
    """A later try falls just short of the first in half the states, and just beats it in half."""
    sizes = ((1.0, NEAR), (0.0, SLIGHT))
    gaps = [(a, value, sign * gap) for value, gap in sizes for a in (0, 1) for sign in (-1, 1)]
    behavior = plain.policy(draw, list(range(2 * len(gaps))), 2)
    episodes: list[Episode] = []
    for state, (first, value, gap) in enumerate(gaps):
        episodes.append([(state, first, value)])
        episodes.append([(len(gaps) + state, 0, 2.0), (state, 1 - first, value + gap)])
    return {"episodes": episodes, "behavior": behavior, "gamma": _discount(draw), "q0": 0.0}


def untried_rivals(draw: Draw) -> Case:
    """The only action tried so far is below `q0` in one state, and above it in the other."""
    q0 = 0.0 if draw.size == 2 else draw.choice((5.0, -10.0, 20.0, -100.0, -2.5))
    script, a, b = _two_states(draw, q0)
    script.add(stop=b[0], unread=[a[1]])
    script.add(b[1], a[0])
    return script.case()


def no_future(draw: Draw) -> Case:
    """γ is 0, yet the later actions still decide the weights and the exits."""
    script, a, b = _two_states(draw, draw.choice((5.0, 2.5)), gamma=0.0)
    script.add(a[0], b[0])
    script.add(a[0])
    script.add(stop=b[1], unread=[a[1]])
    return script.case()


def long_log(draw: Draw) -> Case:
    """`size` episodes of one step, spread over the pairs so that quadratic code stays quick."""
    behavior = plain.policy(draw, list("ABCDEFGH"), 2)
    # A state's two actions are paid from ranges that do not meet.
    moves = [(state, action) for state in behavior for action in (0, 1)]
    chosen = (draw.choice(moves) for _ in range(draw.size))
    found = [[(s, a, float(draw.integer(1, 9) + 10 * a))] for s, a in chosen]
    return {"episodes": found, "behavior": behavior, "gamma": 1.0, "q0": 0.0}


def anything(draw: Draw) -> Case:
    """Up to `size` episodes of any moves, under a behavior that may rule actions out."""
    zeros = not draw.integer(0, 2)
    behavior = plain.policy(draw, plain.states(draw), draw.integer(2, 4), zeros=zeros)
    script = Script(draw, behavior, plain.gamma(draw), _q0(draw))
    for _ in range(1 + plain.length(draw)):
        script.wander(draw.integer(1, min(8, 1 + draw.size)))
    return script.case()


def long_tails(draw: Draw, gamma: float | None = None) -> Case:
    """A greedy tail of over `size` steps whose first has the weight HEAVIEST, then its end."""
    among, n_actions = plain.states(draw), draw.integer(2, 4)
    favorites = {state: draw.integer(0, n_actions - 1) for state in among}
    shares = {state: draw.integer(1, 3) for state in among}
    path = [draw.choice(among) for _ in range(draw.size + 1)]
    per_share = (HEAVIEST * 0.999999) ** (-1 / sum(shares[state] for state in path[1:]))
    behavior = {}
    for state in among:
        chance = per_share ** shares[state]
        other = (1 - chance) / (n_actions - 1)
        behavior[state] = tuple(
            chance if action == favorites[state] else other for action in range(n_actions)
        )
    script = Script(draw, behavior, gamma or _discount(draw), _q0(draw))
    tail = [(state, favorites[state]) for state in path]
    script.add(*tail)
    script.add(*tail[draw.integer(0, 1) :][-SECOND_TAIL:])
    return script.case()


def undiscounted_tail(draw: Draw) -> Case:
    """Its last rewards count in the returns of its first steps, which weigh the most."""
    return long_tails(draw, 1.0)
