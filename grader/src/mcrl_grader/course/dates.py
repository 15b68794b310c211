"""Deadlines as instructors type them, and the course's time zone."""

import re
from contextlib import suppress
from datetime import datetime, tzinfo
from difflib import get_close_matches

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def zone_named(name: str) -> tzinfo:
    """Raises ValueError if there is no such zone."""
    from zoneinfo import ZoneInfo, available_timezones

    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    known = {each.casefold(): each for each in available_timezones()}
    typed = name.strip().casefold().replace(" ", "_")
    if typed in known:
        return ZoneInfo(known[typed])
    nearest = [known[each] for each in get_close_matches(typed, known, n=1)]
    example = nearest[0] if nearest else "America/New_York"
    raise ValueError(f"there is no time_zone {name!r}. Use a name such as {example!r}.")


def read_deadline(text: str, zone: tzinfo | None) -> datetime:
    """A moment, with its offset. A day alone means the end of that day. Raises ValueError."""
    text = text.strip()
    try:
        moment = datetime.fromisoformat(f"{text} 23:59:59" if _DAY.fullmatch(text) else text)
    except ValueError:
        moment = None
    if not moment or not _DAY.match(text):
        raise ValueError(f"{text!r} is not a date such as 2030-01-31 or 2030-01-31 17:00:00.")
    if moment.tzinfo:
        return moment
    if not zone:
        raise ValueError(
            f'{text} is in no time zone. Put a line such as time_zone = "America/New_York" at the '
            "top of course.toml."
        )
    return moment.replace(tzinfo=zone)
