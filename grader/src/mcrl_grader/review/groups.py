"""The groups of students that a report counts. Each has a key, by which a count links to them."""

from mcrl_grader.gradebook.grades import Hold
from mcrl_grader.records import ExerciseResult

BINS = 10
ALL, GRADED, FINAL, HELD, LOW = "all", "graded", "final", "held", "low"
OUTCOMES = {
    "full": "Full marks",
    "part": "Part marks",
    "none": "No marks",
    "error": "Error or timeout",
    "blank": "Blank",
    "waiting": "To mark",
}
_LABELS = {
    ALL: "All students",
    GRADED: "Graded",
    FINAL: "Final",
    HELD: "Not final",
    LOW: "Below half",
}
_WITH_NO_POINTS = {"error": "error", "timeout": "error", "not_attempted": "blank"}


def held(hold: Hold) -> str:
    return f"hold:{hold.name.lower()}"


def scoring(tenth: int) -> str:
    return f"scores:{tenth}"


def believing(misconception: str) -> str:
    return f"misconception:{misconception}"


def earning(exercise: str, outcome: str) -> str:
    return f"{outcome}:{exercise}"


def outcome_of(exercise: ExerciseResult) -> str:
    if exercise.pending:
        return "waiting"
    if exercise.status == "passed":
        return "full"
    return "part" if exercise.score else _WITH_NO_POINTS.get(exercise.status, "none")


def label(key: str) -> str:
    kind, _, name = key.partition(":")
    if kind in OUTCOMES:
        return f"{name}: {OUTCOMES[kind].lower()}"
    if kind == "scores":
        return f"Scores in the {name}0s of percent" if name != "0" else "Scores under 10 percent"
    if kind == "hold":
        return Hold.__members__.get(name.upper(), name)
    return name or _LABELS.get(key, key)
