"""What stands in a log for the hours that were left unparsed."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from math import floor

from cronforensics.collectors.logs.entry import Entry, EventKind
from cronforensics.model.facts import Citation
from cronforensics.model.history import Run
from cronforensics.model.instants import HOUR, MINUTE, Instant, Span, Wall


@dataclass(eq=False, slots=True)
class FoldedHour:
    wall: Wall  # at which it begins
    is_folded: bool
    ids: Sequence[int]  # the hashes of those of its runs, as bytes


class Regularity(Enum):
    """What is known of a line's counterparts in the hours that repeat its own."""

    ON_TIME = auto()  # each has one, in the same minute
    IN_TURN = auto()  # each has one, between the same lines
    FILLER = auto()  # each has some


@dataclass(eq=False)
class Fold:
    """Hours in a row whose lines were left unparsed, since they only repeat those of the hour before."""

    hours: Sequence[FoldedHour]
    model: dict[Entry, Regularity]  # the lines that they repeat
    next_entry: Entry  # the first of the hour after them, which repeats those too
    is_stale: bool = False  # some have been unfolded since, so its log is to be read again

    @property
    def span(self) -> Span:
        """Once the entries are dated."""
        last = next(reversed(self.model))
        start = round(last.at - last.stamp.wall + self.hours[0].wall)
        return Span(start, start + len(self.hours) * HOUR)

    @property
    def has_even_clock(self) -> bool:
        """Whether as much time passed as its stamps say."""
        return self.span.end <= self.next_entry.at < self.span.end + HOUR

    @property
    def times(self) -> set[Instant]:
        """Of the lines of its model that keep their minute."""
        return {entry.at for entry, regularity in self.model.items() if regularity is Regularity.ON_TIME}

    @cached_property
    def has_only_launches(self) -> bool:
        return all(entry.event and entry.event.kind is EventKind.LAUNCH for entry in self.model)

    def repeats(self, run: Run) -> bool:
        """Whether the run is seen in a line of its model."""
        return any(map(self._regularity_of, run.citations))

    def leaves_open(self, run: Run) -> bool:
        """Whether the lines that show a run of its model might come at other times, or not at all."""
        first, *others = map(self._regularity_of, run.citations)
        return first is Regularity.IN_TURN or Regularity.FILLER in (first, *others)

    def brackets(self, run: Run) -> bool:
        """Whether a run of its model is seen from its delivery to its end, all within one minute."""
        are_on_time = all(self._regularity_of(cited) is Regularity.ON_TIME for cited in run.citations)
        in_one_minute = run.ended is not None and run.at // MINUTE == run.ended // MINUTE
        return are_on_time and in_one_minute and len(run.citations) > 1

    def _regularity_of(self, cited: Citation) -> Regularity | None:
        return self._by_place.get((cited.source, cited.line or cited.at, cited.quote))

    @cached_property
    def _by_place(self) -> dict[tuple[object, ...], Regularity]:
        return {(entry.source, entry.line or entry.at, entry.text): found for entry, found in self.model.items()}

    def unfold_sharing(self, ids: Set[int]) -> None:
        """Marks each hour that has one of these hashes of ids."""
        for hour in self.hours:
            if hour.ids and not ids.isdisjoint(hour.ids):
                hour.is_folded, self.is_stale = False, True

    def unfold(self, span: Span) -> None:
        """Marks each hour that the span touches."""
        start, end = self.span
        first, last = (floor((min(max(at, start - HOUR), end) - start) / HOUR) for at in span)
        for hour in self.hours[max(first, 0) : last + 1]:
            hour.is_folded, self.is_stale = False, True
