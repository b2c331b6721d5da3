"""What a log says hour after hour, and a quick test of whether an hour says just that.

The test never goes line by line. It compares an hour's text without its digits, and then its numbers.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from operator import itemgetter
from typing import NamedTuple

from cronforensics.collectors.logs.entry import (
    ENDS_BADLY,
    OF_A_LAUNCH,
    ROUTINE,
    Entry,
    LogEvent,
    ends_a_process,
    tells_of_failure,
)
from cronforensics.collectors.logs.hour_text import HourText
from cronforensics.collectors.messages.errors import failure_in
from cronforensics.model.instants import HOUR, MINUTE

Parse = Callable[[str], Entry | None]
"""Gives a line's entry, with its event."""

_NUMBER = re.compile("[0-9]+")
_MINUTE_AND_SECOND = re.compile(r":[0-5][0-9]:[0-5][0-9](?![0-9])([.,]+[0-9])?")
_MINUTE, _SECOND, _FRACTION = range(3)  # their places among a line's numbers
_REST_OF_A_STAMP = re.compile(r"[0-9]*(?: ?[+-][0-9:]+)?(?: 20[0-9][0-9])?")
_SECONDS_OF_SLACK = 3
_LAST_SECOND = 57  # a later run may be an early one of the next minute
_PROBES = ("0", "1", "2", "137", "500", "987654")  # numbers that programs mean something by, and one that is just large


class Roles(NamedTuple):
    """Of one line's numbers, by their places among them. Any other is free."""

    numbers: int
    fixed: list[int]
    bounds: dict[int, tuple[float, float]]
    pids: list[int]  # of a launch or of a bad end
    ends_a_process: bool

    @property
    def is_timed(self) -> bool:
        return _MINUTE in self.fixed

    def at_any_time(self) -> "Roles":
        bounds = {place: limits for place, limits in self.bounds.items() if place != _SECOND}
        return self._replace(fixed=[place for place in self.fixed if place != _MINUTE], bounds=bounds)


class HourPattern:
    """Each number is fixed, bounded or free. Minutes are fixed, seconds are bounded, and pids are free,
    but where they tie bad ends to their launches, those that are equal must stay so.

    Lines of the `untimed` shapes, such as the end of a run that takes minutes, need only come in their turn.
    """

    def __init__(self, model: HourText, roles: Sequence[Roles]) -> None:
        """With the roles for each of the model's lines."""
        self.model, self._roles = model, roles
        self.lines, self.shapes = model.count, set(model.line_shapes)
        self.untimed = {shape for shape, each in zip(model.line_shapes, roles, strict=True) if not each.is_timed}
        numbers = model.numbers()
        self._shape, self._count = model.shape, len(numbers)
        fixed: list[int] = []
        by_limits: dict[tuple[float, float], list[int]] = defaultdict(list)
        pids: list[int] = []
        first = 0
        for each in roles:
            pids += (first + place for place in each.pids)
            fixed += (first + place for place in each.fixed)
            for place, limits in each.bounds.items():
                by_limits[limits].append(first + place)
            first += each.numbers
        self._fixed = _picker(fixed)
        self._expected = self._fixed(numbers)
        self._pids = _picker(pids if any(each.ends_a_process for each in roles) else ())
        self._pid_order = order_of(self._pids(numbers))
        self._bounded = [(_picker(places), limits) for limits, places in by_limits.items()]

    def part(self, start: int, end: int) -> "HourPattern":
        """That of the lines at these places."""
        return HourPattern(self.model.only(range(start, end)), self._roles[start:end])

    def first_turn(self, hour: HourText) -> int:
        """Unlike a cycle, it begins anew with each hour."""
        return 0

    def matches(self, hour: HourText) -> bool:
        if hour.shape != self._shape:
            return False
        numbers = hour.numbers()
        if len(numbers) != self._count or self._fixed(numbers) != self._expected:
            return False
        for numbers_of, (lowest, highest) in self._bounded:
            values = list(map(float, set(numbers_of(numbers))))
            if min(values) < lowest or max(values) > highest:
                return False
        return order_of(self._pids(numbers)) == self._pid_order


def order_of(ids: Sequence[bytes]) -> list[int]:
    """Equal for two lists in which the same items are equal to each other."""
    first_places: dict[bytes, int] = {}
    return list(map(first_places.setdefault, ids, count()))


def _picker(places: Sequence[int]) -> Callable[[Sequence[bytes]], Sequence[bytes]]:
    """With one place alone, itemgetter would not give a tuple."""
    return itemgetter(places[0], *places) if places else lambda numbers: ()


class _Sample(NamedTuple):
    """One line, and its counterpart among the later lines."""

    rest: str  # of the first, after its prefix
    place: int  # among the lines
    numbers: list[bytes]
    later_numbers: list[bytes]


def learn_pattern(one: HourText, other: HourText, parse: Parse) -> HourPattern | None:
    """The pattern of two hours in which at least some lines keep their minute."""
    roles = roles_of_lines(one, other, parse)
    pattern = HourPattern(one, roles) if roles else None
    if pattern is None or pattern.untimed == pattern.shapes:
        return None
    return pattern if pattern.matches(one) and pattern.matches(other) else None


def roles_of_lines(one: HourText, other: HourText, parse: Parse) -> list[Roles] | None:
    """None unless both tell only of runs and their ends, and differ in nothing that has a meaning."""
    if one.shape != other.shape or len(one.numbers()) != len(other.numbers()):
        return None
    by_place: dict[int, Roles] = {}
    for samples in _by_wording(one, other):
        roles = _roles_of_numbers(samples, one.prefix, parse)
        if roles is None:
            return None
        by_place.update((sample.place, roles) for sample in samples)
    return [by_place[place] for place in range(one.count)]


def _by_wording(one: HourText, other: HourText) -> list[list[_Sample]]:
    groups: dict[str, list[_Sample]] = defaultdict(list)
    earlier, later, start = one.numbers(), other.numbers(), 0
    for place, row in enumerate(one.rows):
        rest = row.decode(errors="replace")
        wording, numbers = _NUMBER.subn("0", rest)
        end = start + numbers
        groups[wording].append(_Sample(rest, place, earlier[start:end], later[start:end]))
        start = end
    return list(groups.values())


def _roles_of_numbers(samples: list[_Sample], prefix: str, parse: Parse) -> Roles | None:
    """For lines with one wording. None if any is of note, or if a number that varies has a meaning."""
    clocks = [_MINUTE_AND_SECOND.match(sample.rest) for sample in samples]
    if not all(clocks) or clocks[0] is None:
        return None
    in_the_stamp = (_SECOND, _FRACTION) if clocks[0][1] else (_SECOND,)
    places = range(len(samples[0].numbers))
    varying = [
        place
        for place in places[in_the_stamp[-1] + 1 :]
        if any(sample.numbers[place] != sample.later_numbers[place] for sample in samples)
    ]
    fixed = [place for place in places if place not in varying and place not in in_the_stamp]

    of_the_length: set[int] = set()
    pids: set[int] = set()
    is_an_end = False
    for sample in {tuple(sample.numbers[place] for place in fixed[1:]): sample for sample in samples}.values():
        entry = parse(prefix + sample.rest)
        if entry is None or not may_repeat(entry) or entry.stamp.wall % HOUR // MINUTE != int(sample.numbers[_MINUTE]):
            return None
        for probe in _PROBES if _varies_in_message(entry, sample, varying) else ():
            changed = parse(prefix + _with_numbers(sample.rest, varying, probe))
            if changed is None or (changed.stamp, gist_of(changed)) != (entry.stamp, gist_of(entry)):
                return None
        of_the_length.update(place for place in varying if _sets_the_length(place, entry, prefix, sample, parse))
        pids.update(_places_of_pids(entry, sample, varying))
        is_an_end |= entry.event is not None and ends_a_process(entry.event)

    seconds = _values(samples, _SECOND)
    keeps_its_minute = all(sample.numbers[_MINUTE] == sample.later_numbers[_MINUTE] for sample in samples)
    bounds: dict[int, tuple[float, float]] = {}
    if keeps_its_minute and max(seconds) <= _LAST_SECOND:
        bounds[_SECOND] = min(seconds) - _SECONDS_OF_SLACK, min(max(seconds) + _SECONDS_OF_SLACK, _LAST_SECOND)
    else:
        fixed.remove(_MINUTE)
    for place in of_the_length:  # a run may take up to about twice as long as any did
        bounds[place] = (0, 2 * max(_values(samples, place)) + _SECONDS_OF_SLACK)
    return Roles(len(places), fixed, bounds, sorted(pids), is_an_end)


def _places_of_pids(entry: Entry, sample: _Sample, varying: list[int]) -> list[int]:
    event = entry.event
    if event is None or not (event.kind in OF_A_LAUNCH or ends_a_process(event)):
        return []
    return [place for place in varying if sample.numbers[place].decode() in (entry.pid, event.pid)]


def _sets_the_length(place: int, entry: Entry, prefix: str, sample: _Sample, parse: Parse) -> bool:
    """Whether the number can make the run's length a second more, as a pid or a fraction cannot."""
    if entry.event is None or entry.event.value is None:
        return False
    changed = parse(prefix + _with_numbers(sample.rest, [place], _PROBES[-1]))
    length = changed.event.value if changed and changed.event else None
    return length is None or abs(length - entry.event.value) >= 1


def _varies_in_message(entry: Entry, sample: _Sample, varying: list[int]) -> bool:
    """Whether anything varies besides the pid in a syslog line's header."""
    is_only_the_pid = len(varying) == 1 and sample.numbers[varying[0]].decode() == entry.pid
    return bool(varying) and not (entry.tag and is_only_the_pid and sample.rest.count(entry.pid) == 1)


def is_routine(entry: Entry | None) -> bool:
    if entry is None:
        return False
    return _is_plain(entry) and (entry.event is None or entry.event.kind in ROUTINE)


def may_repeat(entry: Entry | None) -> bool:
    """Whether it may be a line of a habit, be that one of running well or of failing."""
    return is_routine(entry) or (entry is not None and _is_plain(entry) and tells_of_failure(entry))


def _is_plain(entry: Entry) -> bool:
    return entry.doubt is None and entry.repeats == 1


def events_by_shape(hour: HourText, parse: Parse) -> dict[bytes, LogEvent]:
    """What a line of each shape says, for those that say anything."""
    entries = {shape: parse(hour.line(row)) for shape, row in hour.examples.items()}
    return {shape: entry.event for shape, entry in entries.items() if entry and entry.event}


def is_always_silent(prefix: str, text: str, parse: Parse) -> bool:
    """Whether a line says nothing, whatever numbers follow its stamp."""
    clock = _MINUTE_AND_SECOND.match(text, len(prefix))
    entry = parse(text)
    if clock is None or entry is None:
        return False
    head = text.removesuffix(entry.message) if entry.tag else text[: _end_of_stamp(text, clock.end())]
    probes = (head + _NUMBER.sub(probe, text[len(head) :]) for probe in _PROBES)
    return all(found and found.event is None and is_routine(found) for found in (entry, *map(parse, probes)))


def _end_of_stamp(text: str, after_its_second: int) -> int:
    rest = _REST_OF_A_STAMP.match(text, after_its_second)
    return rest.end() if rest else after_its_second


def gist_of(entry: Entry) -> object:
    """What a line says, apart from when, which process and how long the run took."""
    event = entry.event and entry.event._replace(pid="", value=None)
    if event and entry.event and tells_of_failure(entry):
        status = entry.event.value if event.kind in ENDS_BADLY else None
        known = failure_in(entry.message, entry.cite())
        event = event._replace(value=status, detail=known.kind.name if known else _NUMBER.sub("", event.detail))
    return entry.host, entry.tag, entry.unit, event


def _with_numbers(text: str, places: list[int], number: str) -> str:
    place = count()
    return _NUMBER.sub(lambda found: number if next(place) in places else found[0], text)


def _values(samples: list[_Sample], place: int) -> list[float]:
    return [float(numbers[place]) for sample in samples for numbers in (sample.numbers, sample.later_numbers)]
