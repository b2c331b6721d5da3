"""Finds the slots that did not get one run on time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from cronforensics.model.conditions import Condition, Down, Effect, Invalid, Link, Obstacle, Requeued, Stopped
from cronforensics.model.facts import Outcome, Symptom
from cronforensics.model.history import JobHistory, Run, Starter
from cronforensics.model.instants import FOREVER, MINUTE, Instant, Span
from cronforensics.model.spans import SpanIndex, covers
from cronforensics.slots.assignment import Assignment, EarlierSchedule, period_of
from cronforensics.slots.plans import JITTER, ON_TIME, Plans
from cronforensics.slots.records import SlotRecord
from cronforensics.slots.slotless import join_quick_repeats, second_schedulers, standing_obstacles

LASTING_FAULTS = ("duplicate", "failed")  # those that a steady range may have
_LAUNCH = 5  # seconds that a scheduler takes to log a launch


@dataclass(eq=False)
class Anomaly:
    """One fault of one slot, of runs that have none, or of a job that has neither."""

    symptom: Symptom
    record: SlotRecord | None
    runs: list[Run]
    is_echo: bool = False  # its one run stands twice in a log
    obstacles: Sequence[Obstacle] = ()  # what keeps the job from running, where no slot shows it
    repeated_in: SlotRecord | None = None  # the steady range after its slot, each slot of which has the same fault


class Tally(Assignment):
    """Sets each slot's state, and finds the anomalies. A job that was asked for `by_name` is under suspicion."""

    def __init__(
        self,
        history: JobHistory,
        plans: Plans,
        window: Span,
        earlier: Sequence[EarlierSchedule] = (),
        *,
        by_name: bool = False,
        is_window_asked: bool = False,
    ) -> None:
        super().__init__(history, plans, window, earlier)
        self.by_name, self.is_window_asked = by_name, is_window_asked
        self._extra_starters = SpanIndex(condition for condition in history.conditions if not condition.blocks)
        self._absorbed_by_minute: dict[float, list[Run]] = defaultdict(list)
        for run in history.absorbed:
            self._absorbed_by_minute[run.at // MINUTE].append(run)
        found = list(self._in_slots())
        found += self._among_runs_without_slot()
        self.anomalies = list(filter(self._is_asked_about, found))
        for obstacles in standing_obstacles(self, by_name=by_name):
            self.anomalies.append(Anomaly(Symptom.MISSING, None, [], obstacles=obstacles))
        if history.undated_failure and not self.anomalies:
            self.anomalies.append(Anomaly(Symptom.FAILED, None, []))
        if by_name and not self.anomalies and (rivals := second_schedulers(history)):
            self.anomalies.append(Anomaly(Symptom.DUPLICATE, None, [], obstacles=rivals))

    @cached_property
    def runs_by_starter(self) -> Counter[Starter | None]:
        return Counter(run.starter for run in self.history.runs)

    @cached_property
    def runs_by_time(self) -> list[Run]:
        return sorted(self.history.runs, key=lambda run: run.at)

    def extra_starters(self, at: Instant) -> list[Condition]:
        """The conditions under which something besides the schedule may have started a run then."""
        return self._extra_starters.touching(at, at)

    def absorbed_in(self, record: SlotRecord) -> Run | None:
        """The firing for this slot that a guard turned away."""
        if not self._absorbed_by_minute:
            return None
        for minute in range(int(record.openings[0] // MINUTE) - 1, int(record.closes // MINUTE) + 1):
            for run in self._absorbed_by_minute.get(minute, ()):
                if record.is_on_time(run.at):
                    return run
        return None

    def _in_slots(self) -> Iterator[Anomaly]:
        latest: list[Anomaly] = []
        for record in self.records:
            if record.is_steady:
                _fare_alike(record, latest)
                latest = []
            else:
                latest = self._judge(record)
                yield from latest

    def _judge(self, record: SlotRecord) -> list[Anomaly]:
        runs = record.runs
        if len(runs) == 1 and not runs[0].echoes and not record.period and record.is_on_time(runs[0].at):
            failed = _last_attempt_failed(record, runs)
            record.state = "failed" if failed else "ok"
            return failed
        runs[1:] = [run for run in runs[1:] if run.at <= self.window.end or record.is_on_time(run.at)]
        earlier = self.earlier_schedule_at(runs[-1].at if runs else record.slot.at)
        if earlier and all(self.earlier_schedule_at(run.at) for run in runs):
            found = list(self._under_any_schedule(record, earlier))
        elif runs:
            found = list(self._with_runs(record))
        else:
            found = list(self._without_runs(record))
        failed = _last_attempt_failed(record, runs)
        found += _echoes(record, runs) + failed

        if any(anomaly.symptom is Symptom.DUPLICATE for anomaly in found):
            record.state = "duplicate"
        elif failed:
            record.state = "failed"
        elif found:
            record.state = "shifted" if runs else "missing"
        elif any(self._is_punctual(run, record) for run in runs):
            record.state = "ok"
        return found

    def _outages_over(self, record: SlotRecord) -> list[Span]:
        return [obstacle.span for obstacle in self.obstacles(record) if isinstance(obstacle.kind, Down)]

    def _is_punctual(self, run: Run, record: SlotRecord) -> bool:
        """anacron has all of its day, but is late where the host was down at its usual time."""
        if record.period and any(
            down.holds(record.slot.at) and down.end < run.at for down in self._outages_over(record)
        ):
            return False
        return run in self.on_time_elsewhere or record.is_on_time(run.at)

    def _is_seen(self, record: SlotRecord) -> bool:
        """Whether the evidence would have shown a run on time."""
        obstacles = self.obstacles(record)
        if any(obstacle.proves_absence for obstacle in obstacles):
            return True
        start = min([record.slot.at, *(run.at for run in record.runs)])
        end = start if record.runs else self._given_up_at(record, obstacles)
        return covers(self.history.coverage, Span(start, end))

    def _given_up_at(self, record: SlotRecord, obstacles: Sequence[Obstacle]) -> Instant:
        """When it is clear that no run will come for an empty slot."""
        for obstacle in obstacles:
            is_refusal = isinstance(obstacle.kind, Invalid | Stopped) or obstacle.kind is Effect.NOT_ARMED
            if is_refusal and obstacle.span.end >= record.closes:
                return record.slot.at + _LAUNCH
        if not record.plan.schedule.catch_up:
            return record.closes
        # It may be made up on the scheduler's return, and that must be in sight too.
        returns = [down.end + ON_TIME for down in self._outages_over(record) if down.end < FOREVER]
        return max([record.closes, *returns])

    def _without_runs(self, record: SlotRecord) -> Iterator[Anomaly]:
        absorbed = self.absorbed_in(record)
        ran_out_of_sight = absorbed is not None and absorbed.slot is not None  # a guard names the slot as done
        if self._is_seen(record) and not ran_out_of_sight:
            yield Anomaly(Symptom.MISSING, record, [])

    def _with_runs(self, record: SlotRecord) -> Iterator[Anomaly]:
        """A slot can have several faults: a scheduler that fires twice, a second scheduler, and a run by hand."""
        firings = [run for run in record.runs if run.is_firing] or record.runs[:1]
        for group in map(set, (*_repeated_firings(firings), *_by_link(record.runs, firings[0]))):
            if len(group) > 1:
                yield Anomaly(Symptom.DUPLICATE, record, [run for run in record.runs if run in group])
        only = firings[0]
        is_late = len(firings) == 1 and not self._is_punctual(only, record)
        if is_late and (only.slot is not None or self._is_seen(record) or self._is_as_written(only)):
            yield Anomaly(Symptom.SHIFTED, record, [only])

    def _is_as_written(self, run: Run) -> bool:
        """Whether its only schedule fired it, at a time that was not meant."""
        if len(self.plans.configured) != 1:
            return False
        written, meant = self.plans.configured[0], self.plans.intended[0]
        differs = written.expression.text != meant.expression.text or written.zone.name != meant.zone.name
        return differs and written.expression.on_calendar and written.is_due(run.at)

    def _under_any_schedule(self, record: SlotRecord, earlier: EarlierSchedule) -> Iterator[Anomaly]:
        """The earlier schedule's times are not known, so this gives only what is wrong whatever they were."""
        runs, period, zone = record.runs, period_of(record.plan), record.plan.zone
        if len(runs) > 1 and (runs[-1].at - runs[0].at < MINUTE or runs[-1].link):
            yield from self._with_runs(record)
        edited = zone.wall(earlier.edit.at)
        if runs or not period or edited // period != record.slot.label // period:
            return
        last = next((run for run in reversed(self.history.runs) if earlier.span.holds(run.at)), None)
        if last and zone.wall(last.at) % period > edited % period:
            record.edit = earlier.edit  # the new time had passed, and the old one never came
            yield Anomaly(Symptom.MISSING, record, [])

    def _among_runs_without_slot(self) -> Iterator[Anomaly]:
        """Without a slot, a repeat is one id again, two starters at one moment, or a run on another's heels."""
        groups: dict[object, list[Run]] = defaultdict(list)
        first = None
        for run in self.without_slot:
            if first is None or not self._has_second_starter(first, run):
                first = run
            groups[run.id if run.link else first.id or first].append(run)
        firings = list(groups.values())
        if self.by_name and not self.plans.configured:
            firings = join_quick_repeats(firings)
        for runs in firings:
            if len(runs) > 1:
                yield Anomaly(Symptom.DUPLICATE, None, runs)
            yield from _echoes(None, runs)
            yield from _last_attempt_failed(None, runs)

    def _has_second_starter(self, first: Run, run: Run) -> bool:
        if abs(run.at - first.at) >= JITTER:
            return False
        if run.id:  # messages are one firing only if two schedulers sent them
            return bool(run.sent and first.sent) and run.starter != first.starter
        is_a_repeat = self.by_name and run.process is not None  # an application's job, twice at one moment
        return is_a_repeat or run.starter != first.starter or bool(self.extra_starters(run.at))

    def _is_asked_about(self, anomaly: Anomaly) -> bool:
        if anomaly.record and anomaly.record.slot.at >= self.window.start:
            return anomaly.record.slot.at <= self.window.end
        return bool(anomaly.runs) and self.window.holds(anomaly.runs[-1].at)


def _fare_alike(steady: SlotRecord, faults: Sequence[Anomaly]) -> None:
    """With the `faults` of the slot before it. Whether that holds is checked in slots/steady.py."""
    model = faults[0].record if faults else None
    if model is None or model.state not in LASTING_FAULTS:
        steady.state, steady.runs_each = "ok", 1
        return
    steady.state, steady.runs_each = model.state, len(model.runs)
    for fault in faults:
        fault.repeated_in = steady


def _repeated_firings(firings: list[Run]) -> list[list[Run]]:
    """The firings of each starter, and then the first of each."""
    if len(firings) <= 2:
        return [firings]
    by_starter: dict[object, list[Run]] = defaultdict(list)
    for run in firings:
        by_starter[run.schedule, run.starter].append(run)
    return [*by_starter.values(), [runs[0] for runs in by_starter.values()]]


def _by_link(runs: list[Run], firing: Run) -> list[list[Run]]:
    """The firing with the runs that one sort of thing added to it: retries, say, or starts by hand."""
    groups: dict[type, list[Run]] = {}
    for run in runs:
        if run.link and not run.is_firing and run is not firing:
            groups.setdefault(_sort_of(run.link), [firing]).append(run)
    return list(groups.values())


def _sort_of(link: Link) -> type:
    return Requeued if link.kind is Effect.SAME_ID_AGAIN else type(link.kind)


def _last_attempt_failed(record: SlotRecord | None, runs: list[Run]) -> list[Anomaly]:
    """An anomaly, unless another of the runs did the work."""
    if not runs or not runs[-1].has_failed or any(run.outcome is Outcome.SUCCEEDED for run in runs):
        return []
    return [Anomaly(Symptom.FAILED, record, runs[-1:])]


def _echoes(record: SlotRecord | None, runs: list[Run]) -> list[Anomaly]:
    return [Anomaly(Symptom.DUPLICATE, record, [run], is_echo=True) for run in runs if run.echoes]
