"""Generated quizzes. The names here are what kinds of question are written with."""

from mcrl_grader.quiz.api import Problem, Redraw, kind
from mcrl_grader.quiz.notation import Listing, Table, factor, number

__all__ = ["Listing", "Problem", "Redraw", "Table", "factor", "kind", "number"]
