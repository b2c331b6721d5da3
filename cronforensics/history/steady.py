"""Which folds of its logs stand for a job's runs. Wherever the other evidence could tell more, they are unfolded."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter, itemgetter

from cronforensics.collectors.logs.entry import (
    ENDS_BADLY,
    OF_A_LAUNCH,
    ROUTINE,
    Entry,
    EventKind,
    Log,
    LogEvent,
    ends_a_process,
    tells_of_failure,
)
from cronforensics.collectors.logs.folds import Fold, is_an_aside
from cronforensics.collectors.logs.hour_text import as_bytes
from cronforensics.collectors.search import folded
from cronforensics.history.clock.disorder import disordered_spans
from cronforensics.history.coverage import by_family
from cronforensics.history.hosts.host import Host
from cronforensics.history.jobs import Job
from cronforensics.identity.commands import work_of
from cronforensics.model.conditions import Busy, Condition, SecondScheduler
from cronforensics.model.history import JobHistory, Run, SteadyRuns
from cronforensics.model.instants import ALWAYS, DAY, FOREVER, HOUR, MINUTE, Instant, Span, merged
from cronforensics.model.spans import hull, without

CHEAP_TO_READ = 10_000  # lines
_REACH = HOUR  # of anything that happens, on both sides
_OF_ONE_SLOT = (SecondScheduler.MESSAGES_TOGETHER, SecondScheduler.RUNS_TOGETHER, SecondScheduler.PROCESSES)


def folds_of(hosts: Iterable[Host]) -> list[Fold]:
    return [fold for host in hosts for log in host.logs for fold in log.folds]


def unfold(hosts: Iterable[Host], spans: Iterable[Span]) -> bool:
    """Marks these times, in all logs of the hosts, to be read line by line. False if all have been read."""
    folds = folds_of(hosts)
    disjoint = merged(spans) if folds else []
    touched = [(fold, span) for fold in folds for span in _touching(fold, disjoint)] if disjoint else []
    for fold, span in touched:
        fold.unfold(span)
    return bool(touched)


def _touching(fold: Fold, disjoint: Sequence[Span]) -> Sequence[Span]:
    """The spans are in order."""
    start, end = fold.span
    first = bisect_left(disjoint, start, key=attrgetter("end"))
    return disjoint[first : bisect_left(disjoint, end, key=attrgetter("start"))]


def unfold_around_events(host: Host) -> None:
    """Whatever one log tells of the host may bear on the runs in another."""
    folds = folds_of([host])
    if not folds:
        return
    spans = [span for log in host.logs if log.folds for span in disordered_spans(log)]
    period = _shortest_period(folds)
    for _, entry, event in host.events_by_log(*(kind for kind in EventKind if kind not in ROUTINE)):
        if entry.is_habitual or is_an_aside(event):
            continue
        may_be_no_step = event.kind is EventKind.STEP and event.value is None  # the line before it shows whether
        reach = period if tells_of_failure(entry) or may_be_no_step else _REACH
        spans.append(Span(entry.at - reach, entry.at + reach))
    _unfold_launches_of_bad_ends(host, folds)
    if host.history.zone:
        changes = host.history.zone.transitions(*hull(at for fold in folds for at in fold.span))
        spans += _around(change.at for change in changes)
    spans += _around(at for step in host.history.steps for at in (step.before, step.after, step.after + step.slack))
    unfold([host], [*spans, *_around(moment.at for moment in host.history.moments)])


def _unfold_launches_of_bad_ends(host: Host, folds: Sequence[Fold]) -> None:
    """A pid leads an ending back to a run of up to a day before. Other lines are about the latest run."""
    ends = [(entry, event) for _, entry, event in host.events_by_log(*ENDS_BADLY) if ends_a_process(event)]
    launches = host.events_by_log(*OF_A_LAUNCH) if ends else ()
    at_hand = {mark for _, entry, event in launches for mark in _pids_by_minute(entry, event)}
    loose = [(entry, event) for entry, event in ends if at_hand.isdisjoint(_pids_by_minute(entry, event))]
    pids = {as_bytes(pid) for entry, event in loose for pid, _ in _pids_by_minute(entry, event)}
    days = merged(Span(entry.at - DAY, entry.at) for entry, _ in loose)
    for fold in folds:
        for span in _touching(fold, days) if fold.has_launches else ():
            fold.unfold_with_numbers(pids, span)


def _pids_by_minute(entry: Entry, event: LogEvent) -> list[tuple[str, float]]:
    return [(pid, entry.at // MINUTE) for pid in (entry.pid, event.pid) if pid]


def unfold_shared_ids(hosts: Sequence[Host]) -> None:
    """A message that a parsed line tells of may have been delivered before, at any time and on any host."""
    if folds := [fold for fold in folds_of(hosts) if fold.hours[0].ids]:
        events = (entry.event for host in hosts for log in host.logs for entry in log.entries)
        ids = {hash(as_bytes(event.id)) for event in events if event and event.id}
        for fold in folds:
            fold.unfold_sharing(ids)


def steady_spans(job: Job, history: JobHistory) -> dict[Span, SteadyRuns]:
    """The spans in which each period has runs like those of the period before. None of them is in the history."""
    folds = folds_of(job.hosts)
    if not folds:
        return {}
    if any(_is_read_as_a_whole(job, host, log) for host, log in job.lines):
        unfold(job.hosts, [ALWAYS])
        return {}
    runs = sorted([*history.runs, *history.absorbed], key=lambda run: run.at)
    times = [run.at for run in runs]
    unfold(job.hosts, [*_around(_turning_points(history), _shortest_period(folds)), *_around(_commands_naming(job))])
    unfold(job.hosts, (Span(run.slot, run.slot) for run in runs if run.slot is not None))
    unfold(job.hosts, _lives_of_failed_launches(runs))
    own: dict[Span, list[Fold]] = defaultdict(list)
    for fold in folds:
        start, end = fold.span
        models = _between(runs, times, start - fold.period, start)
        if any(map(fold.repeats, models)):
            own[Span(start, end)].append(fold)
            if any(map(fold.leaves_open, models)):
                fold.unfold(ALWAYS)
        elif fold.has_only_launches:
            continue  # of other jobs
        for run in _between(runs, times, start, end):
            fold.unfold(Span(run.at, run.at))

    in_the_open = merged([*_not_folded(job), *_own_lines(job)]) if own else []
    for fold in chain(*own.values()):
        for span in _touching(fold, in_the_open):
            fold.unfold(span)
    if any(fold.is_stale for fold in chain(*own.values())):
        return {}  # its logs do not agree yet
    steady: dict[Span, SteadyRuns] = {}
    for span, alike in sorted(own.items(), key=itemgetter(0)):
        period = _shortest_period(alike)
        models = _between(runs, times, span.start - period, span.start)
        if _stand_for_their_runs(alike, models, _between(runs, times, span.end, span.end + period)):
            steady[span] = _FoldedRuns(alike, models, period)
        else:
            for fold in alike:
                fold.unfold(ALWAYS)
    return steady


def _stand_for_their_runs(alike: Sequence[Fold], models: Sequence[Run], following: Sequence[Run]) -> bool:
    """For the folds of one span, in each of the job's logs, with the runs in the periods before and after it."""
    if not all(fold.has_even_clock for fold in alike):
        return False
    if any(fold.drifts for fold in alike):  # two logs might then have different numbers of runs
        return len(alike) == 1 and bool(following) and alike[0].ends_before(following[0])
    # A start that is worked out from a run's length may fall anywhere, unless a line before it holds it in place.
    return all(any(fold.stamps(run) or fold.brackets(run) for fold in alike) for run in models)


class _FoldedRuns:
    def __init__(self, alike: Sequence[Fold], models: Sequence[Run], period: int) -> None:
        self._alike, self._models, self.period = alike, models, period
        self.keep_their_minutes = not alike[0].drifts

    @cached_property
    def starts(self) -> Sequence[Instant] | None:
        return self._times_like([run.at for run in self._models])

    @cached_property
    def ends(self) -> Sequence[Instant] | None:
        return self._times_like([run.ended for run in self._models])

    def _times_like(self, times: Sequence[Instant | None]) -> Sequence[Instant] | None:
        return next(filter(None, (fold.times_like(self._models, times) for fold in self._alike)), None)


def _is_read_as_a_whole(job: Job, host: Host, log: Log) -> bool:
    """Whether what an application's log means is settled by counting all of its lines."""
    if log in host.system_logs:
        return False
    lines = job.lines[host, log]
    if not job.launches:  # the lines of other work show how long a silence is usual, and all of them show it best
        folded_lines = sum(fold.periods * len(fold.model) for fold in log.folds)
        return log.whole and 0 < folded_lines < CHEAP_TO_READ and len(lines) < len(log.entries)
    # Its launches show whether stamps without an offset are in UTC or in the host's zone.
    zones = [each.history.zone for each in job.hosts if each.history.zone]
    unzoned = [entry for entry in lines if entry.stamp.offset is None and entry.stamp.has_year]
    return any(entry.at != entry.stamp.wall or zone.offset(entry.at) for zone in zones for entry in unzoned)


def _between(runs: Sequence[Run], times: Sequence[Instant], start: Instant, end: Instant) -> Sequence[Run]:
    return runs[bisect_left(times, start) : bisect_left(times, end)]


def _around(times: Iterable[Instant], reach: int = _REACH) -> list[Span]:
    return [Span(at - reach, at + reach) for at in times if abs(at) < FOREVER]


def _shortest_period(folds: Iterable[Fold]) -> int:
    return min(fold.period for fold in folds)


def _turning_points(history: JobHistory) -> Iterator[Instant]:
    yield from (at for condition in history.conditions if not _may_be_everyday(condition) for at in condition.span)
    yield from (at for notice in history.notices for at in notice.span)
    yield from (edit.at for edit in history.edits)
    for schedule in history.schedules:
        yield from schedule.lifetime
        yield from (output.written for output in schedule.inspection.outputs if output.written is not None)


def _may_be_everyday(condition: Condition) -> bool:
    """Any run of a job may give rise to these. They count only for a fault at the same time."""
    has_ended = condition.kind is Busy.RUN_IN_PROGRESS and condition.length is not None
    return has_ended or condition.kind in _OF_ONE_SLOT


def _lives_of_failed_launches(runs: Iterable[Run]) -> Iterator[Span]:
    """The pids of the launches in between show whether the bad end is really theirs."""
    return (Span(run.at, run.ended) for run in runs if run.pid and run.has_failed and run.ended is not None)


def _commands_naming(job: Job) -> Iterator[Instant]:
    names = {folded(name) for name in (*job.names, work_of(job.command).stem) if name}
    for host in job.hosts:
        for entry, event in host.events(EventKind.COMMAND):
            if any(name in folded(event.name) for name in names):
                yield entry.at


def _not_folded(job: Job) -> list[Span]:
    """The time in which some log that tells of the job's runs does not repeat itself. It may have fallen silent."""
    launched = {citation.source for run in job.launched_runs() for citation in run.citations}
    spans = []
    for host in job.hosts:
        with_sessions = {log for log, _, _ in host.events_by_log(EventKind.SESSION_OPEN)}
        for rotations in by_family(host.logs).values():
            if any(
                log.file.source in launched or (host, log) in job.lines or log in with_sessions for log in rotations
            ):
                spans += without([Span(_first_entry(rotations).at, FOREVER)], _folded(rotations))
    return spans


def _own_lines(job: Job) -> Iterator[Span]:
    """Those that were parsed. In a fold, they may be the only sign of what became of a launch."""
    return (Span(entry.at, entry.at) for entries in job.lines.values() for entry in entries if entry.tag)


def _first_entry(logs: Sequence[Log]) -> Entry:
    return min((log.entries[0] for log in logs), key=lambda entry: entry.at)


def _folded(logs: Sequence[Log]) -> list[Span]:
    return [fold.span for log in logs for fold in log.folds]
