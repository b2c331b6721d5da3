"""Tells, hour by hour, whether a log only repeats itself, and packs the hours in which it does."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count, pairwise, repeat
from math import ceil
from operator import attrgetter, not_, sub

from cronforensics.collectors.logs.entry import Stamp
from cronforensics.collectors.logs.folds import FoldedHour, Repeating
from cronforensics.collectors.logs.habit_keeping import Habits, Part
from cronforensics.collectors.logs.habits import Habit
from cronforensics.collectors.logs.hour_splitting import Hour
from cronforensics.collectors.logs.hour_text import HourText
from cronforensics.collectors.logs.packing import Packer, Place
from cronforensics.model.instants import DAY, HOUR, Wall, as_datetime
from cronforensics.sources.columns import Columns
from cronforensics.sources.evidence import Line

_IDS_AT_ONCE = 100_000
_HASHES = 1 << 64  # that there are, on both sides of zero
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
    is_plain: bool  # each of its hits has a turn, and they come in that order
    runs: int  # at a guess
    first_turn: int  # not 0 where it begins in the middle of a drifting job's run
    times: Sequence[float] = ()  # of the lines that have a turn, once they are asked for
    _repeated: dict[int, Repeating] | None = None

    def all_lines(self) -> Columns:
        return self.packer.unpacked(self.place)

    def repeated(self) -> dict[int, Repeating]:
        """The lines that belong to its habit, by their offsets, in the order written."""
        if self._repeated is None:
            hits = self._hits()
            found = self.habit.repeating(HourText.of_lines(self.prefix, hits.texts), self.first_turn)
            self._repeated = {hits.offsets[place]: found[place] for place in sorted(found)}
        return self._repeated

    def times_of(self, turns: Sequence[int], period: int) -> Sequence[float]:
        if not self.times:
            hits = self._hits_text()
            self.times = array("d", (hits if self.is_plain else self.habit.repeated_in(hits)).times)
        lines, start = self.habit.pattern.lines * period // self.seconds, self.wall % HOUR
        times = chain.from_iterable(self.times[(turn - self.first_turn) % lines :: lines] for turn in turns)
        return sorted(map(sub, times, repeat(start)))

    def numbers(self) -> Iterable[bytes]:
        return self._hits_text().numbers()

    def _hits_text(self) -> HourText:
        return HourText.of_lines(self.prefix, self._hits().texts)

    def _hits(self) -> Columns:
        return self.all_lines().only_hits()

    @property
    def lines_left_out(self) -> int:
        return self.length - len(self.kept) if self.is_folded else 0


class SteadyHours:
    """Takes one log's hours in the order written."""

    def __init__(self, habits: Habits, packer: Packer, *, keeps_landmarks: bool) -> None:
        self._habits, self._packer, self._keeps_landmarks = habits, packer, keeps_landmarks
        self._last: tuple[str, Stamp] | None = None  # the prefix and a stamp of the hour before, if it was steady
        self._expected: tuple[int, Wall, int] | None = None  # the habit, time and turn with which a row goes on

    def take(self, hour: Hour, following: Hour | None) -> list[SteadyHour | Columns]:
        """The hour or its parts. What is not steady stays as it is."""
        last, self._last = self._last, None
        stamp = _next_of_its_day(*last, hour.prefix) if last else None
        return [self._steady(part) or part.hour.lines for part in self._habits.parts_of(hour, stamp, following)]

    def cut_up(self, hour: SteadyHour) -> list[SteadyHour]:
        """Into its periods, if only some of them are wanted."""
        wanted, hour.wanted = hour.wanted, None
        if wanted is None or wanted.end - wanted.start >= hour.seconds or hour.seconds < HOUR:
            return [hour]
        parts = self._habits.in_periods(Hour(hour.prefix, hour.all_lines()), hour.habit)
        if not parts or not all(part.match for part in parts):
            return [hour]
        packed = [self._packed(part, hour.wall + part.start, follows=hour.follows or part.start > 0) for part in parts]
        for part in packed:
            part.is_folded = wanted.end < part.wall or part.wall + part.seconds <= wanted.start
        return packed

    def _steady(self, part: Part) -> SteadyHour | None:
        found = part.match
        if not found:
            return None
        self._last = part.hour.prefix, found.first
        wall = found.first.wall // HOUR * HOUR + part.start
        follows = self._expected == (self._habits.learnt, wall, found.first_turn) and not _ends_a_row(wall, found.first)
        self._expected = self._habits.learnt, wall + part.seconds, found.next_turn
        return self._packed(part, wall, follows=follows)

    def _packed(self, part: Part, wall: Wall, *, follows: bool) -> SteadyHour:
        hour, habit, found, _, seconds = part
        assert habit and found
        lines = hour.lines
        kept = list(map(hour.hit_lines.line, found.others))
        if hour.hit_lines is not lines and self._keeps_landmarks:
            kept += map(lines.line, compress(count(), map(not_, lines.hits)))
        kept.sort(key=_offset_of)
        return SteadyHour(
            wall=wall,
            seconds=seconds,
            is_folded=False,
            ids=array("q", sorted(set(map(hash, found.ids)))) if found.ids else (),
            habit=habit,
            prefix=hour.prefix,
            packer=self._packer,
            place=self._packer.keep(lines),
            length=len(lines.texts),
            kept=kept,
            others=len(found.others),
            follows=follows,
            is_plain=found.is_plain,
            runs=found.runs,
            first_turn=found.first_turn,
        )


def with_earlier_ids(hours: Iterable[SteadyHour]) -> set[SteadyHour]:
    """Those that share an id with an hour before them. One set of a year's ids would take a third of all memory."""
    with_ids = [hour for hour in hours if hour.ids]
    shares = ceil(sum(len(hour.ids) for hour in with_ids) / _IDS_AT_ONCE)
    edges = [-_HASHES // 2 + _HASHES * share // shares for share in range(shares + 1)] if shares else []
    found = set()
    for low, high in pairwise(edges):
        seen: set[int] = set()
        for hour in with_ids:
            ids = hour.ids[bisect_left(hour.ids, low) : bisect_left(hour.ids, high)]
            if not seen.isdisjoint(ids):
                found.add(hour)
            seen.update(ids)
    return found


def _next_of_its_day(last_prefix: str, last: Stamp, prefix: str) -> Stamp | None:
    """If the prefix shows the hour after the last on the same day, which saves parsing a line."""
    if prefix[:-2] != last_prefix[:-2] or _NEXT_HOUR.get(last_prefix[-2:]) != prefix[-2:]:
        return None
    return Stamp(last.wall + HOUR, *last[1:])


def _ends_a_row(wall: Wall, stamp: Stamp) -> bool:
    """Where stamps lack a year or an offset, a row ends with its month, so that enough are left to settle those."""
    is_complete = stamp.has_year and stamp.offset is not None
    return not is_complete and wall % DAY == 0 and as_datetime(wall).day == 1
