"""What kept cron or anacron from starting a job, and when its crontab was edited."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

from cronforensics.collectors.logs.entry import Entry, EventKind, Log
from cronforensics.collectors.messages.families import CRON_TAGS
from cronforensics.collectors.messages.systemd import CRON_UNITS
from cronforensics.collectors.systemctl import Shown
from cronforensics.history.hosts.cron_daemon import cron_event
from cronforensics.history.hosts.host import Host
from cronforensics.history.hosts.refusals import (
    OF_A_USER,
    is_about_its_crontab,
    is_its_command,
    refused_crontab,
    unstamped_obstacles,
)
from cronforensics.history.hosts.scheduled import EDITING, Scheduled, proven_until
from cronforensics.history.long_runs import in_progress
from cronforensics.identity.commands import work_of
from cronforensics.model.conditions import (
    Condition,
    Down,
    Effect,
    Notice,
    Obstacle,
    ScheduleEdit,
    SecondScheduler,
    Stopped,
)
from cronforensics.model.facts import Basis
from cronforensics.model.history import Run
from cronforensics.model.instants import ALWAYS, FOREVER, MINUTE, Span

_LINES_A_MINUTE = 100
_OF_THE_COPY = ("file-mode", "file-owner")  # what copying a file may change
_ANY_USER = ("", "CRON")  # a refusal that does not say whose job it was


def cron_obstacles(entry: Scheduled) -> Iterator[Obstacle]:
    refusals = _lines_about_its_file(entry, EventKind.FILE_REFUSED)
    defects = [
        _with_refusal(defect, refusals) for defect in entry.defects() if not _is_refuted(defect, entry, refusals)
    ]
    yield from refused_crontab(entry, defects)
    yield from unstamped_obstacles(entry)
    yield from _still_running(entry)
    yield from _refused_user(entry)
    yield from defects
    yield from entry.uptime.host_down
    if entry.schedule.scheduler != "anacron":
        yield from _cron_shown_stopped(entry)
        yield from entry.uptime.cron_down


def cron_edits(entry: Scheduled) -> Iterator[ScheduleEdit]:
    """A reload says that the file changed, not which line. The runs show whether it was this one."""
    typed = entry.typed_edits(entry.path)
    reloads = _lines_about_its_file(entry, EventKind.RELOAD)
    for reload in reloads:
        who = [command.cite("the edit") for command in typed if 0 <= reload.at - command.at < EDITING]
        yield entry.edit_at(reload.at, [*who[-1:], reload.cite("the schedule is read again")], Basis.STATED)
    yield from entry.unlogged_edit(reloads)


def removed_line(host: Host, last: Run) -> Iterator[Condition]:
    """For a job that cron once launched and that none of the host's crontabs now holds."""
    reload = next((entry for entry, _ in host.events(EventKind.RELOAD) if entry.at > last.at), None)
    if successor := _standing_down_after(last, host):
        since, witness = last.at + 1, successor.cite("its line now leaves the work to systemd")
    elif reload:
        since, witness = reload.at, reload.cite("a crontab is changed")
    elif any(schedule.scheduler == host.cron for schedule in host.facts.schedules):
        since, witness = last.at + 1, last.citations[0].noted("its last launch")
    else:
        return
    yield Condition(Stopped.LINE_REMOVED, Span(since, FOREVER), (witness,), Basis.INFERRED)


def _standing_down_after(last: Run, host: Host) -> Entry | None:
    """A later launch of the same work, behind a test that makes it do nothing on this host."""
    if last.starter is None or not host.has_systemd:
        return None
    key = work_of(last.starter.command).key
    for _, line, event in host.events_by_log(EventKind.LAUNCH):
        if line.at > last.at and work_of(event.name).key == key and work_of(event.name).stands_down_for("systemd"):
            return line
    return None


def _lines_about_its_file(entry: Scheduled, kind: EventKind) -> list[Entry]:
    return [line for line, event in entry.host.events(kind) if is_about_its_crontab(entry, event)]


def _is_refuted(defect: Condition, entry: Scheduled, refusals: list[Entry]) -> bool:
    """cron complains of a bad mode or owner whenever it reads the file. If it read it and did not, the fault is the
    copy's."""
    if defect.defect is None or defect.defect.rule not in _OF_THE_COPY:
        return False
    if entry.schedule.scheduler in ("busybox", "anacron") or any(line.at >= defect.span.start for line in refusals):
        return False
    was_launched = any(run.starter and run.starter.scheduler == "cron" for run in entry.firings)
    return was_launched or _was_read_in_sight(entry)


def _was_read_in_sight(entry: Scheduled) -> bool:
    """Whether a log that would hold a complaint shows cron reading the file as it now is, or as it was copied."""
    readings = [
        (log, line)
        for log, line, event in entry.host.events_by_log(EventKind.SCHEDULER_START, EventKind.RELOAD)
        if line.tag in CRON_TAGS and (event.kind is EventKind.SCHEDULER_START or is_about_its_crontab(entry, event))
    ]
    modified = entry.schedule.modified or FOREVER
    is_a_copy = all(log.entries[-1].at < modified for log in entry.host.system_logs if log.entries)
    return any(not log.is_filtered and (is_a_copy or line.at >= modified) for log, line in readings)


def _with_refusal(defect: Condition, refusals: list[Entry]) -> Condition:
    """cron's own complaint settles a defect that the file alone only suggests."""
    refusal = next((line for line in refusals if line.at >= defect.span.start), None)
    if refusal is None:
        return defect
    return replace(defect, witnesses=(*defect.witnesses, refusal.cite("cron refuses the file")), basis=Basis.STATED)


def _still_running(entry: Scheduled) -> Iterator[Obstacle]:
    schedule = entry.schedule
    for line, event in entry.host.events(EventKind.STILL_RUNNING):
        if event.scheduler == schedule.scheduler == "anacron" and event.name == schedule.settings["anacron"][0]:
            if earlier := [run for run in entry.runs if run.at < line.at]:
                busy = in_progress(earlier[-1], "anacron")
                witnesses = (*busy.witnesses, line.cite("anacron skips it"))
                yield replace(busy, span=Span(busy.span.start, line.at), witnesses=witnesses, basis=Basis.STATED)
        elif is_its_command(entry, event.name):
            witnesses = (line.cite("crond skips the slot"),)
            yield Notice(
                Effect.TURNED_AWAY, Span(line.at - MINUTE, line.at), witnesses, Basis.STATED, proves_absence=True
            )


def _refused_user(entry: Scheduled) -> Iterator[Notice]:
    """A line that names no user goes by another of the same process. Without one, it may be anyone's job."""
    user = entry.schedule.user
    refusals = [(line, event) for _, line, event in entry.host.events_by_log(*OF_A_USER)]
    named = {(line.pid, line.at // MINUTE): event.user for line, event in refusals if event.user not in _ANY_USER}
    launches_in = cache(partial(_places_of_launches, user))
    for line, event in refusals:
        refused = event.user if event.user not in _ANY_USER else named.get((line.pid, line.at // MINUTE))
        is_anothers = refused and user and refused != user
        if is_anothers or (not refused and _has_a_launch_beside(line, entry.host, launches_in)):
            continue
        is_its_user = bool(user) and (refused == user or _is_only_user(user, entry.host))
        yield Notice(
            OF_A_USER[event.kind],
            Span(line.at - MINUTE / 2, line.at),
            (line.cite("cron gives up"),),
            Basis.stated_if(is_its_user and not event.is_guess),
            proves_absence=True,
            subject=user or refused or "USER",
            detail=event.detail,
        )


def _places_of_launches(user: str, log: Log) -> list[int]:
    """Among its entries, of the launches of this user's jobs."""
    events = ((place, cron_event(line)) for place, line in enumerate(log.entries) if line.tag in CRON_TAGS)
    return [place for place, event in events if event and event.kind is EventKind.LAUNCH and user in (event.user, "")]


def _has_a_launch_beside(refusal: Entry, host: Host, launches_in: Callable[[Log], list[int]]) -> bool:
    """Whether one of these launches is in the minute of the refusal."""
    for log in host.system_logs:
        if log.file.source == refusal.source:
            at = bisect_left(log.entries, refusal.position, key=lambda line: line.position)
            places = launches_in(log)
            near = places[bisect_left(places, at - _LINES_A_MINUTE) : bisect_left(places, at + _LINES_A_MINUTE)]
            if any(abs(log.entries[place].at - refusal.at) < MINUTE / 2 for place in near):
                return True
    return False


def _is_only_user(user: str, host: Host) -> bool:
    return {schedule.user for schedule in host.facts.schedules if not schedule.unit} == {user}


def listed_daemons(host: Host) -> Iterator[Condition]:
    """A pasted `ps` shows how things stand now, and not since when."""
    listed = host.facts.cron_processes
    if listed and len(listed.daemons) > 1:
        witnesses = tuple(daemon.noted("a daemon") for daemon in listed.daemons)
        count = len(witnesses)
        yield Condition(SecondScheduler.DAEMONS_LISTED, ALWAYS, witnesses, Basis.INFERRED, count=count)


def _cron_shown_stopped(entry: Scheduled) -> Iterator[Condition]:
    if (listed := entry.host.facts.cron_processes) and listed.search:
        witnesses = (listed.search.noted("the search finds only itself"),)
        yield Condition(Down.CRON_STOPPED, entry.since_last_firing, witnesses, Basis.STATED)
    for unit in CRON_UNITS:
        for shown, since in entry.shown_as(unit, Shown.INACTIVE, Shown.FAILED):
            span = Span(since, FOREVER) if since else entry.since_last_firing
            stopped = Condition(Down.CRON_STOPPED, span, (shown.citation,), Basis.STATED)
            yield from proven_until(stopped, entry.instant(shown.shown_at) if since else None)
