"""What an audit found. `--json` writes these as they stand."""

from msgspec import Struct


class StatisticalTest(Struct):
    check: str
    what: str
    level: float
    samples: int  # paths followed, or the first sample
    smallest_effect: float


class Calibration(Struct):
    runs: int
    failures: int
    bound: float  # on the chance that one run fails
    p_value: float


class ExerciseFindings(Struct):
    bugs: int = 0
    bugs_caught: int = 0
    bugs_diagnosed: int = 0
    mutants: int = 0  # those tried: the sum of the next five and the unexplained
    mutants_caught: int = 0
    mutants_stopped: int = 0  # by the tight limit on time
    mutants_referred: int = 0  # to a person
    mutants_equivalent: int = 0
    mutants_below_threshold: int = 0
    mutants_unexplained: int = 0
    trivial: int = 0
    trivial_refused: int = 0
    definitions: int = 0
    gradings: int = 0
    gradings_accepted: int = 0
    tests: list[StatisticalTest] = []
    calibration: Calibration | None = None


class Findings(Struct):
    assignment: str
    false_fail_bound: float
    exercises: dict[str, ExerciseFindings]
    parts: list[str] = []  # those that ran
    shortfalls: list[str] = []
    remarks: list[str] = []
    survivors_to_explain: list[str] = []  # as entries of survivors.toml
    seconds: float = 0
