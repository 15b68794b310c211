"""All that a hidden suite needs. The built-in suites use nothing else of the grader's."""

from mcrl.calls import Calls
from mcrl.following.draws import Deck
from mcrl.following.excess import Question
from mcrl.following.laws import Decision
from mcrl.precision import tolerance
from mcrl.values import difference, show
from mcrl_grader.api.checks import check
from mcrl_grader.api.draw import Case, Draw
from mcrl_grader.api.following import Stacks
from mcrl_grader.api.replay import Expected
from mcrl_grader.api.sampling import Event, outcomes
from mcrl_grader.api.shapes import AnyEpisode, AnyState, Number
from mcrl_grader.api.student import Student
from mcrl_grader.api.trace import Called, Run, Traced, Transition
from mcrl_grader.errors import CodeRaised, Wrong
from mcrl_grader.maths import Derived, Real, Whole, expect_answer, expect_working
from mcrl_grader.sandbox.protocol import RNG, Env, Given
from mcrl_grader.sandbox.requests import Stack

__all__ = [
    "RNG",
    "AnyEpisode",
    "AnyState",
    "Called",
    "Calls",
    "Case",
    "CodeRaised",
    "Decision",
    "Deck",
    "Derived",
    "Draw",
    "Env",
    "Event",
    "Expected",
    "Given",
    "Number",
    "Question",
    "Real",
    "Run",
    "Stack",
    "Stacks",
    "Student",
    "Traced",
    "Transition",
    "Whole",
    "Wrong",
    "check",
    "difference",
    "expect_answer",
    "expect_working",
    "outcomes",
    "show",
    "tolerance",
]
