"""What came of a job's slots. There may be millions, so they are kept and counted as streaks of one state."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from cronforensics.model.history import Run
from cronforensics.model.instants import Span
from cronforensics.model.schedule import Slot
from cronforensics.model.sequences import Chain, Lazy

SlotState = Literal["ok", "duplicate", "missing", "shifted", "failed", "unseen"]


class SlotResult(NamedTuple):
    slot: Slot
    state: SlotState
    runs: tuple[Run, ...]


class Streak(Lazy[SlotResult]):
    """Slots in a row with one state. `runs` has the runs of each slot, or is empty if none are kept."""

    def __init__(
        self, state: SlotState, slots: Sequence[Slot], runs: Sequence[tuple[Run, ...]] = (), *, runs_each: int = 0
    ) -> None:
        self.state, self.slots, self.runs, self.runs_each = state, slots, runs, runs_each

    @property
    def is_steady(self) -> bool:
        """Whether each slot had `runs_each` runs, of which no record was made."""
        return self.runs_each > 0

    @property
    def run_count(self) -> int:
        return len(self) * self.runs_each + sum(map(len, self.runs))

    def __len__(self) -> int:
        return len(self.slots)

    def item(self, index: int) -> SlotResult:
        return SlotResult(self.slots[index], self.state, self.runs[index] if self.runs else ())

    def due_in(self, span: Span) -> Sequence[SlotResult]:
        first = bisect_left(self.slots, span.start, key=lambda slot: slot.at)
        last = bisect_right(self.slots, span.end, key=lambda slot: slot.at)
        return self[first:last]


class SlotResults(Chain[SlotResult]):
    """All of a job's slots in order. Go through `streaks`, never slot by slot. Neighbours may share a state."""

    def __init__(self, streaks: Iterable[Streak] = ()) -> None:
        self.streaks = list(streaks)
        super().__init__(self.streaks)

    def counts(self) -> Counter[SlotState]:
        counts: Counter[SlotState] = Counter()
        for streak in self.streaks:
            counts[streak.state] += len(streak)
        return counts

    def in_state(self, state: SlotState) -> Sequence[SlotResult]:
        return Chain(streak for streak in self.streaks if streak.state == state)

    def rows(self, state: SlotState) -> Iterator[Sequence[Slot]]:
        """The slots in this state, split where another state comes between."""
        for found, streaks in groupby(self.streaks, lambda streak: streak.state):
            if found == state:
                yield Chain(streak.slots for streak in streaks)
