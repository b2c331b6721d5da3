"""The lines that show a process starting or stopping: a known phrase, a banner, plain words or a new pid."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from cronforensics.collectors.logs.entry import Entry, EventKind, kind_of
from cronforensics.collectors.shapes import shape_of
from cronforensics.history.apps.beats import bursts, is_on_the_minute, keep_time
from cronforensics.history.apps.streams import Stream
from cronforensics.model.instants import MINUTE

BOOTING = 30  # seconds over which a process writes its banner
_BANNER_LINES = 3
_MOST_STARTS = 4  # a line that comes in more bursts than this, and with one run in three, is routine
_ONE_RUN_IN = 3
_LINES_TO_A_START = 16  # of one shape

_PROCESS = r"(?:scheduler|worker|server|app|application|daemon|consumer|service|cluster|beat|clock|process|crond?)s?"
_STARTS = (
    rf"\b(?:listening (?:on|at|for)|booting|booted|start(?:ing|ed) (?:\S+ ){{0,3}}{_PROCESS}\b|starting up)"
    rf"|{_PROCESS}(?: \S+){{0,2}}:? (?:is |has |successfully )?(?:start(?:ed|ing)|running|ready|online|connected)\b"
)
_STOPS = (
    rf"\b(?:sig(?:term|int|quit)|shut(?:ting)? ?down|exiting|stopping (?:\S+ ){{0,2}}{_PROCESS}|jobs to finish)"
    rf"|{_PROCESS}(?: \S+){{0,2}}:? (?:is |has |was )?(?:stop(?:ped|ping)|exited|terminated)\b"
)
_MAY_BE_A_BANNER = (EventKind.MENTIONED, EventKind.START, EventKind.MAYBE_START)  # of the lines that name the job
_KNOWN_STARTS = (EventKind.SCHEDULER_START, EventKind.WORKER_START)


class LifeSigns:
    """For one log. `run_lines` are the job's usual starts, which are no banner."""

    def __init__(self, stream: Stream, run_lines: Collection[Entry]) -> None:
        self._own = set(stream.lines)
        self._opening = _opening_shapes(stream)
        self.starts = set(_new_pids(stream))
        self.stops: set[Entry] = set()
        by_shape: dict[str, list[Entry]] = defaultdict(list)
        for entry in stream.entries:
            if entry.event is None or (entry.event.is_guess and entry not in run_lines):
                by_shape[shape_of(entry.message)].append(entry)
            else:
                self._add(entry.event.kind, [entry])
        for shape, lines in by_shape.items():
            kind = self._kind_of_shape(shape, lines)
            if kind and lines[0] not in run_lines and not _is_routine(lines, len(run_lines)):
                self._add(kind, lines)

    def _add(self, kind: EventKind, lines: Sequence[Entry]) -> None:
        if kind in _KNOWN_STARTS:
            self.starts.update(lines)
        elif kind is EventKind.SCHEDULER_STOP:
            self.stops.update(lines)

    def _kind_of_shape(self, shape: str, lines: Sequence[Entry]) -> EventKind | None:
        if said := _said_in(shape):
            return said
        is_the_jobs, kind = lines[0] in self._own, kind_of(lines[0])
        opens_the_log_too = len(lines) > 1 and shape in self._opening
        is_banner = opens_the_log_too and (not is_the_jobs or kind in _MAY_BE_A_BANNER)
        registers_the_job = is_the_jobs and kind is EventKind.MENTIONED and "regist" in shape.lower()
        return EventKind.SCHEDULER_START if is_banner or registers_the_job else None


@lru_cache(maxsize=4096)
def _said_in(shape: str) -> EventKind | None:
    if re.search(_STOPS, shape, re.IGNORECASE):
        return EventKind.SCHEDULER_STOP
    return EventKind.SCHEDULER_START if re.search(_STARTS, shape, re.IGNORECASE) else None


def _opening_shapes(stream: Stream) -> set[str]:
    """A log often begins as its process does, so the same lines later on are another start."""
    first = stream.entries[:_BANNER_LINES]
    return {shape_of(entry.message) for entry in first if abs(entry.at - first[0].at) < BOOTING}


def _is_routine(lines: Sequence[Entry], runs: int) -> bool:
    """As the lines of another job are, or of a process that is started for each run."""
    times = bursts(entry.at for entry in lines)
    if len(times) > 1 and all(map(is_on_the_minute, times)):
        return True
    if len(times) > 2 and keep_time(times):
        return True
    goes_on = lines[-1].at - lines[0].at > BOOTING and len(lines) > _LINES_TO_A_START * len(times)
    return goes_on or len(times) > max(_MOST_STARTS, runs / _ONE_RUN_IN)


def _new_pids(stream: Stream) -> Iterator[Entry]:
    """The first line of each process that took the job over, where a process lasts for several runs."""
    at_work = {(entry.pid, entry.at // MINUTE) for entry in stream.lines if entry.pid}
    minutes = Counter(pid for pid, _ in at_work)
    if len(minutes) < 2 or 2 * len(minutes) > minutes.total():
        return
    first_line_of = {entry.pid: entry for entry in reversed(stream.entries)}
    last_line_of = {entry.pid: entry for entry in stream.entries}
    pids = sorted((pid for pid in minutes if pid in first_line_of), key=lambda pid: first_line_of[pid].at)
    for old, new in pairwise(pids):
        if last_line_of[old].at < first_line_of[new].at:
            yield first_line_of[new]
