"""Finding out why an exercise failed. These names are what a `mistakes.py` is written with."""

from mcrl_grader.diagnosis.exceptions import cause_of
from mcrl_grader.diagnosis.explanation import explain_outcomes
from mcrl_grader.diagnosis.glossary import Finding, Glossary, Made, Model
from mcrl_grader.diagnosis.outcomes import Example, Raised
from mcrl_grader.diagnosis.search import Search
from mcrl_grader.diagnosis.subject import Played, Subject

__all__ = [
    "Example",
    "Finding",
    "Glossary",
    "Made",
    "Model",
    "Played",
    "Raised",
    "Search",
    "Subject",
    "cause_of",
    "explain_outcomes",
]
