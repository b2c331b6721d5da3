"""Checks that the slots of a steady span may count as healthy: they are just like those on both sides, which are."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import sub

from cronforensics.model.history import SteadyRuns
from cronforensics.model.instants import HOUR, MINUTE, Instant, Span
from cronforensics.slots.off_calendar import out_of_step
from cronforensics.slots.plans import JITTER, ON_TIME, Plan
from cronforensics.slots.records import SlotRecord
from cronforensics.slots.tally import Tally

_AROUND_A_FAULT = HOUR


def doubtful_spans(tally: Tally) -> Iterator[Span]:
    """The times whose runs must be judged one by one before the tally holds."""
    times = [record.slot.at for record in tally.records]

    def due_in(start: float, end: float) -> Sequence[SlotRecord]:
        return tally.records[bisect_left(times, start) : bisect_left(times, end)]

    window = tally.window
    plans = [plan for plan in tally.plans.intended if not plan.expression.at_boot]
    has_one_meaning = len({(plan.expression.text, plan.zone.name) for plan in plans}) == 1
    for span, runs in tally.history.steady.items():
        start, end = span
        if end <= window.start or window.end < start:
            continue
        if cuts := [edge for edge in window if start < edge < end]:
            yield from (Span(edge - 2 * HOUR, edge + 2 * HOUR) for edge in cuts)
            continue
        before, inside, after = due_in(start - HOUR, start), due_in(start, end), due_in(end, end + HOUR)
        are_healthy = _are_plainly_healthy(before), _are_plainly_healthy(after)
        if not has_one_meaning or not any(are_healthy) or not _is_one_range(inside, span):
            odd = None
        elif all(are_healthy):
            odd = _odd_times(before, inside[0], after, runs, span)
        else:  # as where the log begins, so the hour next to it may yet be healthy
            odd = [end if are_healthy[0] else start]
        yield from [span] if odd is None else (Span(at - _AROUND_A_FAULT, at + _AROUND_A_FAULT) for at in odd)
    for anomaly in tally.anomalies:
        slots = anomaly.record.slots if anomaly.record else ()
        times_of_it = [slot.at for slot in (*slots[:1], *slots[-1:])] + [run.at for run in anomaly.runs]
        if times_of_it:
            yield Span(min(times_of_it) - _AROUND_A_FAULT, max(times_of_it) + _AROUND_A_FAULT)


def _is_one_range(inside: Sequence[SlotRecord], span: Span) -> bool:
    if len(inside) != 1 or not inside[0].is_steady or inside[0].runs:
        return False
    return not inside[0].plan.zone.transitions(*span)


def _are_plainly_healthy(records: Sequence[SlotRecord]) -> bool:
    return bool(records) and all(map(_is_plainly_healthy, records))


def _is_plainly_healthy(record: SlotRecord) -> bool:
    if record.state != "ok" or len(record.runs) != 1:
        return False
    [run] = record.runs
    return run.link is None and not run.has_failed and 0 <= run.at - record.slot.at < MINUTE


def _odd_times(
    before: Sequence[SlotRecord], inside: SlotRecord, after: Sequence[SlotRecord], runs: SteadyRuns, span: Span
) -> Sequence[Instant] | None:
    """Those at which a run of the span may not be on time. None if that holds for all."""
    plan = inside.plan
    if not plan.expression.on_calendar:
        return out_of_step(plan, before[-1].runs[0], runs, after[0].runs[0])
    per_hour = len(plan.expression.minute.values) * len(plan.expression.second.values)
    if not len(before) == len(after) == per_hour or len(inside.range) != per_hour * (span.end - span.start) / HOUR:
        return None
    has_the_whole_minute = plan.expression.second.values == (0,) and plan.grace >= ON_TIME
    if runs.keep_their_minutes and has_the_whole_minute:
        return []
    starts = runs.starts
    return list(_hours_off_their_slots([record.slot.at for record in before], starts, plan, span)) if starts else None


def _hours_off_their_slots(
    slots_before: Sequence[Instant], starts: Sequence[Instant], plan: Plan, span: Span
) -> Iterator[Instant]:
    """Each hour has the slots of the hour before the span."""
    spacing = min(map(sub, (*slots_before[1:], slots_before[0] + HOUR), slots_before))
    latest = min(plan.grace, max(spacing - JITTER, spacing / 2))  # a later run may be an early one of the next slot
    for hour in range(int(span.start), int(span.end), HOUR):
        own = starts[bisect_left(starts, hour) : bisect_left(starts, hour + HOUR)]
        lags = list(map(sub, own, slots_before))
        since = hour - span.start + HOUR
        if len(own) != len(slots_before) or min(lags) < since or max(lags) >= since + latest:
            yield hour + HOUR / 2
