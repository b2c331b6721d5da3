"""Daylight saving repeated or removed the local time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from cronforensics.fixes.clock_changes import dst_fix
from cronforensics.history.clock.zone_guesses import zones_changing_at
from cronforensics.model.causes import Cause
from cronforensics.model.facts import Basis, Citation, Fix, Symptom
from cronforensics.model.instants import DAY, HOUR, MINUTE, Instant, clock_text, day_text, iso
from cronforensics.model.report import Recurrence
from cronforensics.model.zones import UTC_ZONE, Transition, Zone, find_zone
from cronforensics.rules.case import Case
from cronforensics.rules.rule import ANY_SYMPTOM, Exclusion, Hypothesis, Rule, RuledOut, Unchecked
from cronforensics.rules.targets import target_for
from cronforensics.rules.wording import Words
from cronforensics.schedulers.changes import effects
from cronforensics.schedulers.words import joined
from cronforensics.slots.plans import NEAR_A_CHANGE, Plan
from cronforensics.slots.prediction import WallClockShift
from cronforensics.slots.records import SlotRecord

_SAME_SECOND = 30  # seconds by which the runs of two passes may differ on the wall clock
_NEXT_CHANGE_WITHIN = 400 * DAY


def propose(case: Case) -> Iterator[Hypothesis]:
    yield from in_an_unnamed_zone(case)
    plan, record, near = case.plan, case.record, _change_near(case)
    if not (near and plan and record and plan.expression.on_calendar and case.has_one_source):
        return
    zone, change = near
    label = record.slot.label if record.plan.zone is zone else zone.wall(record.slot.at)
    # Laravel also starts a job of the hour after the repeated one in both passes, an hour early by the clock.
    is_drawn_in = len(zone.instants(label)) == 1
    if is_drawn_in and not (case.symptom is Symptom.DUPLICATE and len(zone.instants(label - HOUR)) == 2):
        return
    shift = WallClockShift(change.at, Basis.stated_if(_has_rules(zone, plan)))
    is_replayed = case.is_given_by([shift])
    if not is_replayed and (is_drawn_in or not _looks_like_it(case, record, change)):
        return

    way, fate = ("back", "came twice") if change.shift < 0 else ("forward", "did not exist")
    readings = f"from {clock_text(change.at + change.before)} to {clock_text(change.at + change.after)}"
    restart = _restart(case, change)
    what = f"{clock_text(label - HOUR if is_drawn_in else label)} {fate}"
    why = f"{zone.name} went {way} {readings}, so {what}."
    if is_drawn_in:
        why += f" Laravel, in an application with this zone, takes both for {clock_text(label)} as well."
    elif is_replayed:
        why += f" {_behaviour(case, record, plan, was_restarted=restart is not None)}"
    fix = dst_fix(target_for(plan, change.at - 2 * NEAR_A_CHANGE)._replace(zone=plan.zone))
    words = Words(f"daylight saving, so {what}", why, (fix,))
    rules = Citation("zone rules", None, None, f"{zone.name} changes at {iso(change.at)}")
    named = plan.schedule.zone_citation if plan.own_zone else plan.host_zone_citation
    cited = tuple(filter(None, (rules, named, restart)))
    yield Hypothesis((shift,), words, cited, lines_needed=2 if restart else 0)  # the runs' own stamps show the change


def _has_rules(zone: Zone, plan: Plan) -> bool:
    """As against being pieced together from a log's offsets, which also differ where two programs write to it."""
    return plan.own_zone or plan.host_zone_citation is not None or find_zone(zone.name) is not None


def _change_near(case: Case) -> tuple[Zone, Transition] | None:
    """A change of the clocks that night. Under cronie's CRON_TZ the host's changes matter too."""
    plan = case.plan
    if plan is None:
        return None
    zones = [plan.zone]
    if plan.host and plan.host.zone and plan.schedule.scheduler == "cronie":
        zones.append(plan.host.zone)
    set_by_hand = {moment.at for moment, _, _ in plan.host.zone_changes} if plan.host else set()
    for zone in zones:
        for change in zone.transitions(case.at - NEAR_A_CHANGE, case.at + NEAR_A_CHANGE):
            if change.at not in set_by_hand:
                return zone, change
    return None


def in_an_unnamed_zone(case: Case) -> Iterator[Hypothesis]:
    """Stamps that were read as UTC for want of a zone may be local ones that some zone repeated or skipped."""
    zone_is_known = (case.plan and not case.plan.zone_is_assumed) or (case.host and case.host.zone)
    if zone_is_known or case.zone is not UTC_ZONE or case.symptom not in (Symptom.DUPLICATE, Symptom.MISSING):
        return
    if len({run.starter for run in case.runs}) > 1 or case.length > 2 * MINUTE:
        return
    if _outlasts_any_change(case):
        return
    passes, fate = (2, "came twice") if case.symptom is Symptom.DUPLICATE else (0, "did not exist")
    if zones := zones_changing_at(case.at, passes):
        what = f"{clock_text(case.at // MINUTE * MINUTE)} {fate}"
        why = f"No zone is known, but {what} on that date in {joined([zone.name for zone in zones[:2]])}, among others."
        fix = Fix("Give the job's zone with --tz to settle it.")
        yield Hypothesis((), Words(f"daylight saving, so {what}", why, (fix,)), ())


def _outlasts_any_change(case: Case) -> bool:
    """Whether the job fares the same further off than daylight saving reaches."""
    records = case.tally.records
    before = bisect_right(records, case.at - NEAR_A_CHANGE, key=lambda record: record.slot.at)
    after = bisect_left(records, case.at + NEAR_A_CHANGE, key=lambda record: record.slots[-1].at)
    states = {record.state for record in (*records[max(before - 1, 0) : before], *records[after : after + 1])}
    return case.record is not None and case.record.state in states


def _looks_like_it(case: Case, record: SlotRecord, change: Transition) -> bool:
    """Whether the runs are what some scheduler would do, though not what this one's model does."""
    if case.symptom is Symptom.DUPLICATE:
        first, last = case.runs[0].at, case.runs[-1].at
        return record.is_on_time(first) and abs(last - first + change.shift) < _SAME_SECOND
    return change.shift > 0 and all(abs(run.at - change.at) <= change.shift + MINUTE for run in case.runs)


def _restart(case: Case, change: Transition) -> Citation | None:
    if case.symptom is not Symptom.DUPLICATE or case.host is None:
        return None
    for moment in case.host.moments:
        if moment.kind in ("start", "boot") and moment.citation and change.at <= moment.at <= case.runs[-1].at:
            return moment.citation.noted("the scheduler starts anew in the second pass")
    return None


def _behaviour(case: Case, record: SlotRecord, plan: Plan, *, was_restarted: bool) -> str:
    if case.symptom is Symptom.DUPLICATE:
        does = "fires on both"
    elif case.symptom is Symptom.SHIFTED:
        does = "makes the run up at another time"
    else:
        does = "fires in only one of the two passes" if record.slot.passes else "does not make the run up"
    if plan.scheduler is None:
        return f"The scheduler is not known; one that {does} gives these runs."
    if was_restarted and plan.scheduler.repeated == "first":
        return f"{plan.title} would have fired once, but it was restarted in between and forgot the first run."
    if plan.scheduler.engine != "vixie" or case.symptom is Symptom.SHIFTED:
        return f"{plan.title} {does}."
    if plan.own_zone:
        return f"{plan.title} guards only against changes of the host's own zone, so under CRON_TZ it {does}."
    return f"The * in its minute or hour makes this a wildcard job, for which {plan.title} {does}."


def exclude(case: Case) -> Exclusion:
    plan = case.plan
    if plan is None:
        return None
    if _change_near(case):
        return RuledOut("the clocks changed that night, but the replay of that change does not give these runs")
    if plan.zone_is_assumed:
        return Unchecked("the job's zone is not in the evidence; see --tz", "timedatectl")
    if plan.zone is UTC_ZONE:
        return RuledOut("UTC has no daylight saving")
    return RuledOut(f"{plan.zone.name} did not change then")


def recurrence(case: Case, after: Instant) -> Recurrence | None:
    plan = case.plan
    if plan is None:
        return None
    if plan.scheduler is None:
        for change in plan.zone.transitions(after, after + _NEXT_CHANGE_WITHIN):
            return Recurrence(change.at, f"{plan.zone.text(change.at)}: the clocks change again.")
        return None
    for effect in effects(plan.expression, plan.scheduler, plan.zone, after, host_zone=plan.other_host_zone):
        label = effect.slot.label
        fate = {0: "does not exist", 2: "comes twice"}.get(len(effect.slot.passes), "is next to a change of the clocks")
        result = {"doubled": f"run {effect.how_often}", "skipped": "miss a run", "moved": "run at another time"}
        outcome = f"this job will {result[effect.kind]}" + (f" under {effect.only_under}" if effect.only_under else "")
        return Recurrence(effect.slot.at, f"{day_text(label)}: {clock_text(label)} {fate}, and {outcome}.")
    return None


RULE = Rule(
    Cause.DST,
    ANY_SYMPTOM,
    "daylight saving",
    "The clocks changed for daylight saving, and the job is scheduled by the local clock.",
    {},
    propose,
    exclude,
    recurrence,
)
