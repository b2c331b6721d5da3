"""What a rule is given."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from cronforensics.model.conditions import Condition, Effect, Link, Notice, Obstacle
from cronforensics.model.facts import Basis, Outcome, Symptom
from cronforensics.model.failures import Errored, Failure, Killed
from cronforensics.model.history import HostHistory, Run
from cronforensics.model.instants import FOREVER, Instant, Span
from cronforensics.model.spans import covers, hull
from cronforensics.model.zones import UTC_ZONE, Zone
from cronforensics.slots.plans import Plan
from cronforensics.slots.prediction import Fact, Prediction, Replays
from cronforensics.slots.records import RESUMING, SlotRecord
from cronforensics.slots.tally import Anomaly, Tally


class Case:
    """One anomaly in its job's history. The cases of one job may share their `replays`."""

    def __init__(self, anomaly: Anomaly, tally: Tally, replays: Replays | None = None) -> None:
        self.anomaly, self.tally, self.history = anomaly, tally, tally.history
        self.symptom, self.runs, self.record = anomaly.symptom, anomaly.runs, anomaly.record
        self.plan = self._firing_plan()
        self.prediction = Prediction(anomaly, tally, self.plan, {} if replays is None else replays)

    def _firing_plan(self) -> Plan | None:
        """The schedule that fired these runs, or should have."""
        configured = self.tally.plans.configured
        for plan in configured:
            if any(run.schedule is plan.schedule for run in self.runs):
                return plan
        for plan in configured:
            if self.record and plan.schedule is self.record.plan.schedule:
                return plan
        return configured[0] if configured else None

    @property
    def at(self) -> Instant:
        """Its slot or first run. With neither, when its obstacle was first seen, which may be `-FOREVER`."""
        if self.record:
            return self.record.slot.at
        if self.runs:
            return self.runs[0].at
        return min(map(_first_seen, self.anomaly.obstacles), default=-FOREVER)

    @property
    def records(self) -> list[SlotRecord]:
        """Its own, and any in which it is repeated."""
        return [record for record in (self.record, self.anomaly.repeated_in) if record]

    @property
    def span(self) -> Span:
        """From the slot or the first run to the last."""
        return hull([self.at, *(run.at for run in self.runs)])

    @property
    def length(self) -> float:
        return self.span.end - self.span.start

    @property
    def zone(self) -> Zone:
        if self.record:
            return self.record.plan.zone
        return (self.host and self.host.zone) or UTC_ZONE

    @property
    def host(self) -> HostHistory | None:
        hosts = self.history.hosts
        if self.runs and self.runs[0].host in hosts:
            return hosts[self.runs[0].host]
        return (self.plan and self.plan.host) or next(iter(hosts.values()), None)

    @property
    def neighbours(self) -> tuple[Run | None, Run | None]:
        """The last run before, and the first after."""
        runs = self.tally.runs_by_time
        before = bisect_left(runs, self.at, key=lambda run: run.at)
        after = bisect_right(runs, self.at, key=lambda run: run.at)
        return runs[before - 1] if before else None, runs[after] if after < len(runs) else None

    @cached_property
    def obstacles(self) -> list[Obstacle]:
        """What holds a slot that had no run on time, or a job that has no slot."""
        if self.anomaly.obstacles:
            return list(self.anomaly.obstacles)
        if self.record is None or self.symptom in (Symptom.DUPLICATE, Symptom.FAILED):
            return []
        found = self.tally.obstacles(self.record)
        if not self.runs and (absorbed := self.tally.absorbed_in(self.record)):
            basis = Basis.stated_if(absorbed.exact)
            found.append(Notice(Effect.TAKEN_FOR_DONE, Span(self.at, absorbed.at), absorbed.citations[:2], basis))
        return found

    @property
    def notices(self) -> list[Notice]:
        return [obstacle for obstacle in self.obstacles if isinstance(obstacle, Notice)]

    @cached_property
    def failures(self) -> tuple[Failure, ...]:
        """What is known of the failed run's end, which may be no more than its outcome."""
        if self.symptom is not Symptom.FAILED:
            return ()
        if self.history.undated_failure and not self.runs:
            return (self.history.undated_failure,)
        run = self.runs[-1]
        if run.failures:
            return run.failures
        kind = Killed.SIGNAL if run.outcome is Outcome.KILLED else Errored.UNEXPLAINED
        return (Failure(kind, run.citations[-1:], Basis.INFERRED),)

    @property
    def links(self) -> list[Link]:
        """What began the extra runs, or the only one."""
        return [] if self.anomaly.is_echo else [run.link for run in self.runs if run.link]

    @property
    def extra_starters(self) -> list[Condition]:
        """The conditions under which the runs after the first may have had another starter, the latest first."""
        found = dict.fromkeys(condition for run in self.runs[1:] for condition in self.tally.extra_starters(run.at))
        return sorted(found, key=lambda condition: -condition.span.start)

    @cached_property
    def waited_for(self) -> list[Obstacle]:
        """What held the slot and ended as its late run began."""
        if self.symptom is not Symptom.SHIFTED or self.record is None:
            return []
        run, period = self.runs[0], self.record.period
        patience = period.end - period.start if period else self.record.plan.grace + RESUMING
        ended = [obstacle for obstacle in self.obstacles if obstacle.span.end - RESUMING < run.at]
        just_ended = [obstacle for obstacle in ended if run.at - obstacle.span.end <= patience]
        return just_ended or (ended if run.slot is not None else [])

    @property
    def is_scheduler_watched(self) -> bool:
        """Whether the evidence has the log in which the scheduler would have complained, or said that it stops."""
        return covers(self.history.scheduler_watched, self.span)

    @property
    def has_one_source(self) -> bool:
        """Whether only one schedule could have fired the runs."""
        named = {run.schedule for run in self.runs if run.schedule}
        due = [plan for plan in self.tally.plans.configured if any(plan.is_due(run.at) for run in self.runs)]
        return len(named) <= 1 and len(due) <= 1

    @property
    def is_all_on_time(self) -> bool:
        record = self.record
        return record is not None and all(record.is_on_time(run.at) for run in self.runs)

    def is_given_by(self, facts: Sequence[Fact]) -> bool:
        """Whether the scheduler's model gives the runs seen, with these facts."""
        return bool(self.prediction.schedulers_that_fit(facts))


def _first_seen(obstacle: Obstacle) -> Instant:
    """A notice's span reaches back from its line, and a condition's runs on from it."""
    start, end = obstacle.span
    return end if isinstance(obstacle, Notice) and end < FOREVER else start
