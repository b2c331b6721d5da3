"""When the process that writes a log stopped and started."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from cronforensics.collectors.logs.entry import Entry, EventKind, kind_of
from cronforensics.history.apps.life_signs import BOOTING, LifeSigns
from cronforensics.history.apps.streams import Stream
from cronforensics.model.instants import MINUTE, Instant

_WINDING_DOWN = 2 * MINUTE  # in which a process writes its last lines, after it was told to stop
_BEFORE_A_BANNER = 200  # lines


@dataclass(eq=False)
class Start:
    """One start of the process, or of several together."""

    lines: list[Entry]
    stop: Entry | None = None  # the line with which the process before it stopped
    last_sign: Entry | None = None  # the last line of the process before it, if that did not live on

    @property
    def at(self) -> Instant:
        return self.lines[0].at


@dataclass(eq=False)
class Lives:
    starts: list[Start] = field(default_factory=list)
    last_stop: Entry | None = None  # after which it did not start again

    def is_booting(self, at: Instant) -> bool:
        index = bisect_left(self.starts, at + BOOTING / 2, key=lambda start: start.at)
        return index > 0 and at - self.starts[index - 1].lines[-1].at < BOOTING / 2


def lives_of(stream: Stream, run_lines: Collection[Entry]) -> Lives:
    """`run_lines` are the job's usual starts, which show that the process was up."""
    entries, signs = stream.entries, LifeSigns(stream, run_lines)
    last_line_of = {entry.pid: entry for entry in entries}
    starts: list[Start] = []
    stop: Entry | None = None
    for index, entry in enumerate(entries):
        if entry in signs.stops:
            stop = stop or entry
        elif entry not in signs.starts:
            if stop and (entry in run_lines or _goes_on_after(stop, entries, index, signs)):
                stop = None  # something else stopped, or another copy went on
        elif starts and not stop and entry.at - starts[-1].at < BOOTING:
            starts[-1].lines.append(entry)
        else:
            before = _line_before_banner(entries, index, stop)
            lived_on = before and _differ_in_pid(before, entry) and last_line_of[before.pid].at > entry.at + BOOTING
            starts.append(Start([entry]) if lived_on else Start([entry], stop, before))
            stop = None
    return Lives(starts, stop)


def _goes_on_after(stop: Entry, entries: Sequence[Entry], index: int, signs: LifeSigns) -> bool:
    """Whether the line at the index shows that the process outlived its stop."""
    entry = entries[index]
    if kind_of(stop) is EventKind.SCHEDULER_STOP:
        return kind_of(entry) is EventKind.SENT  # the application around a scheduler may outlive it
    if entry.at - stop.at <= _WINDING_DOWN:
        return False
    following = entries[index : index + _BEFORE_A_BANNER]
    return not any(later in signs.starts and later.at - entry.at < BOOTING for later in following)


def _line_before_banner(entries: Sequence[Entry], index: int, stop: Entry | None) -> Entry | None:
    """A process may write for a while before it says that it has started."""
    start = entries[index]
    for earlier in reversed(range(index)):
        entry = entries[earlier]
        is_another_process = _differ_in_pid(entry, start) and start.at - entry.at > 1
        if entry is stop or is_another_process or start.at - entry.at > BOOTING / 2:
            return entry
    return None


def _differ_in_pid(one: Entry, other: Entry) -> bool:
    return bool(one.pid and other.pid) and one.pid != other.pid
