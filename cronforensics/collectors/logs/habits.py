"""What a log does hour after hour: the lines that repeat, and those that may come between them."""

from collections.abc import Mapping, Sequence, Set
from itertools import compress, count, repeat
from typing import NamedTuple

from cronforensics.collectors.logs.cycles import Cycle
from cronforensics.collectors.logs.entry import Entry, EventKind, Stamp
from cronforensics.collectors.logs.folds import Regularity, Repeating, is_an_aside
from cronforensics.collectors.logs.free_text import FreeText
from cronforensics.collectors.logs.hour_pattern import (
    HourPattern,
    Parse,
    gist_of,
    is_routine,
    order_of,
)
from cronforensics.collectors.logs.hour_text import HourText, minute_of
from cronforensics.collectors.logs.named_hours import (
    NamedHour,
    in_the_morning,
    moved_long_ago,
)
from cronforensics.collectors.logs.occasional import Occasional
from cronforensics.collectors.logs.tokens import Tokens, loose_order_of


class Match(NamedTuple):
    first: Stamp  # of its first line, or at least of its hour
    others: list[int]  # the places of the hits that are no part of the habit
    ids: list[bytes]
    first_turn: int
    next_turn: int  # with which the next hour is to begin
    runs: int  # at a guess
    is_plain: bool  # no line had to be set aside or moved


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
    runs_overlap: bool = False  # so their ends come in any order
    launches: frozenset[bytes] = frozenset()  # their keys, if it has nothing else; cron logs them in any order
    fillers: Set[bytes] = frozenset()  # the shapes of lines that say nothing, and come any number of times
    jobs: Mapping[bytes, str] = {}  # by the shapes of their lines, where those of several come in any order
    named_hours: Set[NamedHour] = frozenset()
    has_halves: bool = False  # its stamps say AM or PM
    occasional: Occasional | None = None

    def match(self, original: HourText, parse: Parse, known: Stamp | None = None) -> Match | None:
        """A stamp of the hour is `known` where its prefix means what the last one did, but for the hour."""
        known = None if self.has_halves else known
        stamp = known or self._stamp_before_rewording(original, parse)
        original = in_the_morning(original) if self.has_halves else original
        blanked = self.blanking.of(original)
        if blanked is None:
            return None
        hits, ids = blanked
        if stamp and self.named_hours:
            hits = moved_long_ago(hits, self.named_hours, stamp.wall)
        repeated, others = hits, list[int]()
        if self.fillers or self.jobs or not self._is_all_there_is(hits):
            places, others = ([], []) if hits.has_line_breaks else self._sorted_out(hits)
            repeated, ids = hits.only(places), self.blanking.ids_at(original, places) if ids else ids
            if not self.pattern.matches(repeated):
                return None
            if others and self.occasional:
                others = self.occasional.others_among(hits, others, parse)
            if not all(self._stands_apart(parse(hits.line(hits.rows[place]))) for place in others):
                return None
        turn = self.pattern.first_turn(repeated)
        first = known or self._stamp_if_as_usual(parse(repeated.first_line), turn)
        if first is None or self.id_order != (loose_order_of(ids, repeated) if self.runs_overlap else order_of(ids)):
            return None
        next_turn = (turn + repeated.count) % self.pattern.lines
        runs = repeated.count // len(self.pattern.shapes)
        return Match(stamp or first, others, ids, turn, next_turn, runs, repeated is hits)

    def _is_all_there_is(self, hits: HourText) -> bool:
        return self.pattern.matches(hits) and (not self.pattern.untimed or hits.is_in_order)

    def _stamp_before_rewording(self, original: HourText, parse: Parse) -> Stamp | None:
        """Only where its lines are to be moved to another hour."""
        opening = parse(original.first_line) if self.named_hours or self.has_halves else None
        return opening.stamp if opening else None

    def _stamp_if_as_usual(self, first: Entry | None, turn: int) -> Stamp | None:
        return first.stamp if first and not first.doubt and gist_of(first) == self.gists[turn] else None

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
        if self.launches:
            return by_keys(hits, self.launches)
        places, others = self._by_shapes(hits)
        return job_by_job(hits, places, self.jobs), others

    def _by_shapes(self, hits: HourText) -> tuple[list[int], list[int]]:
        shapes = hits.line_shapes
        present = set(shapes)
        is_plain = present <= self.pattern.shapes and not (self.pattern.untimed or self.jobs)
        if not (self.fillers <= present or self.occasional) or not (is_plain or hits.is_in_order):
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
        if is_an_aside(entry.event):
            return True
        is_anothers = is_routine(entry) and not entry.event.id and entry.event.slot is None
        return bool(self.launches) and is_anothers and entry.event.kind is not EventKind.OUTPUT_LOST


def job_by_job(hits: HourText, places: list[int], jobs: Mapping[bytes, str]) -> list[int]:
    """Each job's lines keep their order."""
    if not jobs:
        return places
    names = list(map(jobs.get, hits.line_shapes, repeat("")))
    return sorted(places, key=names.__getitem__)


def by_keys(hits: HourText, keys: frozenset[bytes]) -> tuple[list[int], list[int]]:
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
