"""Turns explanations into findings. Slots in a row with one symptom and one cause are one finding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from shlex import quote

from cronforensics.model.causes import Cause, Confidence
from cronforensics.model.facts import Citation, Symptom
from cronforensics.model.history import Run
from cronforensics.model.instants import FOREVER, MINUTE, Instant
from cronforensics.model.report import Finding, Remark
from cronforensics.model.schedule import Slot
from cronforensics.model.sequences import Chain
from cronforensics.rules.aftermath import aftermath_of
from cronforensics.rules.case import Case
from cronforensics.rules.catalog import Explanation, rules_for
from cronforensics.rules.doubts import doubts_about
from cronforensics.rules.fix_plan import with_one_plan
from cronforensics.rules.grade import Support
from cronforensics.rules.notices import causes_reported
from cronforensics.rules.proof import proof_of, turning_points
from cronforensics.rules.rule import Rule, RuledOut, Unchecked
from cronforensics.rules.summaries import summary_of
from cronforensics.slots.plans import Origin
from cronforensics.slots.prediction import needs_the_model
from cronforensics.slots.records import SlotRecord

MAX_EVIDENCE = 12
_MOST_READ = 200  # of a finding's slots, in looking for different reasons; no more than are kept unfolded
_ONE_START = 2 * MINUTE
_MOST_REASONS = 3
_MOST_RUNS_QUOTED = 3  # and the last
_DONE_ON_A_LIVE_HOST = ("pgrep ", "journalctl ", "sudo cronforensics diagnose ")


def findings_of(name: str, explanations: Sequence[Explanation], after: Instant) -> list[Finding]:
    """`after` is the end of the evidence, from which a recurrence is counted."""
    rows = sorted(_in_a_row(explanations), key=lambda row: row[0].case.at)
    return with_one_plan([_finding(name, row, after) for row in rows], [_lead(row) for row in rows], after)


def _lead(row: list[Explanation]) -> Explanation:
    """The best supported. Of those, the one that accounts for most slots: the long outage, not the restart before."""
    return max(row, key=lambda found: (found.best.support, len(found.case.record.slots) if found.case.record else 0))


def _in_a_row(explanations: Sequence[Explanation]) -> Iterator[list[Explanation]]:
    if not explanations:
        return
    place = {record: index for index, record in enumerate(explanations[0].case.tally.records)}

    def are_neighbours(one: Case, other: Case) -> bool:
        if one.record is None or other.record is None:
            return one.symptom is Symptom.FAILED and one.record is other.record
        return place[other.record] - place[one.records[-1]] <= 1

    rows: dict[tuple[Symptom, Cause], list[Explanation]] = defaultdict(list)
    for found in explanations:
        key = found.case.symptom, found.cause
        if rows[key] and not are_neighbours(rows[key][-1].case, found.case):
            yield rows.pop(key)
        rows[key].append(found)
    yield from rows.values()


def _finding(name: str, row: list[Explanation], after: Instant) -> Finding:
    """It is told by its best supported slot, and is as sure as its weakest."""
    lead = _lead(row)
    case, rule, words = lead.case, lead.best.rule, lead.best.hypothesis.words
    confidence = next(
        (found.confidence for found in row if found.confidence is not Confidence.CONFIRMED), lead.confidence
    )
    contributing = {
        other.rule.cause: Remark(other.rule.cause, other.hypothesis.words.headline, other.hypothesis.words.why)
        for found in row[:_MOST_READ]
        for other in found.contributing
    }
    others = [other for other in rules_for(case) if other is not rule and other.cause not in contributing]
    ruled_out, not_checked, checks = _exclusions(name, others, lead, confidence)
    evidence = _evidence(row)
    return Finding(
        job=name,
        symptom=case.symptom,
        cause=rule.cause,
        confidence=confidence,
        summary=summary_of(name, [found.case for found in row]),
        headline=words.headline,
        title=rule.title,
        meaning=rule.meaning,
        mechanism=" ".join([words.why, *_caveats(lead, row[-1])]),
        slots=_slots([found.case for found in row]),
        runs=tuple(dict.fromkeys(run for found in row for run in found.case.runs)),
        runs_left_out=_runs_left_out([found.case for found in row]),
        evidence=evidence,
        contributing=tuple(contributing.values()),
        ruled_out=tuple(ruled_out),
        not_checked=tuple(not_checked),
        checks=() if confidence is Confidence.CONFIRMED else tuple(case.history.checks or filter(None, checks)),
        fixes=words.fixes,
        recurrence=rule.recurrence(row[-1].case, after),
        proof=proof_of(lead, evidence),
        aftermath=aftermath_of([found.case for found in row]),
        turning_points=tuple(turning_points(row[0])),
    )


def _exclusions(
    name: str, others: Sequence[Rule], lead: Explanation, confidence: Confidence
) -> tuple[list[Remark], list[Remark], list[str]]:
    """The causes that are ruled out, those that could not be checked, and the commands that would check them."""
    ruled_out, not_checked, checks = [], [], []
    for other in others:
        exclusion = other.exclude(lead.case)
        if isinstance(exclusion, RuledOut):
            ruled_out.append(Remark(other.cause, other.title, exclusion.why))
        elif isinstance(exclusion, Unchecked):
            could_decide = confidence is not Confidence.CONFIRMED and _is_rival(other.cause, lead)
            not_checked.append(Remark(other.cause, other.title, exclusion.why, could_decide))
            checks.append(_still_to_run(exclusion.check, lead.case).replace("JOB", quote(name.split(" ")[0])))
    return ruled_out, not_checked, checks


def _is_rival(cause: Cause, lead: Explanation) -> bool:
    """A cause with witnesses of its own stands whatever else happened, unless a notice may point elsewhere."""
    return not lead.is_witnessed or cause in causes_reported(lead.case)


def _slots(cases: Sequence[Case]) -> Sequence[Slot]:
    if cases[0].record:
        records = dict.fromkeys(record for case in cases for record in case.records)
        return Chain(record.slots for record in records)
    return tuple(dict.fromkeys(slot for case in cases for slot in _reported_slots(case)))


def _runs_left_out(cases: Sequence[Case]) -> int:
    """Those of the steady ranges in which its faults are repeated."""
    alike: dict[SlotRecord, set[Run]] = defaultdict(set)
    for case in cases:
        if case.anomaly.repeated_in:
            alike[case.anomaly.repeated_in].update(case.runs)
    return sum(len(steady.slots) * len(runs) for steady, runs in alike.items())


def _reported_slots(case: Case) -> tuple[Slot, ...]:
    """Without a schedule, a line that says a start came to nothing still shows the minute in which one was due."""
    dated = [notice.span for notice in case.notices if notice.proves_absence and notice.span.end < FOREVER]
    minutes = sorted({span.end // MINUTE * MINUTE for span in dated if span.end - span.start <= _ONE_START})
    return tuple(Slot(at, case.zone.wall(at), (at,)) for at in minutes)


def _still_to_run(check: str, case: Case) -> str:
    """Without the commands whose output a look at a live host has had already."""
    if not case.history.host_is_live:
        return check
    return "; ".join(command for command in check.split("; ") if not command.startswith(_DONE_ON_A_LIVE_HOST))


def _caveats(lead: Explanation, last: Explanation) -> Iterator[str]:
    """Why it is not confirmed. The end of the evidence bears on the `last` slot of a row."""
    is_replayable = lead.case.record is not None and needs_the_model(lead.best.hypothesis.rests_on)
    if lead.best.support is Support.WITNESSED and is_replayable:
        yield "The scheduler's model does not give exactly these runs."
    if last.best.support is Support.REPLAYED:
        yield from (doubt.value for doubt in doubts_about(last.best.hypothesis, last.case))


def _evidence(row: list[Explanation]) -> tuple[Citation, ...]:
    """The schedule, the witnesses of the cause, what was reported of the slot, and the runs."""
    case = row[0].case
    cited: list[Citation] = []
    if case.plan and case.plan.origin is Origin.EVIDENCE and not case.anomaly.is_echo:
        cited.append(case.plan.schedule.citation)
    by_reason: dict[str, tuple[Citation, ...]] = {}
    for found in row[:_MOST_READ]:
        by_reason.setdefault(found.best.hypothesis.words.why, found.best.hypothesis.citations)
    for citations in list(by_reason.values())[:_MOST_REASONS]:
        cited += citations
    for other in row[0].contributing:
        cited += other.hypothesis.citations
    for notice in case.notices:
        cited += notice.witnesses
    for run in (*case.runs[:_MOST_RUNS_QUOTED], *case.runs[-1:]):
        cited.append(run.citations[0])
    if not case.runs:
        notes = ("the last run before", "the next run")
        cited += [run.citations[0].noted(note) for run, note in zip(case.neighbours, notes, strict=True) if run]
    return _distinct(cited)


def _distinct(citations: Iterable[Citation]) -> tuple[Citation, ...]:
    """Each line once, with the first note that it was given."""
    kept: dict[Citation, Citation] = {}
    for cited in citations:
        line = cited.noted("") if cited.quote else cited
        if line not in kept or not kept[line].note:
            kept[line] = cited
    return tuple(kept.values())[:MAX_EVIDENCE]
