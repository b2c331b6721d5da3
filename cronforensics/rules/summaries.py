"""What happened, in one clause and without its cause: "rollup ran twice on Sun 25 Oct 2026"."""

from collections.abc import Sequence

from cronforensics.model.facts import Symptom
from cronforensics.model.instants import DAY, FOREVER, HOUR, MINUTE, Wall, clock_text, day_text, duration_text
from cronforensics.rules.case import Case

_ALIKE = 2 * MINUTE  # delays within this of each other are told as one
_FAR = 3 * HOUR  # more than daylight saving moves a run
_SECONDS_MATTER = 10 * MINUTE


def summary_of(name: str, cases: Sequence[Case]) -> str:
    """For cases in a row that have one symptom."""
    if cases[0].symptom is Symptom.DUPLICATE and not cases[0].runs:
        return f"{name} is started twice for each slot"
    if cases[0].anomaly.obstacles:
        return f"{name} {_kept_from_running(cases[0])}"
    if cases[0].symptom is Symptom.FAILED and not cases[0].runs:
        return f"{name} fails when it is launched"
    return f"{name} {_what(cases)} {_when(cases)}{_how_far_apart(cases)}"


def _kept_from_running(case: Case) -> str:
    """For a job that has no slot to miss."""
    is_dated = case.at > -FOREVER
    when = f"{day_text(_label(case))} at {clock_text(_label(case))}" if is_dated else ""
    if len(case.notices) < len(case.obstacles) or case.notices[0].span.end == FOREVER:
        return f"cannot run, as of {when}" if is_dated else "cannot run"
    count = len({notice.witnesses[0] for notice in case.notices})
    if count > 1:
        return f"was not started {count:,} times" + (f", first on {when}" if is_dated else "")
    return f"was not started on {when}" if is_dated else "was not started"


def _how_far_apart(cases: Sequence[Case]) -> str:
    """Without a slot, the time between two runs is what makes them a repeat."""
    case = cases[0]
    if len(cases) > 1 or case.record or len(case.runs) != 2 or case.length < MINUTE:
        return ""
    return f", {duration_text(round(case.length / MINUTE) * MINUTE)} apart"


def _label(case: Case) -> Wall:
    return case.record.slot.label if case.record else case.zone.wall(case.at)


def _when(cases: Sequence[Case]) -> str:
    records = {record for case in cases for record in case.records}
    count = sum(len(record.slots) for record in records) or len(cases)
    first, last = _label(cases[0]), _label(cases[-1])
    if count > 1 and cases[0].record is None:
        return f"{count:,} times, {day_text(first)} {clock_text(first)} to {day_text(last)} {clock_text(last)}"
    each = "each of " if cases[0].symptom is Symptom.DUPLICATE else ""
    if count > 1 and first // DAY == last // DAY:
        return f"in {each}{count} slots on {day_text(first)}, {clock_text(first)} to {clock_text(last)}"
    if count > 1:
        return f"in {each}{count:,} slots, {day_text(first)} to {day_text(last)}"
    if _is_far_from_its_slot(cases[0]):
        began = cases[0].zone.wall(cases[0].runs[0].at)
        return f"on {day_text(began)} at {clock_text(began)}, when it was not due"
    expression = cases[0].record.plan.expression if cases[0].record else None
    is_daily = expression and len(expression.times) == 1 and not expression.every_hour
    if is_daily or _is_moved_out_of_a_gap(cases[0]):
        return f"on {day_text(first)}"
    return f"on {day_text(first)} at {clock_text(first)}"


def _is_far_from_its_slot(case: Case) -> bool:
    """Whether all of its repeated runs came so long after their slot that its date would mislead."""
    if case.symptom is not Symptom.DUPLICATE or case.record is None or case.record.is_on_time(case.runs[0].at):
        return False
    return case.runs[0].at - case.at > _FAR


def _is_moved_out_of_a_gap(case: Case) -> bool:
    """Whether it ran at another time because its own did not exist that day."""
    return case.symptom is Symptom.SHIFTED and case.record is not None and not case.record.slot.passes


def _what(cases: Sequence[Case]) -> str:
    case = cases[0]
    if case.anomaly.is_echo:
        return "was logged twice but ran once"
    if case.symptom is Symptom.MISSING:
        return "did not run"
    if case.symptom is Symptom.FAILED:
        return "was launched and failed"
    if case.symptom is Symptom.DUPLICATE:
        is_only_delivered = all(run.is_only_delivered for found in cases for run in found.runs)
        return f"{'was delivered' if is_only_delivered else 'ran'} {_how_often(cases)}"
    if _is_moved_out_of_a_gap(case):
        ran_at = case.zone.wall(case.runs[0].at) // MINUTE * MINUTE
        return f"ran at {clock_text(ran_at)} instead of {clock_text(_label(case))}"
    return f"ran {_how_late(cases)}"


def _how_often(cases: Sequence[Case]) -> str:
    counts = {len(case.runs) for case in cases}
    if len(counts) > 1:
        return "more than once"
    return "twice" if counts == {2} else f"{counts.pop():,} times"


def _how_late(cases: Sequence[Case]) -> str:
    delays = [case.runs[0].at - case.at for case in cases]
    worst = max(delays, key=abs)
    size = duration_text(worst if abs(worst) < _SECONDS_MATTER else round(worst / MINUTE) * MINUTE)
    if max(delays) - min(delays) > _ALIKE:
        size = f"up to {size}"
    return f"{size} {'late' if worst > 0 else 'early'}"
