"""What a log says hour after hour while all goes well, and a quick test of whether an hour says just that.

The test never goes line by line. It compares an hour's text without its digits, and then its numbers.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from operator import itemgetter
from typing import NamedTuple

from cronforensics.collectors.logs.entry import ROUTINE, Entry
from cronforensics.collectors.logs.hour_text import HourText, as_bytes, without_digits
from cronforensics.model.instants import HOUR, MINUTE

Parse = Callable[[str], Entry | None]
"""Gives a line's entry, with its event."""

_NUMBER = re.compile("[0-9]+")
_MINUTE_AND_SECOND = re.compile(r":[0-5][0-9]:[0-5][0-9](?![0-9])([.,][0-9])?")
_MINUTE, _SECOND, _FRACTION = range(3)  # their places among a line's numbers
_REST_OF_A_STAMP = re.compile(r"[0-9]*(?: ?[+-][0-9:]+)?(?: 20[0-9][0-9])?")
_SECONDS_OF_SLACK = 3
_LAST_SECOND = 57  # a later run may be an early one of the next minute
_PROBES = ("0", "1", "2", "137", "500", "987654")  # numbers that programs mean something by, and one that is just large


class HourPattern:
    """Each number is fixed, bounded or free. Minutes are fixed, seconds are bounded, and pids are free.

    Lines of the `untimed` shapes, such as the end of a run that takes minutes, need only come in their turn.
    """

    def __init__(
        self, model: HourText, fixed: list[int], bounds: dict[int, tuple[float, float]], untimed: set[bytes]
    ) -> None:
        self.lines, self.shapes, self.untimed = model.count, set(model.line_shapes), untimed
        self._shape, self._count = model.shape, len(model.numbers)
        # With one place alone, itemgetter would not give a tuple.
        self._fixed = itemgetter(fixed[0], *fixed)
        self._expected = self._fixed(model.numbers)
        by_limits: dict[tuple[float, float], list[int]] = defaultdict(list)
        for place, limits in bounds.items():
            by_limits[limits].append(place)
        self._bounded = [(itemgetter(places[0], *places), limits) for limits, places in by_limits.items()]

    def matches(self, hour: HourText) -> bool:
        if hour.shape != self._shape or len(hour.numbers) != self._count or self._fixed(hour.numbers) != self._expected:
            return False
        for numbers_of, (lowest, highest) in self._bounded:
            values = list(map(float, set(numbers_of(hour.numbers))))
            if min(values) < lowest or max(values) > highest:
                return False
        return not self.untimed or hour.is_in_order


class _Sample(NamedTuple):
    """One line of an hour, and the same line of the next."""

    rest: str  # of the first, after its prefix
    first_place: int  # among the hour's numbers
    numbers: list[bytes]
    later_numbers: list[bytes]


def learn_pattern(one: HourText, other: HourText, parse: Parse) -> HourPattern | None:
    """The pattern of two hours, if they tell only of runs that go well, and differ in nothing that has a meaning."""
    if not one.count or one.shape != other.shape or len(one.numbers) != len(other.numbers):
        return None
    fixed: list[int] = []
    bounds: dict[int, tuple[float, float]] = {}
    untimed: set[bytes] = set()
    for samples in _by_wording(one, other):
        roles = _roles_of_numbers(samples, one.prefix, parse)
        if roles is None:
            return None
        for sample in samples:
            fixed += (sample.first_place + place for place in roles.fixed)
            bounds |= {sample.first_place + place: limits for place, limits in roles.bounds.items()}
        if _MINUTE not in roles.fixed:
            untimed.add(without_digits(as_bytes(samples[0].rest)))
    if untimed.issuperset(one.line_shapes):
        return None
    pattern = HourPattern(one, fixed, bounds, untimed)
    return pattern if pattern.matches(one) and pattern.matches(other) else None


def _by_wording(one: HourText, other: HourText) -> list[list[_Sample]]:
    groups: dict[str, list[_Sample]] = defaultdict(list)
    start = 0
    for row in one.rows:
        rest = row.decode(errors="replace")
        wording, numbers = _NUMBER.subn("0", rest)
        end = start + numbers
        groups[wording].append(_Sample(rest, start, one.numbers[start:end], other.numbers[start:end]))
        start = end
    return list(groups.values())


class _Roles(NamedTuple):
    """By their places among one line's numbers."""

    fixed: list[int]
    bounds: dict[int, tuple[float, float]]


def _roles_of_numbers(samples: list[_Sample], prefix: str, parse: Parse) -> _Roles | None:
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
    for sample in {tuple(sample.numbers[place] for place in fixed[1:]): sample for sample in samples}.values():
        entry = parse(prefix + sample.rest)
        if entry is None or not is_routine(entry) or entry.stamp.wall % HOUR // MINUTE != int(sample.numbers[_MINUTE]):
            return None
        for probe in _PROBES if _varies_in_message(entry, sample, varying) else ():
            changed = parse(prefix + _with_numbers(sample.rest, varying, probe))
            if changed is None or (changed.stamp, gist_of(changed)) != (entry.stamp, gist_of(entry)):
                return None
        of_the_length.update(place for place in varying if _sets_the_length(place, entry, prefix, sample, parse))

    seconds = _values(samples, _SECOND)
    keeps_its_minute = all(sample.numbers[_MINUTE] == sample.later_numbers[_MINUTE] for sample in samples)
    bounds: dict[int, tuple[float, float]] = {}
    if keeps_its_minute and max(seconds) <= _LAST_SECOND:
        bounds[_SECOND] = min(seconds) - _SECONDS_OF_SLACK, min(max(seconds) + _SECONDS_OF_SLACK, _LAST_SECOND)
    else:
        fixed.remove(_MINUTE)
    for place in of_the_length:  # a run may take up to about twice as long as any did
        bounds[place] = (0, 2 * max(_values(samples, place)) + _SECONDS_OF_SLACK)
    return _Roles(fixed, bounds)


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
    event = entry.event
    says_nothing_new = event is None or event.kind in ROUTINE
    return says_nothing_new and entry.doubt is None and entry.repeats == 1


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
    return entry.host, entry.tag, entry.unit, entry.event and entry.event._replace(pid="", value=None)


def _with_numbers(text: str, places: list[int], number: str) -> str:
    place = count()
    return _NUMBER.sub(lambda found: number if next(place) in places else found[0], text)


def _values(samples: list[_Sample], place: int) -> list[float]:
    return [float(numbers[place]) for sample in samples for numbers in (sample.numbers, sample.later_numbers)]
