"""The slots of a schedule that counts from a boot or from its last run."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from cronforensics.model.history import JobHistory, Run, SteadyRuns
from cronforensics.model.instants import DAY, FOREVER, HOUR, MINUTE, Instant, Span
from cronforensics.model.neighbours import with_next
from cronforensics.model.schedule import Slot
from cronforensics.model.sequences import Lazy
from cronforensics.schedulers.slots import slot_of, slots
from cronforensics.slots.plans import JITTER, ON_TIME, Origin, Plan
from cronforensics.slots.records import MAX_SLOTS, RESUMING, SlotRecord

_DEBIAN_ANACRON_STARTS = 7.5 * HOUR
_MONTHS_DIFFER_BY = 3  # days


def _record_at(plan: Plan, at: Instant) -> SlotRecord:
    return SlotRecord(_slot_at(plan, at), plan)


def _slot_at(plan: Plan, at: Instant) -> Slot:
    return Slot(at, plan.zone.wall(at), (at,))


class _SlotsAt(Lazy[Slot]):
    def __init__(self, plan: Plan, times: Sequence[Instant]) -> None:
        self._plan, self._times = plan, times

    def __len__(self) -> int:
        return len(self._times)

    def item(self, index: int) -> Slot:
        return _slot_at(self._plan, self._times[index])


def boot_records(plan: Plan, history: JobHistory, runs: Sequence[Run]) -> Iterator[SlotRecord]:
    """One run after each boot. A boot without one counts only for cron, and only if the line was there by then."""
    moments = plan.host.moments if plan.host else []
    boots = sorted(moment.at for moment in moments if moment.kind == "boot")
    for boot, next_boot in zip(boots, [*boots[1:], FOREVER], strict=False):
        due = boot + plan.expression.delay
        in_time = Span(due - ON_TIME, min(due + plan.grace + RESUMING, next_boot))
        if run := next((run for run in runs if in_time.holds(run.at)), None):
            yield _record_at(plan, run.at)
        elif not plan.schedule.unit and _stood_at(boot, plan, history, runs):
            yield _record_at(plan, boot + JITTER)


def _stood_at(at: Instant, plan: Plan, history: JobHistory, runs: Sequence[Run]) -> bool:
    """Whether the line was in its file then: the file is older, or the line had run and nothing was edited since."""
    if (plan.schedule.modified or FOREVER) < at:
        return True
    last_run = max((run.at for run in runs if run.at < at), default=None)
    return last_run is not None and not any(last_run < edit.at < at for edit in history.edits)


def interval_records(plan: Plan, history: JobHistory, runs: Sequence[Run], span: Span) -> Iterator[SlotRecord]:
    """Each run sets the next slot. A boot, a restart or a step starts the count anew."""
    if not runs:
        if plan.schedule.defects and history.coverage:
            start = max(span.start, history.coverage[0].start)
            yield from (SlotRecord(slot, plan) for slot in slots(plan.expression, plan.zone, start, span.end))
        return
    interval, counts_from_end = plan.expression.interval or DAY, _counts_from_end(plan)
    steady = list(history.steady)
    restarts = _restarts(plan)
    is_inferred = plan.origin is Origin.RHYTHM
    earliness = _earliness(plan)
    if is_inferred or all(run.process for run in runs):
        runs = _in_step(runs, interval - earliness, restarts)
    yield _record_at(plan, runs[0].at)
    for run, following in with_next(runs):
        until = following.at if following else span.end
        if following and steady and (folded := _first_between(steady, run.at, until)):
            if starts := history.steady[folded].starts:
                alike = _SlotsAt(plan, starts)
                yield SlotRecord(alike[0], plan, is_steady=True, range=alike)
            yield _record_at(plan, until)
            continue
        between = Span(min(run.at, until) - 1, max(run.at, until) + 1)
        are_together = following is not None and abs(until - run.at) < 1
        restart = None if are_together else min(filter(between.holds, restarts), default=None)
        if following and restart:
            until = restart
        due = (run.ended if counts_from_end and run.ended else run.at) + interval
        may_be_late = following and (following.process or is_inferred) and not restart
        if may_be_late and plan.grace < until - due < interval / 2:
            yield _record_at(plan, due)  # it is late for that slot, which is not lost
            continue
        if run.ended or not counts_from_end:
            passed_over = int((until - plan.grace - due) // interval) + 1
            for number in range(min(passed_over, MAX_SLOTS)):
                yield _record_at(plan, due + number * interval)
        if following and not following.link and (restart or following.at > due - earliness):
            yield _record_at(plan, following.at)


def out_of_step(plan: Plan, before: Run, runs: SteadyRuns, after: Run) -> list[Instant] | None:
    """The starts that do not follow the last run on time, up to the run `after`. None if that cannot be told."""
    starts = runs.starts
    last, others = (before.ended, runs.ends) if _counts_from_end(plan) else (before.at, starts)
    if not starts or last is None or not others or len(others) != len(starts):
        return None
    interval = plan.expression.interval or DAY
    shortest, longest = interval - _earliness(plan), interval + plan.grace
    pairs = zip((last, *others), (*starts, after.at), strict=True)
    return [at for earlier, later in pairs if not shortest < later - earlier < longest for at in (earlier, later)]


def _counts_from_end(plan: Plan) -> bool:
    return "Inactive" in plan.expression.text


def _earliness(plan: Plan) -> float:
    """By how much a run may come before it is due, and still have a slot of its own."""
    allowed = max(ON_TIME, plan.grace) if plan.origin is Origin.RHYTHM else ON_TIME
    return min(allowed, (plan.expression.interval or DAY) / 2)


def _first_between(spans: Sequence[Span], start: Instant, end: Instant) -> Span | None:
    """The spans are in order."""
    place = bisect_right(spans, start, key=attrgetter("start"))
    return spans[place] if place < len(spans) and spans[place].end <= end else None


def _in_step(runs: Sequence[Run], too_soon: float, restarts: Sequence[Instant]) -> list[Run]:
    """An application's timer is not set anew by a run that something else began too soon."""
    kept = [runs[0]]
    for run in runs[1:]:
        is_too_soon = 0 <= run.at - kept[-1].at <= too_soon
        if run.link or not is_too_soon or any(kept[-1].at < at <= run.at + 1 for at in restarts):
            kept.append(run)
    return kept


def _restarts(plan: Plan) -> list[Instant]:
    """The readings of the clock on both sides of each boot, start and step."""
    times = []
    for moment in plan.host.moments if plan.host else []:
        if moment.kind in ("boot", "start", "step"):
            times += [moment.at, moment.at + moment.shift]
    return times


def period_records(plan: Plan, runs: Sequence[Run], span: Span) -> Iterator[SlotRecord]:
    """anacron counts whole days from the last run, and starts at some time of the day that is due."""
    zone = plan.zone
    first_hour = plan.schedule.settings.get("START_HOURS_RANGE", ("",))[0].partition("-")[0]
    usual_time = int(first_hour) * HOUR + MINUTE if first_hour.isdecimal() else _DEBIAN_ANACRON_STARTS
    for day in _due_days(plan, runs, span):
        period = Span(zone.instant(day * DAY), zone.instant((day + 1) * DAY))
        yield SlotRecord(slot_of(zone, day * DAY + usual_time), plan, period=period)


def _due_days(plan: Plan, runs: Sequence[Run], span: Span) -> list[int]:
    """As days since the epoch, on the host's wall clock."""
    days = round((plan.expression.interval or DAY) / DAY)
    last_day = int(plan.zone.wall(span.end) // DAY)
    if days == 1:
        return list(range(int(plan.zone.wall(span.start) // DAY), last_day + 2))
    ran = sorted({int(plan.zone.wall(run.at) // DAY) for run in runs})
    shortest = days - _MONTHS_DIFFER_BY
    longest = days + _MONTHS_DIFFER_BY if plan.expression.months else days
    overdue = {day + longest for day, later in pairwise([*ran, last_day + 1]) if later > day + longest}
    out_of_turn = {later for day, later in pairwise(ran) if not shortest <= later - day <= longest}
    return sorted({*ran, *overdue} - out_of_turn)
