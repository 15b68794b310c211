"""`mcrl-grader quiz`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mcrl_grader.errors import UserError
from mcrl_grader.text import print_lines


def quiz(
    out: Annotated[Path | None, Option(help="The quiz's folder. Keep it from students.")] = None,
    versions: Annotated[int, Option(min=1, max=2000, help="How many different papers.")] = 10,
    seed: Annotated[int | None, Option(help="Default: a secret one, kept in the folder.")] = None,
    topic: Annotated[
        list[str] | None, Option(help="Ask only this topic or kind. May be repeated.")
    ] = None,
    length: Annotated[
        int | None, Option(min=1, help="Questions on a paper. Default: one of each kind.")
    ] = None,
    title: Annotated[str, Option(help="The papers' heading.")] = "Monte Carlo methods",
    kinds: Annotated[
        list[Path] | None, Option(help="A Python file with kinds of your own. May be repeated.")
    ] = None,
    list_kinds: Annotated[bool, Option("--list", help="Only list the topics and kinds.")] = False,
) -> None:
    """Generate a quiz: papers and their key, Canvas and Moodle imports, and a practice page."""
    from mcrl_grader.quiz.folder import PAPERS, PRACTICE, make_quiz
    from mcrl_grader.quiz.selection import all_kinds, on_topics

    chosen = on_topics(all_kinds(kinds or ()), topic or ())
    if list_kinds:
        print_lines(f"{kind.topic:<20} {kind.name:<24} {kind.title}" for kind in chosen)
        return
    if out is None:
        raise UserError("Give --out a folder to write the quiz in.")
    made = make_quiz(out, chosen, title=title, versions=versions, length=length, seed=seed)
    print_lines(
        [
            f"Wrote the quiz to {out.resolve()}. Versions: {versions}. "
            f"Questions in each: {len(made.pools)}.",
            f"  To print:   {PAPERS}",
            f"  To post:    {PRACTICE}",
            "  To import:  canvas.zip or moodle.xml, which hold the answers",
            "  To keep:    key.html, questions.json and the seed",
        ]
    )
