"""Lists the slots of all of a job's plans."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from cronforensics.model.errors import InputError
from cronforensics.model.history import HostHistory, JobHistory, Run
from cronforensics.model.instants import DAY, FOREVER, HOUR, Instant, Span
from cronforensics.model.schedule import Harm, Slot
from cronforensics.schedulers.slot_ranges import slot_range
from cronforensics.schedulers.slots import JUST_BEFORE, slots
from cronforensics.slots.off_calendar import boot_records, interval_records, period_records
from cronforensics.slots.plans import ON_TIME, Plan, Plans
from cronforensics.slots.quiet import quiet_spans
from cronforensics.slots.records import MAX_SLOTS, SlotRecord

_WEEK_MONTH_YEAR = (8 * DAY, 32 * DAY, 370 * DAY)
_KEPT_APART = 3  # slots
_ANCHORED_INTERVALS = ("kubernetes", "argo")  # these count from the schedule's creation, not from the last run


def records_of(plans: Plans, history: JobHistory, span: Span) -> list[SlotRecord]:
    """The slots in order. Lines of one file complement each other; another file only adds the days left free."""
    by_home: dict[tuple[str, str, str], list[SlotRecord]] = defaultdict(list)
    quiet = quiet_spans(plans, history, span)
    for plan in plans.intended:
        by_home[plan.schedule.home] += _own_records(plan, history, span, quiet)
    result: list[SlotRecord] = []
    for records in sorted(filter(None, by_home.values()), key=_precedence):
        result += _on_free_days(records, result) if result else records
    if len(plans.intended) == 1:
        return result
    distinct: dict[tuple[Instant, bool], SlotRecord] = {}
    for record in result:
        distinct.setdefault((record.slot.at, bool(record.slot.passes)), record)
    return sorted(distinct.values(), key=lambda record: record.slot)


def _precedence(records: list[SlotRecord]) -> tuple[bool, int, Instant]:
    """The schedule that works, and has the most slots, says what is meant."""
    is_broken = any(defect.harm is not Harm.PULLS_IN for defect in records[0].plan.schedule.defects)
    return is_broken, -sum(len(record.slots) for record in records), records[0].slot.at


def _on_free_days(records: list[SlotRecord], taken: list[SlotRecord]) -> list[SlotRecord]:
    """Those on a day without a taken slot, or from a time in which the other schedules did not exist."""
    days = {record.slot.label // DAY for record in taken}
    lifetimes = [record.plan.schedule.lifetime for record in (taken[0], taken[-1])]
    return [
        record
        for record in records
        if record.slot.label // DAY not in days or not any(life.holds(record.slot.at) for life in lifetimes)
    ]


def _own_records(plan: Plan, history: JobHistory, span: Span, quiet: Sequence[Span]) -> list[SlotRecord]:
    expression, life = plan.expression, plan.schedule.lifetime
    span = Span(max(span.start, life.start), min(span.end, life.end))
    is_anchored = plan.scheduler is not None and plan.scheduler.name in _ANCHORED_INTERVALS
    if expression.on_calendar or (expression.interval and is_anchored):
        return _calendar_records(plan, history, span, quiet)
    runs = [run for run in history.runs if run.schedule in (plan.schedule, None)]
    if expression.at_boot:
        return list(boot_records(plan, history, runs))
    if expression.syntax == "period":
        return list(period_records(plan, runs, span))
    if expression.interval:
        return list(interval_records(plan, history, runs, span))
    return []


def _calendar_records(plan: Plan, history: JobHistory, span: Span, quiet: Sequence[Span]) -> list[SlotRecord]:
    """With one slot on either side of the span, so that a run near its edge joins the slot that is its own."""
    expression, life = plan.expression, plan.schedule.lifetime
    per_day = len(expression.times) if expression.on_calendar else DAY / (expression.interval or DAY)
    steady = history.steady if expression.on_calendar else {}
    quiet = sorted(part for part in (*quiet, *steady) if span.holds(part.start))
    eventful = span.end - span.start - sum(part.end - part.start for part in quiet)
    if eventful / DAY * per_day > MAX_SLOTS:
        raise InputError(
            f"{history.name} has over {MAX_SLOTS:,} slots in this window. Narrow it with --since and --until."
        )
    reaches = (2 * DAY / (per_day or 1), *_WEEK_MONTH_YEAR)
    before = next((reach for reach in reaches if _has_label(plan, span.start - reach, span.start)), 0)
    after = next((reach for reach in reaches if _has_label(plan, span.end, span.end + reach)), 0)
    start = max(span.start - before - HOUR, life.start)
    end = min(span.end + after + HOUR, life.end)
    records: list[SlotRecord] = []
    for part in quiet:
        is_steady = part in steady
        if is_steady:  # it holds the slot at its start, and not that at its end
            part = Span(part.start - JUST_BEFORE, part.end - JUST_BEFORE)
        records += _one_by_one(plan, history, start, part.start)
        alike = slot_range(expression, plan.zone, *part)
        if is_steady and alike:
            records.append(SlotRecord(alike[0], plan, is_steady=True, range=alike))
        else:
            records += _as_a_range(plan, alike)
        start = part.end
    records += _one_by_one(plan, history, start, end)
    first = bisect_left(records, span.start, key=lambda record: record.slot.at)
    last = bisect_left(records, span.end + ON_TIME, key=lambda record: record.slot.at)
    return records[max(0, first - 1) : last + 1]


def _as_a_range(plan: Plan, alike: Sequence[Slot]) -> list[SlotRecord]:
    """The slots at either end stay apart, since a run without a slot of its own joins a neighbour."""
    middle = alike[_KEPT_APART:-_KEPT_APART]
    if not middle:
        return [SlotRecord(slot, plan) for slot in alike]
    first = [SlotRecord(slot, plan) for slot in alike[:_KEPT_APART]]
    last = [SlotRecord(slot, plan) for slot in alike[-_KEPT_APART:]]
    return [*first, SlotRecord(middle[0], plan, range=middle), *last]


def _one_by_one(plan: Plan, history: JobHistory, start: Instant, end: Instant) -> list[SlotRecord]:
    created = plan.schedule.lifetime.start
    found = slots(plan.expression, plan.zone, start, end, created if created > -FOREVER else None)
    if plan.host and plan.follows_a_moved_host:
        found = sorted(slot if slot.passes else _in_old_zone(slot, plan, plan.host, history.runs) for slot in found)
    return [SlotRecord(slot, plan) for slot in found]


def _in_old_zone(slot: Slot, plan: Plan, host: HostHistory, runs: Sequence[Run]) -> Slot:
    """A time that a change of zone skipped. It did come if the clock had passed it, and was stepped back since."""
    for moment, before, after in host.zone_changes:
        if before.wall(moment.at) <= slot.label < after.wall(moment.at):
            at = before.instant(slot.label)
            passed = any(step.after <= moment.at and at <= step.before for step in host.steps)
            ran = passed and any(-ON_TIME <= run.at - at <= plan.grace for run in runs)
            return Slot(at, slot.label, (at,) if ran else ())
    return slot


def _has_label(plan: Plan, start: Instant, end: Instant) -> bool:
    labels = plan.expression.labels(plan.zone.wall(start), plan.zone.wall(end))
    return not plan.expression.on_calendar or next(labels, None) is not None
