"""Whether one process fired a slot's runs, and whether it does that to every slot."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

from cronforensics.model.conditions import Condition, SecondScheduler
from cronforensics.model.facts import Basis
from cronforensics.model.instants import MINUTE, Span
from cronforensics.model.spans import covers
from cronforensics.rules.case import Case
from cronforensics.slots.records import SlotRecord

_TOGETHER = 5  # seconds
_AT_ONCE = 0.5
_NEAR = 30  # slots
_SHOW_A_RHYTHM = 3  # doubled slots
_FEWEST_TICKS = 3
_TICK_SLACK = 0.1


def is_one_process(case: Case) -> bool:
    """As far as the log tells. Without pids, two processes that write to one file look like one."""
    processes = {run.process for run in case.runs}
    is_a_command = any(schedule.command or schedule.unit for schedule in case.history.schedules)
    if is_a_command and not has_a_pid(case):
        return False  # each start is a new process
    return len(processes) == 1 and None not in processes and not case.links


def has_a_pid(case: Case) -> bool:
    return all(run.process and run.process.pid for run in case.runs)


def neighbours_in_its_life(case: Case) -> list[SlotRecord]:
    """The slots before and after, where the same process ran them and no process started in between."""
    records, process = case.tally.records, case.runs[0].process
    first = bisect_left(records, case.at, key=lambda record: record.slot.at)
    last = bisect_right(records, case.at, key=lambda record: record.slot.at)
    starts = [moment.at for moment in case.host.moments if moment.kind == "start"] if case.host else []
    found = []
    for record in (*records[max(first - 1, 0) : first], *records[last : last + 1]):
        earlier, later = sorted((record.slot.at, case.at))
        is_its = bool(record.runs) and all(run.process == process for run in record.runs)
        # At either end of a paste, a slot's other run may be just out of sight.
        edge = record.slot.at + (_TOGETHER if record.slot.at > case.at else -_TOGETHER)
        is_cut_off = not covers(case.history.coverage, Span(*sorted((case.at, edge))))
        if is_its and not (is_cut_off and len(record.runs) == 1) and not any(earlier < at <= later for at in starts):
            found.append(record)
    return found


def served_near(case: Case, slots: int = _NEAR) -> list[SlotRecord]:
    """Of so many slots on either side, those that had a run."""
    records = case.tally.records
    index = bisect_left(records, case.at, key=lambda record: record.slot.at)
    before = _holding(slots, records[max(index - slots, 0) : index][::-1])
    return [record for record in (*before[::-1], *_holding(slots, records[index : index + slots])) if record.runs]


def _holding(slots: int, records: list[SlotRecord]) -> list[SlotRecord]:
    """The first of them, up to so many slots. A record may stand for a whole range."""
    return records[: bisect_right(list(accumulate(len(record.slots) for record in records)), slots)]


def interval_of_doubling(case: Case) -> float | None:
    """Slots that are doubled at an interval of their own are those that a second schedule shares with the first."""
    if case.record is None or len(case.history.schedules) > 1 or not case.is_all_on_time:
        return None
    served = served_near(case)
    doubled = [record.slot.at for record in served if len(record.runs) > 1]
    gaps = {later - at for at, later in pairwise(doubled)}
    if len(doubled) < _SHOW_A_RHYTHM or len(gaps) > 1:
        return None
    has_single_ones = any(len(record.runs) == 1 and doubled[0] < record.slot.at < doubled[-1] for record in served)
    return gaps.pop() if has_single_ones else None


def comes_and_goes(case: Case) -> bool:
    """Whether the process goes from one run in a slot to several again and again, though nothing starts."""
    process = case.runs[0].process
    near = [record for record in served_near(case) if all(run.process == process for run in record.runs)]
    starts = [moment.at for moment in case.host.moments if moment.kind == "start"] if case.host else []
    if not near or any(near[0].slot.at < at <= near[-1].slot.at for at in starts):
        return False
    counts = [len(record.runs) for record in near]
    onsets = sum(count == 1 and following > 1 for count, following in pairwise(counts))
    return onsets > 1


def tick_of(case: Case) -> float | None:
    """A second or a minute, if one process fired the slot's runs that far apart, as a `*` in that field does."""
    if len(case.runs) < _FEWEST_TICKS or not is_one_process(case) or any(run.has_failed for run in case.runs):
        return None
    gaps = [later.at - run.at for run, later in pairwise(case.runs)]
    return next((tick for tick in (1, MINUTE) if _follow_a_tick(gaps, tick)), None)


def _follow_a_tick(gaps: list[float], tick: float) -> bool:
    """Whether nearly all are one tick long, and the rest two, as where a line is lost."""
    single, double = (sum(abs(gap - ticks * tick) <= _TICK_SLACK * tick for gap in gaps) for ticks in (1, 2))
    return single + double == len(gaps) and single >= _FEWEST_TICKS * double


def registered_twice(case: Case) -> Iterator[Condition]:
    """One process, known by its pid, that starts the job twice at once in slot after slot."""
    together = _TOGETHER if case.record else _AT_ONCE  # without a slot, they may be the runs of a quick job
    if not is_one_process(case) or not has_a_pid(case) or case.runs[-1].at - case.runs[0].at > together:
        return
    if all(len(record.runs) > 1 for record in neighbours_in_its_life(case)):
        cited = tuple(run.citations[0].noted("the same process") for run in case.runs[:2])
        yield Condition(SecondScheduler.REGISTERED_TWICE, case.span, cited, Basis.INFERRED, count=len(case.runs))
