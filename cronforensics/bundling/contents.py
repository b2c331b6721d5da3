"""The index and the members of a bundle: the least of the evidence that gives the same diagnosis."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from functools import cache
from typing import NamedTuple

from cronforensics import __version__
from cronforensics.bundling.drafts import Draft
from cronforensics.bundling.files import Drafter
from cronforensics.bundling.outline import conclusions, outline, with_listed_runs
from cronforensics.bundling.pseudonyms import Pseudonymiser
from cronforensics.bundling.restoring import MOST_TRIALS, needed_shapes
from cronforensics.bundling.selection import Selection
from cronforensics.bundling.watching import WatchedEvidence, WatchedFile
from cronforensics.collectors.host_files import host_facts
from cronforensics.collectors.records.reading import is_all_recalled
from cronforensics.collectors.schedules.host import host_schedules
from cronforensics.investigate.question import Question
from cronforensics.investigate.story import investigate
from cronforensics.masking import mask, showing
from cronforensics.masking.known import harmless_names
from cronforensics.model.errors import InputError
from cronforensics.model.facts import Gap
from cronforensics.model.instants import iso
from cronforensics.model.report import Report
from cronforensics.model.schedule import Schedule
from cronforensics.sources.blobs import Blob, Scratch
from cronforensics.sources.bundle import DETAILS, VERSION, Json, saved_files
from cronforensics.sources.evidence import Evidence
from cronforensics.sources.limits import MB
from cronforensics.sources.manifest import BUNDLE_INDEX

_UNFAITHFUL = "with its secrets masked, the bundle is diagnosed differently from its evidence; send the report as well"
_TRIAL_BYTES = 200 * MB  # that all the trial diagnoses together may read


def bundle_contents(
    source: Evidence, typed: Sequence[str], question: Question, scratch: Scratch
) -> tuple[Json, dict[str, Blob]]:
    """Without `typed` names it is for every job."""
    evidence = WatchedEvidence(source)
    questions = [question._replace(job=name, needs_every_run=False) for name in typed or [""]]
    reports = [_investigated(evidence, each) for each in questions]
    selection = Selection(typed, reports, _all_schedules(evidence))
    harmless = {name for report in reports for name in harmless_names(report)}
    is_folded = any(job.omits_runs for report in reports for job in report.jobs)
    wanted = _Answer.of(reports, is_folded)
    del reports  # each trial makes as much again
    pseudonymiser = Pseudonymiser(harmless)
    bundle = _Bundle(evidence, Drafter(selection, pseudonymiser, scratch))
    with showing(harmless):
        header = _header(evidence, typed, selection.words, question.now)
    header["seen"] = [[*key, _without_secrets(found, pseudonymiser)] for key, found in evidence.seen.items()]

    @cache
    def answer_with(restored: frozenset[str]) -> _Answer:
        with Scratch() as own_scratch:
            records, members = bundle.contents(restored, own_scratch)
            return _Answer.of(_diagnosed({**header, "files": records}, members, questions), is_folded)

    trials = min(MOST_TRIALS, _TRIAL_BYTES // max(bundle.size * len(questions), 1))
    restored = needed_shapes(bundle.spare_shapes, answer_with, wanted, trials)
    if answer_with(restored).conclusions != wanted.conclusions:
        header["gaps"].insert(0, _gap_record(Gap(BUNDLE_INDEX, _UNFAITHFUL)))
    records, members = bundle.contents(restored, scratch)
    return {**header, "files": records}, members


class _Answer(NamedTuple):
    outlines: list[int]
    conclusions: list[list[object]]

    @staticmethod
    def of(reports: Sequence[Report], is_folded: bool) -> "_Answer":
        listed = map(with_listed_runs, reports) if is_folded else reports
        return _Answer([*map(outline, listed)], [*map(conclusions, reports)])


class _Bundle:
    """The drafts of all the files."""

    def __init__(self, evidence: WatchedEvidence, drafter: Drafter) -> None:
        self._targets = {file: evidence.resolve(file) for file in evidence.files if file.link is not None}
        self._listed = set(evidence.files)
        files = list(evidence.watched.values())
        for file in files:
            if is_all_recalled(evidence, file):
                file.is_swept = file.is_read_whole = False
            drafter.prefetch(file)
        self._drafts: dict[WatchedFile, Draft] = {file: drafter.draft(file) for file in files}
        self.size = sum(draft.least.blob.size for draft in self._drafts.values())
        self.spare_shapes: Counter[str] = Counter()
        for draft in self._drafts.values():
            self.spare_shapes.update(draft.shapes)

    def contents(self, restored: Set[str], scratch: Scratch) -> tuple[list[Json], dict[str, Blob]]:
        """A record for each file, and the members by name."""
        records: list[Json] = []
        members: dict[str, Blob] = {}
        for file, draft in self._drafts.items():
            holds, blob, covers = draft.excerpt(restored, scratch)
            member = None
            if holds != "nothing":
                member = _member_name(file.source, holds, members)
                members[member] = blob
            target = self._targets.get(file)
            record = {name: getattr(file, name) for name in ("source", "root", "path", "size", *DETAILS)}
            record |= {"target": target and target.source, "listed": file in self._listed}
            records.append(record | {"holds": holds, "member": member, "covers": covers})
        return records, members


def _header(evidence: Evidence, typed: Sequence[str], words: Sequence[str], now: float) -> Json:
    return {
        "version": VERSION,
        "written_by": __version__,
        "written_at": iso(now),
        "read_at": evidence.read_at,
        "filter": {"jobs": [*map(mask, typed)], "words": [*map(mask, words)]},
        "gaps": [*map(_gap_record, evidence.gaps)],
    }


def _without_secrets(value: object, pseudonymiser: Pseudonymiser) -> object:
    if isinstance(value, tuple | list):
        return [_without_secrets(item, pseudonymiser) for item in value]
    return pseudonymiser.text(value) if isinstance(value, str) else value


def _gap_record(gap: Gap) -> Json:
    return {"source": gap.source, "from": gap.start, "to": gap.end, "why": mask(gap.why), "unreadable": gap.unreadable}


def _investigated(evidence: Evidence, question: Question) -> Report:
    """A diagnosis takes a project's files off the list, where the next one and the bundle need them."""
    before = list(evidence.files)
    report = investigate(evidence, question)
    evidence.files = list(dict.fromkeys([*before, *evidence.files]))
    return report


def _diagnosed(index: Json, members: dict[str, Blob], questions: Sequence[Question]) -> list[Report]:
    """The answers that a bundle gives. There are none if a job is not found in it."""
    evidence = Evidence()
    evidence.add(saved_files(index, members.__getitem__, "", evidence))
    try:
        return [_investigated(evidence, question) for question in questions]
    except InputError:
        return []


def _all_schedules(evidence: Evidence) -> list[Schedule]:
    schedules = []
    for root in {file.root for file in evidence.files if file.root is not None}:
        schedules += host_schedules(evidence, root, "", host_facts(evidence, root).cron)
    return schedules


def _member_name(source: str, holds: str, taken: dict[str, Blob]) -> str:
    """Plain enough for `sha256sum -c`, and never what an unpacked file's own name would promise."""
    parts = [re.sub(r"[^\w.@+-]|^\.", "_", part, flags=re.ASCII)[:100] for part in source.split("/") if part]
    name = "/".join(["files", *parts[-20:]]) + ("" if holds == "whole" else ".jsonl")
    while name in taken:
        name += "_"
    return name
