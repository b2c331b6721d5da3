"""Cuts an hour into parts of a few minutes, so that one odd run does not make all the runs of its hour odd."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import compress, count, pairwise
from typing import NamedTuple

from cronforensics.collectors.logs.habits import Habit
from cronforensics.collectors.logs.hour_pattern import HourPattern, Parse, gist_of
from cronforensics.collectors.logs.hour_splitting import Hour
from cronforensics.collectors.logs.hour_text import minute_of
from cronforensics.model.instants import HOUR, MINUTE

# In minutes. A shorter period would leave the rules too few runs around a fault, and a longer one would save little.
_LENGTHS = (3, 4, 5, 6, 10)
_MINUTES = HOUR // MINUTE


class Periods(NamedTuple):
    """Of a habit that repeats itself several times an hour."""

    minutes: int  # of each
    habits: Sequence[Habit]  # one for each

    def parts_of(self, hour: Hour) -> list[Hour]:
        """One for each period, with or without lines. An hour whose lines are out of order has no parts."""
        if hour.hits is None or hour.hits.has_line_breaks:
            return []
        minutes = list(map(minute_of, hour.hits.rows))
        if minutes != sorted(minutes):
            return []
        end = len(hour.lines.texts)
        places = [*compress(count(), hour.lines.hits), end]
        cuts = (places[bisect_left(minutes, b":%02d" % at)] for at in range(self.minutes, _MINUTES, self.minutes))
        return [Hour(hour.prefix, hour.lines.part(*edges)) for edges in pairwise((0, *cuts, end))]


def periods_of(habit: Habit, parse: Parse) -> Periods | None:
    """The shortest in which it repeats itself."""
    pattern = habit.pattern
    if not isinstance(pattern, HourPattern):
        return None
    lengths = [length for length in _LENGTHS if _fits_into(length, pattern)]
    meanings = [_meaning(line, parse) for line in pattern.model.lines] if lengths else []
    for length in lengths:
        periods = _MINUTES // length
        lines, ids = pattern.lines // periods, len(habit.id_order) // periods
        are_alike = all(items == items[:lines] * periods for items in (meanings, pattern.model.line_shapes))
        if are_alike and _rise_evenly(habit.id_order, periods, step=ids):
            parts = [pattern.part(first, first + lines) for first in range(0, pattern.lines, lines)]
            return Periods(length, [_of_a_part(habit, part, ids, parse) for part in parts])
    return None


def _fits_into(length: int, pattern: HourPattern) -> bool:
    """Whether each line has its likes in all periods of this length, and in the same minute if it keeps one."""
    minutes = [int(minute_of(row)[1:]) for row in pattern.model.rows]
    are_untimed = map(pattern.untimed.__contains__, pattern.model.line_shapes)
    as_kept = [at - at % length if is_untimed else at for at, is_untimed in zip(minutes, are_untimed, strict=True)]
    return _rise_evenly(as_kept, _MINUTES // length, step=length)


def _rise_evenly(numbers: Sequence[int], periods: int, step: int) -> bool:
    """Whether they are the same in each period, but for a step."""
    first = numbers[: len(numbers) // periods]
    return list(numbers) == [number + period * step for period in range(periods) for number in first]


def _meaning(line: str, parse: Parse) -> object:
    """Whichever slot it names."""
    entry = parse(line)
    if entry and entry.event:
        entry.event = entry.event._replace(slot=None)
    return entry and gist_of(entry)


def _of_a_part(habit: Habit, part: HourPattern, ids: int, parse: Parse) -> Habit:
    first = parse(part.model.first_line)
    return habit._replace(pattern=part, gists={0: first and gist_of(first)}, id_order=habit.id_order[:ids])
