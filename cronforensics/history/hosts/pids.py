"""Whether a host has given a pid out again. With 32,768 of them, a busy host does so within hours."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from cronforensics.collectors.logs.entry import Entry, EventKind
from cronforensics.collectors.messages.families import CRON_TAGS
from cronforensics.history.hosts.host import Host
from cronforensics.model.instants import MINUTE, Instant

_SURELY_SAME_PID = 5 * MINUTE  # no host runs through all of its pids as fast
_ONE_LAUNCH = MINUTE / 2  # the jobs of one minute are logged in any order
_WRAPPED_PIDS = 1000  # a later pid that is this much lower shows that they have begun anew


class _Seen(NamedTuple):
    at: Instant
    pid: int
    is_a_launch: bool


class Pids:
    """Goes by the pids of cron's launches and exits."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def has_come_round(self, pid: int, launched: Instant, at: Instant) -> bool:
        """Whether a line at that time may mean another process than the one that was launched with the pid."""
        if at - launched < _SURELY_SAME_PID:
            return False
        if any(launched < boot.at < at for boot, _ in self._host.events(EventKind.BOOT)):
            return True
        last, wraps = pid, 0
        for seen in self._seen_since(launched + _ONE_LAUNCH):
            if seen.pid == pid and not seen.is_a_launch:
                continue  # the line in question
            if seen.pid == pid and seen.at <= at:
                return True
            wraps += seen.pid < last - _WRAPPED_PIDS
            last = seen.pid
            if wraps > 1 or (wraps == 1 and seen.pid >= pid):
                return True
            if seen.at > at:
                return False
        return wraps > 0

    def _seen_since(self, start: Instant) -> Iterator[_Seen]:
        first = bisect_left(self._seen, start, key=attrgetter("at"))
        return map(self._seen.__getitem__, range(first, len(self._seen)))

    @cached_property
    def _seen(self) -> list[_Seen]:
        of_cron = (entry for log in self._host.system_logs for entry in log.entries if entry.tag in CRON_TAGS)
        return sorted(filter(None, map(_pid_in, of_cron)))


def _pid_in(entry: Entry) -> _Seen | None:
    is_a_launch = may_be_a_launch(entry)
    pid = (entry.event and entry.event.pid) or (entry.pid if is_a_launch else "")
    return _Seen(entry.at, int(pid), is_a_launch) if pid.isdecimal() else None


def may_be_a_launch(entry: Entry) -> bool:
    """For a line of cron's. Other jobs' lines are not interpreted in a search for one."""
    return entry.event.kind is EventKind.LAUNCH if entry.event else " CMD (" in entry.message
