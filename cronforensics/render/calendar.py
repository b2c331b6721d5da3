"""Runs per slot over the whole window, laid out as a grid of bounded size."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cronforensics.model.instants import DAY, FOREVER, HOUR, MINUTE, Instant, Wall, as_datetime, clock_text
from cronforensics.model.report import JobReport
from cronforensics.model.sequences import ends
from cronforensics.model.streaks import SlotState, Streak
from cronforensics.render.wording import echoed_slots

State = SlotState | Literal["echoed"]

# From the least to the most alarming: a cell of several slots shows its worst.
MEANINGS: dict[State, str] = {
    "ok": "ran once",
    "unseen": "unseen",
    "echoed": "logged twice",
    "shifted": "ran at another time",
    "failed": "failed",
    "missing": "did not run",
    "duplicate": "ran more than once",
}
_RANK = {state: rank for rank, state in enumerate(MEANINGS)}
_COLUMNS_BY_SIZE = {MINUTE: ("minute", range(60)), HOUR: ("hour", range(24)), DAY: ("day", range(1, 32))}


class Cell(NamedTuple):
    state: State
    runs: int  # of its worst slot
    slots: int


class Calendar(NamedTuple):
    unit: str  # what one column stands for
    columns: range
    rows: list[tuple[str, dict[int, Cell]]]
    left_out: int  # rows

    def cells(self) -> list[Cell]:
        return [cell for _, cells in self.rows for cell in cells.values()]

    def caption(self, zone_name: str) -> str:
        worst = ", showing its worst slot" if any(cell.slots > 1 for cell in self.cells()) else ""
        left_out = f" {self.left_out:,} rows are left out." if self.left_out else ""
        return f"One mark per {self.unit} in {zone_name}{worst}.{left_out}"


def calendar_of(job: JobReport, most_rows: int) -> Calendar:
    """The job must have slots."""
    size, groups = _in_cells(job, most_rows)
    rows: dict[str, dict[int, Cell]] = {}
    for key, cell in sorted(_cells(job, groups).items()):
        row, column = _place(key * size, size)
        rows.setdefault(row, {})[column] = cell
    shown = list(rows.items())
    if len(shown) > most_rows:
        troubled = [(name, cells) for name, cells in shown if any(cell.state != "ok" for cell in cells.values())]
        shown = list(ends(troubled or shown, most_rows))
    unit, columns = _COLUMNS_BY_SIZE[size]
    return Calendar(unit, columns, shown, len(rows) - len(shown))


class _Group(NamedTuple):
    """Slots in a row that have one state and lie in one cell."""

    key: float  # the cell's start, in cells since the epoch
    streak: Streak
    indices: range


def _in_cells(job: JobReport, most_rows: int) -> tuple[int, list[_Group]]:
    """The largest cell that still tells slots apart, among those whose rows fit, and the slots grouped by it."""
    for size in (DAY, HOUR, MINUTE):
        groups = [group for streak in job.slots.streaks for group in _groups(streak, size)]
        keys = {group.key for group in groups}
        if max(keys) - min(keys) >= most_rows:  # each of these cells would be a row of the finer ones
            break
        labels = {group.streak.slots[group.indices[end]].label for group in groups for end in (0, -1)}
        if len(labels) == len(keys):
            break
    return size, groups


def _groups(streak: Streak, size: int) -> Iterator[_Group]:
    """A streak may have millions of slots, so the end of each group is searched for."""
    slots, total = streak.slots, len(streak)

    def key_of(index: int) -> float:
        return slots[index].label // size if index < total else FOREVER

    first, count = 0, 1
    while first < total:
        key = key_of(first)
        is_as_long_as_the_last = key_of(first + count - 1) == key != key_of(first + count)
        if not is_as_long_as_the_last:
            count = bisect_right(range(first, total), key, lo=1, key=key_of)
        yield _Group(key, streak, range(first, first + count))
        first += count


def _cells(job: JobReport, groups: list[_Group]) -> dict[float, Cell]:
    cells: dict[float, Cell] = {}
    echoed = echoed_slots(job)
    for group in groups:
        known = cells.get(group.key, Cell("ok", 1, 0))
        states = [(known.state, known.runs), *_states(group, echoed)]
        state, runs = max(states, key=lambda found: (_RANK[found[0]], found[1]))
        cells[group.key] = Cell(state, runs, known.slots + len(group.indices))
    return cells


def _states(group: _Group, echoed: set[Instant]) -> Iterator[tuple[State, int]]:
    """Of the slots that are not well, each with its number of runs."""
    streak = group.streak
    if streak.state == "ok":
        return
    if not streak.runs:
        yield "echoed" if streak.slots[group.indices[0]].at in echoed else streak.state, streak.runs_each
    else:
        for slot, state, runs in map(streak.item, group.indices):
            yield "echoed" if slot.at in echoed else state, len(runs)


def _place(start: Wall, size: int) -> tuple[str, int]:
    """The name of a cell's row, and its column."""
    fields = as_datetime(start)
    if size == DAY:
        return f"{fields:%b %Y}", fields.day
    if size == HOUR:
        return f"{fields:%a} {fields.day} {fields:%b}", fields.hour
    return f"{fields.day} {fields:%b} {clock_text(start // HOUR * HOUR)}", fields.minute
