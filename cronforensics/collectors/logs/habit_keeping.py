"""Holds each hour of a log against its present habit, and decides when to learn a new one."""

from collections.abc import Sequence
from math import isqrt
from typing import NamedTuple

from cronforensics.collectors.logs.cycles import Cycle
from cronforensics.collectors.logs.entry import Stamp
from cronforensics.collectors.logs.habit_learning import learn_habit
from cronforensics.collectors.logs.habits import Habit, Match
from cronforensics.collectors.logs.hour_pattern import HourPattern, Parse
from cronforensics.collectors.logs.hour_splitting import Hour
from cronforensics.collectors.logs.hour_text import HourText
from cronforensics.collectors.logs.periods import Periods, periods_of
from cronforensics.model.instants import HOUR, MINUTE

_PATIENT_TRIES = 7


class Part(NamedTuple):
    """Of an hour, or all of it."""

    hour: Hour
    habit: Habit | None = None
    match: Match | None = None
    start: int = 0  # seconds into the hour
    seconds: int = HOUR


class Habits:
    def __init__(self, parse: Parse, *, is_for_one_job: bool) -> None:
        """In a scan, a line that comes only now and then may be that of another job."""
        self._parse, self._is_for_one_job = parse, is_for_one_job
        self.learnt = 0  # how many so far
        self._habit: Habit | None = None
        self._periods: dict[HourPattern | Cycle, Periods | None] = {}  # of each habit, once they are needed
        self._odd_starts: list[int] = []  # of the parts of the last hour that was cut up
        self._odd_hours = 0  # in a row, that fitted no habit
        self._like_hours = 0  # that fitted none, and had the same words as the next
        self._fuller_hours = 0  # that had the same further lines as the next, since the habit was learnt
        self._vain_tries = 0

    def parts_of(self, hour: Hour, stamp: Stamp | None, following: Hour | None) -> list[Part]:
        """By the habit so far, or by a better one that this hour shares with the next. The `stamp` is in the hour."""
        hits, next_hits = hour.hits, following and following.hits
        if hits is None:
            return [Part(hour)]
        found = self._habit and self._habit.match(hits, self._parse, stamp)
        parts = [] if found else self._mostly_steady_parts(hour, stamp)
        is_a_lapse = self._is_a_lapse(parts)
        self._odd_hours = 0 if found or is_a_lapse else self._odd_hours + 1
        if next_hits and not is_a_lapse and self._should_learn(hits, found, next_hits):
            habit = self._learn(hits, next_hits, only_if_fuller=bool(found))
            if habit:
                return [Part(hour, habit, habit.match(hits, self._parse))]
        return parts or [Part(hour, self._habit, found)]

    def _is_a_lapse(self, parts: Sequence[Part]) -> bool:
        """Where the same minutes were odd in the hour before, the habit may have changed instead."""
        odd_before, self._odd_starts = self._odd_starts, [part.start for part in parts if not part.match]
        return bool(parts) and self._odd_starts != odd_before

    def _learn(self, hits: HourText, following: HourText, *, only_if_fuller: bool) -> Habit | None:
        habit = learn_habit(hits, following, self._parse)
        if habit is None:
            self._vain_tries += not only_if_fuller
            return None
        if only_if_fuller and self._habit and habit.pattern.lines <= self._habit.pattern.lines:
            return None
        self._habit = habit if self._is_for_one_job else habit._replace(occasional=None)
        self.learnt, self._fuller_hours = self.learnt + 1, 0
        return self._habit

    def _mostly_steady_parts(self, hour: Hour, stamp: Stamp | None) -> list[Part]:
        parts = self.in_periods(hour, self._habit, stamp) if self._habit else []
        return parts if 2 * sum(bool(part.match) for part in parts) >= len(parts) else []

    def in_periods(self, hour: Hour, whole: Habit, stamp: Stamp | None = None) -> list[Part]:
        """Empty unless the habit repeats itself within the hour."""
        if whole.pattern not in self._periods:
            self._periods[whole.pattern] = periods_of(whole, self._parse)
        periods = self._periods[whole.pattern]
        if periods is None:
            return []
        parts, seconds = list[Part](), periods.minutes * MINUTE
        for part, habit in zip(periods.parts_of(hour), periods.habits, strict=False):
            found = habit.match(part.hits, self._parse, stamp) if part.hits else None
            stamp = found.first if found else stamp
            parts.append(Part(part, habit, found, len(parts) * seconds, seconds))
        return parts

    def _should_learn(self, hits: HourText, found: Match | None, following: HourText) -> bool:
        if found:
            is_fuller = _come_again(hits, found.others, following)
            self._fuller_hours += is_fuller
            return is_fuller and _is_worth_a_try(self._fuller_hours)
        if hits.shape == following.shape:
            self._like_hours += 1
            if _is_worth_a_try(self._like_hours):
                return True
        # The more often odd hours have come to nothing, the more of them it takes.
        return self._odd_hours > self._vain_tries // _PATIENT_TRIES and _is_worth_a_try(self._odd_hours)


def _is_worth_a_try(occasion: int) -> bool:
    """Learning costs more than parsing, so after the first occasions only the 9th, 16th, 25th and so on are taken."""
    return occasion <= _PATIENT_TRIES or isqrt(occasion) ** 2 == occasion


def _come_again(hits: HourText, places: Sequence[int], following: HourText) -> bool:
    """Whether some of those at the places are in the next hour too, and so may belong to the habit."""
    return bool(places) and not set(hits.only(places).keys).isdisjoint(following.keys)
