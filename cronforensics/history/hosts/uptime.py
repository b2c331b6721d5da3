"""When a host, and its cron daemon, were not running."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from cronforensics.collectors.logs.entry import Entry, EventKind
from cronforensics.collectors.messages.families import SYSTEM
from cronforensics.history.clock.step_witnesses import journal_order
from cronforensics.history.clock.wrong_clocks import corrected_boot, first_datable
from cronforensics.history.coverage import by_family, coverage_of
from cronforensics.history.hosts.host import Host
from cronforensics.model.conditions import Condition, Down
from cronforensics.model.facts import Basis
from cronforensics.model.history import Moment
from cronforensics.model.instants import FOREVER, HOUR, MINUTE, Instant, Span
from cronforensics.model.spans import SpanIndex, covers

BOOTING = 3 * MINUTE  # services start within this of the kernel's first line
_ONE_BOOT = 90  # seconds within which several lines tell of the same boot
_SHUTTING_DOWN = 5 * MINUTE
_SAYS_THAT_IT_STOPS = (EventKind.SHUTDOWN, EventKind.SCHEDULER_STOP, EventKind.SLEEP)


@dataclass(eq=False)
class Uptime:
    boots: list[Entry]
    host_down: list[Condition] = field(default_factory=list)
    cron_down: list[Condition] = field(default_factory=list)
    second_crons: list[Condition] = field(default_factory=list)
    first_datable: Entry | None = None  # where the lines before it are not

    def booted_near(self, at: Instant) -> Entry | None:
        return next(iter(_between(self.boots, at - BOOTING, at + MINUTE)), None)

    def next_boot(self, after: Instant) -> Instant:
        index = bisect_right(self.boots, after, key=lambda boot: boot.at)
        return self.boots[index].at if index < len(self.boots) else FOREVER


def _between(entries: list[Entry], after: Instant, before: Instant) -> list[Entry]:
    """Of entries in clock order, without those at either end."""
    first = bisect_right(entries, after, key=lambda entry: entry.at)
    return entries[first : bisect_left(entries, before, key=lambda entry: entry.at)]


def signs_of_life(host: Host) -> list[Entry]:
    """The lines of its system logs, in clock order."""
    return sorted((entry for log in host.system_logs for entry in log.entries), key=lambda entry: entry.at)


def uptime_of(host: Host, signs: list[Entry]) -> Uptime:
    """Its boots and outages, which are also added to its moments. cron's own are left to `follow_cron`."""
    corrections = _corrected_boots(host)
    boots = _boots(host)
    uptime = Uptime([corrections.get(boot, boot) for boot in boots])
    datable = (first_datable(uptime.boots, parts) for parts in by_family(host.system_logs).values())
    uptime.first_datable = max(filter(None, datable), key=lambda line: line.at, default=None)
    stops = [line for line, _ in host.events(EventKind.SHUTDOWN)]
    # Where the logger ends first, all that is left of a shutdown is that cron stopped and never came back.
    stops += [line for line, _ in host.events(EventKind.SCHEDULER_STOP) if line.tag in SYSTEM]
    stops.sort(key=lambda line: line.at)
    previous_boot = -FOREVER
    for boot, back in zip(boots, uptime.boots, strict=True):
        host.history.moments.append(Moment(back.at, host.name, "boot", "booted", boot.cite()))
        uptime.host_down += _before_boot(host, back, signs, stops, previous_boot)
        previous_boot = back.at
    uptime.boots.sort(key=lambda boot: boot.at)
    uptime.host_down += [*_sleeps(host), *_unannounced_returns(host, uptime, signs, stops)]
    return uptime


def outage(kind: Down, host: Host, start: Entry, end: Entry | None, basis: Basis) -> Condition:
    """From one line to another, or on to the end of the evidence."""
    says_so = start.event and start.event.kind in _SAYS_THAT_IT_STOPS
    witnesses = [start.cite("it stops" if says_so else "the last sign of life")]
    if end:
        witnesses.append(end.cite("the first line after its return"))
    return Condition(kind, Span(start.at, end.at if end else FOREVER), tuple(witnesses), basis, subject=host.name)


def last_before(signs: Sequence[Entry], at: Instant) -> Entry | None:
    index = bisect_left(signs, at, key=lambda entry: entry.at)
    return signs[index - 1] if index else None


def _boots(host: Host) -> list[Entry]:
    journal = journal_order(host.logs)
    lines = [entry for entry, _ in host.events(EventKind.BOOT)]
    lines += [entry for entry in journal[:1] if 0 < entry.monotonic < BOOTING]
    lines += [entry for before, entry in pairwise(journal) if entry.boot != before.boot and entry.monotonic < HOUR]
    lines.sort(key=lambda entry: entry.at)
    return lines[:1] + [entry for before, entry in pairwise(lines) if entry.at - before.at > _ONE_BOOT]


def _corrected_boots(host: Host) -> dict[Entry, Entry]:
    """For each line of a boot that began with a stale clock, the first line with the right time."""
    corrections = {}
    boots = [entry for entry, _ in host.events(EventKind.BOOT)]
    for log in host.system_logs:
        for index, entry in enumerate(log.entries):
            back = corrected_boot(log.entries, index) if entry.event and entry.event.kind is EventKind.BOOT else None
            # Where the same program tells of a boot again, the host was simply off.
            again = _between(boots, back.at - BOOTING, back.at + BOOTING) if back else []
            if back and all(boot.tag != entry.tag for boot in again):
                corrections[entry] = back
    return corrections


def _before_boot(
    host: Host, boot: Entry, signs: list[Entry], stops: list[Entry], previous_boot: Instant
) -> Iterator[Condition]:
    # Lines of the new boot may come just before the one that tells of it, unless a stop is still nearer.
    stop = last_before(stops, boot.at)
    last = stop if stop and stop.at > boot.at - MINUTE else last_before(signs, boot.at - MINUTE)
    if last is None or any(step.at_boot and abs(step.after - boot.at) < BOOTING for step in host.history.steps):
        return
    earliest = max(last.at - _SHUTTING_DOWN, previous_boot)
    last_stops = _between(stops, earliest, boot.at)
    shutdown = next((entry for entry in last_stops if entry.event and entry.event.kind is EventKind.SHUTDOWN), None)
    shutdown = shutdown or (last_stops[-1] if last_stops else None)
    if shutdown:
        host.history.moments.append(Moment(shutdown.at, host.name, "shutdown", "shut down", shutdown.cite()))
        yield outage(Down.HOST_SHUT_DOWN, host, shutdown, boot, Basis.STATED)
        return
    # Between two files, the silence may be lines that were cut from either.
    text_logs = (log for log in host.system_logs if log.entries and not log.journal)
    nothing_is_lost = any(covers(coverage_of([[log]]).spans, Span(last.at, boot.at)) for log in text_logs)
    # journald marks the file that it finds open after a crash with a tilde.
    is_one_record = last.source == boot.source or last.source.endswith("~")
    yield outage(Down.HOST_LOST, host, last, boot, Basis.stated_if(nothing_is_lost or is_one_record))


def _unannounced_returns(host: Host, uptime: Uptime, signs: list[Entry], stops: list[Entry]) -> Iterator[Condition]:
    """A shutdown, a silence, and then lines again. The logger may come up too late to hear of the boot."""
    known = SpanIndex(uptime.host_down)
    back_at = -FOREVER
    for stop in stops:
        is_shutdown = stop.event is not None and stop.event.kind is EventKind.SHUTDOWN
        if not is_shutdown or stop.at <= back_at or known.touching(stop.at, stop.at):
            continue
        index = bisect_left(signs, stop.at + _SHUTTING_DOWN, key=lambda entry: entry.at)
        if index < len(signs) and uptime.next_boot(stop.at) > signs[index].at + BOOTING:
            back_at = signs[index].at
            yield outage(Down.HOST_SHUT_DOWN, host, stop, signs[index], Basis.INFERRED)


def _sleeps(host: Host) -> Iterator[Condition]:
    asleep = None
    for entry, event in host.events(EventKind.SLEEP, EventKind.WAKE):
        if event.kind is EventKind.SLEEP:
            asleep = asleep or entry
        elif asleep:
            yield outage(Down.HOST_ASLEEP, host, asleep, entry, Basis.STATED)
            asleep = None
