"""The figures of the `investigations` assignment: a puzzle's worlds, and trials of the answers."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

from mcrl.envs import witnesses
from mcrl.envs.puzzles import Puzzle, random_walk
from mcrl.mdp import MDP, Episode, Outcome, Policy, State
from mcrl.plots.importance_sampling import random_walks
from mcrl.plots.support import exact, progress, scaled
from mcrl.plots.worlds import Arrow, Point, diagram
from mcrl.values import plain

Floats = NDArray[np.float64]
Estimator = Callable[..., Mapping[State, float]]


def maze(mine: Puzzle) -> None:
    """The maze as a table, and as a picture."""
    _print_table(mine.maze, mine.maze_target)
    rows = mine.maze.transitions
    order = _longest_route(mine.maze, ["A"])
    places = {str(state): (1.9 * place, 0.0) for place, state in enumerate(order)}
    ends: dict[str, Point] = {}
    arrows, longest_back = [], 0
    for place, state in enumerate(order):
        for action, ((_, after, reward),) in enumerate(rows[state]):
            label = f"{action}: +{reward}"
            if after is None:
                name = "end" + " " * len(ends)  # each box needs a name of its own
                is_last = place == len(order) - 1
                ends[name] = (1.9 * (place + 1), 0.0 if is_last else -1.9)
                arrows.append(Arrow(str(state), name, label))
            else:
                ahead = order.index(after) - place
                bend = {2: 0.28, 1: 0.0, -1: 0.6}.get(ahead, 0.45)
                longest_back = max(longest_back, -ahead)
                arrows.append(Arrow(str(state), str(after), label, bend))
    title = f"The maze of puzzle {mine.number}. Each arrow shows its action and its reward"
    diagram(title, places, ends, arrows, room=(0.0, 0.45 * longest_back))


def _longest_route(world: MDP, route: list[State]) -> list[State]:
    """From the start to an end without repeats. In a maze it passes every state."""
    afters = [outcome.next_state for (outcome,) in world.transitions[route[-1]]]
    routes = [_longest_route(world, [*route, s]) for s in afters if s and s not in route]
    return max([route if None in afters else [], *routes], key=len)


def casino(mine: Puzzle) -> None:
    """The casino as a table, and as a picture."""
    _print_table(mine.casino, mine.casino_target)
    places = {"A": (0.0, 0.0), "B": (2.6, 1.6), "C": (2.6, -1.6)}
    ends, arrows = {}, []
    for state, (_, height) in places.items():
        for action, outcomes in enumerate(mine.casino.transitions[state]):
            name = str(outcomes[0].next_state)
            if outcomes[0].next_state is None:
                name = f"{state}, action {action}: {_payments(outcomes)}"
                ends[name] = (7.2, height + (state != "A") * 0.75 * (1 - action))
            label = f"{action}, π = {mine.casino_target[state][action]:g}"
            arrows.append(Arrow(state, name, label))
    diagram(f"The casino of puzzle {mine.number}", places, ends, arrows, room=(1.2, 0.0))


def chain(mine: Puzzle) -> None:
    """The chain as a table, and as a picture."""
    _print_table(mine.chain)
    rows = mine.chain.transitions
    names = {"A": ["B", "end"], "B": ["end ", "end  "]}
    diagram(
        f"The chain of puzzle {mine.number}. Each arrow shows its probability and its reward",
        {"A": (0, 0), "B": (3, 0.6)},
        {"end": (3, -0.6), "end ": (6, 1.1), "end  ": (6, 0.1)},
        [
            Arrow(state, name, f"{chance:g}: +{reward}")
            for state in names
            for name, (chance, _, reward) in zip(names[state], rows[state][0], strict=True)
        ],
    )


def _payments(outcomes: Sequence[Outcome]) -> str:
    return ", ".join(f"{r:+}" if p == 1 else f"{r:+} ({p:.0%})" for p, _, r in outcomes)


def _print_table(world: MDP, target: Policy | None = None) -> None:
    print("state  action  " + "target  " * bool(target) + "probability  next state  reward")
    for state, actions in world.transitions.items():
        for action, outcomes in enumerate(actions):
            share = f"{target[state][action]:<8g}" if target else ""
            for chance, after, reward in outcomes:
                print(f"{state!s:7}{action:<8}{share}{chance:<13g}{after or 'end'!s:12}{reward}")


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except witnesses.Unusable as fault:
        print(f"This answer cannot be used. {fault}")


def try_suspect(maze: MDP, answer: object, suspect: Callable[..., float], *more: Policy) -> None:
    """Say whether the episodes can happen in the maze, and what the suspect gives on them."""
    with _explaining():
        episodes = _played(maze, answer)
        _print_values(suspect, {state: suspect(episodes, state, *more) for state in maze.states})


def try_batch(chain: MDP, answer: object, *estimators: Estimator) -> None:
    """Say whether the episodes can happen in the chain, and what each estimator gives on them."""
    with _explaining():
        episodes = _played(chain, answer)
        for estimator in estimators:
            values = estimator(episodes, chain.gamma)
            _print_values(estimator, {state: values.get(state, 0) for state in chain.states})


def _played(world: MDP, answer: object) -> list[Episode]:
    episodes = witnesses.as_played_in(world, witnesses.read_episodes(plain(answer)))
    print(f"These episodes can happen. They have {sum(map(len, episodes))} steps in all.")
    return episodes


def _print_values(estimator: Callable[..., object], values: Mapping[State, float]) -> None:
    listed = ", ".join(f"V({state}) = {value:.6g}" for state, value in values.items())
    print(f"{estimator.__name__}: {listed}")


def _simulate(world: MDP, target: Policy, behavior: Policy, runs: int, n: int) -> dict[str, Floats]:
    """Each estimator's value of A, in many runs of n episodes."""
    weights, gains, per_decision = np.ones(runs * n), np.zeros(runs * n), np.zeros(runs * n)
    for place, episode in enumerate(random_walks(world, runs * n, 0, behavior)):
        for state, action, reward in episode:
            weights[place] *= target[state][action] / behavior[state][action]
            gains[place] += reward
            per_decision[place] += weights[place] * reward

    def mean(values: Floats) -> Floats:
        return np.asarray(values.reshape(runs, n).mean(axis=1))

    ordinary = mean(weights * gains)
    return {
        "ordinary": ordinary,
        "weighted": ordinary / mean(weights),
        "per-decision": mean(per_decision),
    }


def _histograms(estimates: Mapping[str, Floats], n: int, value: float | None = None) -> None:
    _, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    together = np.concatenate(list(estimates.values()))
    edges = np.linspace(together.min() - 0.1, together.max() + 0.1, 50).tolist()
    for name, each in estimates.items():
        label = f"{name}: mean {each.mean():.3g}, variance {round(each.var(), 6):.3g}"
        axes.hist(each, edges, alpha=0.6, label=label)
    if value is not None:
        axes.axvline(value, color="black", linestyle=":", label="the value that is asked for")
    axes.set(xlabel=f"Estimate of V(A) after {n} episode{'s' * (n > 1)}", ylabel="Simulated runs")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
    plt.show()


def compare_behaviors(mine: Puzzle, answer: object) -> None:
    """Ordinary importance sampling in the casino, under the target and under `answer`."""
    with _explaining():
        behaviors = {
            "the target": mine.casino_target,
            "your behavior": witnesses.read_casino_behavior(plain(answer)),
        }
        runs, n = scaled(1_000), 100
        estimates = {
            name: _simulate(mine.casino, mine.casino_target, behavior, runs, n)["ordinary"]
            for name, behavior in behaviors.items()
        }
        _histograms(estimates, n)


def compare_estimators(mine: Puzzle, answer: object, rival: str, n: int) -> None:
    """Ordinary importance sampling and its rival, in the world that `answer` describes."""
    with _explaining():
        world = witnesses.read_world(plain(answer))
        rows = mine.target_row, mine.behavior_row
        target, behavior = (dict.fromkeys(world.states, row) for row in rows)
        estimates = _simulate(world, target, behavior, scaled(20_000), n)
        _histograms({name: estimates[name] for name in ("ordinary", rival)}, n, mine.value)


def race(monte_carlo: Estimator, td: Estimator) -> None:
    """Both batch methods on the same random walks: their average error, and how often TD wins."""
    walk, truth, sizes = random_walk(), exact("investigations")["random_walk"], [1, 2, 4, 8, 16, 32]

    def error(method: Estimator, episodes: list[Episode]) -> float:
        values, seen = method(episodes, 1.0), {step[0] for steps in episodes for step in steps}
        return math.sqrt(sum((values.get(s, 0) - truth[s]) ** 2 for s in seen) / len(seen))

    runs = (random_walks(walk, sizes[-1], seed) for seed in progress(range(scaled(100)), "Runs"))
    errors = np.array(
        [[[error(method, run[:n]) for n in sizes] for method in (monte_carlo, td)] for run in runs]
    )
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for name, each in zip(("batch Monte Carlo", "batch TD(0)"), errors.mean(axis=0), strict=True):
        left.plot(sizes, each, marker="o", label=name)
    left.set(ylabel="RMS error over the visited states", ylim=0)
    left.legend()
    right.plot(sizes, (errors[:, 1] < errors[:, 0] - 1e-6).mean(axis=0), marker="o", color="grey")
    right.set(ylabel="Share of batches on which TD is closer", ylim=(0, 1))
    for axes in (left, right):
        axes.set(xlabel="Episodes in the batch", xscale="log")
        axes.set_xticks(sizes, map(str, sizes))
        axes.minorticks_off()
    plt.show()
