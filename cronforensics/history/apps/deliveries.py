"""Queues: what was sent, and which run each message became."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from cronforensics.collectors.logs.entry import Entry, EventKind, Trait
from cronforensics.history.apps.own_runs import OUTCOMES, OwnRuns, failure_of
from cronforensics.history.apps.streams import Logged, Stream, is_known
from cronforensics.history.apps.timing import AT_ONCE
from cronforensics.model.conditions import Busy, Condition, Effect, Notice, Obstacle
from cronforensics.model.facts import Basis, Outcome
from cronforensics.model.history import Run
from cronforensics.model.instants import FOREVER, MINUTE, Instant, Span
from cronforensics.model.neighbours import with_next

_ID_HEAD = 18  # characters that no two random ids share
_MOST_COMPARED = 20  # messages
_CLOCKS_DIFFER = 2  # seconds by which a worker's line may seem to come before the scheduler's
_SURELY_ITS_REFUSAL = 10 * MINUTE

Taker = Run | Entry
"""What became of a message: a run, or the line with which a worker threw it away."""


def received_runs(stream: Stream) -> OwnRuns:
    """For workers that log a delivery and an end but no start, which is then the end minus the duration."""
    waiting: dict[str, list[Logged]] = defaultdict(list)
    first_lines: dict[Run, Entry] = {}
    delayed = set()
    for entry, event in stream.logged:
        copies = waiting[event.id]
        if event.kind is EventKind.RECEIVED:
            copies.append((entry, event))
        elif event.kind is EventKind.DISCARDED:
            del copies[-1:]
        elif event.kind in OUTCOMES and event.id:
            copies = copies or _with_much_the_same_id(event.id, waiting)
            delivery = _take_delivery(copies, entry.at, event.value)
            run = _ended_run(stream, delivery, (entry, event))
            first_lines[run] = delivery or entry
            if event.kind is EventKind.RETRY or (delivery and run.at - delivery.at > MINUTE):
                delayed.add(event.id)
    for entry, event in chain.from_iterable(waiting.values()):
        if event.id not in delayed and event.trait is not Trait.HELD_FOR_LATER:
            run = Run(entry.at, stream.host.name, (entry.cite(),), id=event.id, is_only_delivered=True)
            first_lines[run] = entry
    return OwnRuns(stream, sorted(first_lines, key=lambda run: run.at), first_lines)


def _with_much_the_same_id(message_id: str, waiting: dict[str, list[Logged]]) -> list[Logged]:
    """An id that was pasted by hand may have lost a character."""
    recent = islice(reversed(waiting.items()), _MOST_COMPARED)
    return next((copies for other, copies in recent if copies and other[:_ID_HEAD] == message_id[:_ID_HEAD]), [])


def _take_delivery(copies: list[Logged], ended: Instant, length: float | None) -> Entry | None:
    """The last before the run began or, where its length is not known, the oldest."""
    earlier = [index for index, (copy, _) in enumerate(copies) if copy.at <= ended - (length or 0) + 1]
    if not earlier:
        return None
    return copies.pop(earlier[-1] if length else earlier[0])[0]


def _ended_run(stream: Stream, delivery: Entry | None, end: Logged) -> Run:
    entry, event = end
    at = entry.at - (event.value or 0)
    if delivery and (not event.value or at < delivery.at):  # stamps are rounded, and lengths are not
        at = delivery.at
    cited = (*([delivery.cite()] if delivery else []), entry.cite("it ends"))
    run = Run(at, stream.host.name, cited, entry.at, OUTCOMES[event.kind], id=event.id)
    if run.outcome is Outcome.FAILED:
        run.fail(failure_of(entry))
    return run


@dataclass(eq=False)
class Matches:
    taken: dict[Run, Taker] = field(default_factory=dict)  # by the send
    untaken: list[Run] = field(default_factory=list)


def match_sends(sends: Sequence[Run], runs: Sequence[Run], refusals: Sequence[Entry]) -> Matches:
    """By id where both have one, and else by their order. All are in the order of time."""
    firsts = {run.id or id(run): run for run in reversed(runs) if run.is_firing}
    matches = Matches()
    by_id = {send.id: send for send in reversed(sends) if send.id}
    for message_id, send in by_id.items():
        if message_id in firsts:
            matches.taken[send] = firsts.pop(message_id)
    # An id that no run has is of no use where the runs have none.
    runs_have_ids = any(run.id for run in runs)
    by_order = [send for send in sends if not send.id or (by_id[send.id] is send and not runs_have_ids)]
    takers: list[Taker] = [*firsts.values(), *refusals]
    _match_in_order(by_order, sorted(takers, key=lambda taker: taker.at), matches.taken)
    distinct = (send for send in sends if not send.id or by_id[send.id] is send)
    matches.untaken = [send for send in distinct if send not in matches.taken]
    return matches


def _match_in_order(sends: Sequence[Run], takers: Sequence[Taker], taken: dict[Run, Taker]) -> None:
    """First in, first out. But a worker that takes the newest at once has no backlog, so older ones are lost."""
    groups = _sent_together(sends)
    times = [taker.at + _CLOCKS_DIFFER for taker in takers]
    backlog: deque[Run] = deque()
    for group, following in with_next(groups):
        until = following[0].at if following else FOREVER
        now = takers[bisect_left(times, group[0].at) : bisect_left(times, until)]
        if now and now[0].at - group[0].at < MINUTE and len(now) <= len(group):
            backlog.clear()
        backlog.extend(group)
        for taker in now[: len(backlog)]:
            taken[backlog.popleft()] = taker


def _sent_together(sends: Sequence[Run]) -> list[list[Run]]:
    groups: list[list[Run]] = []
    for send in sends:
        if groups and send.at - groups[-1][0].at < AT_ONCE:
            groups[-1].append(send)
        else:
            groups.append([send])
    return groups


def note_sender(send: Run, run: Run, runs: Sequence[Run]) -> Iterator[Obstacle]:
    """Gives the run its sender, and yields what is known of a long wait between them."""
    run.starter, run.process = send.starter, send.process
    run.sent = sent = send.citations[0].noted("it is sent")
    run.citations = (*run.citations[:1], sent, *run.citations[1:])
    run.link = run.link or send.link
    if run.at - send.at <= MINUTE:
        return
    yield Notice(Effect.WAITED, Span(send.at - MINUTE, run.at), (sent,), Basis.STATED, length=run.at - send.at)
    for other in runs:
        if other.at < send.at and other.ended is not None and abs(other.ended - run.at) < AT_ONCE:
            witnesses = (other.citations[0].noted("the long run begins"),)
            yield Condition(Busy.WORKER_HELD, Span(other.at + 1, other.ended), witnesses, Basis.INFERRED)


def refused(refusal: Entry, send: Run | None) -> Notice:
    """Without a send, the message is taken for one that was sent just then."""
    sent = send.at if send else refusal.slot or refusal.at
    is_unknown = refusal.event is not None and refusal.event.trait is Trait.UNKNOWN_TASK
    effect = Effect.UNKNOWN_TASK if is_unknown else Effect.EXPIRED
    witnesses = (*(send.citations if send else ()), refusal.cite("the worker discards it"))
    is_sure = send is not None or is_known(refusal)
    span = Span(sent - MINUTE, sent + 1)
    wait = refusal.at - sent
    # The two are matched by their order alone, so a late refusal may be of a later message whose sending is unseen.
    basis = Basis.stated_if(effect is Effect.EXPIRED or wait < _SURELY_ITS_REFUSAL)
    return Notice(effect, span, witnesses, basis, proves_absence=is_sure, length=wait)


def never_taken(send: Run) -> Notice:
    span = Span(send.at - MINUTE, send.at + 1)
    return Notice(Effect.NOT_TAKEN, span, (send.citations[0].noted("it is sent"),), Basis.STATED, proves_absence=True)


def one_spell(untaken: Iterable[Run], sends: Sequence[Run]) -> bool:
    """Whether they were sent one after another. Those that a worker out of sight took would lie scattered."""
    chosen = set(untaken)
    places = [index for index, send in enumerate(sends) if send in chosen]
    return bool(places) and places[-1] - places[0] + 1 == len(places)
