"""Reading what a Moodle worksheet says in the teacher's language.

English, German, French, Spanish, Portuguese, Italian and Dutch are known. Words are compared
without case or accents, and whatever is not known is reported as unread, never guessed.
"""

import re
from contextlib import suppress
from datetime import datetime

from msgspec.structs import replace

from mcrl_grader.records import Origin
from mcrl_grader.text import one_line, squashed, words

STATUS_HEADINGS = ("Status", "Statut", "Estado", "Estatus", "Stato")
GROUP_HEADINGS = ("Group", "Gruppe", "Groupe", "Grupo", "Gruppo", "Groep")
COMMENTS_HEADING = re.compile("feedback|[ck]omm?enta|opmerking")
YES = frozenset({"yes", "ja", "oui", "si", "sim"})
NO = frozenset({"no", "nein", "non", "nao", "nee"})

_SUBMITTED = (
    "Submitted for grading", "Submitted", "Zur Bewertung abgegeben", "Abgegeben",
    "Remis pour évaluation", "Enviado para calificar", "Submetido para avaliação",
    "Enviado para avaliação", "Consegnato per la valutazione",
    "Opdracht ingestuurd om te beoordelen",
)  # fmt: skip
_SUBMITTED_KEYS = frozenset(map(squashed, _SUBMITTED))
_DRAFT = (
    "draft",
    "entwurf",
    "brouillon",
    "borrador",
    "rascunho",
    "trabalhoemcurso",
    "bozza",
    "klad",
)
_SECONDS = {
    word: seconds
    for seconds, names in {
        365 * 86400: "year years jahr jahre an ans annee annees ano anos anno anni jaar jaren",
        86400: "day days tag tage jour jours dia dias giorno giorni dag dagen",
        3600: "hour hours stunde stunden heure heures hora horas ora ore uur uren",
        60: "min mins minute minutes minuten minuto minutos minuti minuut",
        1: "s sec secs second seconds sek sekunde sekunden seconde secondes seconden "
        "seg segundo segundos secondo secondi",
    }.items()
    for word in names.split()
}
_MONTHS = {
    word: number
    for number, names in enumerate(
        (
            "january januar janner janvier enero janeiro gennaio januari",
            "february februar fevrier febrero fevereiro febbraio februari",
            "march marz mars marzo marco maart",
            "april avril abril aprile",
            "may mai mayo maio maggio mei",
            "june juni juin junio junho giugno",
            "july juli juillet julio julho luglio",
            "august aout agosto augustus",
            "september septembre septiembre setembro settembre",
            "october oktober octobre octubre outubro ottobre",
            "november novembre noviembre novembro",
            "december dezember decembre diciembre dezembro dicembre",
        ),
        start=1,
    )
    for word in names.split()
}
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::\d\d)?\s*(?:([ap])\.? ?m\b)?", re.IGNORECASE)
_AMOUNT = re.compile(r"(\d{1,9}) ?([^\W\d]*)")


def with_status(origin: Origin, status: str) -> Origin:
    """A status is parts joined by dashes: "Submitted for grading - 3 days 2 hours late - Graded".

    After the first, only lateness and the date of an extension hold digits.
    """
    state, *remarks = re.split(r"\s+[-–—](?=\s|$)", status)
    if squashed(state).startswith(_DRAFT):
        origin = replace(origin, draft=True)
    elif squashed(state) not in _SUBMITTED_KEYS:
        return replace(origin, unread_status=one_line(status[:200]) or "No status")
    for remark in remarks:
        if _CLOCK.search(remark):
            origin = replace(origin, seconds_late=origin.seconds_late or 0)
        elif amounts := _AMOUNT.findall(" ".join(words(remark))):
            if not all(unit in _SECONDS for _, unit in amounts):
                return replace(origin, late=True, unread_status=one_line(status[:200]))
            seconds = sum(int(number) * _SECONDS[unit] for number, unit in amounts)
            origin = replace(origin, late=True, seconds_late=seconds)
        elif "late" in words(remark):
            return replace(origin, late=True)
    return origin


def is_known_status(status: str) -> bool:
    return not with_status(Origin(), status).unread_status


def is_absence(status: str, is_undated: bool) -> bool:
    """Whether a row shows no submission. In any language, such a row has no time of submission."""
    return squashed(status).startswith("nosubmission") or (
        is_undated and not is_known_status(status)
    )


def time_in(text: str) -> str:
    """ "Tuesday, 2 December 2025, 3:05 PM" in ISO 8601, or "" if it is no time that we can read."""
    if not (clock := _CLOCK.search(text)):
        return ""
    with suppress(ValueError):
        return datetime.fromisoformat(text).isoformat()
    date = words(text[: clock.start()])
    months = [_MONTHS[word] for word in date if word in _MONTHS]
    numbers = sorted(int(word) for word in date if re.fullmatch(r"\d{1,4}", word))
    hour, half = int(clock[1]), (clock[3] or "").lower()
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    with suppress(ValueError):
        (month,), (day, year) = months, numbers
        return datetime(year, month, day, hour, int(clock[2])).isoformat() if year > 999 else ""
    return ""
