"""What a student's process says of the file's text. None of the student's code runs for it."""

from collections.abc import Sequence

from mcrl.submission.form import MAX_TEXT, borrowing_message
from mcrl_grader.sandbox import requests
from mcrl_grader.sandbox.session import Session, Stopped, without_addresses


def ask(session: Session, question: requests.Request) -> list[str]:
    """About the selected exercise. Nothing, if the process cannot say."""
    try:
        values = session.request(question).values
    except Stopped:
        return []
    return [without_addresses(value[:MAX_TEXT]) for value in values if isinstance(value, str)]


def borrowing(session: Session, off_limits: Sequence[str]) -> str:
    """Why the selected exercise earns nothing, if it uses one of these names of the kit's."""
    borrowed = ask(session, requests.FindBorrowed(off_limits))
    return borrowing_message(borrowed[0]) if borrowed else ""


def recovered_code(session: Session) -> dict[str, str]:
    """By exercise, the answers that were found in a comment or a text cell."""
    texts = ask(session, requests.QuoteRecovered())
    return dict(zip(texts[::2], texts[1::2], strict=False))
