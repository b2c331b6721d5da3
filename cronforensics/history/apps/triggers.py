"""The job's schedule, where its application prints it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cronforensics.collectors.logs.entry import Entry, EventKind, kind_of
from cronforensics.history.apps.beats import EARLY
from cronforensics.history.apps.streams import Stream
from cronforensics.history.clock.zone_guesses import zone_from_offsets
from cronforensics.model.conditions import Edited, ScheduleEdit
from cronforensics.model.facts import Basis
from cronforensics.model.history import JobHistory, Run
from cronforensics.model.instants import FOREVER, HOUR, MINUTE, Span
from cronforensics.model.schedule import Schedule
from cronforensics.model.zones import UTC_ZONE, Zone
from cronforensics.schedulers.expression import ExpressionError
from cronforensics.schedulers.grammar import parse_any

Printed = tuple[Entry, str]

_FIELD = r"[\d*?][\d*/,?LW#-]*"
_NAMES = r"[A-Za-z]{3}(?:[,-][A-Za-z]{3})*"
_CRON = re.compile(rf"(?<![\w*/,:.-])(?:{_FIELD} +){{3,4}}(?:{_FIELD}|{_NAMES}) +(?:{_FIELD}|{_NAMES}\b)(?![\w:.])")
_USUAL_FIELDS = 5
_RUNS_COMPARED = 200


def add_trigger(history: JobHistory, stream: Stream, zones: Sequence[Zone]) -> None:
    """As a known scheduler prints it with every run. `zones` are tried against the offsets of its slots."""
    printed = [(entry, event.expression) for entry, event in stream.logged if event.expression]
    if printed and not printed[-1][1].startswith("date["):  # APScheduler's trigger for a single run
        zone = _zone_of_slots(stream, zones)
        if zone:
            history.zones[zone.name] = zone
        _add(history, stream, printed, zone)


def add_banners_schedule(history: JobHistory, stream: Stream, zone: Zone) -> None:
    """As any application lists it at start-up. Its grammar and zone are not known, so the runs must bear it out."""
    listing = [entry for entry in stream.lines if kind_of(entry) in (None, EventKind.MENTIONED, EventKind.MAYBE_START)]
    printed = [
        (entry, found[0]) for entry in listing if "*" in entry.message and (found := _CRON.search(entry.message))
    ]
    if not printed:
        return
    last, text = printed[-1]
    since = next(entry for entry, other in printed if other == text)
    runs = [run for run in history.runs if run.at >= since.at and run.link is None][:_RUNS_COMPARED]
    is_one_schedule = all(other == text for entry, other in printed if abs(entry.at - last.at) < MINUTE)
    if not is_one_schedule:
        return
    if _is_followed(text, runs, zone, MINUTE):
        _add(history, stream, printed, None)
    elif len(text.split()) == _USUAL_FIELDS and _is_followed(f"{text} *", runs, zone, EARLY):
        history.notes.append(
            f"The runs follow `{text}` as if its first field were the seconds, as some schedulers read it."
        )
        _add(history, stream, [(entry, f"{other} *") for entry, other in printed], None)


def _is_followed(text: str, runs: Sequence[Run], zone: Zone, grace: float) -> bool:
    try:
        expression = parse_any(text)
    except ExpressionError:
        return False
    walls = [zone.wall(run.at) for run in runs]
    on_time = sum(next(expression.labels(wall - grace, wall + EARLY), None) is not None for wall in walls)
    return 2 * on_time > len(runs)


def _zone_of_slots(stream: Stream, zones: Sequence[Zone]) -> Zone | None:
    slots = [event.slot for _, event in stream.logged if event.slot]
    offsets = [(slot.wall - slot.offset, slot.offset) for slot in slots if slot.offset is not None]
    if not offsets:
        return None
    for zone in (*zones, UTC_ZONE):
        # A slot in the skipped hour is printed with the offset from before it.
        if all(offset in (zone.offset(at), zone.offset(at - HOUR)) for at, offset in offsets):
            return zone
    return zone_from_offsets(offsets)


def _add(history: JobHistory, stream: Stream, printed: Sequence[Printed], zone: Zone | None) -> None:
    host = stream.host
    entry, expression = printed[-1]
    starts = [moment.at for moment in host.history.moments if moment.kind == "start"]
    named = [run.slot - 1 for run in history.runs if run.slot is not None][:1]  # one that is made up at start-up
    since = min([min(found.at for found, _ in printed) - MINUTE, *starts, *named])
    schedule = Schedule(
        history.name,
        expression,
        entry.event.scheduler if entry.event else "",
        entry.cite("the trigger, as the scheduler prints it"),
        host=host.name,
        owner=host.name,
        zone=zone.name if zone else None,
        lifetime=Span(since, FOREVER),
    )
    history.schedules = [*(other for other in history.schedules if other.host != host.name), schedule]
    history.edits += _edits(printed, starts, schedule)


def _edits(printed: Sequence[Printed], starts: Sequence[float], schedule: Schedule) -> Iterator[ScheduleEdit]:
    for (old, was), (new, now) in pairwise(printed):
        if was != now:
            at = max((start for start in starts if old.at < start <= new.at), default=new.at - MINUTE)
            cited = old.cite("the old trigger"), new.cite("the new trigger")
            yield ScheduleEdit(Edited.TRIGGER, at, cited, Basis.STATED, schedule, subject=was, detail=now)
