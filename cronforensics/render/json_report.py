"""A report as JSON, as docs/report.schema.json describes it."""

import json
from functools import partial
from math import isfinite
from typing import Any

from cronforensics import __version__
from cronforensics.masking import mask
from cronforensics.model.facts import Citation, Fix
from cronforensics.model.history import Moment, Run
from cronforensics.model.instants import Instant, iso
from cronforensics.model.report import LISTED_RUNS, Finding, Hazard, JobReport, LineGroup, Remark, Report
from cronforensics.model.schedule import Schedule
from cronforensics.model.sequences import ends
from cronforensics.model.zones import TZDATA_VERSION
from cronforensics.render.excerpts import cut

Json = dict[str, Any]

_QUOTE_LENGTH = 1000
# Lists share these budgets, so that the size does not grow with the number of runs.
_FINDING_ITEMS = 50_000
_FEWEST_ITEMS = 10


def render_json(report: Report, *, show_runs: bool = False) -> str:
    findings = [finding for job in report.jobs for finding in job.findings]
    per_finding = None if show_runs else max(_FINDING_ITEMS // max(len(findings), 1), _FEWEST_ITEMS)
    job_items = LISTED_RUNS if report.command == "diagnose" else 0
    per_job = None if show_runs else job_items // max(len(report.jobs), 1)
    document = {
        "schema": 1,
        "command": report.command,
        "version": __version__,
        "tzdata": TZDATA_VERSION,
        "invocation": mask(report.invocation),
        "window": {"from": _stamp(report.window.start), "to": _stamp(report.window.end)},
        "jobs": [_job(job, per_job) for job in report.jobs],
        "findings": findings,
        "hazards": [_hazard(hazard) for hazard in report.hazards],
        "gaps": [
            {
                "source": mask(gap.source),
                "from": _stamp(gap.start),
                "to": _stamp(gap.end),
                "why": mask(gap.why),
                "unreadable": gap.unreadable,
            }
            for gap in report.gaps
        ],
        "assumptions": [mask(assumption) for assumption in report.assumptions],
    }
    # Each finding is written out only as the encoder comes to it, which saves memory.
    encode = partial(json.dumps, document, default=partial(_finding, limit=per_finding))
    # Indenting takes Python's slow encoder, and nobody reads a large answer by eye.
    compact = encode()
    return compact if len(compact) > 100_000 else encode(indent=2)


def _stamp(at: Instant | None) -> str | None:
    return iso(at) if at is not None and isfinite(at) else None


def _job(job: JobReport, limit: int | None) -> Json:
    states = job.slots.counts()
    return {
        "job": mask(job.job),
        "verdict": job.verdict,
        "runs": job.run_count,
        "slots": len(job.slots),
        **{state: states[state] for state in ("unseen", "ok", "duplicate", "missing", "shifted", "failed")},
        "zone": mask(job.zone.name),
        "schedules": [_schedule(schedule) for schedule in job.schedules],
        "notes": [mask(note) for note in (*job.notes, *_reservation(job))],
        "upcoming": [iso(at) for at in job.upcoming],
        "lines": [_line_group(group) for group in job.lines],
        "lacks": list(job.lacks),
        "next_step": job.next_step and _fix(job.next_step),
        "events": [_moment(moment) for moment in ends(job.moments, limit)],
        "counted": [
            {**_run(run), "quote": _quote(run.citations[0]) if run.citations else None} for run in ends(job.runs, limit)
        ],
    }


def _line_group(group: LineGroup) -> Json:
    return {
        "count": group.lines,
        "first": _stamp(group.first),
        "last": _stamp(group.last),
        "source": mask(group.example.source),
        "line": group.example.line,
        "quote": _quote(group.example),
        "meaning": group.meaning or None,
    }


def _schedule(schedule: Schedule) -> Json:
    return {
        "name": mask(schedule.name),
        "expression": mask(schedule.expression),
        "scheduler": schedule.scheduler or None,
        "zone": schedule.zone and mask(schedule.zone),
        "host": mask(schedule.host),
        "user": mask(schedule.user),
        "command": cut(mask(schedule.command), _QUOTE_LENGTH),
        "source": mask(schedule.citation.source),
        "line": schedule.citation.line,
    }


def _moment(moment: Moment) -> Json:
    return {"at": iso(moment.at), "host": mask(moment.host), "kind": moment.kind, "text": mask(moment.text)}


def _finding(finding: Finding, limit: int | None) -> Json:
    fixes = [{**_fix(fix), "layer": "trigger"} for fix in finding.fixes]
    if finding.guard:
        fixes.append({**_fix(finding.guard), "layer": "job"})
    recurrence = finding.recurrence
    return {
        "job": mask(finding.job),
        "symptom": finding.symptom,
        "cause": finding.cause,
        "confidence": finding.confidence,
        "summary": mask(finding.summary),
        "headline": mask(finding.headline),
        "aftermath": mask(finding.aftermath),
        "mechanism": mask(finding.mechanism),
        "slot_count": len(finding.slots),
        "slots": [iso(slot.at) for slot in ends(finding.slots, limit)],
        "run_count": finding.run_count,
        "runs": [_run(run) for run in ends(finding.runs, limit and min(limit, LISTED_RUNS))],
        "evidence": [
            {"source": mask(item.source), "line": item.line, "quote": _quote(item), "note": mask(item.note)}
            for item in ends(finding.evidence, limit)
        ],
        "contributing": _remarks(finding.contributing),
        "ruled_out": _remarks(finding.ruled_out),
        "not_checked": _remarks(finding.not_checked),
        "checks": [mask(check) for check in finding.checks],
        "recurrence": recurrence and {"at": _stamp(recurrence.at), "text": mask(recurrence.text)},
        "fixes": fixes,
    }


def _run(run: Run) -> Json:
    first = run.citations[0] if run.citations else None
    return {
        "at": iso(run.at),
        "host": mask(run.host),
        "outcome": run.outcome,
        "exit_status": next((failure.status for failure in run.failures if failure.status), None),
        "ended": _stamp(run.ended),
        "source": first and mask(first.source),
        "line": first and first.line,
    }


def _quote(citation: Citation) -> str | None:
    return None if citation.quote is None else cut(mask(citation.quote), _QUOTE_LENGTH)


def _remarks(remarks: tuple[Remark, ...]) -> list[Json]:
    return [{"cause": remark.cause, "why": mask(remark.why)} for remark in remarks]


def _fix(fix: Fix) -> Json:
    return {"advice": mask(fix.advice), "paste": mask(fix.paste) or None}


def _hazard(hazard: Hazard) -> Json:
    return {
        "path": mask(hazard.path),
        "line": hazard.line,
        "rule": hazard.rule,
        "severity": hazard.severity,
        "message": mask(hazard.message),
        "fix": hazard.fix and _fix(hazard.fix),
    }


def _reservation(job: JobReport) -> list[str]:
    return [f"No fault was found, but {job.reservation}."] if job.reservation else []
