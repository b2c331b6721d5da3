"""Makes one notice of those that slot after slot gets, so that these slots need not be judged one by one."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from operator import attrgetter

from cronforensics.model.conditions import Notice
from cronforensics.model.history import JobHistory
from cronforensics.model.instants import Instant, Span
from cronforensics.slots.plans import Plan, Plans

_KEPT_APART = 200  # at either end of a row; a report quotes the first slots, and foretells from the last
_what_it_says = attrgetter(*(field.name for field in fields(Notice) if field.name not in ("span", "witnesses")))


def with_lasting_notices_joined(history: JobHistory, plans: Plans, window: Span) -> JobHistory:
    if len(history.notices) <= 2 * _KEPT_APART or len(plans.intended) != 1:
        return history
    [plan] = plans.intended
    if not plan.expression.on_calendar:
        return history
    notices, alike = [], defaultdict(list)
    for notice in history.notices:
        if _is_about_a_slot(notice, plan, window):
            alike[_what_it_says(notice)].append(notice)
        else:
            notices.append(notice)
    breaks = sorted(_other_events(history))
    for same in alike.values():
        for row in _rows(sorted(same, key=attrgetter("span")), plan, breaks):
            notices += _with_its_middle_joined(row)
    return replace(history, notices=notices) if len(notices) < len(history.notices) else history


def _other_events(history: JobHistory) -> Iterator[Instant]:
    """Those at which another finding may begin."""
    yield from (run.at for run in (*history.runs, *history.absorbed))
    yield from (at for condition in history.conditions for at in condition.span)
    yield from (at for host in history.hosts.values() for step in host.steps for at in step.span)


def _is_about_a_slot(notice: Notice, plan: Plan, window: Span) -> bool:
    start, end = notice.span
    return notice.proves_absence and window.holds(start) and window.holds(end) and _has_a_slot(plan, start, end)


def _rows(notices: Sequence[Notice], plan: Plan, breaks: Sequence[Instant]) -> Iterator[list[Notice]]:
    """In each, no break and no other slot comes between them."""
    row = [notices[0]]
    for notice in notices[1:]:
        last, span = row[-1].span, notice.span
        is_broken = bisect_left(breaks, last.start) != bisect_left(breaks, span.end)
        if is_broken or span.end < last.end or _has_a_slot(plan, last.end, span.start):
            yield row
            row = []
        row.append(notice)
    yield row


def _has_a_slot(plan: Plan, start: Instant, end: Instant) -> bool:
    """Across a change of the clocks it is taken to have one."""
    if end <= start:
        return False
    offset = plan.zone.offset(start)
    return offset != plan.zone.offset(end) or plan.expression.has_label(start + offset, end + offset)


def _with_its_middle_joined(row: list[Notice]) -> list[Notice]:
    middle = row[_KEPT_APART:-_KEPT_APART]
    if not middle:
        return row
    joined = replace(middle[0], span=Span(middle[0].span.start, middle[-1].span.end))
    return [*row[:_KEPT_APART], joined, *row[-_KEPT_APART:]]
