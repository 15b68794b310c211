"""The checks of the racetrack's moves and of off-policy control in rounds."""

from mcrl_grader.api import Student, check
from mcrl_grader.suites.shared import caps, extremes, tails

from . import cases as own
from . import tracks


@check("move_car", points=1)
def test_open_road(student: Student) -> None:
    """On open road the car accelerates, and then moves by its new speeds.

    Row 0 is on top, so going up lowers the row.
    """
    tracks.expect_moves(student, tracks.open_road)


@check("move_car", points=1)
def test_speed_limits(student: Student) -> None:
    """Each speed stays from 0 to 4, and a car never stands still.

    Clip each speed on its own, and only then ask whether both are 0.
    """
    tracks.expect_moves(student, tracks.speed_limits)


@check("move_car", points=1)
def test_edges(student: Student) -> None:
    """The last row and column are road like any other, and going past them is a crash.

    A negative index raises no error in Python.
    """
    tracks.expect_moves(student, tracks.edges)


@check("move_car", points=1)
def test_paths(student: Student) -> None:
    """Grass is a crash just where it lies on the car's path.

    Look at every cell of the path, round halves up, and treat S as road.
    """
    tracks.expect_moves(student, tracks.narrow_paths)


@check("move_car", points=1)
def test_finishes(student: Student) -> None:
    """Whichever comes first on the path decides between a finish and a crash.

    A fast car may cross the line and be beyond it, or off the track, at the end of the move.
    """
    tracks.expect_moves(student, tracks.finishes)


@check("control_round", points=1)
def test_first_round(student: Student) -> None:
    """From empty tables, every visit of a greedy tail counts, weighted by 1/b for each later step.

    Raise C before you update Q, and begin each episode with a weight of 1. Do not cap the weight
    or the length of a tail.
    """
    generate = own.resumed(tails.mixed_weights, played=0)
    student.replay(generate, own.control_round, cases=12, longest=3)
    long = own.resumed(tails.long_tails, played=0)
    student.replay(long, own.control_round, cases=1, longest=extremes.LONG_EPISODE)
    longer = (own.resumed(each, played=0) for each in (tails.undiscounted_tail, tails.long_log))
    caps.replay(student, own.control_round, *longer, outlasted=0)


@check("control_round", points=1.5)
def test_round_exits(student: Student) -> None:
    """An episode is left after the first action that the updated Q does not find greedy.

    That action is still updated, and an untried action can be the greedy one.
    """
    for generate in (tails.early_exits, tails.changes_of_mind, tails.untried_rivals):
        student.replay(own.resumed(generate, played=0), own.control_round, cases=8, longest=4)
    student.replay(own.resumed(tails.near_ties, played=0), own.control_round, cases=2, longest=2)


@check("control_round", points=1.5)
def test_later_round(student: Student) -> None:
    """A round goes on from the Q and C that it is given, and keeps the rows that it never meets.

    The weight that a pair has already had makes its new steps smaller.
    """
    for generate, count, longest in ((tails.anything, 16, 30), (tails.long_tails, 2, 30)):
        later = own.resumed(generate, played=0.5)
        student.replay(later, own.control_round, cases=count, longest=longest)
