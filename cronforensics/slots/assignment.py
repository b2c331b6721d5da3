"""Gives each run its slot."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from cronforensics.model.conditions import Condition, Down, Obstacle, ScheduleEdit
from cronforensics.model.history import HostHistory, JobHistory, Run, Step
from cronforensics.model.instants import DAY, HOUR, MINUTE, Instant, Span
from cronforensics.model.spans import SpanIndex, covers
from cronforensics.slots.listing import records_of
from cronforensics.slots.plans import JITTER, NEAR_A_CHANGE, ON_TIME, Plan, Plans
from cronforensics.slots.records import RESUMING, SlotRecord
from cronforensics.slots.replaying import applies, candidates, replayed, restart_only

_WAKES_EARLY = 15  # seconds, at most, by which a timer fires before its time
_FAR_NEARER = 10  # times
_LATE_IN_A_ROW = 10  # runs
_AT_ONCE = 5  # seconds from the end of an obstacle to the run that waited for it


class EarlierSchedule(NamedTuple):
    """Time that ran under another schedule, up to the edit."""

    span: Span
    edit: ScheduleEdit


class _DisplacedFire(NamedTuple):
    """A fire that a scheduler's model places away from its slot, which may be before it."""

    at: Instant
    record: SlotRecord


def period_of(plan: Plan) -> int | None:
    """The day or the hour, if the schedule has one slot in it."""
    expression = plan.expression
    if not expression.on_calendar or len(expression.minute.values) > 1:
        return None
    if expression.every_hour:
        return HOUR
    return DAY if len(expression.times) == 1 else None


class Assignment:
    """A job's slots in a window, each with its runs."""

    def __init__(
        self, history: JobHistory, plans: Plans, window: Span, earlier: Sequence[EarlierSchedule] = ()
    ) -> None:
        self.history, self.plans, self.window, self.earlier = history, plans, window, earlier
        self.records = records_of(plans, history, window)
        self.without_slot: list[Run] = []
        self.on_time_elsewhere: set[Run] = set()  # for a rival schedule, or for an earlier one
        self._obstacles = SpanIndex(history.obstacles)
        self._steps: dict[HostHistory, SpanIndex[Step]] = {}
        # Where two slots open together, the run is that of the one whose time did come.
        openings = sorted(
            (at, bool(record.slot.passes), index) for index, record in enumerate(self.records) for at in record.openings
        )
        self._opening_times = [at for at, _, _ in openings]
        self._opened = [self.records[index] for _, _, index in openings]
        self._displaced = [fire for plan in plans.configured for fire in self._displaced_fires(plan)]
        self._displaced.sort(key=lambda fire: fire.at)
        self._assign()
        self._move_runs_back()
        self._move_runs_ahead()

    def obstacles(self, record: SlotRecord) -> list[Obstacle]:
        """Those that hold the slot, or the time in which its scheduler may start it."""
        slot = record.slot
        first = slot.at if record.period else min(slot.at, *record.openings)
        last = max((slot.at, *slot.passes)) + record.plan.schedule.allowance
        return [obstacle for obstacle in self._obstacles.touching(first, last) if applies(obstacle, record.plan)]

    def obstacles_at(self, at: Instant) -> list[Obstacle]:
        return self._obstacles.touching(at, at)

    def steps_touching(self, host: HostHistory | None, span: Span) -> list[Step]:
        """In order. A host may have thousands."""
        if host is None or not host.steps:
            return []
        if host not in self._steps:
            self._steps[host] = SpanIndex(host.steps)
        return sorted(self._steps[host].touching(*span), key=lambda step: step.before)

    def has_steady_obstacles(self, span: Span) -> bool:
        """Whether each obstacle that touches the span holds all of it."""
        return all(covers([obstacle.span], span) for obstacle in self._obstacles.touching(*span))

    def outages(self, plan: Plan, span: Span) -> list[Span]:
        """When the plan's scheduler surely was not running, for each outage that ends in the span."""
        return [
            restart_only(obstacle)
            for obstacle in self._obstacles.touching(*span)
            if isinstance(obstacle, Condition) and isinstance(obstacle.kind, Down)
            if span.holds(obstacle.span.end) and applies(obstacle, plan)
        ]

    def earlier_schedule_at(self, at: Instant) -> EarlierSchedule | None:
        return next((earlier for earlier in self.earlier if earlier.span.holds(at)), None)

    def _displaced_fires(self, plan: Plan) -> Iterator[_DisplacedFire]:
        expression = plan.expression
        intended = next((aim for aim in self.plans.intended if aim.expression.text == expression.text), None)
        if not self.records or intended is None or not expression.on_calendar or expression.every_hour:
            return
        whole = Span(self._opening_times[0] - DAY, self._opening_times[-1] + DAY)
        if intended.zone is not plan.zone or plan.follows_a_moved_host:
            spans, schedulers = [whole], candidates(plan)[:1]
            outside = SlotRecord(self.records[0].slot, intended)  # takes the runs whose slots the window leaves out
        else:
            schedulers = candidates(plan)
            runs_early = any(scheduler.tries_both_offsets for scheduler in schedulers)  # in a repeated hour too
            changes = [change.at for change in plan.zone.transitions(*whole) if change.shift > 0 or runs_early]
            spans = [Span(at - NEAR_A_CHANGE, at + NEAR_A_CHANGE) for at in changes]
            outside = None
        by_label = {record.slot.label: record for record in self.records} if spans else {}
        for span in spans:
            for scheduler in schedulers:
                for fire in replayed(plan, scheduler, span, away=self.outages(plan, span)):
                    record = by_label.get(fire.label, outside)
                    if record and not record.is_on_time(fire.at):
                        yield _DisplacedFire(fire.at, record)

    def _assign(self) -> None:
        by_id: dict[str, SlotRecord] = {}
        for run in self.history.runs:
            record = by_id.get(run.id) or self._record_for(run)
            if record is None:
                self.without_slot.append(run)
                continue
            record.runs.append(run)
            if run.id:
                by_id[run.id] = record

    def _record_for(self, run: Run) -> SlotRecord | None:
        """The slot that it names or is on time for. Otherwise, an extra run joins the slot before it."""
        if not self.records:
            return None
        # cron reads an edit as a minute begins, and launches that minute's jobs by it.
        if self.earlier and (earlier := self.earlier_schedule_at(run.at)) and not self._is_for_a_judged_slot(run):
            return self._under_earlier_schedule(run, earlier)
        if run.slot is not None and (named := self._record_named(run.slot)):
            return named
        if run.slot is not None and run.slot < self.records[0].slot.at and self.records[0].plan.is_due(run.slot):
            return None  # it makes up for a slot before the window
        index = bisect_right(self._opening_times, run.at)
        if not index or run.at - self._opening_times[index - 1] > JITTER:  # it may be stamped just before its slot
            index = bisect_right(self._opening_times, run.at + JITTER)
        before = self._opened[index - 1] if index else None
        if run.link or (before and before.is_on_time(run.at)):
            return before
        is_just_early = index < len(self._opened) and self._opening_times[index] - run.at <= ON_TIME
        if is_just_early and not self._follows_an_obstacle(run.at):
            return self._opened[index]
        if rival := self._rival_that_fired(run):
            self.on_time_elsewhere.add(run)
            return self._nearest(run.at, same_day_as=rival)
        return self._displaced_to(run.at) or before

    def _is_for_a_judged_slot(self, run: Run) -> bool:
        record = self._nearest(run.at)
        if record is None or self.earlier_schedule_at(record.slot.at):
            return False
        return record.slot.at <= run.at and record.is_on_time(run.at)

    def _rival_that_fired(self, run: Run) -> Plan | None:
        if len(self.plans.intended) == 1:
            return None
        return next((plan for plan in self.plans.intended if _fired(plan, run)), None)

    def _displaced_to(self, at: Instant) -> SlotRecord | None:
        """The slot whose fire a model moves to this moment."""
        index = bisect_right(self._displaced, at + JITTER, key=lambda fire: fire.at)
        if not index:
            return None
        fire = self._displaced[index - 1]
        return fire.record if at - fire.at <= fire.record.plan.grace else None

    def _record_named(self, at: Instant) -> SlotRecord | None:
        record = self._nearest(at)
        return record if record and _distance(record, at) < 1 else None

    def _follows_an_obstacle(self, at: Instant) -> bool:
        return any(obstacle.span.end <= at for obstacle in self._obstacles.touching(at - _AT_ONCE, at))

    def _around(self, at: Instant) -> list[SlotRecord]:
        index = bisect_left(self._opening_times, at)
        return self._opened[max(index - 2, 0) : index + 2]

    def _nearest(self, at: Instant, same_day_as: Plan | None = None) -> SlotRecord | None:
        near = self._around(at)
        if same_day_as:
            day = same_day_as.zone.wall(at) // DAY
            near = [record for record in near if record.slot.label // DAY == day] or near
        return min(near, key=lambda record: _distance(record, at), default=None)

    def _under_earlier_schedule(self, run: Run, earlier: EarlierSchedule) -> SlotRecord | None:
        """An edit opens no new period, so a run under the old schedule fills that period's slot."""
        self.on_time_elsewhere.add(run)
        plan = self.records[0].plan
        period = period_of(plan)
        for record in self._around(run.at):
            if period and record.slot.label // period == plan.zone.wall(run.at) // period:
                record.edit = earlier.edit
                return record
        return None

    def _move_runs_back(self) -> None:
        """Runs that were made up together, or came at the very end of their grace, belong to the slots before."""
        for index in range(len(self.records) - 1, 0, -1):
            record = self.records[index]
            if len(record.runs) > 1:
                for run, earlier in list(self._owed_to_earlier_slots(index)):
                    record.runs.remove(run)
                    earlier.runs.append(run)

    def _move_runs_ahead(self) -> None:
        """An application's run shortly before a slot is early for that one, unless the slot before is owed a run."""
        for before, record in pairwise(self.records):
            early = [run for run in before.runs if run.process and self._is_early(run, before, record)]
            if not early or not record.runs:
                continue
            is_in_sight = covers(self.history.coverage, Span(before.slot.at, before.closes))
            if len(early) < len(before.runs) or not (is_in_sight or self.obstacles(before)):
                before.runs = [run for run in before.runs if run not in early]
                record.runs[:0] = early

    def _is_early(self, run: Run, before: SlotRecord, record: SlotRecord) -> bool:
        lead = record.slot.at - run.at
        is_near = 0 < lead <= HOUR + ON_TIME and lead * _FAR_NEARER < run.at - before.slot.at
        is_accounted_for = run.link or run.slot is not None or run in self.on_time_elsewhere
        return is_near and not is_accounted_for and not before.is_on_time(run.at) and not self._displaced_to(run.at)

    def _owed_to_earlier_slots(self, index: int) -> Iterator[tuple[Run, SlotRecord]]:
        record, before = self.records[index], self.records[index - 1]
        spare = [run for run in record.runs if not run.link and run.slot is None][:-1]
        if spare and spare[0].process and not before.runs and spare[0].at < record.slot.at - _WAKES_EARLY:
            yield spare[0], before  # an application's late run, and not an early one
            return
        if spare and self._are_a_backlog(spare, index):
            yield from zip(reversed(spare), reversed(self.records[index - len(spare) : index]), strict=True)
            return
        if spare and before.is_on_time(spare[0].at) and spare[0].at < record.runs[-1].at - ON_TIME / 2:
            if self._has_room(index - 1):
                yield spare[0], before
            return
        for run, earlier_index in zip(reversed(spare), range(index - 1, -1, -1), strict=False):
            earlier = self.records[earlier_index]
            if earlier.runs or earlier.range or not self._was_passed_over(earlier, run):
                return
            yield run, earlier

    def _are_a_backlog(self, spare: Sequence[Run], index: int) -> bool:
        """Whether an application began, all at once, one run for each slot that it had just lost."""
        last = self.records[index].runs[-1]
        if not 1 < len(spare) < index or not last.process or last.at - spare[0].at > _AT_ONCE:
            return False
        served, *lost = self.records[index - len(spare) - 1 : index]
        return bool(served.runs) and not any(record.runs or record.range for record in lost)

    def _has_room(self, index: int) -> bool:
        """Whether pushing each run one slot back ends in an empty slot."""
        records = self.records
        # A run in a slot's first seconds is also just in time for the slot before, but only a lax timer stays so late.
        is_lax = records[index].plan.grace > ON_TIME + JITTER and not self._keeps_its_beat(index + 1)
        furthest = 0 if is_lax else max(index - _LATE_IN_A_ROW, 0)
        while index > furthest and records[index].runs and records[index - 1].is_on_time(records[index].runs[0].at):
            index -= 1
        return not records[index].runs

    def _keeps_its_beat(self, index: int) -> bool:
        """Whether the next slot's run is as late as this slot's first. A timer that had caught up would not be."""
        lags = [record.runs[0].at - record.slot.at for record in self.records[index : index + 2] if record.runs]
        return len(lags) == 2 and abs(lags[1] - lags[0]) < JITTER

    def _was_passed_over(self, record: SlotRecord, run: Run) -> bool:
        """Whether the run began just as the scheduler came back to this slot."""
        plan, opened = record.plan, record.openings[0]
        returns = []
        for step in self.steps_touching(plan.host, Span(opened, opened + MINUTE)):
            if step.before - MINUTE < opened < step.after + step.slack:
                returns.append(step.after + step.slack)
        if plan.schedule.catch_up or not plan.scheduler or plan.scheduler.catches_up:
            returns += [obstacle.span.end for obstacle in self.obstacles(record)]
        if not record.slot.passes:
            returns.append(opened)
        return any(abs(run.at - back) < RESUMING + plan.grace for back in returns)


def _distance(record: SlotRecord, at: Instant) -> float:
    return min(abs(at - instant) for instant in (record.slot.at, *record.slot.passes))


def _fired(plan: Plan, run: Run) -> bool:
    if run.schedule not in (plan.schedule, None):
        return False
    return plan.is_due(run.at) if plan.expression.on_calendar else run.schedule is not None
