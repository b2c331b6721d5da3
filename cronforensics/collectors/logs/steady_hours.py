"""Tells, hour by hour, whether a log only repeats itself, and packs the hours in which it does."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count
from math import isqrt
from operator import attrgetter, not_

from cronforensics.collectors.logs.entry import Stamp
from cronforensics.collectors.logs.folds import FoldedHour, Repeating
from cronforensics.collectors.logs.habit_learning import learn_habit
from cronforensics.collectors.logs.habits import Habit, Match
from cronforensics.collectors.logs.hour_pattern import Parse
from cronforensics.collectors.logs.hour_splitting import Hour
from cronforensics.collectors.logs.hour_text import HourText
from cronforensics.collectors.logs.packing import Packer, Place
from cronforensics.model.instants import HOUR, as_datetime
from cronforensics.sources.columns import Columns
from cronforensics.sources.evidence import Line

_PATIENT_HOURS = 7
_offset_of = attrgetter("offset")
_NEXT_HOUR = {f"{hour:02}": f"{hour + 1:02}" for hour in range(23)}


@dataclass(eq=False, slots=True)
class SteadyHour(FoldedHour):
    habit: Habit
    prefix: str
    packer: Packer
    place: Place  # of all of its lines
    length: int
    kept: list[Line]  # parsed even while it is folded: landmarks, and routine lines such as a daily job's launch
    others: int  # how many of those are hits
    follows: bool  # the hour before it has the same habit
    first_turn: int  # not 0 where it begins in the middle of a drifting job's run
    times: Sequence[float] = ()  # of the lines that have a turn, once they are asked for

    def all_lines(self) -> Columns:
        return self.packer.unpacked(self.place)

    def repeated(self) -> dict[int, Repeating]:
        """The lines that belong to its habit, by their offsets, in the order written."""
        hits = self._hits()
        found = self.habit.repeating(HourText.of_lines(self.prefix, hits.texts), self.first_turn)
        return {hits.offsets[place]: found[place] for place in sorted(found)}

    def times_of(self, turns: Sequence[int]) -> Sequence[float]:
        if not self.times:
            self.times = array("d", self.habit.repeated_in(HourText.of_lines(self.prefix, self._hits().texts)).times)
        lines = self.habit.pattern.lines
        return sorted(at for turn in turns for at in self.times[(turn - self.first_turn) % lines :: lines])

    def _hits(self) -> Columns:
        return self.all_lines().only_hits()

    @property
    def lines_left_out(self) -> int:
        return self.length - len(self.kept) if self.is_folded else 0


class SteadyHours:
    """Takes one log's hours in the order written."""

    def __init__(self, parse: Parse, packer: Packer, *, keeps_landmarks: bool, is_for_one_job: bool) -> None:
        """In a scan, a line that comes only now and then may be that of another job."""
        self._is_for_one_job = is_for_one_job
        self._parse, self._packer, self._keeps_landmarks = parse, packer, keeps_landmarks
        self._habit: Habit | None = None
        self._odd_hours = 0  # in a row, that fitted no habit
        self._fuller_hours = 0  # that had the same further lines as the next, since the habit was learnt
        self._last: tuple[str, Stamp] | None = None  # the prefix and a stamp of the hour before, if it was steady
        self._next_turn = 0
        self._ids: set[int] = set()  # the hashes of those in all steady hours

    def take(self, hour: Hour, following: Hour | None) -> SteadyHour | None:
        """None unless it is steady."""
        lines = hour.lines
        habit_before, last, self._last = self._habit, self._last, None
        stamp = _next_of_its_day(*last, hour.prefix) if last else None
        found = self._match(hour.hits, stamp, following.hits if following else None) if hour.hits else None
        ids = set(map(hash, found.ids)) if found else set()
        if not found or not self._habit or not self._ids.isdisjoint(ids):
            return None
        self._ids |= ids
        self._last = hour.prefix, found.first
        is_in_turn, self._next_turn = found.first_turn == self._next_turn, found.next_turn
        is_next = found.first is stamp or (last is not None and _is_next(last[1], found.first))
        kept = list(map(hour.hit_lines.line, found.others))
        if hour.hit_lines is not lines and self._keeps_landmarks:
            kept += map(lines.line, compress(count(), map(not_, lines.hits)))
        kept.sort(key=_offset_of)
        return SteadyHour(
            wall=found.first.wall // HOUR * HOUR,
            is_folded=False,
            ids=array("q", ids) if ids else (),
            habit=self._habit,
            prefix=hour.prefix,
            packer=self._packer,
            place=self._packer.keep(lines),
            length=len(lines.texts),
            kept=kept,
            others=len(found.others),
            follows=self._habit is habit_before and is_next and is_in_turn,
            first_turn=found.first_turn,
        )

    def _match(self, hits: HourText, stamp: Stamp | None, following: HourText | None) -> Match | None:
        """With the habit so far, or with a better one that this hour shares with the next."""
        found = self._habit and self._habit.match(hits, self._parse, stamp)
        self._odd_hours = 0 if found else self._odd_hours + 1
        if following is None or (found and not _come_again(hits, found.others, following)):
            return found
        self._fuller_hours += bool(found)
        if not _is_worth_a_try(self._fuller_hours if found else self._odd_hours):
            return found
        habit = learn_habit(hits, following, self._parse)
        if habit is None or (found and self._habit and habit.pattern.lines <= self._habit.pattern.lines):
            return found
        self._habit, self._fuller_hours = habit if self._is_for_one_job else habit._replace(occasional=None), 0
        return self._habit.match(hits, self._parse)


def _is_worth_a_try(occasion: int) -> bool:
    """Learning costs more than parsing, so after the first occasions only the 9th, 16th, 25th and so on are taken."""
    return occasion <= _PATIENT_HOURS or isqrt(occasion) ** 2 == occasion


def _come_again(hits: HourText, places: Sequence[int], following: HourText) -> bool:
    """Whether some of those at the places are in the next hour too, and so may belong to the habit."""
    return bool(places) and not set(hits.only(places).keys).isdisjoint(following.keys)


def _next_of_its_day(last_prefix: str, last: Stamp, prefix: str) -> Stamp | None:
    """If the prefix shows the hour after the last on the same day, which saves parsing a line."""
    if prefix[:-2] != last_prefix[:-2] or _NEXT_HOUR.get(last_prefix[-2:]) != prefix[-2:]:
        return None
    return Stamp(last.wall + HOUR, *last[1:])


def _is_next(last: Stamp, stamp: Stamp) -> bool:
    """Where stamps lack a year or an offset, a row ends with its month, so that enough are left to settle those."""
    hour = last.wall // HOUR * HOUR
    is_complete = stamp.has_year and stamp.offset is not None
    is_same_month = is_complete or as_datetime(stamp.wall).month == as_datetime(hour).month
    return is_same_month and HOUR <= stamp.wall - hour < 2 * HOUR
