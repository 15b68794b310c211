"""Making a quiz in a folder, with what gives answers away kept from other accounts."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from filelock import FileLock

from mcrl_grader.errors import UserError
from mcrl_grader.files import HARMLESS, write_atomically, write_own_files
from mcrl_grader.gradebook.seeds import SEED_FILE, secret_seed
from mcrl_grader.quiz.api import Kind
from mcrl_grader.quiz.drawing import Pool, Question, draw_pool
from mcrl_grader.quiz.formats import Quiz, canvas_zip, questions_json, render
from mcrl_grader.quiz.selection import blaming, shortened
from mcrl_grader.text import listed, one_line, warn

PAPERS = "print/papers.html"
PRACTICE = "public/practice.html"
MANIFEST = ".mcrl-quiz.json"
_LOCK = ".mcrl-quiz.lock"

# Not derived from the quiz's seed, so the page says nothing about it, however weak that is.
_PRACTICE_SEED = "practice"
_PRACTICE_SIZE = 8


def make_quiz(
    out: Path,
    kinds: list[Kind],
    *,
    title: str,
    versions: int,
    length: int | None = None,
    seed: int | None = None,
) -> Quiz:
    """Draw a quiz of `length` of the kinds and a practice page of them all, and write both."""
    if length and length > len(kinds):
        raise UserError(
            f"--length {length} is more than the {len(kinds)} kinds on these topics, and a paper "
            "asks each kind once. Shorten it, or add topics."
        )
    _require_quiz_folder(out)
    title = one_line(title)
    practice = {kind: _pool(kind, _PRACTICE_SEED, _PRACTICE_SIZE) for kind in kinds}
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / _LOCK):
        seed = _settled_seed(out, seed)
        pools = [
            _pool(kind, seed, versions, practice[kind].questions)
            for kind in shortened(kinds, length or len(kinds), seed)
        ]
        quiz = Quiz(title, pools)
        secret = {
            "questions.json": questions_json(quiz),
            "canvas.zip": canvas_zip(quiz),
            "moodle.xml": render("moodle.xml", quiz),
            "key.html": render("key.html", quiz),
            PAPERS: render("papers.html", quiz),
        }
        public = {PRACTICE: render("practice.html", Quiz(title, list(practice.values())))}
        write_own_files(out, MANIFEST, secret | public, owner_only=secret)
    _warn_of_weaknesses(quiz, seed)
    return quiz


def _require_quiz_folder(out: Path) -> None:
    """Keys must not land in a handout, nor share a seed with a gradebook."""
    if out.is_file():
        raise UserError(f"{out} is a file. Give --out a new folder.")
    if not out.exists() or (out / MANIFEST).exists():
        return
    if others := sorted({entry.name for entry in out.iterdir()} - HARMLESS - {SEED_FILE, _LOCK}):
        raise UserError(
            f"Nothing was written, because {out} holds {listed(others)} and is not a quiz's "
            f"folder. Give --out a new folder, such as {out / 'quiz'}."
        )


def _settled_seed(out: Path, given: int | None) -> int:
    """The folder always keeps a seed, so that a plain rerun never makes up another key."""
    path = out / SEED_FILE
    if given is not None:
        if not path.exists():
            write_atomically(path, b"%d\n" % given, mode=0o600)
        return given
    if not path.exists() and (out / MANIFEST).exists():
        raise UserError(
            f"{path} is gone, and a new seed would replace this quiz's key for good. Restore it, "
            "or give --out a new folder."
        )
    return secret_seed(out)


def _pool(kind: Kind, seed: int | str, size: int, practice: Sequence[Question] = ()) -> Pool:
    filename = kind.draw.__code__.co_filename
    is_ours = Path(filename).is_relative_to(Path(__file__).parent)
    with nullcontext() if is_ours else blaming(f"The kind {kind.name} in {filename}", filename):
        return draw_pool(kind, seed, size, practice)


def _warn_of_weaknesses(quiz: Quiz, seed: int) -> None:
    if seed.bit_length() < 64:
        warn(
            "A student could guess a seed this short. For a real exam, use a new folder and "
            "leave out --seed."
        )
    repeating = [
        pool.kind.name
        for pool in quiz.pools
        if len({question.text for question in pool.questions}) < len(pool.questions)
    ]
    if repeating:
        warn(f"Some versions share a question, as {listed(repeating)} ran out of new ones.")
    for pool in quiz.pools:
        if pool.telling_cue:
            warn(
                f"In {pool.kind.name}, the choices' {pool.telling_cue} points to the key. Add "
                "mistakes that fall on both sides of the answer, and that look like it."
            )
