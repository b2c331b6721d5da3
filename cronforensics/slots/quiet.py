"""Finds the long spans in which nothing happens to a job. All slots in such a span fare alike, so one is judged."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from cronforensics.model.history import JobHistory
from cronforensics.model.instants import DAY, HOUR, Instant, Span, merged
from cronforensics.model.spans import covers, without
from cronforensics.slots.plans import NEAR_A_CHANGE, Origin, Plan, Plans

_FURTHEST_MOVE = DAY + NEAR_A_CHANGE  # of a run from its slot, by another zone; none moves a job of every hour
_FEWEST_SLOTS = 100  # fewer cost little one by one


def quiet_spans(plans: Plans, history: JobHistory, window: Span) -> list[Span]:
    """In order. Each is the same for all intended plans, and there are none if these differ in their times."""
    if not plans.intended or not plans.intended[0].expression.on_calendar:
        return []
    plan = plans.intended[0]
    spacing = DAY / max(len(plan.expression.times), 1)
    shortest = _FEWEST_SLOTS * spacing
    reach = NEAR_A_CHANGE if plan.expression.every_hour else _FURTHEST_MOVE
    margin = reach + max(other.grace for other in plans.intended)
    if window.end - window.start < shortest + 2 * margin:
        return []
    if not all(_have_the_same_slots(plan, other, window) for other in plans.intended[1:]):
        return []

    events = sorted(at for at in _events(plans, history, window) if window.holds(at))
    in_sight = history.in_sight
    found = []
    for index in range(1, len(events)):
        if events[index] - events[index - 1] < shortest + 2 * margin:
            continue
        # Runs that come in a burst may be making up as many slots before them.
        burst = bisect_right(events, events[index] + HOUR) - index
        span = Span(events[index - 1] + margin, events[index] - margin - burst * spacing)
        if not covers(in_sight, span):
            found.append(span)
        elif all(is_as_written(plan, configured) for configured in plans.configured):
            found += without([span], _changes_of_the_clocks(plans, history, span))
    return [span for span in without(found, list(history.steady)) if span.end - span.start >= shortest]


def _have_the_same_slots(one: Plan, other: Plan, window: Span) -> bool:
    return (
        one.expression.text == other.expression.text
        and one.zone.offset(window.start) == other.zone.offset(window.start)
        and one.zone.transitions(*window) == other.zone.transitions(*window)
    )


def is_as_written(intended: Plan, configured: Plan) -> bool:
    """Where the expression itself is in question, each slot's own time matters."""
    if configured.expression.quirks:
        return False
    is_overruled = intended.origin is Origin.ASKED and configured.origin is Origin.EVIDENCE
    return not is_overruled or intended.expression.text == configured.expression.text


def _events(plans: Plans, history: JobHistory, window: Span) -> Iterator[Instant]:
    """Every moment at which something begins, ends or happens."""
    yield from window
    for run in (*history.runs, *history.absorbed):
        yield run.at
        if run.slot is not None:
            yield run.slot
    for span in (*history.coverage, *history.scheduler_watched):
        yield from span
    for condition in history.conditions:
        yield from condition.span
    for notice in history.notices:
        yield from notice.span
    yield from (edit.at for edit in history.edits)
    for plan in (*plans.intended, *plans.configured):
        yield from plan.schedule.lifetime
    for host in history.hosts.values():
        yield from (moment.at for moment in host.moments)
        yield from (moment.at for moment, _, _ in host.zone_changes)
        for step in host.steps:
            yield from (step.before, step.after, step.after + step.slack)
        for span in host.steps_watched:
            yield from span


def _changes_of_the_clocks(plans: Plans, history: JobHistory, span: Span) -> Sequence[Span]:
    zones = {plan.zone for plan in (*plans.intended, *plans.configured)}
    zones.update(host.zone for host in history.hosts.values() if host.zone)
    around = Span(span.start - NEAR_A_CHANGE, span.end + NEAR_A_CHANGE)
    changes = [change.at for zone in zones for change in zone.transitions(*around)]
    return merged(Span(at - 2 * NEAR_A_CHANGE, at + 2 * NEAR_A_CHANGE) for at in changes)
