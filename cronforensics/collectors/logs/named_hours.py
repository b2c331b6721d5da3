"""Sets aside the hours that lines name, as in `scheduled at` and `next run at`, so that two hours can be compared."""

import re
from collections.abc import Set
from contextlib import suppress
from datetime import UTC, datetime

from cronforensics.collectors.logs.hour_text import HourText
from cronforensics.model.instants import HOUR, Wall, as_datetime

NamedHour = tuple[int, str]
"""Seconds from the hour of a line's stamp to the hour that it names, and the character between date and time."""

_DATE_AND_HOUR = re.compile(rb"20\d\d-\d\d-\d\d([ T])\d\d(?=:\d\d)")
_HALF = re.compile(rb"[\d:.,]+ [AP]M\b")
_LONG_AGO = 978_350_400  # noon on 1 January 2001, of which no log speaks
_MOST_HOURS = 4  # this one and the next, in two zones


def named_hours(hour: HourText, stamp: Wall) -> set[NamedHour]:
    """`stamp` is that of one of the lines."""
    found = {match[0].decode(): match[1].decode() for match in _DATE_AND_HOUR.finditer(hour.body)}
    hours = set()
    for text, between in found.items() if len(found) <= _MOST_HOURS else ():
        with suppress(ValueError):
            named = datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
            hours.add((int(named - stamp // HOUR * HOUR), between))
    return hours


def moved_long_ago(hour: HourText, hours: Set[NamedHour], stamp: Wall) -> HourText:
    """The lines as they would be in one and the same hour, whichever they were written in."""
    prefix, body = f"{hour.prefix}:", hour.body  # the colon shows the prefix to end with an hour
    for later, between in hours:
        now, long_ago = _hour_text(stamp + later, between), _hour_text(_LONG_AGO + later, between)
        prefix, body = prefix.replace(now, long_ago), body.replace(now.encode(), long_ago.encode())
    return HourText(prefix.removesuffix(":"), body, hour.count) if hours else hour


def names_its_half(hour: HourText) -> bool:
    """Whether its stamps say AM or PM."""
    return _HALF.match(hour.body) is not None


def in_the_morning(hour: HourText) -> HourText:
    return hour.with_body(hour.body.replace(b" PM", b" AM"))


def _hour_text(wall: Wall, between: str) -> str:
    return as_datetime(wall // 1).isoformat(between)[: len("2001-01-01T12:")]
