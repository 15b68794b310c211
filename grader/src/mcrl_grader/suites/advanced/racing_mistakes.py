"""Models of the racetrack's exercises, for diagnosis."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any

from mcrl.mdp import Episode, Policy
from mcrl_grader.diagnosis import Made
from mcrl_grader.suites.shared.mistakes.incremental import Tables, filled

Pair = tuple[int, int]


def _speeds(made: Made, old: Pair, acceleration: Pair) -> Pair:
    if "accelerations swapped" in made:
        acceleration = acceleration[1], acceleration[0]
    lowest = -9 if "negative speeds" in made else 0
    highest = 9 if "no top speed" in made else 3 if "top speed of 3" in made else 4
    up, right = (min(highest, max(lowest, v + a)) for v, a in zip(old, acceleration, strict=True))
    if "neither speed may be 0" in made:
        return up or 1, right if made["neither speed may be 0"] == 1 else right or 1
    if up or right or "the car may stop" in made:
        return up, right
    if form := made.get("a stopped car restarts wrongly"):
        return [(0, 1), (1, 1), old][int(form) - 1]
    return 1, 0


def _path(made: Made, up: int, right: int) -> list[Pair]:
    m = max(up, right)
    if "only the landing cell checked" in made:
        return [(up, right)]
    if form := made.get("path along the edges"):
        if form == 1:
            return [(k, 0) for k in range(1, up + 1)] + [(up, k) for k in range(1, right + 1)]
        if form == 2:
            return [(0, k) for k in range(1, right + 1)] + [(k, right) for k in range(1, up + 1)]
        return [(min(k, up), min(k, right)) for k in range(1, m + 1)]
    nearest: Any = round if "halves rounded to even" in made else lambda x: math.floor(x + 0.5)
    if form := made.get("path not rounded to the nearest cell"):
        nearest = math.floor if form == 1 else math.ceil
    path = [(nearest(k * up / m), nearest(k * right / m)) for k in range(1, m + 1)]
    if "landing cell not checked" in made:
        return path[:-1]
    return path[::-1] if "path checked backwards" in made else path


def _cell(made: Made, track: Sequence[str], row: int, column: int) -> str:
    if "edges not checked" in made:
        return track[row][column]
    if row < 0 and column < len(track[0]) and "the top edge wraps round" in made:
        return track[row][column]
    if column >= len(track[0]) and "right edge not checked" in made and row >= 0:
        raise IndexError
    if column >= len(track[0]) and "leaving at the right finishes" in made:
        return "F"
    if row == 0 and "top row taken for outside" in made:
        return "outside"
    if (row >= len(track) or column < 0 <= row) and "only two edges checked" in made:
        return track[row][column] if column < len(track[0]) else "outside"
    if not (0 <= row < len(track) and 0 <= column < len(track[0])):
        return "outside"
    return "#" if track[row][column] == "S" and "S taken for grass" in made else track[row][column]


def move_car(made: Made, track: Sequence[str], car: Sequence[int], acceleration: Pair) -> Any:
    row, column, old = car[0], car[1], (car[2], car[3])
    new = _speeds(made, old, acceleration)
    form = made.get("moves by the old speeds")
    up, right = old if form == 1 else new
    sign = 1 if "up goes down" in made else -1
    path = [
        (row + (sign if made.get("up goes down") == 1 else -1) * r, column + c)
        for r, c in _path(made, up, right)
    ]
    cells = (_cell(made, track, *place) for place in path)
    if "a finish beats an earlier crash" in made:
        cells = (cell for cell in sorted(cells, key=lambda cell: cell != "F"))
    elif "a crash beats an earlier finish" in made:
        cells = (cell for cell in sorted(cells, key=lambda cell: cell == "F"))
    elif "landing outside checked first" in made and _cell({}, track, *path[-1]) == "outside":
        return "crash"
    for k, cell in enumerate(cells, 1):
        if cell == "F" and (k == len(path) or "finish only on landing" not in made):
            return "finish"
        if cell == "outside" or (cell == "#" and "grass ignored" not in made):
            return "crash"
    up, right = old if form else new
    return row + sign * up, column + right, *(old if "old speeds returned" in made else new)


def moves() -> list[dict[str, Any]]:
    """Cars at every speed on small tracks, where the results can tell mistakes apart."""
    random, found = Random(0), []
    for number in range(200):
        cells = "....S" * (1 + number % 4) + "#F"
        row, column = random.randint(2, 6), random.randint(0, 4)
        rows = [random.choices(cells, k=7) for _ in range(7)]
        rows[row][column] = "."
        speeds = [random.choice((0, 0, 1, 1, 2, 3, 4, 4)) for _ in range(2)]
        change = random.randint(-1, 1), random.randint(-1, 1)
        track = ["".join(each) for each in rows]
        found.append({"track": track, "car": (row, column, *speeds), "acceleration": change})
    return found


def control_round(
    made: Made, episodes: Sequence[Episode], behavior: Policy, gamma: float, q: Any, c: Any
) -> Any:
    if "earlier weights forgotten" in made:
        c = filled(c, 0.0)
    if "earlier values forgotten" in made:
        q = filled(q, 0.0)
    tables = Tables(made, q, c, behavior).learn(episodes, gamma)
    if "old C returned" in made:
        return tables.q, c
    return (tables.c, tables.q) if "results in another order" in made else (tables.q, tables.c)
