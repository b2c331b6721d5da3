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


def doubtful_spans(tally: Tally, verdicts: Mapping[Anomaly, Hashable]) -> Iterator[Span]:
    """The times whose runs must be judged one by one before the tally holds. Like faults have equal `verdicts`."""
    check = _Check(tally, verdicts)
    for span, runs in tally.history.steady.items():
        yield from check.doubts_about(span, runs)
    around = tally.history.shortest_period
    for anomaly in tally.anomalies:
        slots = anomaly.record.slots if anomaly.record else ()
        times = [slot.at for slot in (*slots[:1], *slots[-1:])] + [run.at for run in anomaly.runs]
        if times and anomaly.record not in check.models:
            yield Span(min(times) - around, max(times) + around)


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
            self.models.update(self._due_in(start - runs.period, end + runs.period))
            return []
        if cuts := [edge for edge in window if start < edge < end]:
            return [Span(edge - 2 * HOUR, edge + 2 * HOUR) for edge in cuts]
        odd = self._odd_times(span, runs)
        return [span] if odd is None else [Span(at - runs.period, at + runs.period) for at in odd]

    def _odd_times(self, span: Span, runs: SteadyRuns) -> Sequence[Instant] | None:
        """Those at which it may fare otherwise. None if that holds for all."""
        start, end = span
        before, after = self._due_in(start - runs.period, start), self._due_in(end, end + runs.period)
        inside = self._due_in(*span)
        if not self._has_one_meaning or not _is_one_range(inside, span):
            return None
        fate_before, fate_after = self._common_fate(before), self._common_fate(after)
        if bool(fate_before) != bool(fate_after):  # as where the log begins, so the next may yet be like the rest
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
    minutes, periods = set(plan.expression.minute.values), (span.end - span.start) / runs.period
    if minutes != {(minute * MINUTE + runs.period) % HOUR // MINUTE for minute in minutes}:
        return None
    per_period = len(minutes) * len(plan.expression.second.values) * runs.period / HOUR
    if not len(before) == len(after) == per_period or len(inside.range) != per_period * periods:
        return None
    has_the_whole_minute = plan.expression.second.values == (0,) and plan.grace >= ON_TIME
    if runs.keep_their_minutes and has_the_whole_minute:
        return []
    starts = runs.starts if inside.runs_each == 1 else None
    slots_before = [record.slot.at for record in before]
    return list(_periods_off_their_slots(slots_before, starts, plan, span, runs.period)) if starts else None


def _periods_off_their_slots(
    slots_before: Sequence[Instant], starts: Sequence[Instant], plan: Plan, span: Span, period: int
) -> Iterator[Instant]:
    """Each has the slots of the period before the span."""
    spacing = min(map(sub, (*slots_before[1:], slots_before[0] + period), slots_before))
    latest = min(plan.grace, max(spacing - JITTER, spacing / 2))  # a later run may be an early one of the next slot
    for start in range(int(span.start), int(span.end), period):
        own = starts[bisect_left(starts, start) : bisect_left(starts, start + period)]
        lags = list(map(sub, own, slots_before))
        since = start - span.start + period
        if len(own) != len(slots_before) or min(lags) < since or max(lags) >= since + latest:
            yield start + period / 2
