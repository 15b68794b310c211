"""The `mcrl` command. It uses argparse, because start-up is part of every check."""

import argparse
import atexit
import gc
import os
import re
import sys
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from mcrl.checking import report
from mcrl.checking.packs import Pack, Problem, course_facts, kit_for, packs_in, read_work
from mcrl.checking.results import SECONDS, Result, count_unanswered
from mcrl.checking.runner import check_cells, check_file
from mcrl.libraries import UNAVAILABLE
from mcrl.values import printable


def check(file: Path, exercise: str | None, seconds: float) -> bool:
    """Run the public checks, and explain the first failure."""
    pack, results = check_file(file, exercise, seconds)
    print(f"{report.overview(pack.name, results)}\n\n{report.outcome(results)}")
    if result := report.focus(results):
        if result.hints:
            print(f"For a hint: mcrl hint {_typed(file)} {result.name}")
    elif not exercise:
        print(f"\nBefore you hand in: mcrl ready {_typed(file)}")
    return result is None


def watch(file: Path, exercise: str | None, seconds: float) -> bool:
    """Check again whenever the file is saved."""
    from mcrl.checking import watch

    watch.watch(file, exercise, seconds)
    return True


def hint(file: Path, exercise: str | None, seconds: float, level: int) -> bool:
    """Give a hint for an exercise, by default the one that you are stuck on."""
    _, results = check_file(file, exercise, seconds)
    result = results[0] if exercise else report.focus(results)
    if result is None:
        print("Every public check passes. Name an exercise to see its hints.")
        return True
    print(report.hint(result, level))
    if level < len(result.hints):
        print(f"\nFor the next: mcrl hint {_typed(file)} {result.name} --level {level + 1}")
    return True


def ready(file: Path, seconds: float) -> bool:
    """Before you hand in: can the grader read the file, and is everything answered?"""
    pack, results = check_file(file, None, seconds)
    print(f"The grader can read {printable(file.name)} as the assignment {pack.name}.")
    groups = {
        "Not answered": ("unanswered",),
        "Answered, but cannot be run": ("broken",),
        "Answered, but not passing": ("failed", "error", "timeout", "crashed"),
        "Answered, but not judged until an earlier exercise passes": ("waiting",),
    }
    for title, statuses in groups.items():
        if names := [result.name for result in results if result.status in statuses]:
            print(f"\n{title}:", *names, sep="\n  ")
    if names := [result.name for result in results if UNAVAILABLE in result.problem]:
        print("\nNeeds an import that the grader will not have:", *names, sep="\n  ")
    if cautions := [
        f"{r.name}: {r.caution}" for r in results if r.caution and r.status == "passed"
    ]:
        print("\nLook again at:", *cautions, sep="\n  ")
    if warnings := report.warnings(results):
        print(f"\n{warnings}")
    if has_wrong_puzzle := _is_on_puzzle_zero(file, pack):
        print(
            "\nPUZZLE is still 0, but your answers are judged on a puzzle of your own. Set it to\n"
            "the number that `mcrl variant ID` shows, and work your answers out for that puzzle."
        )
    if not (unfinished := report.focus(results)):
        print(f"\nEverything is answered. {report.tally(pack.name, results)}.")
        print("Your marks come from the hidden checks.")
    elif fuller := _with_more_answers(file, pack, results, seconds):
        print(f"\n{printable(fuller.name)}, beside it, has more answers. Did you mean that file?")
        print(f"To check it: mcrl ready {_typed(fuller)}")
    else:
        print(f"\nYou can hand it in as it is. To see what is wrong: mcrl check {_typed(file)}")
    if file.name != (name := pack.name + file.suffix.lower()):
        print(f"Hand it in under the name {name}.")
    return unfinished is None and not warnings and not has_wrong_puzzle


def _is_on_puzzle_zero(file: Path, pack: Pack) -> bool:
    """Whether the work draws the shared puzzle, in a course where nobody has that one."""
    if not course_facts(pack.kit)["variants_key"]:
        return False
    code = "\n".join(cell.source for cell in read_work(file) if not cell.is_text)
    values = re.findall(r"(?m)^PUZZLE *(?:: *int *)?= *([^#\n]*)", code)
    return "puzzle(PUZZLE)" in code and bool(values) and values[-1].strip() == "0"


def _with_more_answers(
    file: Path, pack: Pack, results: list[Result], seconds: float
) -> Path | None:
    """The assignment's notebook beside a script, or the other way round, if the work is there."""

    if not count_unanswered(results):
        return None
    for other in sorted(file.parent.iterdir()):
        is_named_alike = other.stem.lower().startswith((pack.name, file.stem.lower()))
        if is_named_alike and other.suffix.lower() in (".py", ".ipynb") and other.name != file.name:
            with suppress(Problem):
                theirs = check_cells(pack, read_work(other), None, seconds)
                if count_unanswered(theirs) < count_unanswered(results):
                    return other
    return None


def variant(student_id: str) -> bool:
    """Show the numbers that your answers must use."""
    from mcrl import variants

    kit = kit_for(Path.cwd())
    key = course_facts(kit)["variants_key"]
    if not key:
        print("This course gives everyone the same numbers: those in the tasks.")
        return True
    print(f"Numbers for {printable(student_id)}:")
    for name, value in vars(variants.variant(student_id, key)).items():
        print(f"  {name} = {_exactly(value)}")
    for pack in packs_in(kit):
        if own := pack.numbers():
            print(f"In {pack.name}:")
            theirs = variants.variant(student_id, key, own)
            print(*(f"  {name} = {_exactly(getattr(theirs, name))}" for name in own), sep="\n")
    return True


def main() -> None:
    atexit.register(gc.freeze)  # or Python looks through every object for garbage as it exits
    report.prepare_console()
    parser = argparse.ArgumentParser(prog="mcrl", description="Check your work on the course.")
    commands = parser.add_subparsers(metavar="COMMAND")
    for run in (check, watch, hint, ready, variant):
        command = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run)
        if run is variant:
            command.add_argument("student_id", metavar="ID", help="the id that you hand in under")
            continue
        command.add_argument("file", metavar="FILE", type=Path, help="your .py or .ipynb file")
        if run is not ready:
            command.add_argument("exercise", metavar="EXERCISE", nargs="?", help="only this one")
        if run is hint:
            command.add_argument("--level", type=int, default=1, choices=range(1, 10), metavar="N")
        command.add_argument(
            "--seconds", type=_seconds, default=SECONDS, help="how long one check may run"
        )
    arguments = vars(parser.parse_args(sys.argv[1:] or ["--help"]))
    try:
        sys.exit(0 if arguments.pop("run")(**arguments) else 1)
    except BrokenPipeError:  # the output went to `head`, which has seen enough
        os._exit(1)
    except (Problem, OSError) as problem:
        print(printable(str(problem)), file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _exactly(number: int | Fraction) -> str:
    """As a decimal where it has a short one, and otherwise as a fraction."""
    return f"{float(number):.15g}" if 10**9 % number.denominator == 0 else str(number)


def _seconds(text: str) -> float:
    if not 0 < float(text) <= 3600:
        raise argparse.ArgumentTypeError("give a number above 0, up to 3600")
    return float(text)


def _typed(file: Path) -> str:
    """The file as it is typed in a shell."""
    text = printable(str(file))
    return f'"{text}"' if any(character in text for character in " ()&';") else text
