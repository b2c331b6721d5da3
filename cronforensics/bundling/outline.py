"""What a report cites, and what it says apart from its wording. Both follow its records wherever they lead."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from enum import Enum

from cronforensics.masking import mask
from cronforensics.model.facts import Citation, Gap
from cronforensics.model.report import LISTED_RUNS, Hazard, Report
from cronforensics.model.schedule import Schedule
from cronforensics.model.sequences import ends
from cronforensics.model.zones import Zone

_STATE = re.compile(r"[a-z]++(?:-[a-z]++)*+")  # such as partly-seen; any other text may hold a secret


def citations(report: Report) -> Iterator[Citation]:
    return (leaf for leaf in _leaves(report) if isinstance(leaf, Citation))


def conclusions(report: Report) -> list[object]:
    """Equal for two reports that come to the same verdicts and findings, by whatever lines."""
    concluded: list[object] = []
    for job in report.jobs:
        concluded += job.verdict, job.run_count
        for found in job.findings:
            concluded += found.symptom, found.cause, found.confidence
            concluded += len(found.slots), *found.slots[:1], *found.slots[-1:]
    return concluded


def with_listed_runs(report: Report) -> Report:
    """Which of the others are on record depends on the hours that were folded, and a bundle's may differ."""
    jobs = []
    for job in report.jobs:
        findings = [
            replace(found, runs=tuple(ends(found.runs, LISTED_RUNS)), runs_left_out=found.run_count)
            for found in job.findings
        ]
        runs = tuple(ends(job.runs, LISTED_RUNS)) if report.command == "diagnose" else ()
        jobs.append(replace(job, runs=runs, findings=tuple(findings)))
    return replace(report, jobs=tuple(jobs))


def outline(report: Report) -> int:
    """A checksum, equal for reports with the same runs, slots, findings and hazards, proved by the same lines."""
    checksum = hash(frozenset(gap.source for gap in report.gaps))
    # A list of the lines that merely name a job is no reason to send them.
    for leaf in _leaves(replace(report, jobs=tuple(replace(job, lines=()) for job in report.jobs))):
        if isinstance(leaf, Citation):
            checksum = hash((checksum, leaf.source, leaf.line))
        elif isinstance(leaf, Enum) or not isinstance(leaf, str) or _STATE.fullmatch(leaf):
            checksum = hash((checksum, leaf))
    return checksum


def _leaves(report: Report) -> Iterator[object]:
    waiting: list[object] = [report]
    seen: set[int] = set()
    while waiting:
        value = waiting.pop()
        if value is None or isinstance(value, str | int | float | Enum | Citation):
            yield value
        elif isinstance(value, Zone):
            yield (value.name,)
        elif isinstance(value, Hazard):
            waiting += value.path, value.line, value.rule
        elif isinstance(value, tuple | list) and not isinstance(value, Gap):
            waiting += value
        elif isinstance(value, Mapping):
            waiting += value.values()
        elif is_dataclass(value) and id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, Schedule):
                yield mask(value.name), value.expression
            # A schedule carries all the variables of its file, used or not.
            skipped = "settings" if isinstance(value, Schedule) else ""
            waiting += (getattr(value, field.name) for field in fields(value) if field.name != skipped)
