"""Data and figures for the `importance_sampling` assignment."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from mcrl.envs import uniform_policy
from mcrl.mdp import MDP, Episode, Policy, State
from mcrl.plots.support import exact, row_of

Run = Sequence[Sequence[float]]
ESTIMATORS = (("Ordinary IS", "tab:orange"), ("Weighted IS", "tab:blue"))


def random_walks(mdp: MDP, count: int, seed: int, policy: Policy | None = None) -> list[Episode]:
    """Episodes under `policy`, or else the uniform one, drawn from the tables for speed."""
    policy = policy or uniform_policy(mdp)
    # Each state links to the next one's entry and shares its steps, so that millions are cheap.
    entries: dict[State | None, Any] = {state: [] for state in mdp.states}
    for state, actions in mdp.transitions.items():
        moves = [(action, outcome) for action, row in enumerate(actions) for outcome in row]
        cuts = np.cumsum([outcome.probability * policy[state][a] for a, outcome in moves[:-1]])
        links = [((state, a, reward), entries.get(after)) for a, (_, after, reward) in moves]
        entries[state] += cuts.tolist(), links
    random = Random(seed)
    uniform, walks = random.random, []
    for start in random.choices(list(mdp.start), list(mdp.start.values()), k=count):
        walk, entry = [], entries[start]
        while entry:
            step, entry = entry[1][bisect(entry[0], uniform())]
            walk.append(step)
        walks.append(walk)
    return walks


def degeneracy(weights: Sequence[float], summary: Sequence[float], effective_size: float) -> None:
    """How the wall grid's weights are spread, and how few episodes hold their total."""
    median, largest, negligible, share = summary
    ranked = np.sort(weights)[::-1]
    left, right = _panels(2)
    powers = np.log10(np.maximum(ranked, 1e-100))
    left.hist(powers, bins=52, range=(-100, 4), color="tab:gray")
    left.axvline(np.log10(max(median, 1e-100)), color="tab:red", label=f"your median, {median:.1e}")
    left.set(
        title=f"{negligible:.0%} weigh under 1e-6; the largest weighs {largest:,.0f}",
        xlabel="log₁₀ of the weight (the first bar holds all smaller ones)",
        ylabel="Episodes",
    )
    left.legend(loc="upper left", bbox_to_anchor=(0.08, 1))
    right.semilogx(np.arange(1, len(ranked) + 1), ranked.cumsum() / ranked.sum(), label="weights")
    right.plot(min(10, len(ranked)), share, "o", color="tab:red", label=f"your top 10: {share:.0%}")
    long_run = len(ranked) / _exact("weight_second_moment")
    right.set(
        title=f"Effective size {effective_size:.1f} (exact n / E[W²]: {long_run:.1f})",
        xlabel="Episodes, heaviest first",
        ylabel="Share of the total weight",
        ylim=(0, 1.03),
    )
    right.legend(loc="lower right")
    plt.show()


def values(
    ordinary: Mapping[State, float], weighted: Mapping[State, float], q: Mapping[State, Any]
) -> None:
    """The three estimators' errors on the wall grid, by the distance to the goal."""
    v_errors = [
        [(state, table.get(state, 0.0) - value) for state, value in _exact("v").items()]
        for table in (ordinary, weighted)
    ]
    q_errors = [
        (state, yours - value)
        for state, row in _exact("q").items()
        for yours, value in zip(row_of(q, state, len(row)), row, strict=True)
    ]
    styles = (*ESTIMATORS, ("Incremental weighted IS", "tab:green"))
    panels = _panels(3, sharey=True)
    for axes, errors, (name, color), table in zip(
        panels, (*v_errors, q_errors), styles, "VVQ", strict=True
    ):
        axes.axhline(0, color="black", linestyle="--", label="exact")
        distances = [6 - sum(state) for state, _ in errors]
        axes.scatter(distances, [error for _, error in errors], color=color, alpha=0.7)
        axes.set(title=f"{name}: {table}", xlabel="Steps from the goal")
        axes.set_ylabel(f"Your {table} less the exact one")
    panels[0].legend()
    plt.show()


def spread(runs: Sequence[Run], sizes: Sequence[int], table: Run) -> None:
    """Every run on the wall grid, and their spread beside the exact spreads."""
    *panels, last = _panels(3)
    _draw_runs(panels, runs, _exact("target_value"))
    for axes in panels:
        axes.axhline(_exact("behavior_value"), color="black", linestyle=":", label="exact $V^b$")
        axes.set_ylim(-10, 10)
    panels[1].legend(loc="upper right")
    for measured, (name, color) in zip(zip(*table, strict=True), ESTIMATORS, strict=True):
        last.loglog(sizes, measured, "o-", color=color, label=name)
    known = [
        np.sqrt(_exact(f"{kind}_variance") / np.array(sizes)) for kind in ("ordinary", "on_policy")
    ]
    last.loglog(sizes, known[0], "--", color=ESTIMATORS[0][1], label="ordinary IS, exact")
    last.loglog(sizes, known[1], "--", color="black", label="on-policy, exact")
    last.set(title="Spread across runs", xlabel="Episodes", ylabel="Standard deviation")
    last.legend(fontsize="small")
    plt.show()
    print("Episodes  Ordinary σ  (exact)  Weighted σ")
    for size, (ordinary, weighted), truth in zip(sizes, table, known[0], strict=True):
        print(f"{size:>8,}  {ordinary:>10.2f}  {truth:>7.2f}  {weighted:>10.2f}")


def lurching(runs: Sequence[Run]) -> None:
    """Ordinary IS in every run on the loop of infinite variance."""
    _, axes = plt.subplots(figsize=(8, 4), layout="constrained")
    _draw_runs([axes], runs, _exact("loop_value"))
    axes.set_ylim(-0.1, 3)
    axes.legend()
    plt.show()


def _draw_runs(panels: Sequence[Axes], runs: Sequence[Run], truth: float) -> None:
    """One estimator in each panel."""
    counts = np.unique(np.geomspace(1, len(runs[0]), 1000).round().astype(int))
    estimates = np.array([[run[count - 1] for count in counts] for run in runs]).T
    for axes, lines, (name, color) in zip(panels, estimates, ESTIMATORS, strict=False):
        axes.semilogx(counts, lines, color=color, linewidth=0.8, alpha=0.55)
        axes.axhline(truth, color="black", linestyle="--", label=r"exact $V^\pi$")
        axes.set(title=f"{name}, {len(runs)} runs", xlabel="Episodes")
        axes.set_ylabel("Estimate of the start state's value")


def _panels(count: int, *, sharey: bool = False) -> list[Axes]:
    _, axes = plt.subplots(1, count, figsize=(11, 3.8), sharey=sharey, layout="constrained")
    return list(axes)


def _exact(name: str) -> Any:
    return exact("importance_sampling")[name]
