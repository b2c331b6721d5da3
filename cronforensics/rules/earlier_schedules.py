"""Files show today. Time before an edit ran under another schedule if today's leaves much of it unexplained."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from cronforensics.model.causes import Cause
from cronforensics.model.conditions import Edited, ScheduleEdit
from cronforensics.model.facts import Symptom
from cronforensics.model.history import Run
from cronforensics.model.instants import FOREVER, MINUTE, Instant, Span
from cronforensics.rules.catalog import Explanation
from cronforensics.slots.assignment import EarlierSchedule
from cronforensics.slots.plans import ON_TIME
from cronforensics.slots.records import SlotRecord
from cronforensics.slots.tally import Tally

Item = TypeVar("Item")

_TOO_STRANGE = 1 / 3  # the share of unexplained slots from which on today's schedule cannot have been in force
_OF_THE_LINE = (Cause.REJECTED, Cause.DISABLED, Cause.OVERLAP)  # an outage would strike a job that is not there too
_AT_ONCE = 2 * MINUTE  # two runs this close are a fault under any schedule


def earlier_schedules(tally: Tally, explanations: Sequence[Explanation]) -> Iterator[EarlierSchedule]:
    if not tally.history.edits:
        return
    explanations = [found for found in explanations if found.case.symptom is not Symptom.FAILED]  # says nothing of when
    if not tally.by_name and (unborn := _before_it_is_known_to_exist(tally, explanations)):
        yield unborn
    yield from _before_edits(tally, explanations)


def _before_it_is_known_to_exist(tally: Tally, explanations: Sequence[Explanation]) -> EarlierSchedule | None:
    """The time up to a crontab line's first launch or last edit, if nothing that was lost then points to the line."""
    last_edit = max(tally.history.edits, key=lambda edit: edit.at)
    if last_edit.schedule is None or last_edit.schedule.unit or last_edit.kind is not Edited.FILE:
        return None
    first_launch = tally.runs_by_time[0].at if tally.runs_by_time else FOREVER
    span = Span(-FOREVER, min(last_edit.at, first_launch - ON_TIME))
    lost = [found for found in explanations if found.case.record and not found.case.runs and span.holds(found.case.at)]
    if lost and not any(found.is_witnessed and found.cause in _OF_THE_LINE for found in lost):
        return EarlierSchedule(span, last_edit)
    return None


def _before_edits(tally: Tally, explanations: Sequence[Explanation]) -> Iterator[EarlierSchedule]:
    history = tally.history
    evidence_ends = max((span.end for span in history.coverage), default=FOREVER)
    accounted_for = {run for found in explanations if found.is_witnessed for run in found.case.runs}
    unexplained = sorted(filter(_an_edit_could_explain, explanations), key=_latest)
    firings = [run for run in tally.runs_by_time if not run.link]
    judged = sorted((record for record in tally.records if record.state != "unseen"), key=_due)
    start, differs = -FOREVER, True
    for edit in sorted(history.edits, key=lambda found: found.at):
        span = Span(start, edit.at)
        plans = [plan for plan in tally.plans.configured if edit.schedule in (plan.schedule, None)]
        runs = _within(span, firings, lambda run: run.at)
        some_fit = any(plan.is_due(run.at) for run in runs for plan in plans)
        has_run = bool(firings) and firings[0].at <= edit.at
        # A date after the last line is more often that of a copy.
        is_a_copy = edit.at > evidence_ends and has_run and (some_fit or not runs)
        if not plans or not plans[0].expression.on_calendar or is_a_copy or _rivals_ran(tally, edit, runs):
            continue
        strange = _within(span, unexplained, _latest)
        as_if_absent = [found.cause in (Cause.UNKNOWN, Cause.DISABLED) for found in strange]
        if some_fit:
            differs = _is_too_strange(strange, _within(span, judged, _due))
        elif runs:
            differs = any(run not in accounted_for for run in runs)
        elif has_run:  # with no run of its own, it can only go on as the time before did
            differs &= bool(strange) and all(as_if_absent)
        else:  # nothing shows that it existed yet
            differs = any(as_if_absent)
        if differs:
            yield EarlierSchedule(span, edit)
        start = edit.at


def _is_too_strange(strange: Sequence[Explanation], judged: Sequence[SlotRecord]) -> bool:
    strange_slots = sum(sum(len(record.slots) for record in found.case.records) or 1 for found in strange)
    return strange_slots > max(1, _TOO_STRANGE * sum(len(record.slots) for record in judged))


def _within(span: Span, items: list[Item], time_of: Callable[[Item], Instant]) -> list[Item]:
    """For items in the order of time."""
    return items[bisect_left(items, span.start, key=time_of) : bisect_right(items, span.end, key=time_of)]


def _due(record: SlotRecord) -> Instant:
    return record.slot.at


def _rivals_ran(tally: Tally, edit: ScheduleEdit, runs: list[Run]) -> bool:
    return len(tally.plans.configured) > 1 and any(run.schedule not in (edit.schedule, None) for run in runs)


def _latest(found: Explanation) -> float:
    return found.case.runs[-1].at if found.case.runs else found.case.at


def _an_edit_could_explain(found: Explanation) -> bool:
    is_at_once = found.case.symptom is Symptom.DUPLICATE and found.case.length <= _AT_ONCE
    return not is_at_once and not found.is_witnessed
