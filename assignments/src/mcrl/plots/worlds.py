"""Pictures of the worlds: the grids with their policies, and diagrams of the small ones."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from mcrl.envs.grids import MOVES
from mcrl.mdp import MDP, Policy

_SIDE = 4
_START, _END, _WALL, _STATE = "#f6d98b", "#a9cfa0", "#555555", "#dbe9f6"

Point = tuple[float, float]


class Arrow(NamedTuple):
    """From one box to another, or back to the same one. `bend` curves it to its right."""

    start: str
    end: str
    label: str = ""
    bend: float = 0.0


def grids(panels: Mapping[str, tuple[MDP, Policy]]) -> None:
    """Under each title, a 4×4 grid with an arrow for each move that the policy may make."""
    size = (max(5.6, 4.4 * len(panels)), 4.6)
    figure, row = plt.subplots(1, len(panels), figsize=size, layout="constrained", squeeze=False)
    for axes, (title, (mdp, policy)) in zip(row[0], panels.items(), strict=True):
        _draw_grid(axes, mdp, policy)
        axes.set_title(title)
    kinds = {"possible start": _START, "end": _END, "wall": _WALL}
    figure.legend(
        handles=[Patch(color=colour, label=kind) for kind, colour in kinds.items()],
        title="A longer arrow is a likelier move",
        loc="outside lower center",
        ncols=3,
    )
    plt.show()


def _draw_grid(axes: Axes, mdp: MDP, policy: Policy) -> None:
    cells: list[Any] = mdp.states
    ends = {
        (row + down, column + right)
        for row, column in cells
        for (down, right), outcomes in zip(MOVES, mdp.transitions[row, column], strict=True)
        if outcomes[0].next_state is None
    }
    for cell in product(range(_SIDE), repeat=2):
        colour = _END if cell in ends else _WALL
        if cell in cells:
            colour = _START if cell in mdp.start else "white"
        row, column = cell
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fc=colour, ec="grey"))
        for (down, right), chance in zip(MOVES, policy.get(cell, ()), strict=False):
            if length := 0.42 * chance**0.5:
                axes.arrow(
                    *(column, row, right * length, down * length),
                    head_width=length / 3,
                    length_includes_head=True,
                    color="black",
                )
    axes.set(xlim=(-0.5, _SIDE - 0.5), ylim=(_SIDE - 0.5, -0.5), aspect="equal")
    axes.set(xlabel="Column", ylabel="Row", xticks=range(_SIDE), yticks=range(_SIDE))


def blackjack() -> None:
    """One hand, from the deal to its reward."""
    deal, decide = (
        "Deal until\nyour total is\n12 or more",
        "You decide, seeing\n(total, dealer's card,\nusable ace)",
    )
    card, dealer = "Take a card", "The dealer draws\nto 17 or more"
    diagram(
        "One hand of blackjack",
        {deal: (0, 1), decide: (2.3, 1), card: (5.3, 2), dealer: (5.3, 0)},
        {"Lose: −1": (8.6, 2), "Draw: 0": (8.6, 0.6), "Win: +1": (8.6, -0.6)},
        [
            Arrow(deal, decide),
            Arrow(decide, card, "hit (1)", 0.2),
            Arrow(card, decide, "21 or less: reward 0", 0.35),
            Arrow(card, "Lose: −1", "bust"),
            Arrow(decide, dealer, "stick (0)", 0.15),
            Arrow(dealer, "Lose: −1", "dealer higher"),
            Arrow(dealer, "Draw: 0", "equal"),
            Arrow(dealer, "Win: +1", "dealer lower,\nor bust"),
        ],
    )


def self_loop() -> None:
    """The family of worlds in `every_visit_bias`."""
    diagram(
        "One state, γ = 1",
        {"s": (0, 0)},
        {"end": (3.5, 0)},
        [Arrow("s", "s", "probability p, reward r"), Arrow("s", "end", "1 − p, reward 0")],
    )


def fork() -> None:
    """The world of `coverage_witness`."""
    diagram(
        "Episodes begin in A",
        {"A": (0, 0), "B": (2.6, 0.6)},
        {"end: 0": (2.6, -0.6), "end: +2": (5.4, 1.1), "end: −2": (5.4, 0.1)},
        [
            Arrow("A", "end: 0", "action 0"),
            Arrow("A", "B", "action 1"),
            Arrow("B", "end: +2", "action 0"),
            Arrow("B", "end: −2", "action 1"),
        ],
    )


def left_or_right() -> None:
    """The loop on which ordinary importance sampling has infinite variance."""
    diagram(
        "The target always goes left; the behavior does with probability b",
        {"s": (0, 0)},
        {"end: +1": (-3.4, 0), "end: 0": (3.4, 0)},
        [
            Arrow("s", "s", "left, then p: reward 0"),
            Arrow("s", "end: +1", "left, then 1 − p"),
            Arrow("s", "end: 0", "right"),
        ],
    )


def road() -> None:
    """The lanes of `mcrl.plots.road`."""
    slow, fast = "slow lane\n(the start)", "fast lane"
    diagram(
        "Each step's reward. Steering works 9 times in 10",
        {slow: (0, 0), fast: (4, 0)},
        {},
        [
            Arrow(slow, slow, "0"),
            Arrow(fast, fast, "+2"),
            Arrow(slow, fast, "+1", 0.2),
            Arrow(fast, slow, "0", 0.2),
        ],
    )


def diagram(
    title: str,
    states: Mapping[str, Point],
    ends: Mapping[str, Point],
    arrows: Sequence[Arrow],
    room: Point = (0.0, 0.0),
) -> None:
    """Boxes at the given points, and arrows. `room` is left free to the right and above."""
    places = {name: np.array(point) for name, point in {**states, **ends}.items()}
    corners = np.array(list(places.values()))
    low, high = corners.min(axis=0) - (1.2, 0.6), corners.max(axis=0) + np.array((1.2, 0.5))
    high += room
    high[1] += 0.8 * any(arrow.start == arrow.end for arrow in arrows)
    _, axes = plt.subplots(figsize=(high - low) * 0.9 + (0, 0.4), layout="constrained")
    axes.set(title=title, xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    centred: dict[str, Any] = {"ha": "center", "va": "center"}
    boxes = {}
    for name, (x, y) in places.items():
        box = {"boxstyle": "round,pad=0.6", "fc": _STATE if name in states else _END, "ec": "grey"}
        boxes[name] = axes.text(x, y, name, bbox=box, **centred).get_bbox_patch()
    for start, end, label, bend in arrows:
        tail, head = places[start], places[end]
        if start == end:
            tail, head, bend = tail + np.array((0.3, 0.3)), head + np.array((-0.3, 0.3)), 1.6
        style = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "color": "black"}
        axes.annotate(
            "",
            tuple(head),
            tuple(tail),
            arrowprops=style | {"patchA": boxes[start], "patchB": boxes[end]},
        )
        across, up = head - tail
        x, y = (tail + head) / 2 + bend / 2 * np.array((up, -across)) + (0, 0.2 * (start == end))
        if label:
            axes.text(x, y, label, fontsize="small", backgroundcolor="white", **centred)
    plt.show()
