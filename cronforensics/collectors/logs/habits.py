"""What a log does hour after hour: the lines that repeat, and those that may come between them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import compress, count
from operator import not_
from typing import NamedTuple

from cronforensics.collectors.logs.cycles import Cycle, learn_cycle
from cronforensics.collectors.logs.entry import Entry, EventKind, Stamp
from cronforensics.collectors.logs.folds import Regularity, Repeating
from cronforensics.collectors.logs.free_text import FreeText, learn_free_texts
from cronforensics.collectors.logs.hour_pattern import (
    HourPattern,
    Parse,
    gist_of,
    is_always_silent,
    is_routine,
    learn_pattern,
)
from cronforensics.collectors.logs.hour_text import HourText, minute_of
from cronforensics.collectors.logs.named_hours import (
    NamedHour,
    in_the_morning,
    moved_long_ago,
    named_hours,
    names_its_half,
)
from cronforensics.collectors.logs.occasional import Occasional, learn_occasional
from cronforensics.collectors.logs.tokens import Tokens, learn_tokens, order_of
from cronforensics.collectors.messages.people import is_a_chore
from cronforensics.collectors.shapes import without_ids

_UNEVEN_MINUTES = 3  # in which a filler's count must differ; with fewer, runs may have died before a usual line


class Match(NamedTuple):
    first: Stamp  # of its first line, or at least of its hour
    others: list[int]  # the places of the hits that are no part of the habit
    ids: list[bytes]
    first_turn: int
    next_turn: int  # with which the next hour is to begin


class Blanking(NamedTuple):
    """What is set aside before two hours are compared."""

    tokens: Tokens = Tokens()
    free_texts: Sequence[FreeText] = ()

    def of(self, hour: HourText) -> tuple[HourText, list[bytes]] | None:
        """What is left, and the ids. None if something with a meaning would go."""
        hour, ids = self.tokens.blanked(hour)
        for free_text in self.free_texts:
            body = free_text.blanked(hour.body)
            if body is None:
                return None
            hour = hour.with_body(body)
        return hour, ids

    def ids_at(self, hour: HourText, places: Sequence[int]) -> list[bytes]:
        return self.tokens.blanked(hour.only(places))[1]


class Habit(NamedTuple):
    pattern: HourPattern | Cycle
    gists: Mapping[int, object]  # by turn, of an hour's first line; it shows whether the prefix still means the same
    blanking: Blanking = Blanking()
    id_order: Sequence[int] = []
    launches: frozenset[bytes] = frozenset()  # their keys, if it has nothing else; cron logs them in any order
    fillers: Set[bytes] = frozenset()  # the shapes of lines that say nothing, and come any number of times
    named_hours: Set[NamedHour] = frozenset()
    has_halves: bool = False  # its stamps say AM or PM
    occasional: Occasional | None = None

    def match(self, original: HourText, parse: Parse, stamp: Stamp | None = None) -> Match | None:
        """The `stamp` is given where the prefix is known to mean what it did, but for its hour."""
        is_known = stamp is not None and not self.has_halves
        if not is_known:
            opening = parse(original.first_line) if self.named_hours or self.has_halves else None
            stamp = opening.stamp if opening else None
        original = in_the_morning(original) if self.has_halves else original
        blanked = self.blanking.of(original)
        if blanked is None:
            return None
        hits, ids = blanked
        if stamp and self.named_hours:
            hits = moved_long_ago(hits, self.named_hours, stamp.wall)
        repeated, others = hits, list[int]()
        if self.fillers or not self.pattern.matches(hits):
            if hits.has_line_breaks:
                return None
            places, others = self._sorted_out(hits)
            repeated, ids = hits.only(places), self.blanking.ids_at(original, places) if ids else ids
            if not self.pattern.matches(repeated):
                return None
            if others and self.occasional:
                others = self.occasional.others_among(hits, others, parse)
            if not all(self._stands_apart(parse(hits.line(hits.rows[place]))) for place in others):
                return None
        turn = self.pattern.first_turn(repeated)
        if not is_known:
            first = parse(repeated.first_line)
            if first is None or first.doubt or gist_of(first) != self.gists[turn]:
                return None
            stamp = stamp or first.stamp
        if stamp is None or ((ids or self.id_order) and order_of(ids) != self.id_order):
            return None
        return Match(stamp, others, ids, turn, (turn + repeated.count) % self.pattern.lines)

    def repeated_in(self, original: HourText) -> HourText:
        """The lines that have a turn, in an hour that matches, in the order of their turns."""
        return original.only(self._sorted_out(self._blanked(original))[0])

    def repeating(self, original: HourText, first_turn: int) -> dict[int, Repeating]:
        """How the lines that belong to it repeat, by their places in an hour that matches."""
        hits = self._blanked(original)
        untimed = Regularity.DRIFTING if isinstance(self.pattern, Cycle) else Regularity.IN_TURN
        shapes = hits.line_shapes
        found = {place: Repeating(Regularity.FILLER) for place, shape in enumerate(shapes) if shape in self.fillers}
        for turn, place in enumerate(self._sorted_out(hits)[0], first_turn):
            regularity = untimed if shapes[place] in self.pattern.untimed else Regularity.ON_TIME
            found[place] = Repeating(regularity, turn % self.pattern.lines)
        return found

    def _blanked(self, original: HourText) -> HourText:
        blanked = self.blanking.of(in_the_morning(original) if self.has_halves else original)
        return blanked[0] if blanked else original

    def _sorted_out(self, hits: HourText) -> tuple[list[int], list[int]]:
        """The places of the lines that repeat, and of those that are no fillers either."""
        return _by_keys(hits, self.launches) if self.launches else self._by_shapes(hits)

    def _by_shapes(self, hits: HourText) -> tuple[list[int], list[int]]:
        shapes = hits.line_shapes
        present = set(shapes)
        if present <= self.pattern.shapes and not self.fillers:
            return list(range(hits.count)), []
        if not (self.fillers <= present or self.occasional) or not hits.is_in_order:
            return [], []
        repeated = list(compress(count(), map(self.pattern.shapes.__contains__, shapes)))
        unknown = present - self.pattern.shapes - self.fillers
        return repeated, list(compress(count(), map(unknown.__contains__, shapes))) if unknown else []

    def _stands_apart(self, entry: Entry | None) -> bool:
        """Whether a line says nothing of the runs around it. An application's may, whatever its words."""
        if entry is None or entry.doubt or entry.repeats > 1:
            return False
        if entry.event is None:
            return bool(self.launches or entry.tag)
        if is_a_chore(entry.event):
            return True
        is_anothers = is_routine(entry) and not entry.event.id and entry.event.slot is None
        return bool(self.launches) and is_anothers and entry.event.kind is not EventKind.OUTPUT_LOST


def _by_keys(hits: HourText, keys: frozenset[bytes]) -> tuple[list[int], list[int]]:
    """The places of the lines with these keys, in their order, and of the others. None if the minutes go back."""
    own_keys = hits.keys
    minutes = list(map(minute_of, own_keys))
    if minutes != sorted(minutes):
        return [], list(range(len(own_keys)))
    places = sorted(range(len(own_keys)), key=own_keys.__getitem__)
    if keys.issuperset(own_keys):
        return places, []
    chosen = [place for place in places if own_keys[place] in keys]
    return chosen, [place for place in places if own_keys[place] not in keys]


def learn_habit(one: HourText, other: HourText, parse: Parse) -> Habit | None:
    """That of two hours in a row."""
    if one.has_line_breaks or other.has_line_breaks:
        return None
    common = frozenset(other.keys).intersection(one.keys)
    if common.issuperset(other.keys):
        return _of_launches(one, other, common, parse) or _of_runs(one, other, parse)
    return _of_runs(one, other, parse) or _of_launches(one, other, common, parse)


def _of_launches(one: HourText, other: HourText, keys: frozenset[bytes], parse: Parse) -> Habit | None:
    places, others = _by_keys(other, keys)
    repeated = other.only(places)
    entries = map(parse, repeated.lines)
    are_launches = all(entry and entry.event and entry.event.kind is EventKind.LAUNCH for entry in entries)
    if not are_launches or len(others) > len(places):
        return None
    pattern = learn_pattern(one.only(_by_keys(one, keys)[0]), repeated, parse)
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
    if not all(map(is_routine, map(parse, dict(zip(map(without_ids, lines), lines, strict=True)).values()))):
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
        earlier, later = _places_without(fillers, before), _places_without(fillers, after)
        id_order = order_of(blanking.ids_at(other, later))
        if order_of(blanking.ids_at(one, earlier)) != id_order:
            continue
        pair = before.only(earlier), after.only(later)
        pattern = learn_pattern(*pair, parse) or (None if id_order else learn_cycle(*pair, parse))
        if pattern:
            may_be_first = pattern.run.lines if isinstance(pattern, Cycle) else [pair[1].first_line]
            gists = {turn: entry and gist_of(entry) for turn, entry in enumerate(map(parse, may_be_first))}
            occasional = learn_occasional(pair[1], parse)
            return Habit(pattern, gists, blanking, id_order, fillers=fillers, occasional=occasional)
    return None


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
    examples = dict(zip(other.line_shapes, other.rows, strict=True))
    fillers = set()
    for shape, minutes in uneven_minutes.items():
        if totals[0][shape] == totals[1][shape]:
            continue  # such as the ends of runs that take more time or less
        is_usual = minutes >= _UNEVEN_MINUTES and totals[0][shape] and totals[1][shape]
        if not is_usual:
            return set()
        if is_always_silent(other.prefix, other.line(examples[shape]), parse):
            fillers.add(shape)
    return fillers
