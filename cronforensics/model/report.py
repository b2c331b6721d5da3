"""The answer, as renderers receive it. Nothing in it is masked yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cronforensics.model.causes import Cause, Confidence
from cronforensics.model.facts import Citation, Fix, Gap, Symptom
from cronforensics.model.history import Moment, Run
from cronforensics.model.instants import Instant, Span
from cronforensics.model.schedule import Schedule, Slot
from cronforensics.model.streaks import SlotResults
from cronforensics.model.zones import Zone

Verdict = Literal["faulty", "healthy", "partly-seen", "unseen"]
Severity = Literal["error", "warning", "note"]

LISTED_RUNS = 500  # the first and last of a diagnosis or a finding, half each


class Remark(NamedTuple):
    cause: Cause
    title: str  # the cause in a few words
    why: str
    could_decide: bool = True  # False for a cause that was not checked, but would not change the answer


class Recurrence(NamedTuple):
    """When it will happen again; `at` is None where no date can be given."""

    at: Instant | None
    text: str


class LineGroup(NamedTuple):
    """Lines of one shape that name a job. `first` and `last` are None where none has a stamp."""

    lines: int
    first: Instant | None
    last: Instant | None
    example: Citation
    meaning: str = ""  # of a daemon's message that is no fault


class Hazard(NamedTuple):
    """One finding of lint."""

    path: str
    line: int
    rule: str
    severity: Severity
    message: str
    fix: Fix | None = None
    quote: str = ""


@dataclass(frozen=True, slots=True)
class Finding:
    """Slots in a row with one symptom and one cause. Without a schedule there are no slots, and maybe no runs."""

    job: str
    symptom: Symptom
    cause: Cause
    confidence: Confidence
    summary: str  # what happened, without the cause: "daily-rollup ran twice on Sun 25 Oct 2026"
    headline: str  # why, in a few of the user's own words: "the same line is in two crontabs"
    title: str  # the kind of cause: "a second scheduler"
    meaning: str  # the kind of cause in one sentence, for a reader who does not know schedulers
    mechanism: str  # why, in a sentence or three
    slots: Sequence[Slot]
    runs: tuple[Run, ...]
    evidence: tuple[Citation, ...]
    contributing: tuple[Remark, ...] = ()
    ruled_out: tuple[Remark, ...] = ()
    not_checked: tuple[Remark, ...] = ()  # for an unknown cause, the candidates
    checks: tuple[str, ...] = ()  # commands that would decide
    fixes: tuple[Fix, ...] = ()  # for this trigger
    guard: Fix | None = None  # for the job itself: its `once` line
    recurrence: Recurrence | None = None
    proof: tuple[Citation, ...] = ()  # the most telling of the evidence, the best first
    aftermath: str = ""  # whether the work got done in the end
    turning_points: tuple[Moment, ...] = ()  # the edits and outages that it goes back to
    runs_left_out: int = 0  # of `runs`, which always has the first and last; they are those of steady streaks

    @property
    def run_count(self) -> int:
        return len(self.runs) + self.runs_left_out


@dataclass(frozen=True, slots=True)
class JobReport:
    job: str  # unique within a report
    verdict: Verdict
    zone: Zone  # the one that its slots are labelled in
    host_zones: dict[str, Zone]
    schedules: tuple[Schedule, ...]
    slots: SlotResults
    runs: tuple[Run, ...]
    findings: tuple[Finding, ...]
    moments: tuple[Moment, ...] = ()
    notes: tuple[str, ...] = ()
    upcoming: tuple[Instant, ...] = ()  # its next fires, where there is a schedule and no log
    reservation: str = ""  # why a job whose slots all had their run is not called healthy
    # The next three are set where there is no finding, and no slot could be judged.
    lines: tuple[LineGroup, ...] = ()
    lacks: tuple[str, ...] = ()  # of `stamps`, `log`, `schedule` and `zone`, the most needed first
    next_step: Fix | None = None

    @property
    def run_count(self) -> int:
        """`runs` leaves out those of steady streaks."""
        return len(self.runs) + sum(streak.run_count for streak in self.slots.streaks if streak.is_steady)

    @property
    def omits_runs(self) -> bool:
        return self.run_count > len(self.runs)


@dataclass(frozen=True, slots=True)
class Report:
    command: Literal["diagnose", "scan"]
    window: Span
    jobs: tuple[JobReport, ...]  # worst first
    hazards: tuple[Hazard, ...] = ()
    gaps: tuple[Gap, ...] = ()
    assumptions: tuple[str, ...] = ()
    invocation: str = ""  # the command line that reproduces it
    checksums: tuple[tuple[str, str], ...] = ()  # source and SHA-256; filled for documents only
    asides: frozenset[str | Gap | Hazard] = frozenset()  # notes, assumptions and so on that could not change the answer
