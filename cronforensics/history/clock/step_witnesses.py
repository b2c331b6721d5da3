"""What shows a clock step: a daemon's line, a person's command, or only the stamps. Slews and sleep are no steps."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cronforensics.collectors.logs.entry import Entry, EventKind, Log, LogEvent, Trait, kind_of
from cronforensics.collectors.logs.stamps import stamp_in
from cronforensics.history.coverage import by_family
from cronforensics.history.hosts.host import Host
from cronforensics.identity.commands import words_of
from cronforensics.model.durations import total_seconds
from cronforensics.model.facts import Basis, Citation
from cronforensics.model.history import BY_HAND, SMALLEST_STEP, Step
from cronforensics.model.instants import DAY, HOUR, MINUTE, Instant
from cronforensics.model.zones import UTC_ZONE, Zone

_NO_BOOT = "0" * 32  # the id of an entry that was cut off midway
_DISORDER = 20  # seconds; lines from several programs overtake each other by less
_LINES_TO_SUDOS_END = 3
_LINES_TO_A_BOOT = 28
_SETS_THE_CLOCK = r"\b(?:date (?:-u )?(?:-s|--set)[= ]?|timedatectl set-time )(.*)|hwclock .*(?:-s|--hctosys)"


def witnessed_steps(host: Host) -> Iterator[Step]:
    """The best witnesses come first. Several may show one step."""
    yield from _logged_with_a_size(host)
    yield from _set_by_hand(host)
    yield from _between_the_journals_clocks(host)
    yield from _logged_without_a_size(host)
    yield from _noticed_by_crond(host)
    for entries in _streams_of_text(host):
        yield from _where_stamps_go_back(entries)
    yield from host.facts.steps


def journal_order(logs: Sequence[Log]) -> list[Entry]:
    """All journal entries in the order in which they happened, which their wall-clock stamps may not be."""
    entries = [entry for log in logs if log.journal for entry in log.entries if entry.boot != _NO_BOOT]
    entries.sort(key=lambda entry: entry.monotonic)
    boot_began: dict[str, Instant] = {}
    for entry in entries:
        boot_began.setdefault(entry.boot, entry.at)
    entries.sort(key=lambda entry: boot_began[entry.boot])
    return entries


def _in_their_logs(host: Host, kind: EventKind) -> Iterator[tuple[Log, int, LogEvent]]:
    """Each event of this kind, with its log and its index there."""
    for log in dict.fromkeys(log for log, _, _ in host.events_by_log(kind)):
        for index, entry in enumerate(log.entries):
            if entry.event and entry.event.kind is kind:
                yield log, index, entry.event


def _logged_with_a_size(host: Host) -> Iterator[Step]:
    for _, entry, event in host.events_by_log(EventKind.STEP):
        if event.value is None or abs(event.value) < SMALLEST_STEP:
            continue
        before = entry.at if event.trait is Trait.WRITTEN_BEFORE else entry.at - event.value
        yield Step(before, before + event.value, (entry.cite("the clock is stepped"),), Basis.STATED, setter=entry.tag)


def _logged_without_a_size(host: Host) -> Iterator[Step]:
    """A step forward reaches at most from the line before."""
    for log, index, event in _in_their_logs(host, EventKind.STEP):
        if event.value is not None or log.journal or index == 0:
            continue
        previous, entry = log.entries[index - 1], log.entries[index]
        if "ackward" in entry.message or entry.at - previous.at < MINUTE:
            continue
        # timedated is started for the request, so the line before is of that very moment.
        is_exact = "timedate" in previous.message or "Time & Date" in previous.message
        cited = (entry.cite("the clock is set"),)
        yield Step(previous.at, entry.at, cited, Basis.stated_if(is_exact), exact=is_exact, setter=entry.tag)


def _noticed_by_crond(host: Host) -> Iterator[Step]:
    """It tells the minutes since it last woke, which is one more than the step."""
    for _, entry, event in host.events_by_log(EventKind.STEP_NOTICED):
        size = ((event.value or 0) - 1) * MINUTE
        after = entry.at - MINUTE
        yield Step(after - size, after, (entry.cite("crond notices the step"),), Basis.STATED, slack=MINUTE)


def _set_by_hand(host: Host) -> Iterator[Step]:
    for log, index, event in _in_their_logs(host, EventKind.COMMAND):
        command = re.search(_SETS_THE_CLOCK, event.name)
        if command is None:
            continue
        entry = log.entries[index]
        after = _when_sudo_ended(log, index)  # that stamp shows whether the command worked
        if after is None:
            zone = UTC_ZONE if " -u" in event.name else host.history.zone or UTC_ZONE
            after = _reading_asked_for(" ".join(words_of(command[1] or "")), entry.at, zone)
        if after is not None and abs(after - entry.at) >= _DISORDER:
            cited = (entry.cite("the clock is set by hand"),)
            yield Step(entry.at, after, cited, Basis.stated_if(not log.typed), setter=BY_HAND)


def _when_sudo_ended(log: Log, index: int) -> Instant | None:
    following = log.entries[index + 1 : index + 1 + _LINES_TO_SUDOS_END]
    return next((entry.at for entry in following if kind_of(entry) is EventKind.COMMAND_END), None)


def _reading_asked_for(argument: str, now: Instant, zone: Zone) -> Instant | None:
    """As in `10 minutes ago`, `2026-03-01 12:00` or `12:00`."""
    if moves := re.findall(r"([+-]?) ?(\d+) ?(sec|min|hour|day|week)", argument):
        size = total_seconds((sign + count, unit) for sign, count, unit in moves)
        return now - size if "ago" in argument else now + size
    if stamp := stamp_in(argument):
        if not stamp.has_year:
            return None
        return zone.instant(stamp.wall) if stamp.offset is None else stamp.wall - stamp.offset
    if clock := re.fullmatch(r"(\d?\d):(\d\d)(?::(\d\d))?", argument):
        hours, minutes, seconds = map(int, clock.groups("0"))
        midnight = zone.wall(now) // DAY * DAY
        return zone.instant(midnight + hours * HOUR + minutes * MINUTE + seconds)
    return None


def _between_the_journals_clocks(host: Host) -> Iterator[Step]:
    """Realtime minus monotonic time changes by the size of each step, and by the length of each sleep."""
    sleeps = [entry.at for entry, _ in host.events(EventKind.SLEEP, EventKind.WAKE)]
    for one, other in pairwise(journal_order(host.logs)):
        if one.boot != other.boot:
            if other.at < one.at - _DISORDER:
                yield Step(one.at, other.at, _either_side(one, other), Basis.STATED, exact=False, at_boot=True)
            continue
        elapsed = other.monotonic - one.monotonic
        size = other.at - one.at - elapsed
        if not other.monotonic or abs(size) < SMALLEST_STEP:
            continue
        nearest = bisect_left(sleeps, one.at - MINUTE)
        has_slept = nearest < len(sleeps) and sleeps[nearest] <= other.at + MINUTE
        if size < 0 or not has_slept:
            note = f"between these entries the wall clock moves {size:+.0f} s against monotonic time"
            cited = (other.cite("the first entry after the step"), Citation(other.source, other.line, None, note))
            yield Step(one.at, one.at + size, cited, Basis.STATED, slack=elapsed)


def _streams_of_text(host: Host) -> list[list[Entry]]:
    """The entries of each text log with those of its rotated parts. Syslogs come before applications' logs."""
    streams = []
    for parts in by_family(host.logs).values():
        if not parts[0].journal:
            streams.append([entry for log in parts for entry in log.entries])
    return sorted(streams, key=lambda entries: not entries[0].tag)


def _where_stamps_go_back(entries: list[Entry]) -> Iterator[Step]:
    """Files that were joined also go back, but to before their own beginning, or by days."""
    for index, (one, other) in enumerate(pairwise(entries)):
        if not _DISORDER < one.at - other.at < DAY:
            continue
        following = entries[index + 2 : index + 2 + _LINES_TO_A_BOOT]
        at_boot = any(
            kind_of(entry) is EventKind.BOOT and entry.at - other.at < MINUTE for entry in (other, *following)
        )
        is_one_stray_line = bool(following) and following[0].at >= one.at  # a late delivery
        is_after_the_beginning = other.at > entries[0].at + MINUTE
        is_set_apart = (other.line or 0) - (one.line or 0) > 1
        if is_set_apart and not is_after_the_beginning and not other.tag:
            continue  # two excerpts of the same moments, one below the other
        is_certain = bool(other.tag) and is_after_the_beginning and not is_one_stray_line
        yield Step(
            one.at, other.at, _either_side(one, other), Basis.stated_if(is_certain), exact=False, at_boot=at_boot
        )


def _either_side(one: Entry, other: Entry) -> tuple[Citation, ...]:
    return one.cite("the last line before the stamps go back"), other.cite("the next line is stamped earlier")
