"""The figures of the `advanced` assignment, apart from the racetrack's."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np

from mcrl.envs import RecordingEnv
from mcrl.plots import road
from mcrl.plots.evaluation import start_value
from mcrl.plots.support import exact


def errors_by_horizon(errors: Mapping[int, Mapping[str, Sequence[float]]], runs: int) -> None:
    """Each estimator's (bias, variance, MSE) over `runs` batches, beside the exact variances."""
    horizons, variances = list(errors), exact("advanced")["variances"]
    figure, panels = plt.subplots(1, 3, figsize=(13, 5), layout="constrained")
    panels[0].axhline(0, color="black", linewidth=0.8)
    for number, name in enumerate(errors[horizons[0]]):
        colour, marker = f"C{number}", "s" if name.startswith("weighted") else "o"
        columns = np.transpose([errors[horizon][name] for horizon in horizons])
        for panel, column in zip(panels, columns, strict=True):
            panel.plot(horizons, column, marker=marker, markersize=4, color=colour, label=name)
        noise = 2 * np.sqrt(np.abs(columns[1]) / runs)
        panels[0].errorbar(horizons, columns[0], noise, fmt="none", color=colour, capsize=3)
        if name in variances:
            known = [variances[name][horizon] / road.BATCH for horizon in horizons]
            for panel in panels[1:]:
                panel.plot(horizons, known, linestyle=":", color=colour)
    panels[0].plot([], [], linestyle=":", color="black", label="exact")
    labels = ("Bias, ± 2 standard errors", "Variance", "Mean squared error")
    for panel, label, scale in zip(panels, labels, ("linear", "log", "log"), strict=True):
        panel.set(ylabel=label, xlabel="Horizon, in steps", xticks=horizons, yscale=scale)
    figure.suptitle(
        f"{road.BATCH} episodes an estimate, γ = {road.GAMMA}. Circles are exactly unbiased."
    )
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    plt.show()


def confidence(
    bounds: Mapping[float, Mapping[int, float]], choices: Mapping[int, int | None]
) -> None:
    """The bound for each cap and the safe choice, against the number of episodes."""
    trip = road.Journey(road.SHORT)
    _, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained", sharex=True)
    for cap, by_size in bounds.items():
        left.plot(list(by_size), list(by_size.values()), marker="o", label=f"cap = {cap:g}")
    left.axhline(trip.truth, color="black", linestyle="--", label="exact value of the target")
    left.axhline(trip.baseline, color="grey", linestyle=":", label="baseline")
    left.set(title="95% lower bounds", xlabel="Episodes", xscale="log", ylim=(0, 1.1 * trip.truth))
    left.set_ylabel("Bound on the target's value")
    left.legend(fontsize="small")
    values: dict[int | None, float] = {None: trip.baseline}
    labels = ["no change"]
    for index, share in enumerate(road.CANDIDATES):
        values[index] = start_value(trip.mdp, trip.steering(share))
        labels.append(f"candidate {index}")
    right.plot(list(choices), [values[choice] for choice in choices.values()], "o")
    right.set_yticks(list(values.values()), map("{}: {:.2f}".format, labels, values.values()))
    right.set(title="Your decision, and its exact value", xlabel="Episodes", ylim=left.get_ylim())
    right.set_ylabel("Exact value of the policy chosen")
    right.grid(axis="y")
    plt.show()


def returns_while_learning(
    schedules: Mapping[str, Sequence[float]], learners: Mapping[str, Sequence[RecordingEnv]]
) -> None:
    """The mean return of each schedule's runs on the wall grid, under the best ε-soft policy's."""
    best = exact("control")["best_soft_values"]
    _, axes = plt.subplots(figsize=(8, 4.5), layout="constrained")
    for number, (name, epsilons) in enumerate(schedules.items()):
        means = np.mean([_returns(env)[: len(epsilons)] for env in learners[name]], axis=0)
        blocks = np.array_split(np.arange(len(epsilons)), min(25, len(epsilons)))
        middles = [block.mean() for block in blocks]
        axes.plot(middles, [means[block].mean() for block in blocks], f"C{number}", label=name)
        axes.plot(np.interp(epsilons, list(best), list(best.values())), f"C{number}:")
    axes.plot([], [], "k:", label="exact value of the best ε-soft policy")
    axes.set(xlabel="Episode", ylabel="Mean return", title="Returns while learning")
    axes.legend(loc="lower right")
    plt.show()


def _returns(env: RecordingEnv) -> list[float]:
    rewards = [[move[1] for move in moves] for _, _, moves in env.trace if moves]
    return [float(np.polyval(row[::-1], env.mdp.gamma)) for row in rewards]
