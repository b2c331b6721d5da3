"""The pattern of a job that drifts against the clock, as a loop does that sleeps after each run.

Its hours differ in their number of runs and in their minutes. They are alike in that each run logs the same lines.
"""

from collections.abc import Sequence
from itertools import cycle, islice
from operator import sub

from cronforensics.collectors.logs.hour_pattern import HourPattern, Parse, Roles, roles_of_lines
from cronforensics.collectors.logs.hour_text import HourText
from cronforensics.model.instants import HOUR

_MOST_LINES = 30  # of one run
_FEWEST_RUNS = 3  # in an hour
_UNEVEN = 1.5  # times the shortest gap between runs, past which one was lost or doubled, and the job need not drift
_PATTERNS_KEPT = 100


class Cycle:
    """A line's *turn* is its place among the `lines` of a run."""

    def __init__(self, run: HourText, roles: Sequence[Roles]) -> None:
        self.lines = run.count
        self.shapes = self.untimed = set(run.line_shapes)
        self.run, self._roles = run, roles
        self._patterns: dict[tuple[int, int], HourPattern] = {}

    def first_turn(self, hour: HourText) -> int:
        """That of an hour's first line. Its run may have begun in the hour before."""
        opening = hour.shape.split(b"\n", self.lines)[: self.lines]
        twice = self.run.line_shapes * 2
        return next((turn for turn in range(self.lines) if twice[turn : turn + self.lines] == opening), 0)

    def matches(self, hour: HourText) -> bool:
        if hour.count < self.lines:
            return False
        first = self.first_turn(hour)
        if (first, hour.count) not in self._patterns:
            if len(self._patterns) == _PATTERNS_KEPT:
                self._patterns.clear()
            turns = list(islice(cycle(range(self.lines)), first, first + hour.count))
            roles = [self._roles[turn] for turn in turns]
            self._patterns[first, hour.count] = HourPattern(self.run.only(turns), roles)
        return self._patterns[first, hour.count].matches(hour)


def learn_cycle(one: HourText, other: HourText, parse: Parse) -> Cycle | None:
    """That of two hours in a row, if their runs come at an even pace."""
    both = HourText(other.prefix, one.body + b"\n" + other.body, one.count + other.count)
    shapes = both.line_shapes
    lengths = range(1, min(_MOST_LINES, min(one.count, other.count) // _FEWEST_RUNS) + 1)
    length = next((length for length in lengths if shapes[length:] == shapes[:-length]), None)
    times = [*one.times, *(at + HOUR for at in other.times)] if length else []
    if length is None or len(times) != both.count:
        return None
    pauses = list(map(sub, times[1:], times))
    first = 1 + max(range(length), key=lambda turn: sum(pauses[turn::length]))  # a run follows the longest pause
    gaps = list(map(sub, times[first + length :: length], times[first::length]))
    if max(gaps) >= _UNEVEN * min(gaps):
        return None
    if max(times[0], 2 * HOUR - times[-1]) >= _UNEVEN * min(gaps):
        return None  # any job's hours differ where its log begins or ends
    earlier, later = both.only(range(first, both.count - length)), both.only(range(first + length, both.count))
    roles = roles_of_lines(earlier, later, parse)
    if roles is None:
        return None
    found = Cycle(earlier.only(range(length)), [each.at_any_time() for each in roles[:length]])
    return found if found.matches(one) and found.matches(other) else None
