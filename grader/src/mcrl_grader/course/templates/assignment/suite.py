"""The hidden checks. A docstring is the claim that students see, and then what to try."""

from statistics import fmean

from mcrl_grader.api import RNG, Number, Real, check, expect_answer


def some_values(draw):
    return {"values": [draw.integer(-50, 50) / 2 for _ in range(draw.integer(1, draw.size))]}


@check("average", points=4)
def test_average(student):
    """The result is the mean of the values.

    Work through the example by hand, and compare each step with your code.
    """
    student.replay(some_values, fmean)


@check("flip", points=4, random_tests=2)
def test_flip(student):
    """A 1 comes up with the given chance."""
    for chance in (0.2, 0.9):
        flips = student.sample(student.samples(1000), chance=chance, rng=RNG, returns=Number)
        student.expect_law(f"Flips with chance {chance}", flips, {1: chance, 0: 1 - chance})


@check("flip_variance", points=2)
def test_flip_variance(student):
    """The formula is the variance of one flip."""
    expect_answer(student.value(), "p - p^2", {"p": Real(0, 1)})
