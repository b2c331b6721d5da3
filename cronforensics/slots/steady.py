"""Checks that the slots of a steady span may count as those on both sides do: all healthy, or all with one fault."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from operator import sub

from cronforensics.model.history import SteadyRuns
from cronforensics.model.instants import HOUR, MINUTE, Instant, Span
from cronforensics.slots.off_calendar import out_of_step
from cronforensics.slots.plans import JITTER, ON_TIME, Plan
from cronforensics.slots.records import SlotRecord
from cronforensics.slots.tally import LASTING_FAULTS, Anomaly, Tally

_AROUND_A_FAULT = HOUR


def doubtful_spans(tally: Tally, verdicts: Mapping[Anomaly, Hashable]) -> Iterator[Span]:
    """The times whose runs must be judged one by one before the tally holds. Like faults have equal `verdicts`."""
    check = _Check(tally, verdicts)
    for span, runs in tally.history.steady.items():
        yield from check.doubts_about(span, runs)
    for anomaly in tally.anomalies:
        slots = anomaly.record.slots if anomaly.record else ()
        times = [slot.at for slot in (*slots[:1], *slots[-1:])] + [run.at for run in anomaly.runs]
        if times and anomaly.record not in check.models:
            yield Span(min(times) - _AROUND_A_FAULT, max(times) + _AROUND_A_FAULT)


class _Check:
    def __init__(self, tally: Tally, verdicts: Mapping[Anomaly, Hashable]) -> None:
        self._tally, self._verdicts = tally, verdicts
        self._times = [record.slot.at for record in tally.records]
        self._faults: dict[SlotRecord | None, list[Anomaly]] = defaultdict(list)
        for anomaly in tally.anomalies:
            self._faults[anomaly.record].append(anomaly)
        plans = [plan for plan in tally.plans.intended if not plan.expression.at_boot]
        self._has_one_meaning = len({(plan.expression.text, plan.zone.name) for plan in plans}) == 1
        self.models: set[SlotRecord] = set()  # the slots beside a span that fares as they do

    def doubts_about(self, span: Span, runs: SteadyRuns) -> list[Span]:
        start, end = span
        window = self._tally.window
        if end <= window.start or window.end < start:
            self.models.update(self._due_in(start - HOUR, end + HOUR))
            return []
        if cuts := [edge for edge in window if start < edge < end]:
            return [Span(edge - 2 * HOUR, edge + 2 * HOUR) for edge in cuts]
        odd = self._odd_times(span, runs)
        return [span] if odd is None else [Span(at - _AROUND_A_FAULT, at + _AROUND_A_FAULT) for at in odd]

    def _odd_times(self, span: Span, runs: SteadyRuns) -> Sequence[Instant] | None:
        """Those at which it may fare otherwise. None if that holds for all."""
        start, end = span
        before, inside, after = self._due_in(start - HOUR, start), self._due_in(*span), self._due_in(end, end + HOUR)
        if not self._has_one_meaning or not _is_one_range(inside, span):
            return None
        fate_before, fate_after = self._common_fate(before), self._common_fate(after)
        if bool(fate_before) != bool(fate_after):  # as where the log begins, so the next hour may yet be like the rest
            return [end if fate_before else start]
        if not fate_before or fate_before != fate_after:
            return None
        self.models.update(before, after)
        return _off_their_slots(before, inside[0], after, runs, span)

    def _due_in(self, start: Instant, end: Instant) -> Sequence[SlotRecord]:
        return self._tally.records[bisect_left(self._times, start) : bisect_left(self._times, end)]

    def _common_fate(self, records: Sequence[SlotRecord]) -> Hashable:
        fates = set(map(self._fate, records))
        return fates.pop() if len(fates) == 1 else None

    def _fate(self, record: SlotRecord) -> Hashable:
        """Equal for slots that fared alike. None unless the lines of its own minute show how."""
        if not record.runs or not all(0 <= run.at - record.slot.at < MINUTE for run in record.runs):
            return None
        if record.state == "ok":
            first, *others = record.runs
            return None if others or first.link or first.has_failed else "ok"
        faults = self._faults[record]
        told = {run for fault in faults for run in fault.runs}
        if record.state not in LASTING_FAULTS or not told.issuperset(record.runs):
            return None
        failed = sum(run.has_failed for run in record.runs)
        return len(record.runs), failed, *((len(fault.runs), self._verdicts.get(fault)) for fault in faults)


def _is_one_range(inside: Sequence[SlotRecord], span: Span) -> bool:
    if len(inside) != 1 or not inside[0].is_steady or inside[0].runs:
        return False
    return not inside[0].plan.zone.transitions(*span)


def _off_their_slots(
    before: Sequence[SlotRecord], inside: SlotRecord, after: Sequence[SlotRecord], runs: SteadyRuns, span: Span
) -> Sequence[Instant] | None:
    """Those at which a run of the span may not be on time. None if that holds for all."""
    plan = inside.plan
    if not plan.expression.on_calendar:
        return out_of_step(plan, before[-1].runs[0], runs, after[0].runs[0]) if inside.runs_each == 1 else None
    per_hour = len(plan.expression.minute.values) * len(plan.expression.second.values)
    if not len(before) == len(after) == per_hour or len(inside.range) != per_hour * (span.end - span.start) / HOUR:
        return None
    has_the_whole_minute = plan.expression.second.values == (0,) and plan.grace >= ON_TIME
    if runs.keep_their_minutes and has_the_whole_minute:
        return []
    starts = runs.starts if inside.runs_each == 1 else None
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
