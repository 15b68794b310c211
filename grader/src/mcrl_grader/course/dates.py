"""Deadlines as instructors type them, and the course's time zone."""

import re
from contextlib import suppress
from datetime import datetime, tzinfo
from difflib import get_close_matches
from itertools import product

_ISO_WITH_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:")
_DAYS = (
    "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y",
    "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y",
)  # fmt: skip
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p")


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
    readings = _readings(text)
    if len(readings) != 1:
        cause = "could be two different days" if readings else "is not a date that can be read"
        raise ValueError(f"{text!r} {cause}. Write it as 2030-01-31 or 2030-01-31 17:00:00.")
    moment = readings.pop()
    if moment.tzinfo:
        return moment
    if not zone:
        raise ValueError(
            f'{text} is in no time zone. Put a line such as time_zone = "America/New_York" at the '
            "top of course.toml."
        )
    return moment.replace(tzinfo=zone)


def _readings(text: str) -> set[datetime]:
    if _ISO_WITH_TIME.match(text):
        with suppress(ValueError):
            return {datetime.fromisoformat(text)}
    readings, plain = set(), " ".join(text.replace(",", " ").split())
    for day, time in product(_DAYS, _TIMES):
        with suppress(ValueError):
            moment = datetime.strptime(plain, day + time)
            readings.add(moment if time else moment.replace(hour=23, minute=59, second=59))
    return readings
