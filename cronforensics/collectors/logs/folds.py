"""What stands in a log for the hours that were left unparsed."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import repeat
from operator import add, attrgetter
from typing import NamedTuple

from cronforensics.collectors.logs.entry import Entry, EventKind, LogEvent, kind_of
from cronforensics.collectors.messages.people import is_a_chore
from cronforensics.model.facts import Citation
from cronforensics.model.history import SMALLEST_STEP, Run
from cronforensics.model.instants import ALWAYS, MINUTE, Instant, Span, Wall
from cronforensics.model.spans import hull

_ONE_TIME = 0.001  # seconds


def is_an_aside(event: LogEvent) -> bool:
    """Whether it bears at most on the jobs or crontabs that it names, so that the runs of others may stay folded."""
    if event.kind is EventKind.STEP:
        return event.value is not None and abs(event.value) < SMALLEST_STEP
    return event.kind is EventKind.RELOAD or is_a_chore(event)


@dataclass(eq=False, slots=True)
class FoldedHour:
    """An hour, or one of the periods of an hour that has something odd in it."""

    wall: Wall  # at which it begins
    seconds: int
    is_folded: bool
    ids: Sequence[int]  # the hashes of those of its runs, as bytes; in order
    wanted: Span | None = field(default=None, kw_only=True)  # the wall times for whose sake it was last unfolded

    def unfold(self, wanted: Span) -> None:
        self.is_folded, self.wanted = False, hull([*wanted, *(self.wanted or ())])

    def numbers(self) -> Iterable[bytes]:
        """All that its lines have."""
        raise NotImplementedError

    def times_of(self, turns: Sequence[int], period: int) -> Sequence[float]:
        """The seconds into it of the lines that have these turns in each period, in order."""
        raise NotImplementedError


class Regularity(Enum):
    """What is known of a line's counterparts in the hours that repeat its own."""

    ON_TIME = auto()  # each has one, in the same minute
    IN_TURN = auto()  # each has one, between the same lines
    DRIFTING = auto()  # each has more or fewer, between the same lines
    FILLER = auto()  # each has some


class Repeating(NamedTuple):
    regularity: Regularity
    turn: int | None = None  # which it shares with its counterparts; a filler has none


@dataclass(eq=False)
class Fold:
    """Hours in a row whose lines were left unparsed, since they only repeat those of the period before."""

    hours: Sequence[FoldedHour]
    period: int  # the seconds of the shortest of them and their neighbours
    model_hour: FoldedHour  # the one before them
    model: dict[Entry, Repeating]  # the lines of its last period, which they repeat
    next_entry: Entry  # the first of the hour after them, which repeats those too
    is_stale: bool = False  # some have been unfolded since, so its log is to be read again

    @property
    def span(self) -> Span:
        """Once the entries are dated."""
        last = next(reversed(self.model))
        start = round(last.at - last.stamp.wall + self.hours[0].wall)
        return Span(start, start + self.periods * self.period)

    @cached_property
    def periods(self) -> int:
        """How often they repeat the model."""
        return round(self.hours[-1].wall + self.hours[-1].seconds - self.hours[0].wall) // self.period

    @property
    def has_even_clock(self) -> bool:
        """Whether as much time passed as its stamps say."""
        return self.span.end <= self.next_entry.at < self.span.end + self.period

    @cached_property
    def drifts(self) -> bool:
        """Whether its hours differ in their number of runs."""
        return any(repeating.regularity is Regularity.DRIFTING for repeating in self.model.values())

    @cached_property
    def has_launches(self) -> bool:
        return EventKind.LAUNCH in map(kind_of, self.model)

    @cached_property
    def has_only_launches(self) -> bool:
        return all(kind_of(entry) is EventKind.LAUNCH for entry in self.model)

    def repeats(self, run: Run) -> bool:
        """Whether the run is seen in a line of its model."""
        return any(map(self._entry_of, run.citations))

    def leaves_open(self, run: Run) -> bool:
        """Whether the lines that show a run of its model might come out of step with each other, or not at all."""
        first, *others = map(self._regularity_of, run.citations)
        return first is Regularity.IN_TURN or Regularity.FILLER in (first, *others)

    def stamps(self, run: Run) -> bool:
        """Whether a run of its model starts at the stamp of a line that keeps its minute."""
        entry = self._line_at(run, run.at)
        return entry is not None and self.model[entry].regularity is Regularity.ON_TIME

    def brackets(self, run: Run) -> bool:
        """Whether a run of its model is seen from its delivery to its end, all within one minute."""
        are_on_time = all(self._regularity_of(cited) is Regularity.ON_TIME for cited in run.citations)
        in_one_minute = run.ended is not None and run.at // MINUTE == run.ended // MINUTE
        return are_on_time and in_one_minute and len(run.citations) > 1

    def ends_before(self, run: Run) -> bool:
        """Whether the run's first line is the first after it."""
        return _place_of(run.citations[0]) == _place_of(self.next_entry.cite())

    def times_like(self, runs: Sequence[Run], times: Sequence[Instant | None]) -> Sequence[Instant] | None:
        """What these moments of its model's runs are in all of its hours. None unless lines are stamped with them."""
        entries = [self._line_at(run, at) for run, at in zip(runs, times, strict=True)]
        turns = sorted({turn for entry in entries if entry and (turn := self.model[entry].turn) is not None})
        # Each line with such a turn must be one of those, and its time be read as the parser reads it.
        read = list(self._times_in([self.model_hour], turns))
        read = [at for at in read if at > runs[0].at - _ONE_TIME]  # a run of the hour before may end in this one
        if not all(entries) or len(read) != len(times):
            return None
        if any(at is None or abs(at - own) > _ONE_TIME for at, own in zip(times, read, strict=True)):
            return None
        return array("d", self._times_in(self.hours, turns))

    def _times_in(self, hours: Sequence[FoldedHour], turns: Sequence[int]) -> Iterator[Instant]:
        offset = self.hours[0].wall - self.span.start
        for hour in hours:
            yield from map(add, hour.times_of(turns, self.period), repeat(hour.wall - offset))

    def _line_at(self, run: Run, at: Instant | None) -> Entry | None:
        cited = next((entry for entry in map(self._entry_of, run.citations) if entry and entry.at == at), None)
        return cited or (self._last_lines.get(at) if self.drifts else None)  # all lines of a cycle are its runs'

    @cached_property
    def _last_lines(self) -> dict[Instant | None, Entry]:
        """Of those with a turn, by their times."""
        return {entry.at: entry for entry, repeating in self.model.items() if repeating.turn is not None}

    def _regularity_of(self, cited: Citation) -> Regularity | None:
        entry = self._entry_of(cited)
        return self.model[entry].regularity if entry else None

    def _entry_of(self, cited: Citation) -> Entry | None:
        return self._by_place.get(_place_of(cited))

    @cached_property
    def _by_place(self) -> dict[tuple[object, ...], Entry]:
        return {_place_of(entry.cite()): entry for entry in self.model}

    def unfold_sharing(self, ids: Set[int]) -> None:
        """Marks each hour that has one of these hashes of ids."""
        for hour in self.hours:
            if hour.ids and not ids.isdisjoint(hour.ids):
                self._unfold(hour, ALWAYS)

    def unfold_with_numbers(self, numbers: Set[bytes], span: Span) -> None:
        """Marks each hour that the span touches, if its lines have one of the numbers."""
        for hour in self._touched_by(self._as_walls(span)):
            if not numbers.isdisjoint(hour.numbers()):
                self._unfold(hour, ALWAYS)

    def unfold(self, span: Span) -> None:
        """Marks each hour that the span touches."""
        walls = self._as_walls(span)
        for hour in self._touched_by(walls):
            self._unfold(hour, walls)

    def _unfold(self, hour: FoldedHour, wanted: Span) -> None:
        hour.unfold(wanted)
        self.is_stale = True

    def _as_walls(self, span: Span) -> Span:
        offset = self.hours[0].wall - self.span.start
        return Span(span.start + offset, span.end + offset)

    def _touched_by(self, walls: Span) -> Sequence[FoldedHour]:
        first = bisect_right(self.hours, walls.start, key=lambda hour: hour.wall + hour.seconds)
        return self.hours[first : bisect_right(self.hours, walls.end, key=attrgetter("wall"))]


def _place_of(cited: Citation) -> tuple[object, ...]:
    return cited.source, cited.line or cited.at, cited.quote
