"""The moments at which a job's runs are to be expected: its launches, its slots, or the rhythm of its own lines."""

from array import array
from bisect import bisect_right, insort
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile
from statistics import median_low

from cronforensics.collectors.shapes import burst_gap
from cronforensics.model.instants import DAY, FOREVER, MINUTE, Instant, Span
from cronforensics.model.zones import Zone
from cronforensics.schedulers.expression import Expression
from cronforensics.schedulers.slots import JUST_BEFORE, pieces

EARLY = 2.5  # seconds by which a run's first line may come before its slot
_PROMPT = 5  # seconds into the minute
_MOST_SLOTS = 3_000_000
_MOST_FILLED_IN = 10_000
_DRIFT = 0.02  # of the interval, as where a loop sleeps for a fixed time after each run
_MOST = 0.6  # the share of its bursts that must keep time, for a shape to have a rhythm


@dataclass(frozen=True, eq=False)
class Beats:
    """The time from one to the next is a cycle."""

    times: Sequence[Instant]
    are_regular: bool = True  # False where they are only the moments at which lines happened to come

    def cycle_of(self, at: Instant) -> int:
        return bisect_right(self.times, at + EARLY) - 1

    def lag(self, at: Instant) -> float:
        """The seconds since the last beat."""
        cycle = self.cycle_of(at)
        return at - self.times[cycle] if cycle >= 0 else FOREVER


def slot_times(expression: Expression | None, zone: Zone, span: Span) -> Sequence[Instant]:
    """From a day before the span, so that its first lines have a slot too."""
    if expression is None or not expression.on_calendar:
        return []
    start, end = span.start - DAY, span.end + MINUTE
    by_day = (
        [label - offset for label in labels]
        for first, last, offset, _ in pieces(zone, start, end)
        for labels in expression.daily_labels(first + offset, last + offset)
    )
    times = array("d")
    for day in takewhile(lambda _: len(times) < _MOST_SLOTS, by_day):
        times.fromlist(day)
    for change in zone.transitions(start, end):
        skipped = expression.labels(change.at + change.before - JUST_BEFORE, change.at + change.after - JUST_BEFORE)
        for label in skipped:
            insort(times, zone.instant(label))
    return times


def bursts(times: Iterable[Instant], folded: Sequence[Span] = ()) -> list[Instant]:
    """The first of each run of times that lie close together. The `folded` spans, in order, are no silences."""
    ordered = sorted(times)
    gap = burst_gap(closed_up(ordered, folded) if folded else ordered)
    return [*ordered[:1], *(at for before, at in pairwise(ordered) if at - before > gap)]


def closed_up(times: Sequence[Instant], spans: Sequence[Span]) -> list[Instant]:
    """In order, and as if these spans had taken no time."""
    ends = [span.end for span in spans]
    taken_out = list(accumulate((span.end - span.start for span in spans), initial=0))
    return sorted(at - taken_out[bisect_right(ends, at)] for at in times)


def is_on_the_minute(at: Instant) -> bool:
    return (at + EARLY) % MINUTE < EARLY + _PROMPT


def are_on_the_minute(times: Sequence[Instant]) -> bool:
    return sum(map(is_on_the_minute, times)) >= _MOST * len(times)


def keep_time(times: Sequence[Instant]) -> bool:
    """Whether bursts at these times come by the clock, or at a steady interval."""
    if len(times) < 2:
        return False
    if are_on_the_minute(times):
        return True
    gaps = [later - at for at, later in pairwise(times)]
    usual = median_low(gaps)
    slack = max(_DRIFT * usual, min(EARLY, usual / 4))
    steady = sum(gap > usual / 2 and abs(gap - round(gap / usual) * usual) <= slack for gap in gaps)
    return len(gaps) > 1 and steady >= _MOST * len(gaps)


def filled_in(times: Sequence[Instant]) -> list[Instant]:
    """With a beat wherever the usual interval passed without one."""
    if len(times) < 2:
        return list(times)
    usual = median_low(later - at for at, later in pairwise(times))
    beats = list(times)
    for at, later in pairwise(times):
        steps = round((later - at) / usual)
        beats += [at + step * usual for step in range(1, min(steps, _MOST_FILLED_IN))]
    return sorted(beats)
