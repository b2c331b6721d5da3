"""A slot that a job should have filled, with the time in which a run counts as on time."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cronforensics.model.conditions import ScheduleEdit
from cronforensics.model.history import Run
from cronforensics.model.instants import DAY, MINUTE, Instant, Span
from cronforensics.model.schedule import Slot
from cronforensics.model.streaks import SlotState
from cronforensics.slots.plans import ON_TIME, Plan

MAX_SLOTS = 3_000_000
RESUMING = 3 * MINUTE  # what is made up, or waits for a boot, starts within this of the scheduler's return


@dataclass(eq=False, slots=True)
class SlotRecord:
    """One intended run, and what came of it. Where it has a `range`, the same came of all those slots."""

    slot: Slot
    plan: Plan
    runs: list[Run] = field(default_factory=list)
    period: Span | None = None  # for anacron, in all of which a run is on time
    state: SlotState = "unseen"
    edit: ScheduleEdit | None = None  # it lies in or next to time that ran under another schedule
    is_steady: bool = False  # each slot of its range fared as the one before it, in runs that are not in the history
    runs_each: int = 0  # how many of those a slot had
    range: Sequence[Slot] = ()  # `slot` is the first of them

    @property
    def slots(self) -> Sequence[Slot]:
        return self.range or (self.slot,)

    @property
    def closes(self) -> Instant:
        """When a run is no longer on time."""
        if self.period:
            return self.period.end
        return max((self.slot.at, *self.slot.passes)) + self.plan.grace

    @property
    def openings(self) -> Sequence[Instant]:
        """From when on a run belongs to it. A skipped label opens with the change that skips it."""
        if self.period:
            return (self.period.start,)
        if self.slot.passes:
            return self.slot.passes
        changes = self.plan.zone.transitions(self.slot.at - DAY, self.slot.at)
        return (changes[-1].at if changes else self.slot.at,)

    def is_on_time(self, at: Instant) -> bool:
        if self.period:
            return self.period.holds(at)
        passes, grace = self.slot.passes, self.plan.grace
        return bool(passes) and (-ON_TIME <= at - passes[0] <= grace or -ON_TIME <= at - passes[-1] <= grace)
