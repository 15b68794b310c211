"""Small tracks, each built around one move so that a single rule of `move_car` decides it."""

from collections.abc import Callable, Mapping
from itertools import product

from mcrl.envs.racing import ACCELERATIONS, TOP_SPEED
from mcrl_grader.api import Case, Draw, Student, Wrong, difference, show
from mcrl_reference.racing import move_car, path

Pair = tuple[int, int]
Moves = list[tuple[Case, object]]

SPEEDS: list[Pair] = list(product(range(TOP_SPEED + 1), range(TOP_SPEED + 1)))
MOVING = SPEEDS[1:]


def expect_moves(student: Student, make: Callable[[Draw], Moves]) -> None:
    moves = student.prepare(make)
    results = student.call_each([case for case, _ in moves])
    for (case, expected), got in zip(moves, results, strict=True):
        if difference(expected, got):
            given = [f"{name} = {case[name]}" for name in ("car", "acceleration")]
            raise Wrong(
                f"Expected {show(expected)}, got {show(got, 60)}.",
                example="\n".join(["track =", *case["track"], *given]),
            )


def _move(
    draw: Draw,
    speeds: Pair,
    push: Pair,
    *,
    ground: str = ".",
    on_path: Mapping[int, str] | None = None,
    room: Pair = (TOP_SPEED, TOP_SPEED),
) -> tuple[Case, object]:
    """A track of `ground` with `room` rows above the car and columns to its right.

    `on_path` marks the cells on the car's path by their place in it; the others there are road.
    """
    row, column = room[0], draw.integer(1, 3)
    cells = [[ground] * (column + room[1] + 1) for _ in range(row + 1)]
    cells[row][column] = draw.choice(".S")
    if on_path is not None:
        for k, (r, c) in enumerate(path((row, column, speeds[0] + push[0], speeds[1] + push[1]))):
            cells[r][c] = on_path.get(k, ".")
    # An index of −1 lands in the last row, where it meets road or a finish rather than grass.
    track = [*map("".join, cells), "S" + "." * (column + room[1] - 1) + "F"]
    car = (row, column, *speeds)
    return {"track": track, "car": car, "acceleration": push}, move_car(track, car, push)


def _reaching(draw: Draw, speeds: Pair) -> tuple[Pair, Pair]:
    """Speeds and an acceleration that add up to `speeds` with no clipping."""
    starts = [((speeds[0] - up, speeds[1] - right), (up, right)) for up, right in ACCELERATIONS]
    return draw.choice([start for start in starts if start[0] in SPEEDS and any(start[1])])


def open_road(draw: Draw) -> Moves:
    return [_move(draw, *_reaching(draw, speeds)) for speeds in MOVING]


def speed_limits(draw: Draw) -> Moves:
    """Every move that is clipped or would stop the car. The nudge up can also hit something."""
    nudged = [_move(draw, (0, 1), (0, -1), ground=ground) for ground in "#F"]
    return nudged + [
        _move(draw, (up, right), push)
        for (up, right), push in product(SPEEDS, ACCELERATIONS)
        if (up + push[0], right + push[1]) not in MOVING
    ]


def edges(draw: Draw) -> Moves:
    """Moves that end on the last row or column, and moves that go one cell further."""
    lane = [
        ({"track": ["S.F"], "car": (0, 0, 0, 0), "acceleration": push}, result)
        for push, result in (((0, 1), (0, 1, 0, 1)), ((1, 1), "crash"))
    ]
    return lane + [
        _move(draw, *_reaching(draw, (up, right)), room=room)
        for up, right in ((1, 0), (0, 1), (1, 1), (2, 3), (4, 1), (3, 4))
        for room in ((up, right), (up - 1, right + 1), (up + 1, right - 1))
        if min(room) >= 0
    ]


def narrow_paths(draw: Draw) -> Moves:
    """For each speed, a road that is only its path, and that road with one patch of grass."""
    return [
        _move(draw, *_reaching(draw, speeds), ground="#", on_path=marks)
        for speeds in MOVING
        for marks in ({}, {0: "S"}, {sum(speeds) % max(speeds): "#"})
    ]


def finishes(draw: Draw) -> Moves:
    """A finish on the path, alone, before grass, after grass or at the edge; and one beside it."""
    moves = []
    for speeds in ((0, 2), (2, 1), (3, 3), (4, 0), (1, 4)):
        last = max(speeds) - 1
        for marks in ({last: "F"}, {0: "F"}, {0: "F", last: "#"}, {0: "#", last: "F"}):
            moves.append(_move(draw, *_reaching(draw, speeds), on_path=marks))
        moves.append(_move(draw, *_reaching(draw, speeds), ground="F", on_path={}))
    for speeds in ((3, 0), (0, 4), (2, 2)):
        moves.append(_move(draw, *_reaching(draw, speeds), ground="F", room=(1, 1)))
    return moves
