"""The signs, in an application's runs, of a second scheduler and of a run that was in the way."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from cronforensics.collectors.logs.entry import Entry, EventKind, kind_of
from cronforensics.history.apps.timing import AT_ONCE, ONE_AFTER_ANOTHER
from cronforensics.history.long_runs import in_progress, is_long
from cronforensics.model.conditions import Condition, SecondScheduler
from cronforensics.model.facts import Basis
from cronforensics.model.history import JobHistory, Run
from cronforensics.model.instants import MINUTE, Span
from cronforensics.schedulers.table import SCHEDULERS

_TOGETHER = 10
_A_HANDFUL = 30  # runs; whoever cuts out so few is asking about the lock
_THREAD = r"[A-Za-z][-_]\d+\b"


def long_runs(history: JobHistory) -> Iterator[Condition]:
    """Many schedulers pass over a slot, or hold it back, without a word while the job is still running."""
    scheduler = SCHEDULERS.get(history.scheduler)
    if scheduler is None and _are_seen_to_overlap(history.runs):
        return
    for run in filter(is_long, history.runs):
        if scheduler is None:
            yield replace(in_progress(run, ""), basis=Basis.INFERRED)
        elif scheduler.overlap != "overlaps":
            yield in_progress(run, scheduler.title)


def _are_seen_to_overlap(runs: Sequence[Run]) -> bool:
    """Whether one process began a slot's run while its last was going, so that it holds none back."""
    return any(
        run.process == later.process and not later.link and run.at + _TOGETHER < later.at < (run.ended or 0) - _TOGETHER
        for run, later in pairwise(runs)
    )


def fired_together(runs: Sequence[Run]) -> Iterator[Condition]:
    """Separate firings at one moment, or queued one behind the other, are the mark of a second scheduler."""
    firings = [run for run in runs if run.link is None]
    runs_of: Counter[object] = Counter(run.process for run in firings)
    if _are_alone_and_alike(firings):
        return
    unrepeated = _in_bursts_that_prove_nothing(firings)
    for one, other in pairwise(firings):
        apart = abs(other.at - one.at)
        is_queued = one.ended is not None and abs(other.at - one.ended) < ONE_AFTER_ANOTHER
        cited, span = (one.citations[0], other.citations[0]), Span(other.at, other.at)
        if one.id and other.id:
            if is_queued or apart < MINUTE:
                yield Condition(SecondScheduler.MESSAGES_TOGETHER, span, cited, Basis.INFERRED)
        elif apart < _TOGETHER and _are_two_lasting_processes(one, other, runs_of):
            yield Condition(SecondScheduler.PROCESSES, span, cited, Basis.INFERRED, subject=other.host)
        elif (apart < _TOGETHER or is_queued) and other not in unrepeated:
            yield Condition(SecondScheduler.RUNS_TOGETHER, span, cited, Basis.INFERRED)


def held_by_a_lock(runs: Sequence[Run], lines: Sequence[Entry]) -> Iterator[Condition]:
    """For one log. Replicas that share a lock live long, while each entry in a crontab starts a new process."""
    if len(runs) > _A_HANDFUL:
        return
    refusals = [entry for entry in lines if kind_of(entry) is EventKind.OVERLAPPED and entry.pid]
    if len({entry.pid for entry in refusals}) < max(len(refusals), 2):
        return
    pairs = [(run, entry) for run in runs for entry in refusals if abs(entry.at - run.at) < AT_ONCE]
    pairs = [(run, entry) for run, entry in pairs if run.process and run.process.pid != entry.pid]
    if 2 * len(pairs) > len(runs) > 1:
        run, refusal = pairs[0]
        cited = refusal.cite("one is turned away"), run.citations[0].noted("the other runs")
        yield Condition(SecondScheduler.HELD_BY_A_LOCK, Span(run.at, run.at), cited, Basis.INFERRED, count=2)


def _are_alone_and_alike(firings: Sequence[Run]) -> bool:
    return bool(firings) and firings[-1].at - firings[0].at <= _TOGETHER and _are_alike(firings)


def _are_alike(runs: Sequence[Run]) -> bool:
    """Whether they are in one log, with nothing to tell their writers apart."""
    if runs[0].process is None or len({(run.process, run.id) for run in runs}) > 1:
        return False
    return len({tuple(re.findall(_THREAD, run.citations[0].quote or "")) for run in runs}) == 1


def _in_bursts_that_prove_nothing(firings: Sequence[Run]) -> set[Run]:
    """Copies of a scheduler give as many runs in slot after slot. One such burst may as well be one scheduler's."""
    bursts: list[list[Run]] = []
    for run in firings:
        if not bursts or abs(run.at - bursts[-1][-1].at) >= _TOGETHER:
            bursts.append([])
        bursts[-1].append(run)
    sizes = Counter(map(len, bursts))
    unique = [burst for burst in bursts if len(burst) > 1 and sizes[len(burst)] == 1 and len(bursts) > 1]
    return {run for burst in unique if _are_alike(burst) for run in burst[1:]}


def _are_two_lasting_processes(one: Run, other: Run, runs_of: Counter[object]) -> bool:
    if not (one.process and other.process and one.process.pid and other.process.pid):
        return False
    return one.process != other.process and one.host == other.host and runs_of[one.process] > 1
