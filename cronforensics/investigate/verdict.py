"""From one job's history to its report."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, islice, pairwise
from typing import NamedTuple, TypeGuard

from cronforensics.investigate.question import Question
from cronforensics.investigate.reservations import is_a_doubtful_job, reservation_about, second_daemon
from cronforensics.model.causes import Cause
from cronforensics.model.conditions import Condition, Down, Invalid, Stopped
from cronforensics.model.facts import Basis, Gap
from cronforensics.model.history import JobHistory, Moment, Step
from cronforensics.model.instants import ALWAYS, DAY, FOREVER, HOUR, MINUTE, Instant, Span, clock_text
from cronforensics.model.report import JobReport, Verdict
from cronforensics.model.schedule import Harm, Schedule
from cronforensics.model.spans import covers
from cronforensics.model.streaks import SlotResults, SlotState, Streak
from cronforensics.model.words import counted
from cronforensics.model.zones import UTC_ZONE, Zone
from cronforensics.rules.catalog import Explanation
from cronforensics.rules.earlier_schedules import earlier_schedules
from cronforensics.rules.explaining import explain_all
from cronforensics.rules.findings import findings_of
from cronforensics.schedulers.replay import fires
from cronforensics.slots.lasting_notices import with_lasting_notices_joined
from cronforensics.slots.planning import ZoneRules, plans_of
from cronforensics.slots.plans import Origin, Plans
from cronforensics.slots.records import SlotRecord
from cronforensics.slots.replaying import candidates
from cronforensics.slots.steady import doubtful_spans
from cronforensics.slots.tally import Tally

_WITHHELD = "Only the rhythm of some lines suggests a job, and they do not keep to it. If it is one, ask `diagnose`."
_UPCOMING = 5
_STEADY_GAPS = 10
_RUNS_BY_THE_CLOCK = 3
_A_BURST = 5  # minutes
_ON_THE_MINUTE = 5  # seconds
_MAX_GAPS = 20
_BEGIN_AT_A_LAST_SIGN = (Down.HOST_LOST, Down.CRON_RESTARTED, Down.CRON_SILENT, Down.SCHEDULER_RESTARTED)


class Judgement(NamedTuple):
    report: JobReport
    gaps: list[Gap]
    worth_a_closer_look: list[Span]  # where lines that the search passed over could change the answer
    doubts: Iterable[Span]  # where folded lines could


def judge(history: JobHistory, question: Question, rules: ZoneRules) -> Judgement | None:
    """None for what a scan came upon that is no scheduled job."""
    plans = plans_of(history, question.intent, rules)
    if not question.job and not _is_scheduled(history, plans):
        return None
    seen = _extent(history)
    window = _window(question.window if question.job else _until_retired(history, question.window), seen)
    judged_plans = plans if window else plans._replace(intended=[])  # without a window there are no slots
    history = with_lasting_notices_joined(history, judged_plans, window or question.window)
    tally_of = partial(Tally, history, by_name=bool(question.job), is_window_asked=question.window != ALWAYS)
    tally = tally_of(judged_plans, window or question.window)
    explanations = explain_all(tally)
    if earlier := list(earlier_schedules(tally, explanations)):
        tally = tally_of(plans, tally.window, earlier)
        explanations = explain_all(tally)

    is_withheld = bool(explanations) and not question.job and is_a_doubtful_job(tally)
    if is_withheld:
        tally, explanations = tally_of(plans._replace(intended=[]), tally.window), []

    zone = _zone(history, plans)
    records = [record for record in tally.records if _is_reported(record, tally.window, question)]
    runs = tuple(run for run in history.runs if tally.window.holds(run.at))
    evidence_ends = min(seen.end, question.window.end) if seen else question.now
    verdict = "faulty" if explanations else _without_findings({record.state for record in records}, has_runs=bool(runs))
    all_ran = not explanations and any(record.state == "ok" for record in records)
    reservation = reservation_about(tally, question.window) if all_ran else ""
    report = JobReport(
        job=history.name,
        verdict="partly-seen" if reservation else verdict,
        zone=zone,
        host_zones={name: host.zone for name, host in history.hosts.items() if host.zone},
        schedules=tuple(history.schedules) or tuple(plan.schedule for plan in plans.intended),
        slots=SlotResults(_streaks(records)),
        runs=runs,
        findings=tuple(findings_of(history.name, explanations, evidence_ends)),
        moments=_moments(tally, zone, window) if window else (),
        notes=tuple(
            dict.fromkeys([*history.notes, *plans.notes, *([_WITHHELD] if is_withheld else _notes(tally, zone))])
        ),
        upcoming=_upcoming(plans, question.now) if verdict == "unseen" else (),
        reservation=reservation,
    )
    gaps = [*history.gaps, *islice(_unseen_slots(report, history), _MAX_GAPS)]
    verdicts = {found.case.anomaly: found.verdict for found in explanations}
    return Judgement(report, gaps, list(_open_questions(explanations)), doubtful_spans(tally, verdicts))


def _streaks(records: list[SlotRecord]) -> Iterator[Streak]:
    for (state, has_runs, is_range), row in groupby(records, lambda one: (one.state, bool(one.runs), bool(one.range))):
        if is_range:
            yield from (Streak(state, record.range, runs_each=record.runs_each) for record in row)
            continue
        alike = list(row)
        runs = [tuple(record.runs) for record in alike] if has_runs else []
        yield Streak(state, [record.slot for record in alike], runs)


def _is_scheduled(history: JobHistory, plans: Plans) -> bool:
    """Any program may log that it starts something. A job has a schedule, a scheduler, a rhythm or a queue's ids."""
    if history.schedules or history.scheduler or any(run.id and run.link for run in history.runs):
        return True
    if any(isinstance(condition.kind, Invalid) for condition in history.conditions):
        return True  # a scheduler refused it
    if not plans.intended or plans.intended[0].origin is not Origin.RHYTHM:
        return bool(plans.intended)
    if any(span.end - span.start >= _STEADY_GAPS * HOUR for span in history.steady):
        return True  # it has that many like gaps, though its runs are not on record
    # A burst of lines at a boot or an install has a rhythm too, for a minute or two.
    minutes = sorted({run.at // MINUTE for run in history.runs})
    by_the_clock = {run.at // MINUTE for run in history.runs if run.at % MINUTE < _ON_THE_MINUTE}
    if len(by_the_clock) >= max(_RUNS_BY_THE_CLOCK, len(minutes) / 2) and minutes[-1] - minutes[0] > _A_BURST:
        return True
    steady = Counter(later - minute for minute, later in pairwise(minutes)).most_common(1)
    return any(count >= _STEADY_GAPS or (count > 1 and gap * MINUTE >= HOUR) for gap, count in steady)


def _until_retired(history: JobHistory, asked: Span) -> Span:
    """Nobody misses a job whose line was taken out, unless they ask for it by name."""
    removals = [condition.span.start for condition in history.conditions if condition.kind is Stopped.LINE_REMOVED]
    return Span(asked.start, min([asked.end, *removals]))


def _without_findings(states: set[SlotState], *, has_runs: bool) -> Verdict:
    if not has_runs and "ok" not in states:
        return "unseen"
    return "partly-seen" if not states or "unseen" in states else "healthy"


def _zone(history: JobHistory, plans: Plans) -> Zone:
    if plans.intended:
        return plans.intended[0].zone
    return next((host.zone for host in history.hosts.values() if host.zone), UTC_ZONE)


def _is_reported(record: SlotRecord, window: Span, question: Question) -> bool:
    """Where no window was asked for, a last slot whose time is not up is left out, since it would always be unseen."""
    if record.state == "unseen":
        return window.holds(record.slot.at) and (question.window != ALWAYS or record.closes <= window.end)
    return window.holds(record.slot.at) or any(window.holds(run.at) for run in record.runs)


def _extent(history: JobHistory) -> Span | None:
    """From the first to the last moment of which the evidence says anything."""
    edges = [at for span in history.in_sight for at in span if abs(at) < FOREVER]
    edges += [run.at for run in history.runs]
    return Span(min(edges) - MINUTE, max(edges)) if edges else None


def _window(asked: Span, seen: Span | None) -> Span | None:
    """What was asked, with an open end closed by the evidence."""
    start, end = asked
    if seen and start == -FOREVER:
        start = seen.start
    if seen and end == FOREVER:
        end = seen.end
    return Span(start, max(start, end)) if start > -FOREVER and end < FOREVER else None


def _open_questions(explanations: list[Explanation]) -> Iterator[Span]:
    """The first anomaly of each row that has no cause, or whose outage or step may be shorter than it seems."""
    for (_, cause), row in groupby(explanations, lambda found: (found.case.symptom, found.cause)):
        first = next(row)
        facts = first.best.hypothesis.rests_on
        start_is_open = any(isinstance(fact, Condition) and fact.kind in _BEGIN_AT_A_LAST_SIGN for fact in facts)
        if first.case.anomaly.obstacles:
            continue
        if cause is Cause.UNKNOWN or (cause is Cause.DOWNTIME and start_is_open):
            yield first.case.span
        # Such a step is measured from the last line that was read, and others may lie between.
        yield from (Span(fact.after, fact.after) for fact in facts if _is_a_loose_step_forward(fact))


def _is_a_loose_step_forward(fact: object) -> TypeGuard[Step]:
    return isinstance(fact, Step) and not fact.exact and fact.size > 0


def _notes(tally: Tally, zone: Zone) -> Iterator[str]:
    if tally.earlier:
        edited = zone.text(max(earlier.span.end for earlier in tally.earlier))
        yield f"Before {edited} it may have had another schedule or none, so those times are not judged."
        minutes = Counter(run.at // MINUTE for run in tally.without_slot if tally.window.holds(run.at))
        if doubled := [minute for minute, starts in minutes.items() if starts > 1]:
            yield f"In that time it began more than once a minute, as on {zone.text(doubled[0] * MINUTE)}."
    if absorbed := [run for run in tally.history.absorbed if tally.window.holds(run.at)]:
        yield f"A guard turned away {counted(len(absorbed), 'further firing')}, as at {absorbed[0].citations[0].place}."
    if tally.history.runs and (listed := second_daemon(tally.history)):
        yield f"{listed}."
    if not tally.plans.intended and len(tally.history.runs) > 1:
        yield "No schedule is known and the runs show no rhythm, so only repeats are looked for; see --schedule."


def _moments(tally: Tally, zone: Zone, window: Span) -> tuple[Moment, ...]:
    """What happened around the runs: boots, restarts, steps, changes of the clocks, and edits."""
    history = tally.history
    moments = [moment for host in history.hosts.values() for moment in host.moments]
    if history.schedules and all(schedule.unit for schedule in history.schedules):
        moments = [moment for moment in moments if moment.kind not in ("start", "stop")]  # those are cron's
    host = next(iter(history.hosts), "")
    derived = []
    for change in zone.transitions(*window):
        before, after = clock_text(change.at + change.before), clock_text(change.at + change.after)
        derived.append(Moment(change.at, host, "dst", f"{zone.name} goes from {before} to {after}", None, change.shift))
    for _, edit in tally.earlier:
        edited_host = edit.schedule.host if edit.schedule else host
        derived.append(Moment(edit.at, edited_host, "edit", "schedule edited", next(iter(edit.witnesses), None)))
    logged = {moment.at for moment in moments}
    moments += [moment for moment in derived if moment.at not in logged]
    shown = Span(window.start - DAY, window.end)
    return tuple(sorted((moment for moment in moments if shown.holds(moment.at)), key=lambda moment: moment.at))


def _upcoming(plans: Plans, now: Instant) -> tuple[Instant, ...]:
    times = []
    for plan in plans.configured:
        if plan.expression.on_calendar and not _is_dead(plan.schedule):
            coming = fires(plan.expression, candidates(plan)[0], plan.zone, now, FOREVER)
            times += [fire.at for fire in islice(coming, _UPCOMING)]
    return tuple(sorted(times)[:_UPCOMING])


def _is_dead(schedule: Schedule) -> bool:
    fatal = (Harm.REFUSED, Harm.SWITCHED_OFF)
    return any(defect.basis is Basis.STATED and defect.harm in fatal for defect in schedule.defects)


def _unseen_slots(report: JobReport, history: JobHistory) -> Iterator[Gap]:
    """A gap for each row of unseen slots that no named gap explains."""
    named = [Span(gap.start, gap.end) for gap in history.gaps if gap.start is not None and gap.end is not None]
    for row in report.slots.rows("unseen"):
        if not covers(named, Span(row[0].at, row[-1].at)):
            slots = counted(len(row), "slot") if len(row) > 1 else "a slot"
            yield Gap(report.job, f"nothing in the evidence would show a run in {slots}", row[0].at, row[-1].at)
