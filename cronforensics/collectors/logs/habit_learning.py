"""Learns a log's habit from two hours in a row."""

from collections import Counter
from collections.abc import Iterator, Set
from itertools import compress, count
from operator import not_

from cronforensics.collectors.logs.cycles import Cycle, learn_cycle
from cronforensics.collectors.logs.entry import ROUTINE, EventKind, LogEvent
from cronforensics.collectors.logs.folds import is_an_aside
from cronforensics.collectors.logs.free_text import learn_free_texts
from cronforensics.collectors.logs.habits import Blanking, Habit, by_keys, job_by_job
from cronforensics.collectors.logs.hour_pattern import (
    HourPattern,
    Parse,
    events_by_shape,
    gist_of,
    is_always_silent,
    learn_pattern,
    may_repeat,
    order_of,
)
from cronforensics.collectors.logs.hour_text import HourText, minute_of
from cronforensics.collectors.logs.named_hours import (
    in_the_morning,
    moved_long_ago,
    named_hours,
    names_its_half,
)
from cronforensics.collectors.logs.occasional import learn_occasional
from cronforensics.collectors.logs.tokens import learn_tokens, loose_order_of
from cronforensics.collectors.shapes import without_ids

_MOST_SHAPES = 500  # that are parsed, each by one example
_UNEVEN_MINUTES = 3  # in which a filler's count must differ; with fewer, runs may have died before a usual line


def learn_habit(one: HourText, other: HourText, parse: Parse) -> Habit | None:
    if one.has_line_breaks or other.has_line_breaks:
        return None
    if habit := _of_all_lines(one, other, parse):
        return habit
    pair = _without_asides(one, parse), _without_asides(other, parse)
    return _of_all_lines(*pair, parse) if pair != (one, other) and all(hour.count for hour in pair) else None


def _without_asides(hour: HourText, parse: Parse) -> HourText:
    events = _events(hour, parse)
    asides = {shape for shape, event in events.items() if is_an_aside(event)}
    return hour.only(_places_without(asides, hour)) if asides else hour


def _of_all_lines(one: HourText, other: HourText, parse: Parse) -> Habit | None:
    common = frozenset(other.keys).intersection(one.keys)
    if common.issuperset(other.keys):
        return _of_launches(one, other, common, parse) or _of_runs(one, other, parse)
    return _of_runs(one, other, parse) or _of_launches(one, other, common, parse)


def _of_launches(one: HourText, other: HourText, keys: frozenset[bytes], parse: Parse) -> Habit | None:
    places, others = by_keys(other, keys)
    repeated = other.only(places)
    entries = map(parse, repeated.lines)
    are_launches = all(entry and entry.event and entry.event.kind is EventKind.LAUNCH for entry in entries)
    if not are_launches or len(others) > len(places):
        return None
    pattern = learn_pattern(one.only(by_keys(one, keys)[0]), repeated, parse)
    first = pattern and parse(repeated.first_line)
    return Habit(pattern, {0: gist_of(first)}, launches=keys) if pattern and first else None


def _of_runs(one: HourText, other: HourText, parse: Parse) -> Habit | None:
    earlier, later = parse(one.first_line), parse(other.first_line)
    if earlier is None or later is None:
        return None
    hours = named_hours(one, earlier.stamp.wall) & named_hours(other, later.stamp.wall)
    one, other = moved_long_ago(one, hours, earlier.stamp.wall), moved_long_ago(other, hours, later.stamp.wall)
    if has_halves := names_its_half(one):
        one, other = in_the_morning(one), in_the_morning(other)
    habits = (_with_blanking(one, other, blanking, parse) for blanking in _blankings(one, other, parse))
    habit = next(filter(None, habits), None)
    return habit and habit._replace(named_hours=hours, has_halves=has_halves)


def _blankings(one: HourText, other: HourText, parse: Parse) -> Iterator[Blanking]:
    """Each sets more aside than the one before, and takes longer to learn."""
    yield Blanking()
    lines = [*one.lines, *other.lines]
    if not all(map(may_repeat, map(parse, dict(zip(map(without_ids, lines), lines, strict=True)).values()))):
        return
    tokens = learn_tokens(len(one.prefix), lines, parse)
    if tokens.places:
        yield Blanking(tokens)
    if free_texts := learn_free_texts(tokens.blanked(one)[0], tokens.blanked(other)[0], parse):
        yield Blanking(tokens, free_texts)


def _with_blanking(one: HourText, other: HourText, blanking: Blanking, parse: Parse) -> Habit | None:
    left_of_one, left_of_other = blanking.of(one), blanking.of(other)
    if left_of_one is None or left_of_other is None:
        return None
    before, after = left_of_one[0], left_of_other[0]
    for fillers in _likely_fillers(before, after, parse):
        for jobs in _likely_jobs(after, parse):
            earlier, later = (job_by_job(hour, _places_without(fillers, hour), jobs) for hour in (before, after))
            pair = before.only(earlier), after.only(later)
            ids = blanking.ids_at(one, earlier), blanking.ids_at(other, later)
            runs_overlap = order_of(ids[0]) != order_of(ids[1])
            id_order, later_order = map(loose_order_of, ids, pair) if runs_overlap else map(order_of, ids)
            if id_order != later_order:
                continue
            pattern = learn_pattern(*pair, parse) if id_order or jobs else _pattern_or_cycle(*pair, parse)
            if pattern:
                may_be_first = pattern.run.lines if isinstance(pattern, Cycle) else [pair[1].first_line]
                gists = {turn: entry and gist_of(entry) for turn, entry in enumerate(map(parse, may_be_first))}
                occasional = None if jobs else learn_occasional(pair[1], parse)
                return Habit(
                    pattern, gists, blanking, id_order, runs_overlap, fillers=fillers, jobs=jobs, occasional=occasional
                )
    return None


def _pattern_or_cycle(one: HourText, other: HourText, parse: Parse) -> HourPattern | Cycle | None:
    """Where the first line keeps no minute, the job may drift too slowly to have moved its other lines yet."""
    pattern = learn_pattern(one, other, parse)
    if pattern and one.line_shapes[0] not in pattern.untimed:
        return pattern
    return learn_cycle(one, other, parse) or pattern


def _likely_jobs(hour: HourText, parse: Parse) -> Iterator[dict[bytes, str]]:
    """First none. Then, if each line that tells of a run names its job, those names by the lines' shapes."""
    yield {}
    jobs = {shape: event.name for shape, event in _events(hour, parse).items()}
    if all(jobs.values()) and len(set(jobs.values())) > 1:
        yield jobs


def _events(hour: HourText, parse: Parse) -> dict[bytes, LogEvent]:
    return events_by_shape(hour, parse) if len(hour.examples) <= _MOST_SHAPES else {}


def _places_without(fillers: Set[bytes], hour: HourText) -> list[int]:
    return list(compress(count(), map(not_, map(fillers.__contains__, hour.line_shapes))))


def _likely_fillers(one: HourText, other: HourText, parse: Parse) -> Iterator[set[bytes]]:
    yield set()
    if one.shape != other.shape and (fillers := _fillers(one, other, parse)):
        yield fillers


def _fillers(one: HourText, other: HourText, parse: Parse) -> set[bytes]:
    """The shapes whose lines come unevenly in both hours, and say nothing."""
    before, after = (Counter(zip(hour.line_shapes, map(minute_of, hour.rows), strict=True)) for hour in (one, other))
    uneven_minutes = Counter(shape for shape, _ in (before - after) + (after - before))
    totals = Counter(one.line_shapes), Counter(other.line_shapes)
    lost_output = _shapes_of_lost_output(other, parse)
    fillers = set()
    for shape, minutes in uneven_minutes.items():
        if totals[0][shape] == totals[1][shape]:
            continue  # such as the ends of runs that take more time or less
        is_usual = minutes >= _UNEVEN_MINUTES and totals[0][shape] and totals[1][shape]
        if not is_usual:
            return set()
        if is_always_silent(other.prefix, other.line(other.examples[shape]), parse) or shape in lost_output:
            fillers.add(shape)
    return fillers


def _shapes_of_lost_output(hour: HourText, parse: Parse) -> set[bytes]:
    """cron's word that a run printed something says nothing either, as long as no run fails."""
    events = _events(hour, parse)
    if any(event.kind not in ROUTINE for event in events.values()):
        return set()
    return {shape for shape, event in events.items() if event.kind is EventKind.OUTPUT_LOST}
