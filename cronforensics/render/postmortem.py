"""The postmortem's outline. It says only what the report holds, and blames nobody."""

from collections.abc import Iterator, Sequence

from cronforensics import __version__
from cronforensics.model.causes import Cause, Confidence
from cronforensics.model.report import Finding, JobReport, Remark, Report
from cronforensics.model.sequences import ends
from cronforensics.model.zones import TZDATA_VERSION
from cronforensics.render import wording
from cronforensics.render.actions import actions
from cronforensics.render.blocks import (
    TO_FILL_IN,
    Block,
    Bullets,
    Code,
    Figure,
    Heading,
    Paragraph,
    Quotes,
    Table,
    section,
)
from cronforensics.render.calendar import calendar_of
from cronforensics.render.chronology import chronology
from cronforensics.render.excerpts import some
from cronforensics.render.impact import impact
from cronforensics.render.mentions import mention_blocks
from cronforensics.render.overview import COUNTED_STATES, overview_row, overview_text
from cronforensics.render.timeline import Timeline, timeline_of

_MOST_JOBS = 25
_MOST_ROWS = 200
_MOST_GROUPS = 8
_MOST_QUOTES = 12
_MOST_LISTED = 20
_CALENDAR_ROWS = 32

_HOW_SURE = {
    Confidence.CONFIRMED: "The evidence shows this directly.",
    Confidence.LIKELY: "This fits the evidence best, but part of the proof is missing.",
    Confidence.UNDETERMINED: "What may settle it is among the action items.",
}


def postmortem(report: Report, *, show_runs: bool = False) -> list[Block]:
    """The first block is the title."""
    if report.command == "diagnose" and len(report.jobs) == 1:
        job = report.jobs[0]
        blocks = [Heading(1, _title(job)), _window(report), *_job(job, 2, report)]
    else:
        blocks = [*_many_jobs(report)]
    if show_runs:
        for job in report.jobs:
            blocks += (Heading(2, f"Runs counted for {job.job}"), _counted_runs(job))
    return [*blocks, *_reproduction(report)]


def _title(job: JobReport) -> str:
    if len(job.findings) > 1:
        return f"Postmortem: {job.job} did not run once per slot"
    return f"Postmortem: {job.findings[0].summary.rstrip('.')}" if job.findings else f"Review of {job.job}"


def _window(report: Report) -> Paragraph:
    return Paragraph(f"{wording.window_text(report.window)} A slot is one intended run.", tone="aside")


def _many_jobs(report: Report) -> Iterator[Block]:
    yield Heading(1, "Review of scheduled jobs")
    yield _window(report)
    yield Heading(2, "Summary")
    yield Paragraph(overview_text(report), tone="answer")
    heading = ["Job", "Slots", *map(wording.capital, COUNTED_STATES), "Cause or verdict"]
    rows = map(overview_row, report.jobs[:_MOST_ROWS])
    yield Table(heading, [[row.name, row.slots, *row.counts.values(), row.answer] for row in rows])
    told = [job for job in report.jobs if job.findings or report.command == "diagnose"]
    if len(report.jobs) > _MOST_ROWS or len(told) > _MOST_JOBS:
        yield Paragraph("Only the worst jobs are in this document; `--format json` has them all.", tone="aside")
    for job in told[:_MOST_JOBS]:
        yield Heading(2, job.job)
        yield from _job(job, 3, None)
    yield from section(2, "Limits of the evidence", _bullets(_limits(report)))
    yield from section(2, "Other risks in these schedules", _bullets(_hazards(report)))


def _job(job: JobReport, level: int, report: Report | None) -> Iterator[Block]:
    """`report` is given where its gaps and hazards concern this job alone."""
    groups = wording.alike(job.findings)
    yield from section(level, "Summary", _summary(job, groups))
    if not groups:
        yield from section(level, "Slots", _calendar(job))
        yield from section(level, "What is unknown", _unknown(job, [], report))
        yield from section(level, "What comes next", _outlook(job, [], report))
        return
    leads = [group[0] for group in groups[:_MOST_GROUPS]]
    customers = Paragraph(TO_FILL_IN, "Customer impact:")
    yield from section(level, "Impact", [customers, *impact(job), *_calendar(job)])
    yield from section(level, "Timeline", [*_timelines(job, leads), *chronology(job)])
    for number, finding in enumerate(leads, 1):
        label = f"Cause {number}" if len(leads) > 1 else "Cause"
        yield Heading(level, f"{label}: {'unknown' if finding.cause is Cause.UNKNOWN else finding.headline}")
        yield from _cause(finding, level + 1, named=len(leads) > 1)
    nothing = [Paragraph("The diagnosis names no gap in the evidence and no open question.")]
    yield from section(level, "What is unknown", _unknown(job, leads, report) or nothing)
    yield from section(level, "When it will recur", _outlook(job, leads, report))
    yield from section(level, "Action items", actions(job, leads, level + 1))


def _calendar(job: JobReport) -> list[Block]:
    if len(job.slots) < 2:
        return []
    calendar = calendar_of(job, _CALENDAR_ROWS)
    return [Figure(calendar, f"Runs per slot. {calendar.caption(job.zone.name)}")]


def _unknown(job: JobReport, leads: Sequence[Finding], report: Report | None) -> list[Block]:
    rivals = [remark for finding in leads for remark in finding.not_checked if remark.could_decide]
    limits = [f"Unseen: {text}" for text in wording.unseen_texts(job)]
    if report:
        limits += _limits(report)
    items = [*_remarks(rivals, " is not ruled out"), *map(Paragraph, some(limits, _MOST_LISTED))]
    return [Bullets(items)] if items else []


def _bullets(lines: Sequence[str]) -> list[Block]:
    return [Bullets([*map(Paragraph, some(lines, _MOST_LISTED))])] if lines else []


def _remarks(remarks: Sequence[Remark], status: str = "") -> list[Paragraph]:
    return [
        Paragraph(wording.sentence(remark.why), f"{wording.capital(remark.title)}{status}:")
        for remark in dict.fromkeys(remarks)
    ]


def _summary(job: JobReport, groups: Sequence[Sequence[Finding]]) -> Iterator[Block]:
    if not groups:
        yield Paragraph(f"{wording.verdict_text(job)}.", tone="answer")
    for group in groups[:_MOST_GROUPS]:
        finding = group[0]
        cause = finding.meaning if finding.cause is Cause.UNKNOWN else f"Cause: {wording.cause_text(finding)}."
        parts = [cause, finding.aftermath, wording.repeats_text(group, job.zone)]
        if group[-1].aftermath != finding.aftermath:
            parts.append(group[-1].aftermath)
        yield Paragraph(" ".join(filter(None, parts)), wording.sentence(finding.summary), "answer")
    if groups:
        yield Paragraph(TO_FILL_IN, "Owner:")
    if len(groups) > _MOST_GROUPS:
        yield Paragraph(f"{len(groups) - _MOST_GROUPS:,} more findings are in `--format json`.")
    if tally := " ".join(filter(None, (wording.tally_text(job) if groups else "", wording.failures_text(job)))):
        yield Paragraph(tally)
    if job.schedules:
        yield Paragraph("; ".join(some([*map(wording.schedule_text, job.schedules)], 5)), "Schedule:")
    yield from mention_blocks(job)
    yield from _bullets(job.notes)


def _timelines(job: JobReport, leads: Sequence[Finding]) -> Iterator[Block]:
    """One for each finding that an earlier one does not show already."""
    covered = None
    for finding in leads:
        if not finding.runs and not (finding.slots and job.slots):
            continue
        if covered and all(map(covered.holds, (wording.began(finding), *(run.at for run in finding.runs[:2])))):
            continue
        timeline = timeline_of(job, finding)
        covered = timeline.span
        yield Figure(timeline, _caption(job, finding, timeline))


def _caption(job: JobReport, finding: Finding, timeline: Timeline) -> str:
    around = wording.slot_text(finding.slots[0], job.zone) if finding.slots else job.zone.text(finding.runs[0].at)
    sentences = [f"Around {around}."]
    if any(moment.kind == "zone" for moment in job.moments):
        sentences.append("Local time follows the host through its change of zone.")
    else:
        sentences.append(f"Local time is {job.zone.name}.")
    if steps := timeline.clock.steps:
        sentences.append(f"Both axes show what the clock of {steps[0].host} read.")
    return " ".join(sentences)


def _cause(finding: Finding, level: int, *, named: bool) -> Iterator[Block]:
    if named:
        yield Paragraph(wording.sentence(finding.summary), tone="aside")
    yield Paragraph(finding.mechanism)
    yield Paragraph(_HOW_SURE[finding.confidence], f"{wording.capital(finding.confidence)}.")
    if finding.cause is not Cause.UNKNOWN:
        yield Paragraph(finding.meaning, "This kind of cause, in general:", "aside")
    yield from section(level, "Evidence", [Quotes(ends(finding.evidence, _MOST_QUOTES))] if finding.evidence else [])
    asides = [remark for remark in finding.not_checked if not remark.could_decide]
    others = {
        "Contributing": finding.contributing,
        "Ruled out": finding.ruled_out,
        "Not checked, and not needed": asides,
    }
    for title, remarks in others.items():
        yield from section(level, title, [Bullets(_remarks(remarks))] if remarks else [])


def _limits(report: Report) -> list[str]:
    guesses = [f"Assumed: {text}" for text in report.assumptions if text not in report.asides]
    return [*wording.gap_texts(wording.other_gaps(report), _MOST_LISTED), *guesses]


def _hazards(report: Report) -> list[str]:
    return [
        f"{hazard.message} (`{hazard.path}:{hazard.line}`, {hazard.severity})"
        for hazard in wording.other_hazards(report)
    ]


def _outlook(job: JobReport, leads: Sequence[Finding], report: Report | None) -> Iterator[Block]:
    texts = dict.fromkeys(wording.sentence(finding.recurrence.text) for finding in leads if finding.recurrence)
    yield from map(Paragraph, texts)
    if leads and not texts:
        yield Paragraph("The evidence gives no date for a repeat.")
    if job.upcoming:
        yield Paragraph("The schedule fires next at:")
        yield from _bullets([job.zone.text(at) for at in job.upcoming])
    if report and (hazards := _hazards(report)):
        yield Paragraph("The schedule also carries these risks:")
        yield from _bullets(hazards)


def _counted_runs(job: JobReport) -> Block:
    return Quotes([cited.noted(f"{wording.stamp(run.at)} UTC") for run in job.runs for cited in run.citations[:1]])


def _reproduction(report: Report) -> Iterator[Block]:
    yield Heading(2, "How to reproduce this")
    yield Paragraph(f"Written by cronforensics {__version__} with tzdata {TZDATA_VERSION}. Secrets are masked.")
    yield from _bullets([text for text in report.assumptions if text in report.asides])
    if report.invocation:
        yield Code(report.invocation)
    if report.checksums:
        yield Paragraph("SHA-256 of the files cited:")
        yield Code("\n".join(some([f"{digest}  {source}" for source, digest in report.checksums], _MOST_ROWS)))
