"""What the starts, stops and silences of an application mean for its jobs."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from statistics import quantiles

from cronforensics.collectors.logs.entry import Entry, EventKind, kind_of
from cronforensics.collectors.logs.folds import Fold
from cronforensics.collectors.shapes import shape_of
from cronforensics.history.apps.beats import bursts, closed_up
from cronforensics.history.apps.processes import Lives, Start
from cronforensics.history.apps.streams import Stream
from cronforensics.history.coverage import neighbours
from cronforensics.model.conditions import Busy, Condition, Down, SecondScheduler
from cronforensics.model.facts import Basis
from cronforensics.model.history import Moment
from cronforensics.model.instants import FOREVER, MINUTE, Span, merged
from cronforensics.model.neighbours import with_next

_TOGETHER = 10  # seconds
_MOST_CITED = 3
_FEWEST_BURSTS = 4  # of other lines, that show how quiet a log usually is
_TOO_QUIET = 1.8  # times the usual silence


def moments_of(stream: Stream, lives: Lives) -> Iterator[Moment]:
    host = stream.host.name
    for stop in filter(None, [*(start.stop for start in lives.starts), lives.last_stop]):
        yield Moment(stop.at, host, "stop", "scheduler stopped", stop.cite())
    for start in lives.starts:
        yield Moment(start.at, host, "start", "scheduler started", start.lines[0].cite())


def outages_of(stream: Stream, lives: Lives, *, is_worker: bool) -> Iterator[Condition]:
    """A worker only takes what a scheduler elsewhere has sent."""
    stopped = Down.WORKER_STOPPED if is_worker else Down.SCHEDULER_STOPPED
    restarted = Down.WORKER_RESTARTED if is_worker else Down.SCHEDULER_RESTARTED
    for start in lives.starts:
        if start.stop:
            cut_off = stream.entries[-1].at - start.at < MINUTE  # what it made up next would not show
            yield _outage(stopped, stream, start.stop, start, Basis.stated_if(not cut_off))
        elif start.last_sign:
            yield _outage(restarted, stream, start.last_sign, start, Basis.INFERRED)
    if lives.last_stop:
        yield _outage(stopped, stream, lives.last_stop, None, Basis.INFERRED)


def _outage(kind: Down, stream: Stream, since: Entry, start: Start | None, basis: Basis) -> Condition:
    says_so = kind in (Down.WORKER_STOPPED, Down.SCHEDULER_STOPPED)
    witnesses = [since.cite("it stops" if says_so else "the last sign of life")]
    if start:
        witnesses.append(start.lines[0].cite("the first line after its return"))
    span = Span(since.at, start.at if start else FOREVER)
    return Condition(kind, span, tuple(witnesses), basis, subject=stream.host.name)


def handovers(lives: dict[Stream, Lives]) -> Iterator[Condition]:
    """The time between one replica's last line and the banner of the next, as when a Pod is replaced."""
    streams = sorted((stream for stream in lives if stream.entries), key=lambda stream: stream.entries[0].at)
    for index, new in enumerate(streams[1:], 1):
        old = max(streams[:index], key=lambda stream: stream.entries[-1].at)
        start, stop = next(iter(lives[new].starts), None), lives[old].last_stop
        if start is None or start.last_sign or old.entries[-1].at >= new.entries[0].at:
            continue
        if stop:
            yield _outage(Down.SCHEDULER_STOPPED, old, stop, start, Basis.INFERRED)
        elif old.name == new.name:  # one file holds both, and would hold a third
            yield _outage(Down.SCHEDULER_RESTARTED, old, old.entries[-1], start, Basis.INFERRED)


def started_together(stream: Stream, lives: Lives) -> Iterator[Condition]:
    """Several schedulers that say in the same words that they have started."""
    for start, following in with_next(lives.starts):
        said = [entry for entry in start.lines if kind_of(entry) is EventKind.SCHEDULER_START]
        same = [entry for entry in said if shape_of(entry.message) == shape_of(said[0].message)]
        same = [entry for entry in same if entry.at - same[0].at < _TOGETHER]
        if len(same) > 1:
            cited = tuple(entry.cite("a scheduler starts") for entry in same[:_MOST_CITED])
            span = Span(start.at, following.at if following else FOREVER)
            yield Condition(
                SecondScheduler.PROCESSES, span, cited, Basis.STATED, count=len(same), subject=stream.host.name
            )


def silences(stream: Stream, lives: Lives) -> Iterator[Condition]:
    """Where a log that other work keeps busy has no line at all. What breaks the silence shows why."""
    own = set(stream.lines)
    for entries in _fully_read(stream):
        yield from _silences_among(entries, own, lives, stream.folds)


def _fully_read(stream: Stream) -> Iterator[Sequence[Entry]]:
    """The stretches from which no line was left out. A large log has them where it was looked at closely."""
    entries, start = stream.entries, 0
    if not all(log.whole for log in stream.logs):
        for index, (before, entry) in enumerate(pairwise(entries), start=1):
            if before.line is None or entry.line != before.line + 1:
                if index - start > _FEWEST_BURSTS:
                    yield entries[start:index]
                start = index
    yield entries[start:]


def _silences_among(
    entries: Sequence[Entry], own: Collection[Entry], lives: Lives, folds: Sequence[Fold]
) -> Iterator[Condition]:
    others = [entry for entry in entries if entry not in own]
    times = bursts(closed_up([entry.at for entry in others], merged(fold.span for fold in folds)))
    if len(times) < _FEWEST_BURSTS:
        return
    usual = quantiles([later - at for at, later in pairwise(times)], method="inclusive")[-1]
    finishing = None
    for last, first in neighbours(entries, folds):
        if first.at - last.at < max(_TOO_QUIET * usual - MINUTE, usual, MINUTE) + 1 or lives.is_booting(first.at):
            continue
        finishing = _finishing_lines(others) if finishing is None else finishing
        span = Span(last.at + 1, first.at)
        if first not in own and shape_of(first.message) in finishing:
            witnesses = last.cite("the last line before"), first.cite("other work ends")
            yield Condition(Busy.OTHER_WORK, span, witnesses, Basis.INFERRED)
        else:
            witnesses = last.cite("the last sign of life"), first.cite("the next line")
            yield Condition(Down.LOG_SILENT, span, witnesses, Basis.INFERRED)


def _finishing_lines(entries: Sequence[Entry]) -> Collection[str]:
    """The shapes that usually come on the heels of another line, and so end some work rather than begin it."""
    opening = set(bursts(entry.at for entry in entries))
    votes: Counter[str] = Counter()
    for entry in entries:
        votes[shape_of(entry.message)] += -1 if entry.at in opening else 1
    return {shape for shape, vote in votes.items() if vote > 0}
