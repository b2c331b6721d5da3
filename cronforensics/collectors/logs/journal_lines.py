"""A journal's entries as lines and back again, so that its steady hours fold like those of any log."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import compress, islice, repeat
from operator import or_

from cronforensics.collectors.logs.stamp_first import WITHIN_AN_HOUR, seconds_of
from cronforensics.model.instants import HOUR
from cronforensics.sources.columns import LINES_AT_ONCE, Columns
from cronforensics.sources.evidence import JournalEntry, Line
from cronforensics.sources.journal import clocks_agree, clocks_part

_MICROSECONDS = 1_000_000


class JournalLines:
    """A line's number is its monotonic time in microseconds, and its offset counts the entries."""

    def __init__(self, entries: Iterator[JournalEntry], is_hit: Callable[[str, str, str], bool]) -> None:
        """`is_hit` takes an entry's program, unit and message."""
        self._entries, self._is_hit = entries, is_hit
        self._boots: list[tuple[int, str]] = []  # each with the offset from which it holds
        self._is_stopped = False

    def batches(self) -> Iterator[Columns]:
        previous, first_offset = None, 0
        while not self._is_stopped and (entries := list(islice(self._entries, LINES_AT_ONCE))):
            realtimes, monotonics, boots, _, programs, _, units, messages, _ = zip(*entries, strict=True)
            offsets = range(first_offset, first_offset + len(entries))
            breaks = [previous is None or clocks_part(previous, entries[0]), *repeat(False, len(entries) - 1)]
            if not clocks_agree(realtimes, monotonics, boots):
                breaks[1:] = map(clocks_part, entries, entries[1:])
            self._boots += compress(zip(offsets, boots, strict=True), breaks)
            numbers = [round(monotonic * _MICROSECONDS) for monotonic in monotonics]
            hits = list(map(or_, breaks, map(self._is_hit, programs, units, messages)))
            yield Columns(numbers, offsets, list(map(_as_text, entries, breaks)), hits)
            previous, first_offset = entries[-1], offsets.stop

    def rest(self) -> Iterator[JournalEntry]:
        """Ends the lines, and gives the entries that they have not come to."""
        self._is_stopped = True
        return self._entries

    def entry_of(self, line: Line) -> JournalEntry:
        stamp, _, saved_at, host, program, pid, unit, message = line.text.split("\0", 7)
        whole, _, fraction = stamp.partition(".")
        realtime = (seconds_of(whole) * _MICROSECONDS + int(fraction)) / _MICROSECONDS
        monotonic = line.number / _MICROSECONDS
        _, boot = self._boots[bisect_right(self._boots, line.offset, key=lambda boot: boot[0]) - 1]
        saved_line = int(saved_at) if saved_at else None
        return JournalEntry(realtime, monotonic, boot, host, program, pid[1:-3], unit, message, saved_line)


def _as_text(entry: JournalEntry, is_break: bool) -> str:
    """A boot or a step is marked, so that its hour is like no other."""
    realtime, _, _, host, program, pid, unit, message, saved_line = entry
    seconds, fraction = divmod(round(realtime * _MICROSECONDS), _MICROSECONDS)
    return (
        f"{seconds // HOUR}{WITHIN_AN_HOUR[seconds % HOUR]}{str(fraction).zfill(6)}\0{'!' if is_break else ''}\0"
        f"{saved_line or ''}\0{host}\0{program}\0[{pid}]: \0{unit}\0{message}"
    )
