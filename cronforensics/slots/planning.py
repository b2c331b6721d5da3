"""Makes a job's plans from what the user says, the schedules in the evidence, and its runs."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from cronforensics.model.conditions import Down
from cronforensics.model.facts import Citation
from cronforensics.model.history import HostHistory, JobHistory, Run
from cronforensics.model.instants import FOREVER, HOUR, MINUTE, Instant, Span
from cronforensics.model.schedule import Schedule
from cronforensics.model.zones import UTC_ZONE, Zone, find_zone, fixed_zone
from cronforensics.schedulers.expression import Expression
from cronforensics.schedulers.grammar import parse_any, parse_as_meant
from cronforensics.schedulers.table import SCHEDULERS
from cronforensics.slots.plans import HALF_YEAR, JITTER, NEAR_A_CHANGE, ON_TIME, Intent, Origin, Plan, Plans
from cronforensics.slots.rhythm import Rhythm, are_slots_between, rhythm_of

_RUNS_SAMPLED = 2000
_SHOW_AN_OFFSET = 2  # runs, where no zone in the evidence has it
_OFFSETS = sorted((*range(-12 * HOUR, 15 * HOUR, HOUR), 5 * HOUR + 30 * MINUTE, 9 * HOUR + 30 * MINUTE), key=abs)
_NEARLY_ALL = 0.9  # the share of runs that must fit a zone for it to be the one in use
_BORNE_OUT = 1 / 3  # the share of a job's runs that must fit a scan's --schedule for it to be that job's

ZoneRules = Callable[[Zone], Zone]
"""Gives a named zone's rules as the hosts knew them."""


def plans_of(history: JobHistory, intent: Intent, rules: ZoneRules) -> Plans:
    """The user's word comes first, then the schedules in the evidence, then the rhythm of the runs."""
    intent = intent._replace(zone=intent.zone and rules(intent.zone))
    notes: list[str] = []
    read = (_configured(schedule, history, intent, rules, notes) for schedule in history.schedules)
    configured = [plan for plan in read if plan]
    if intent.for_any_job and (history.schedules or not _is_borne_out(history, intent)):
        intent = intent._replace(expression=None)

    if intent.expression and configured:
        asked = _stand_in(history, intent, intent.expression, Origin.ASKED, configured[0].zone)
        asked = replace(asked, grace=max(plan.grace for plan in configured), scheduler=configured[0].scheduler)
        return Plans(configured, [asked], notes)
    if intent.expression:
        asked = _stand_in(history, intent, intent.expression, Origin.ASKED)
        return Plans([_in_likeliest_zone(asked, history, intent)], [asked], notes)
    if configured:
        intended = [_as_intended(plan, intent) for plan in configured]
        return Plans([_in_likeliest_zone(plan, history, intent) for plan in configured], intended, notes)
    if not history.schedules and (plan := _from_rhythm(history, intent)):
        suggested = f"`{plan.schedule.expression}` in {plan.zone.name}"
        notes.append(f"No schedule is in the evidence. The runs suggest {suggested}; see --schedule.")
        return Plans([plan], [plan], notes)
    return Plans([], [], notes)


def _from_rhythm(history: JobHistory, intent: Intent) -> Plan | None:
    if not history.runs:
        return None
    known_zones = [zone for zone in (intent.zone, _host_zone(history), intent.log_zone) if zone]
    host = _main_host(history)
    # On a host that left UTC, runs fit UTC only because most of them came before that.
    zones = known_zones if known_zones and host and host.zone_changes else [*known_zones, UTC_ZONE]
    rhythm = _rhythm_in(history, zones, to_the_second=False)
    is_by_minutes = rhythm is not None and parse_any(rhythm.expression).on_calendar
    if not is_by_minutes and any(runs.keep_their_minutes for runs in history.steady.values()):
        rhythm = _rhythm_in(history, zones, to_the_second=True)
    if rhythm is None:
        return None
    plan = _stand_in(history, intent._replace(zone=rhythm.zone), parse_any(rhythm.expression), Origin.RHYTHM)
    if history.allowance or plan.expression.interval:
        # These slots come from the runs' own lines, so even a line at a run's end cannot trail them by a whole round.
        plan = replace(plan, grace=min(plan.grace, max(rhythm.gap / 2, _on_time(plan.expression))))
    plan = replace(plan, grace=max(plan.grace, rhythm.leeway))
    # Nothing says that the job existed before its first run.
    lifetime = Span(min(run.at for run in history.runs) - 2 * ON_TIME, FOREVER)
    return replace(plan, zone_is_assumed=not known_zones, schedule=replace(plan.schedule, lifetime=lifetime))


def _rhythm_in(history: JobHistory, zones: Sequence[Zone], *, to_the_second: bool) -> Rhythm | None:
    """The very seconds of folded runs take a while to read, and only an interval needs them."""
    firings = _firings(history, to_the_second=to_the_second)
    outages = [condition.span for condition in history.conditions if isinstance(condition.kind, Down)]
    return rhythm_of(firings, _of_one_timer(firings, history), zones, [*outages, *_unwatched(history)])


def _firings(history: JobHistory, *, to_the_second: bool) -> list[Instant]:
    """Each time at which its scheduler is known to have come to it, in order."""
    firings = [run.at for run in history.runs if not run.link]
    in_order = sorted(firings) if history.steady else []
    for span, runs in history.steady.items():
        starts = runs.starts if to_the_second or not runs.keep_their_minutes else None
        firings += starts or _repeated_through(span, runs.period, in_order)
    lost = [obstacle.span.end - 1 for obstacle in history.obstacles if obstacle.proves_absence]
    firings += lost if are_slots_between(lost, firings) else ()
    if len(firings) == 2:  # one that a guard turned away may be the third that shows a rhythm
        firings += [run.at for run in history.absorbed if min(abs(run.at - at) for at in firings[:2]) > 1]
    return sorted(firings)


def _of_one_timer(firings: list[Instant], history: JobHistory) -> list[Instant]:
    """An application's timer may feed workers on many hosts, while each host has its own systemd. cron has none."""
    if all(run.process for run in history.runs):
        return firings
    if history.scheduler != "systemd":
        return []
    busiest = Counter(run.host for run in history.runs).most_common(1)[0][0]
    elsewhere = {run.at for run in history.runs} - {run.at for run in history.runs if run.host == busiest}
    return [at for at in firings if at not in elsewhere]


def _unwatched(history: JobHistory) -> list[Span]:
    """The time between two runs that no log covers, as where lines were cut or a rotation is gone."""
    holes = [Span(one.end, other.start) for one, other in pairwise(history.coverage)]
    times = [run.at for run in history.runs]
    return [
        hole for hole in holes if bisect_left(times, hole.end - ON_TIME) <= bisect_left(times, hole.start + ON_TIME)
    ]


def _repeated_through(steady: Span, period: int, firings: Sequence[Instant]) -> list[Instant]:
    """The starts in a steady span, to within some seconds. The `firings` are in order."""
    before = firings[bisect_left(firings, steady.start - period) : bisect_left(firings, steady.start)]
    in_a_period = [at - steady.start + period for at in before]
    return [start + at for start in range(int(steady.start), int(steady.end), period) for at in in_a_period]


def _main_host(history: JobHistory) -> HostHistory | None:
    """The host of the first run, unless only another has a zone."""
    first = history.hosts.get(history.runs[0].host) if history.runs else None
    for host in (first, *history.hosts.values()):
        if host and host.zone:
            return host
    return first


def _host_zone(history: JobHistory) -> Zone | None:
    host = _main_host(history)
    return host.zone if host else None


def _configured(
    schedule: Schedule, history: JobHistory, intent: Intent, rules: ZoneRules, notes: list[str]
) -> Plan | None:
    scheduler = SCHEDULERS.get(schedule.scheduler or history.scheduler or intent.scheduler)
    expression = parse_as_meant(schedule.expression, scheduler)
    if expression is None:
        notes.append(f"{schedule.citation.place}: `{schedule.expression}` is not a valid schedule; see --schedule.")
        return None
    host = history.hosts.get(schedule.host)
    if scheduler and host and scheduler.name == "systemd":
        scheduler = scheduler.in_releases(host.systemd_releases)
    own_zone = _named_zone(schedule, expression, history)
    best_first = (
        own_zone and rules(own_zone),
        host and host.zone,
        UTC_ZONE if scheduler and scheduler.default_zone else None,
        intent.zone,
        _host_zone(history),
        intent.log_zone,
    )
    zone = next(filter(None, best_first), None)
    if zone is None:
        notes.append(f"Nothing says which zone {schedule.citation.place} is read in, so UTC is assumed; see --tz.")
    return Plan(
        schedule,
        expression,
        scheduler,
        zone or UTC_ZONE,
        host,
        own_zone=own_zone is not None,
        grace=_on_time(expression) + schedule.allowance + expression.leeway + history.allowance,
        zone_is_assumed=zone is None,
    )


def _on_time(expression: Expression) -> float:
    """A minute, unless the next slot comes sooner."""
    if expression.interval:
        return min(expression.interval / 2, ON_TIME + JITTER)
    seconds = expression.second.values if expression.on_calendar else ()
    return min((later - second for second, later in pairwise(seconds)), default=ON_TIME + JITTER)


def _named_zone(schedule: Schedule, expression: Expression, history: JobHistory) -> Zone | None:
    name = expression.zone or schedule.obeyed_zone
    if not name:
        return None
    return history.zones.get(name) or find_zone(name)


def _as_intended(plan: Plan, intent: Intent) -> Plan:
    """The same plan, in the zone that its author or the user had in mind."""
    schedule = plan.schedule
    if schedule.zone_ignored and schedule.zone and (named := find_zone(schedule.zone)):
        return replace(plan, zone=named)
    if plan.own_zone:
        return plan
    if intent.zone and intent.zone.name != plan.zone.name and not intent.for_any_job:
        return replace(plan, zone=intent.zone)
    if plan.host and plan.host.current_rules:
        return replace(plan, zone=plan.host.current_rules)
    return plan


def _stand_in(
    history: JobHistory, intent: Intent, expression: Expression, origin: Origin, configured_zone: Zone | None = None
) -> Plan:
    """A plan for an expression that is not in the evidence."""
    host = _main_host(history)
    host_zone = host.zone if host else None
    own_zone = find_zone(expression.zone) if expression.zone else None
    known_zone = own_zone or intent.zone or configured_zone or host_zone
    zone = known_zone or intent.log_zone or UTC_ZONE
    scheduler = intent.scheduler or history.scheduler
    source = "--schedule" if origin is Origin.ASKED else "the runs"
    cited = Citation(source, None, None, f"{expression.text} in {zone.name}")
    default_accuracy = MINUTE if scheduler == "systemd" else 0
    follows_host = False
    if host and host_zone and host_zone.name == zone.name and not host.current_rules:
        zone, follows_host = host_zone, True
    return Plan(
        Schedule(history.name, expression.text, scheduler, cited, host=host.name if host else ""),
        expression,
        SCHEDULERS.get(scheduler),
        zone,
        host,
        own_zone=not follows_host,
        origin=origin,
        grace=_on_time(expression) + history.allowance + default_accuracy,
        zone_is_assumed=known_zone is None,
    )


def _in_likeliest_zone(plan: Plan, history: JobHistory, intent: Intent) -> Plan:
    """Runs that all fit the expression in another zone show that the scheduler reads it there."""
    runs = [run for run in history.runs[:_RUNS_SAMPLED] if not run.link and run.schedule in (plan.schedule, None)]
    is_moved = plan.host is not None and bool(plan.host.zone_changes) and plan.origin is Origin.EVIDENCE
    if not runs or not plan.expression.on_calendar or is_moved or _share_on_time(plan, runs) >= _NEARLY_ALL:
        return plan
    if not any(_is_off_its_slot(plan, run) for run in runs):
        return plan
    seasons = [fixed_zone(plan.zone.offset(runs[0].at + shift)) for shift in (0, -HALF_YEAR, HALF_YEAR)]
    others = [UTC_ZONE, _host_zone(history), intent.log_zone, *seasons]
    if len(runs) >= _SHOW_AN_OFFSET and not any(plan.is_due(run.at) for run in runs):
        others += map(fixed_zone, _OFFSETS)
    for zone in filter(None, others):
        guess = replace(plan, zone=zone, own_zone=True, origin=Origin.OTHER_ZONE)
        if _share_on_time(guess, runs) >= _NEARLY_ALL:
            return guess
    return plan


def _is_borne_out(history: JobHistory, intent: Intent) -> bool:
    if intent.expression is None or not history.runs:
        return False
    asked = _stand_in(history, intent, intent.expression, Origin.ASKED)
    return _share_on_time(_in_likeliest_zone(asked, history, intent), history.runs) >= _BORNE_OUT


def _is_off_its_slot(plan: Plan, run: Run) -> bool:
    """And not because the clocks changed just then."""
    return not plan.is_due(run.at) and not plan.zone.transitions(run.at - NEAR_A_CHANGE, run.at + NEAR_A_CHANGE)


def _share_on_time(plan: Plan, runs: Sequence[Run]) -> float:
    return sum(plan.is_due(run.at) for run in runs) / len(runs)
