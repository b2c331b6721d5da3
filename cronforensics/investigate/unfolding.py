"""Reads those folded hours of the logs that the answer turns out to depend on."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from cronforensics.collectors.logs.entry import Log
from cronforensics.history.assembly import history_of
from cronforensics.history.hosts.fleet import Fleet
from cronforensics.history.hosts.host import Host
from cronforensics.history.jobs import Job
from cronforensics.history.steady import folds_of, unfold
from cronforensics.investigate.closer_look import add_entries
from cronforensics.investigate.gathering import Gathered
from cronforensics.investigate.verdict import Judgement
from cronforensics.model.history import JobHistory
from cronforensics.model.instants import ALWAYS, HOUR, Span
from cronforensics.model.report import LISTED_RUNS, JobReport
from cronforensics.model.schedule import Slot
from cronforensics.model.spans import hull
from cronforensics.model.streaks import Streak

_PATIENT_ROUNDS = 5  # after these, a log that still raises doubts is unfolded whole
_PICTURED_SLOTS = 5  # the most that a finding's timeline is about
_SHOWN_AROUND = 1 / 5  # of their length, on either side of them
_AROUND_AN_EVENT = 1.5 * HOUR  # a change of the clocks is pictured with the hour on either side


class Rounds:
    """In each, the logs are interpreted anew. A job is gone through again only if more of its hosts' logs is read."""

    def __init__(self, gathered: Gathered, *, lists_runs: bool) -> None:
        self._gathered, self._lists_runs = gathered, lists_runs
        self._count = 0
        self._judged: dict[tuple[str, frozenset[str]], Judgement | None] = {}  # by the job's name and its hosts'
        self._settled: set[tuple[str, frozenset[str]]] = set()  # which stand, whatever is unfolded for other jobs
        self._histories: dict[tuple[object, frozenset[str]], JobHistory] = {}

    @property
    def should_read_first(self) -> bool:
        """Whether the hours around the hosts' events are yet to be read, without which no history is of use."""
        return not self._count and any(map(_is_stale, self._gathered.logs))

    def history_of(self, job: Job, fleet: Fleet) -> JobHistory:
        if self._gathered.declared or not job.is_launched:  # these histories bear on each other, or are added to
            return history_of(job, fleet)
        what = job.name, job.command, *(schedule.citation for schedule in job.schedules)
        key = what, frozenset(host.name for host in job.hosts)
        if key not in self._histories:
            self._histories[key] = history_of(job, fleet)
        return replace(self._histories[key])  # its name may be added to

    def judged(
        self, histories: Sequence[JobHistory], hosts: Sequence[Host], judge: Callable[[JobHistory], Judgement | None]
    ) -> Iterator[tuple[JobHistory, Judgement]]:
        """Unfolds whatever the judgements leave in doubt."""
        with_folds = [host for host in hosts if folds_of([host])]
        by_name: dict[str, list[Host]] = defaultdict(list)
        for host in with_folds:
            by_name[host.name].append(host)
        still_to_be_read = _with_stale_logs(with_folds)
        for history in histories:
            if not still_to_be_read.isdisjoint(history.hosts):
                continue
            key = history.name, frozenset(history.hosts)
            if key not in self._judged:
                judgement = judge(history)
                own_hosts = [host for name in history.hosts for host in by_name[name]]
                if not unfold(own_hosts, self._doubts(history, judgement)) and history.schedules:
                    self._settled.add(key)
                self._judged[key] = judgement and judgement._replace(doubts=())
            if judgement := self._judged[key]:
                yield history, judgement
        stale = _with_stale_logs(with_folds)
        self._judged = {
            key: found for key, found in self._judged.items() if key in self._settled or stale.isdisjoint(key[1])
        }
        self._histories = {key: found for key, found in self._histories.items() if stale.isdisjoint(key[1])}

    def unfold_all(self, hosts: Sequence[Host]) -> None:
        """Unless hours have been unfolded already, which may change the answer."""
        if not any(map(_is_stale, self._gathered.logs)):
            unfold(hosts, [ALWAYS])
            self._judged.clear()
            self._settled.clear()
            self._histories.clear()

    def _doubts(self, history: JobHistory, judgement: Judgement | None) -> Iterator[Span]:
        if judgement is None:
            yield from history.steady  # its runs may yet show that it is a job
            return
        yield from judgement.doubts
        if history.steady:
            yield from _shown_spans(judgement.report, history.shortest_period, lists_runs=self._lists_runs)

    def read_unfolded(self) -> bool:
        """Reads each log again in which hours have been unfolded. False if there is none."""
        logs = self._gathered.logs
        stale = list(filter(_is_stale, logs))
        self._count += 1
        if self._count > _PATIENT_ROUNDS:
            for log in stale:
                for fold in log.folds:
                    fold.unfold(ALWAYS)
        for file in dict.fromkeys(log.file for log in stale):
            before = [log for log in stale if log.file is file]
            again = self._gathered.readers[file].read()
            if len(again) == 1:
                add_entries(again[0], before[0].entries)  # those from closer looks
            place = logs.index(before[0])
            logs[place : place + len(before)] = again
        return bool(stale)


def _is_stale(log: Log) -> bool:
    return any(fold.is_stale for fold in log.folds)


def _with_stale_logs(hosts: Sequence[Host]) -> set[str]:
    return {host.name for host in hosts if any(map(_is_stale, host.logs))}


def _shown_spans(job: JobReport, period: int, *, lists_runs: bool) -> Iterator[Span]:
    """The times whose single runs a report may show: the first and last of each finding, and of all."""
    for finding in job.findings:
        is_all_pictured = len(finding.slots) < _PICTURED_SLOTS
        times = [slot.at for slot in finding.slots[:_PICTURED_SLOTS]]
        if not finding.runs_left_out:  # else its first few records may lie on both sides of a fold
            times += [run.at for run in (finding.runs if is_all_pictured else finding.runs[:_PICTURED_SLOTS])]
        if times:
            is_crowded = len(finding.runs) > _PICTURED_SLOTS
            yield _pictured(hull(times), job, HOUR if is_crowded else period)
        if finding.runs_left_out:
            yield from map(_span_of, (finding.slots[: LISTED_RUNS // 2], finding.slots[-LISTED_RUNS // 2 :]))
    if lists_runs:
        yield from _until_listed(job.slots.streaks, lambda slots, count: slots[:count])
        yield from _until_listed(job.slots.streaks[::-1], lambda slots, count: slots[-count:])


def _pictured(core: Span, job: JobReport, period: int) -> Span:
    """With the slots beside it, and any event that may explain it."""
    start, end = core
    first, last = (bisect_left(job.moments, at, key=attrgetter("at")) for at in (start - HOUR, end + HOUR))
    beside = _AROUND_AN_EVENT if first < last else period
    margin = beside + (_SHOWN_AROUND * (end - start) if end - start > period else 0)
    return Span(start - margin, end + margin)


def _until_listed(streaks: Sequence[Streak], take: Callable[[Sequence[Slot], int], Sequence[Slot]]) -> Iterator[Span]:
    """The slots without run records among those that hold the first runs."""
    wanted = LISTED_RUNS // 2
    for streak in streaks:
        if streak.is_steady:
            yield _span_of(take(streak.slots, wanted))
        wanted -= streak.run_count
        if wanted <= 0:
            return


def _span_of(slots: Sequence[Slot]) -> Span:
    return Span(slots[0].at, slots[-1].at)
