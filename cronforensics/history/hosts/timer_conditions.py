"""What kept systemd from starting a job, what else started it, and when its timer was edited."""

from collections.abc import Iterator
from dataclasses import replace

from cronforensics.collectors.logs.entry import Entry, EventKind, LogEvent
from cronforensics.collectors.systemctl import Shown
from cronforensics.history.hosts.launches import is_oneshot, manager_for, manager_of, unit_named
from cronforensics.history.hosts.refusals import refused_timer, unstamped_obstacles
from cronforensics.history.hosts.scheduled import Scheduled, proven_until
from cronforensics.history.hosts.shown_units import shown_obstacles, since_last_trigger
from cronforensics.history.hosts.timing import AT_ONCE
from cronforensics.history.hosts.uptime import BOOTING
from cronforensics.history.jobs import descriptions
from cronforensics.history.long_runs import in_progress, is_long
from cronforensics.model.conditions import (
    Busy,
    Condition,
    Effect,
    Invalid,
    Link,
    Notice,
    Obstacle,
    PulledIn,
    ScheduleEdit,
    Stopped,
    WrongClock,
)
from cronforensics.model.facts import Basis, Citation
from cronforensics.model.instants import DAY, FOREVER, HOUR, MINUTE, Instant, Span
from cronforensics.model.schedule import Harm

_ONLY_AT_BOOT = ("timer-not-enabled", "timer-no-install")
_REFUSALS_AND_STARTS = (EventKind.TRIGGER_IGNORED, EventKind.UNIT_REFUSED, EventKind.UNIT_STARTED)
_TYPED_WITHIN = 10  # seconds from a person's command to systemd's line


def timer_obstacles(timer: Scheduled) -> Iterator[Obstacle]:
    yield from list(_armed_ahead(timer)) or _not_yet_started(timer)
    yield from _logged_stops(timer)
    yield from refused_timer(timer, _lines_about(timer, timer.schedule.owner, *_REFUSALS_AND_STARTS))
    yield from _shown_stopped(timer)
    yield from shown_obstacles(timer)
    yield from unstamped_obstacles(timer)
    yield from _only_enabled(timer)
    yield from _service_not_started(timer)
    yield from _service_active(timer)
    yield from _service_left_active(timer)
    yield from _defects(timer)
    yield from timer.uptime.host_down


def timer_edits(timer: Scheduled) -> Iterator[ScheduleEdit]:
    typed = timer.typed_edits(timer.schedule.owner)
    for command in typed:
        yield timer.edit_at(command.at, [command.cite("the edit")], Basis.STATED)
    yield from timer.unlogged_edit(typed, _timer_starts(timer))


def link_pulled_in_runs(timer: Scheduled) -> None:
    """Nothing logs why a unit starts. One that starts with its timer, or with the host, was pulled in."""
    for defect in timer.schedule.defects:
        if defect.harm is not Harm.PULLS_IN:
            continue
        starts = _timer_starts(timer) if defect.rule == "timer-requires-service" else []
        for run in timer.firings:
            with_timer = next((start for start in starts if abs(run.at - start.at) < AT_ONCE), None)
            if witness := with_timer or timer.uptime.booted_near(run.at):
                witnesses = (*defect.citations, witness.cite("at the same moment"))
                run.link = Link(PulledIn.BY_DEFECT, witnesses, Basis.STATED, defect=defect)


def _lines_about(timer: Scheduled, unit: str, *kinds: EventKind) -> list[tuple[Entry, LogEvent]]:
    """Those of the service manager that has this timer."""
    unit_of, manager = descriptions([timer.schedule]), manager_for(timer.schedule)
    return [
        (line, event)
        for line, event in timer.host.events(*kinds)
        if unit_named(line, event, unit_of) == unit and manager_of(line) == manager
    ]


def _timer_starts(timer: Scheduled) -> list[Entry]:
    return [line for line, _ in _lines_about(timer, timer.schedule.owner, EventKind.UNIT_STARTED)]


def _defects(timer: Scheduled) -> Iterator[Condition]:
    """A timer that is not enabled runs all the same from a logged start until the next boot."""
    starts = _timer_starts(timer)
    has_just_fired = any(span.end - span.start < HOUR for span in since_last_trigger(timer))
    for condition in timer.defects():
        is_only_at_boot = condition.defect and condition.defect.rule in _ONLY_AT_BOOT
        if is_only_at_boot and has_just_fired:
            continue
        if is_only_at_boot and starts:
            since = max(condition.span.start, timer.uptime.next_boot(starts[-1].at))
            if since < condition.span.end:
                yield replace(condition, span=Span(since, condition.span.end))
        else:
            yield condition


def _armed_ahead(timer: Scheduled) -> Iterator[Condition]:
    """A timer counts from its start or its last run. If the clock was far ahead then, it waits for that date."""
    for start in _timer_starts(timer):
        log = next(log for log in timer.host.system_logs if log.file.source == start.source and start in log.entries)
        later = log.entries[log.entries.index(start) :]
        corrected = next((line for line in later if line.at < start.at - DAY), None)
        if corrected and later[-1].at < start.at:
            witnesses = start.cite("the timer starts under a wrong clock"), corrected.cite("the clock is right again")
            span = Span(corrected.at, min(start.at, timer.next_firing(corrected.at) - MINUTE))
            yield Condition(WrongClock.TIMER_ARMED_AHEAD, span, witnesses, Basis.INFERRED, subject=timer.schedule.owner)


def _not_yet_started(timer: Scheduled) -> Iterator[Condition]:
    """An enabled timer starts with the host. One whose first line is a start at another time was off till then."""
    name = timer.schedule.owner
    lines = _lines_about(timer, name, EventKind.UNIT_STARTED, EventKind.UNIT_STOPPED)
    if not lines:
        return
    start, event = lines[0]
    if event.kind is not EventKind.UNIT_STARTED:
        return
    if timer.uptime.booted_near(start.at) or any(run.at < start.at - AT_ONCE for run in timer.firings):
        return
    boot_is_logged = any(boot.at < start.at for boot in timer.uptime.boots)
    witnesses = (start.cite("its first start"),)
    span = Span(-FOREVER, start.at)
    yield Condition(Stopped.TIMER_STARTED_LATER, span, witnesses, Basis.stated_if(boot_is_logged), subject=name)


def _logged_stops(timer: Scheduled) -> Iterator[Condition]:
    ends = (EventKind.UNIT_STOPPED, EventKind.UNIT_SUCCEEDED, EventKind.UNIT_FAILED)
    stop: tuple[Entry, LogEvent] | None = None
    for line, event in _lines_about(timer, timer.schedule.owner, *ends, EventKind.UNIT_STARTED):
        if event.kind is EventKind.UNIT_STARTED:
            if stop:
                yield _logged_stop(timer, *stop, restart=line)
            stop = None
        elif stop is None and not _ends_with_its_manager(line, timer):
            stop = line, event
    if stop:
        yield _logged_stop(timer, *stop, restart=None)


def _ends_with_its_manager(stop: Entry, timer: Scheduled) -> bool:
    """That of the host ends in a shutdown, and a user's when they log out."""
    kinds = (EventKind.SHUTDOWN, EventKind.LOGOUT) if stop.is_by_a_users_manager else (EventKind.SHUTDOWN,)
    return any(abs(end.at - stop.at) < BOOTING for end, _ in timer.host.events(*kinds))


def _logged_stop(timer: Scheduled, line: Entry, event: LogEvent, restart: Entry | None) -> Condition:
    if event.kind is EventKind.UNIT_FAILED:
        return replace(
            _off(timer, Invalid.TIMER_FAILED, line.at, line.cite("the timer fails"), restart), detail=event.detail
        )
    return _off(timer, Stopped.TIMER_STOPPED, line.at, line.cite("the timer is stopped"), restart)


def _off(
    timer: Scheduled, kind: Stopped | Invalid, since: Instant, witness: Citation, restart: Entry | None
) -> Condition:
    """The timer is off from then until it is started again, or a run shows that it was."""
    who = [
        command.cite("who stopped it")
        for command, event in timer.host.events(EventKind.COMMAND)
        if -AT_ONCE < since - command.at < _TYPED_WITHIN and "systemctl" in event.name
    ]
    witnesses = (*who[:1], witness)
    if restart:
        end, witnesses = restart.at, (*witnesses, restart.cite("it is back"))
    else:
        end = timer.next_firing(since + MINUTE) - MINUTE
    return Condition(kind, Span(since, end), witnesses, Basis.STATED, subject=timer.schedule.owner)


def _shown_stopped(timer: Scheduled) -> Iterator[Obstacle]:
    for shown, since in timer.shown_as(timer.schedule.owner, Shown.INACTIVE, Shown.FAILED):
        if since is not None:
            kind = Invalid.TIMER_FAILED if shown.state is Shown.FAILED else Stopped.TIMER_STOPPED
            stopped = replace(_off(timer, kind, since, shown.citation, None), detail=shown.detail)
            yield from proven_until(stopped, timer.instant(shown.shown_at))


def _only_enabled(timer: Scheduled) -> Iterator[Condition]:
    name = timer.schedule.owner
    for command, event in timer.host.events(EventKind.COMMAND):
        if event.name.endswith(f"systemctl enable {name}") and not _timer_starts(timer):
            witnesses = (command.cite("enabled, without --now"),)
            yield Condition(
                Stopped.TIMER_ONLY_ENABLED, timer.since_last_firing, witnesses, Basis.INFERRED, subject=name
            )


def _service_not_started(timer: Scheduled) -> Iterator[Notice]:
    unit = timer.schedule.unit

    def notice(effect: Effect, at: Instant, witness: Citation, detail: str = "") -> Notice:
        span = Span(at - timer.schedule.allowance - MINUTE, at)
        return Notice(effect, span, (witness,), Basis.STATED, proves_absence=True, subject=unit, detail=detail)

    for line, event in _lines_about(timer, unit, EventKind.UNIT_SKIPPED, EventKind.UNIT_REFUSED):
        effect = Effect.CONDITION_UNMET if event.kind is EventKind.UNIT_SKIPPED else Effect.UNIT_REFUSED
        yield notice(effect, line.at, line.cite("systemd does not start it"), event.detail)
    for shown, at in timer.shown_as(unit, Shown.SKIPPED):
        if at is not None:
            yield notice(Effect.CONDITION_UNMET, at, shown.citation)


def _service_active(timer: Scheduled) -> Iterator[Condition]:
    """A timer is disarmed while its service is active."""
    yield from (in_progress(run, "systemd") for run in timer.runs if is_long(run))
    end_would_show = is_oneshot(timer.schedule) or any(run.ended is not None for run in timer.runs)
    if timer.runs and timer.runs[-1].ended is None and end_would_show:
        last = timer.runs[-1]
        yield replace(in_progress(last, "systemd"), span=Span(last.at, timer.uptime.next_boot(last.at)))


def _service_left_active(timer: Scheduled) -> Iterator[Condition]:
    unarmed = [shown.citation for shown, _ in timer.shown_as(timer.schedule.owner, Shown.UNARMED)]
    for defect in timer.schedule.defects:
        if defect.harm is not Harm.STAYS_ACTIVE:
            continue
        for run in timer.runs:
            span = Span(run.at, min(timer.uptime.next_boot(run.at), timer.next_firing(run.at)))
            yield Condition(Busy.UNIT_STAYS_ACTIVE, span, (*defect.citations, *unarmed), defect.basis, defect=defect)
