"""One table, in UTC, of the runs, clock changes, boots and edits around a job's findings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cronforensics.model.causes import Cause
from cronforensics.model.facts import Symptom
from cronforensics.model.history import Moment, Run
from cronforensics.model.instants import DAY, Instant, Span
from cronforensics.model.report import JobReport
from cronforensics.model.sequences import Chain, ends
from cronforensics.model.spans import hull
from cronforensics.model.streaks import SlotResult, Streak
from cronforensics.render import wording
from cronforensics.render.blocks import Block, Paragraph, Table
from cronforensics.render.elapsed import Clock
from cronforensics.render.timeline import jump_text

_MOST_SLOTS = 12
_MOST_RUNS = 6  # of one slot
_MOST_MOMENTS = 16
_MOST_CHANGES = 6
_SAME_EVENT = 2  # seconds
_ON_TIME = "ran on time"


class _Event(NamedTuple):
    order: float  # elapsed time, which a step does not turn back
    at: Instant
    host: str
    text: str
    is_stressed: bool = False
    local: str = ""  # where the wall clock never showed the time


def chronology(job: JobReport) -> Iterator[Block]:
    """The table, and a word on what it leaves out."""
    results, are_slots_left_out = _slots_to_show(job)
    runs = _runs_to_show(job, results)
    instants = [*(run.at for run in runs), *(result.slot.at for result in results)]
    if not instants:
        return
    span = _with_surroundings(hull(instants), job, results)
    near = _moments_in(span, job)
    moments = ends(near, _MOST_MOMENTS)
    steps = [moment for moment in moments if moment.kind == "step"]
    clock = Clock([step for step in steps if step.host == steps[0].host])

    events = [
        *_moment_events([*moments, *_turning_points(job, moments)], clock),
        *_clock_change_events(job, span, moments, clock),
        *_run_events(job, runs, clock),
        *_slot_events(results, clock),
    ]
    events.sort(key=lambda event: event.order)
    yield _table(events, job)
    if clock.steps:
        yield Paragraph("Times are as the clock read; rows are in the order in which things happened.", tone="aside")
    are_runs_left_out = any(len(result.runs) > _MOST_RUNS for result in results)
    if are_slots_left_out or are_runs_left_out or len(moments) < len(near):
        yield Paragraph("The table shows only some of many events.", tone="aside")


def _slots_to_show(job: JobReport) -> tuple[list[SlotResult], bool]:
    """The faulty slots with one neighbour on either side, and whether there were too many of them."""
    faulty = Chain(_faulty_indices(job))
    if not faulty:
        return [], False
    shown = [faulty[0] - 1, *ends(faulty, _MOST_SLOTS), faulty[-1] + 1]
    return [job.slots[index] for index in shown if 0 <= index < len(job.slots)], len(faulty) > _MOST_SLOTS


def _faulty_indices(job: JobReport) -> Iterator[range]:
    first = 0
    for streak in job.slots.streaks:
        if _is_faulty(streak):
            yield range(first, first + len(streak))
        first += len(streak)


def _is_faulty(result: SlotResult | Streak) -> bool:
    return result.state not in ("ok", "unseen")


def _runs_to_show(job: JobReport, results: Sequence[SlotResult]) -> dict[Run, str]:
    """Those of the slots and of the findings without slots, each with its text."""
    texts = {}
    for result in results:
        for number, run in enumerate(result.runs[:_MOST_RUNS], 1):
            texts[run] = _run_text(job, result, number)
    for finding in ends([finding for finding in job.findings if not finding.slots], _MOST_SLOTS):
        for number, run in enumerate(finding.runs[:_MOST_RUNS], 1):
            is_repeat = finding.symptom is Symptom.DUPLICATE
            texts[run] = f"run {number} of {len(finding.runs)}" if is_repeat else "launched"
    return texts


def _run_text(job: JobReport, result: SlotResult, number: int) -> str:
    match result.state:
        case "shifted":
            return f"ran for the slot of {wording.slot_text(result.slot, job.zone)}"
        case "failed":
            return "launched"
        case "duplicate" if len(result.runs) == 1:
            return "ran once, logged twice"
        case "duplicate":
            return f"run {number} of {len(result.runs)}"
        case _:
            return _ON_TIME


def _with_surroundings(span: Span, job: JobReport, results: Sequence[SlotResult]) -> Span:
    """With no good slot before the findings, what led up to them is earlier. An outage's end may likewise be later."""
    begins_well = bool(results) and not _is_faulty(results[0])
    ends_badly = bool(results) and _is_faulty(results[-1])
    is_still_down = ends_badly and any(finding.cause is Cause.DOWNTIME for finding in job.findings)
    return Span(span.start - (0 if begins_well else DAY), span.end + (DAY if is_still_down else 0))


def _moments_in(span: Span, job: JobReport) -> list[Moment]:
    """Daylight saving apart, which the zone knows better."""
    moments = [moment for moment in job.moments if moment.kind != "dst"]
    return [moment for moment in moments if span.holds(moment.at) or span.holds(moment.at + moment.shift)]


def _turning_points(job: JobReport, shown: Sequence[Moment]) -> list[Moment]:
    """The edits and outages behind the findings, however long before, unless another row has them."""
    points: list[Moment] = []
    for finding in ends(job.findings, _MOST_SLOTS):
        for point in finding.turning_points:
            if all(abs(point.at - other.at) > _SAME_EVENT for other in (*shown, *points)):
                points.append(point)
    return points


def _moment_events(moments: Sequence[Moment], clock: Clock) -> Iterator[_Event]:
    for moment in moments:
        stretch = clock.steps.index(moment) if moment in clock.steps else 0
        yield _Event(clock.elapsed(moment.at, stretch), moment.at, moment.host, moment.text)


def _clock_change_events(job: JobReport, span: Span, moments: Sequence[Moment], clock: Clock) -> Iterator[_Event]:
    changes_of_zone = [moment.at for moment in moments if moment.kind == "zone"]
    for change in ends(job.zone.transitions(*span), _MOST_CHANGES):
        if all(abs(at - change.at) > _SAME_EVENT for at in changes_of_zone):
            text = jump_text(f"in {job.zone.name} the clocks went", change.at + change.before, change.shift)
            yield _Event(clock.elapsed(change.at), change.at, "", text)


def _run_events(job: JobReport, texts: dict[Run, str], clock: Clock) -> Iterator[_Event]:
    repeats = {run for finding in job.findings if finding.cause is Cause.CLOCK_STEP for run in finding.runs[1:]}
    for host in dict.fromkeys(run.host for run in texts):
        in_order = [run for run in job.runs if run in texts and run.host == host]
        for run, stretch in clock.placed(in_order, repeats):
            text = ", ".join(filter(None, (texts[run], wording.outcome_text(run))))
            yield _Event(clock.elapsed(run.at, stretch), run.at, host, text, is_stressed=texts[run] != _ON_TIME)


def _slot_events(results: Sequence[SlotResult], clock: Clock) -> Iterator[_Event]:
    """The slots that had no run at their time."""
    for slot, state, _ in results:
        if state in ("missing", "shifted"):
            text = "due, and did not run" if state == "missing" else "due"
            local = "" if slot.passes else f"{wording.clock(slot.label)}, skipped"
            yield _Event(clock.elapsed(slot.at), slot.at, "", text, is_stressed=state == "missing", local=local)


def _table(events: Sequence[_Event], job: JobReport) -> Table:
    columns = {"UTC": [wording.stamp(event.at) for event in events]}
    if any(event.local or job.zone.offset(event.at) for event in events):
        columns["Local"] = [event.local or wording.local_clock(event.at, job.zone) for event in events]
    if any(event.host for event in events):
        columns["Host"] = [event.host for event in events]
    columns["Event"] = [event.text for event in events]
    stressed = [number for number, event in enumerate(events) if event.is_stressed]
    return Table(list(columns), list(zip(*columns.values(), strict=True)), stressed)
