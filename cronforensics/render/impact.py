"""What a job's findings mean for the work: slots that ran twice, slots to backfill, runs at another time."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat

from cronforensics.model.causes import Cause
from cronforensics.model.facts import Fix, Symptom
from cronforensics.model.history import Run
from cronforensics.model.instants import MINUTE, day_text, duration_text
from cronforensics.model.report import Finding, JobReport
from cronforensics.model.schedule import Slot
from cronforensics.model.sequences import Chain
from cronforensics.model.streaks import SlotResult, Streak
from cronforensics.model.words import counted
from cronforensics.model.zones import Zone
from cronforensics.render import wording
from cronforensics.render.blocks import Block, Paragraph, Table
from cronforensics.render.excerpts import some

_MOST_ROWS = 20


def impact(job: JobReport) -> Iterator[Block]:
    repeated = list(_repeated_work(job))
    undone = [*_missing_work(job), *_failed_work(job)]
    yield from (*repeated, *undone, *_shifted_work(job))
    if any(finding.cause is Cause.DOUBLE_LOGGING for finding in job.findings):
        yield Paragraph("These runs happened once. Counts taken from the log are too high.", "Logged twice.")
    elif repeated and not undone:
        yield Paragraph("No slot is known to need a backfill.")


def _repeated_work(job: JobReport) -> Iterator[Block]:
    streaks, slotless = _repeats(job)
    if not streaks and not slotless:
        return
    firings = sum(map(len, streaks)) + len(slotless)
    extra = sum(streak.run_count for streak in streaks) + sum(map(len, slotless)) - firings
    yield Paragraph(f"The job had {counted(extra, 'extra run')}.", "Ran more than once.")
    repeats = chain(((slot, runs) for slot, _, runs in chain(*streaks)), zip(repeat(None), slotless))
    rows = [
        (_slot_text(slot, job), f"{len(runs):,}", _endings(runs, job.zone))
        for slot, runs in islice(repeats, _MOST_ROWS)
    ]
    yield from _table(("Slot", "Runs", "When, where, and how each ended"), rows, firings)


def _missing_work(job: JobReport) -> Iterator[Block]:
    """A row for each slot, or where that is too long, for each stretch of them."""
    stretches = list(job.slots.rows("missing"))
    slots = Chain(stretches)
    if not slots:
        return
    yield Paragraph(f"{counted(len(slots), 'slot')} had no run.", "To backfill.")
    if len(slots) <= _MOST_ROWS or len(slots) == len(stretches):
        slot_rows = [(_slot_text(slot, job), _utc(slot)) for slot in slots[:_MOST_ROWS]]
        yield from _table(("Slot", "UTC"), slot_rows, len(slots))
        return
    rows = [(_slot_text(row[0], job), _slot_text(row[-1], job), f"{len(row):,}") for row in stretches[:_MOST_ROWS]]
    yield from _table(("First slot", "Last slot", "Slots"), rows, len(stretches))


def _failed_work(job: JobReport) -> Iterator[Block]:
    if not (findings := _failures(job)):
        return
    count = sum(finding.run_count for finding in findings)
    yield Paragraph(f"{counted(count, 'run')} failed, and no retry did the work.", "To run again.")
    first = islice((run for finding in findings for run in finding.runs), _MOST_ROWS)
    rows = [(job.zone.text(run.at), run.host, wording.outcome_text(run)) for run in first]
    yield from _table(("Launched", "Host", "End"), rows, count)


def _shifted_work(job: JobReport) -> Iterator[Block]:
    if not (shifted := [result for result in job.slots.in_state("shifted") if result.runs]):
        return
    yield Paragraph(f"{counted(len(shifted), 'slot')} ran once, but not when due.", "Ran at another time.")
    rows = [(_slot_text(one.slot, job), job.zone.text(one.runs[0].at), _offset(one)) for one in shifted[:_MOST_ROWS]]
    yield from _table(("Slot", "Ran", "Off by"), rows, len(shifted))


def follow_ups(job: JobReport) -> Iterator[Fix]:
    if any(_repeats(job)):
        yield Fix("Check what the extra runs wrote or sent, and undo whatever was done twice.")
    if missing := list(job.slots.rows("missing")):
        slots = wording.slots_text(missing[0], job.zone) if len(missing) == 1 else "the slots listed under Impact"
        yield Fix(f"Backfill {slots}. First see how much of the work a later run has covered.")
    if _failures(job):
        yield Fix("Check what the failed runs left half done, and run them again unless later runs covered the work.")
    if job.slots.in_state("shifted"):
        yield Fix("Check that the runs at another time worked on the period that they were due for.")


def _failures(job: JobReport) -> list[Finding]:
    return [finding for finding in job.findings if finding.symptom is Symptom.FAILED and finding.runs]


def _repeats(job: JobReport) -> tuple[list[Streak], list[Sequence[Run]]]:
    """The slots that had several runs, and the runs of each repeat that has no slot."""
    echoed = wording.echoed_slots(job)
    streaks = []
    for streak in job.slots.streaks:
        if streak.state != "duplicate":
            continue
        if not streak.is_steady:
            results = [result for result in streak if result.slot.at not in echoed]
            streak = Streak(streak.state, [result.slot for result in results], [result.runs for result in results])
        if streak and streak.slots[0].at not in echoed:
            streaks.append(streak)
    slotless = (finding for finding in job.findings if finding.symptom is Symptom.DUPLICATE and not finding.slots)
    return streaks, [finding.runs for finding in slotless if finding.cause is not Cause.DOUBLE_LOGGING]


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> Iterator[Block]:
    yield Table(heading, rows)
    if total > len(rows):
        yield Paragraph(f"{total - len(rows):,} more rows are in `--format json --show-runs`.", tone="aside")


def _slot_text(slot: Slot | None, job: JobReport) -> str:
    return wording.slot_text(slot, job.zone) if slot else "no schedule"


def _utc(slot: Slot) -> str:
    return wording.stamp(slot.at) if slot.passes else "none: the clocks skipped this time"


def _endings(runs: Sequence[Run], zone: Zone) -> str:
    lines = []
    for run in runs:
        when = zone.text(run.at).removeprefix(day_text(zone.wall(runs[0].at))).strip()
        where = f" on {run.host}" if run.host else ""
        lines.append(f"{when}{where}, {wording.outcome_text(run) or 'end not logged'}")
    return "; ".join(some(lines, 5))


def _offset(result: SlotResult) -> str:
    if not result.slot.passes:
        return "the clocks skipped the slot"
    late = result.runs[0].at - result.slot.at
    late = late if abs(late) < 10 * MINUTE else round(late / MINUTE) * MINUTE
    return f"{duration_text(late)} {'late' if late > 0 else 'early'}"
