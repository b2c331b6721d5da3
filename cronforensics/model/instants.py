"""Time as plain numbers, which compare and hash correctly in a repeated hour where datetimes do not."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

Instant = float
"""Seconds since the epoch, UTC, as the host's clock read at the time."""

Wall = float
"""What a wall clock showed, as seconds since it showed 1970-01-01 00:00."""

MINUTE = 60
HOUR = 3600
DAY = 86400
TYPED_YEARS = range(1971, 2200)  # any other that a person types is a slip
FOREVER = float("inf")


class Span(NamedTuple):
    start: Instant
    end: Instant

    def holds(self, at: Instant) -> bool:
        return self.start <= at <= self.end


ALWAYS = Span(-FOREVER, FOREVER)


def merged(spans: Iterable[Span], slack: float = 0) -> list[Span]:
    """The same time as disjoint spans in order, joining those at most `slack` apart."""
    result: list[Span] = []
    for span in sorted(spans):
        if result and span.start <= result[-1].end + slack:
            result[-1] = Span(result[-1].start, max(result[-1].end, span.end))
        else:
            result.append(span)
    return result


def as_datetime(seconds: Instant | Wall) -> datetime:
    """The calendar fields of an instant in UTC, or of a wall reading as it was shown."""
    return datetime.fromtimestamp(seconds, UTC)


def wall_of(fields: datetime) -> Wall:
    return fields.replace(tzinfo=UTC).timestamp()


def iso(at: Instant) -> str:
    return as_datetime(at // 1).isoformat()[:19] + "Z"


def day_text(seconds: Instant | Wall) -> str:
    """As in `Sun 25 Oct 2026`. Python leaves LC_TIME alone, so the names are English in every locale."""
    return _day_text(seconds // DAY)


@lru_cache(maxsize=64)  # each of a day's findings asks for it
def _day_text(day: float) -> str:
    fields = as_datetime(day * DAY)
    return f"{fields:%a} {fields.day} {fields:%b %Y}"


def clock_text(seconds: Instant | Wall) -> str:
    """As in `02:30`, with seconds where there are any."""
    return as_datetime(seconds // 1).time().isoformat().removesuffix(":00")


def duration_text(seconds: float) -> str:
    """The size of a duration in its two largest units, as in `3 h 30 min`."""
    left = round(abs(seconds))
    parts: list[str] = []
    for size, unit in ((DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (1, "s")):
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(filter(None, parts[:2])) or f"{abs(seconds):.1g} s"
