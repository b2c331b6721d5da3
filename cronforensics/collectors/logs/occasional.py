"""Lines of work that a job writes only now and then, between the lines that say that it starts and ends."""

from collections.abc import Sequence

from cronforensics.collectors.logs.entry import EventKind
from cronforensics.collectors.logs.hour_pattern import Parse, events_by_shape, is_always_silent
from cronforensics.collectors.logs.hour_text import HourText
from cronforensics.collectors.logs.records import names_an_exception
from cronforensics.collectors.messages.meanings import numbers_may_matter
from cronforensics.collectors.messages.outcomes import sounds_wrong
from cronforensics.collectors.messages.verbs import GOOD_ENDS

_EXAMPLES = 3  # of each shape, whose hours are parsed
_MOST_SHAPES = 10_000


class Occasional:
    """Such a line says nothing, so an hour is no other for having it or not."""

    def __init__(self, starts: set[bytes], ends: set[bytes]) -> None:
        """With the shapes of the lines that start and end a run."""
        self._starts, self._ends = starts, ends
        self._examples: dict[bytes, set[str]] = {}  # lines, since an hour may be looked at twice
        self._is_harmless: dict[bytes, bool] = {}

    def others_among(self, hour: HourText, places: Sequence[int], parse: Parse) -> list[int]:
        """Those of the lines at these places that are not such lines."""
        shapes, wanted = hour.line_shapes, set(places)
        others, is_in_a_run = [], False
        for place, shape in enumerate(shapes):
            is_in_a_run = shape in self._starts or (is_in_a_run and shape not in self._ends)
            if place in wanted and not (is_in_a_run and self._is_known(shape, hour, place, parse)):
                others.append(place)
        return others

    def _is_known(self, shape: bytes, hour: HourText, place: int, parse: Parse) -> bool:
        line, examples = hour.line(hour.rows[place]), self._examples.get(shape, set())
        if len(examples) < _EXAMPLES or line in examples:
            if len(self._examples) < _MOST_SHAPES:
                self._examples[shape] = examples | {line}
            return False
        if shape not in self._is_harmless:
            self._is_harmless[shape] = _is_harmless(hour.prefix, line, parse)
        return self._is_harmless[shape]


def _is_harmless(prefix: str, text: str, parse: Parse) -> bool:
    entry = parse(text)
    if entry is None or sounds_wrong(text) or names_an_exception(entry.message) or numbers_may_matter(entry.message):
        return False
    return is_always_silent(prefix, text, parse)


def learn_occasional(repeated: HourText, parse: Parse) -> Occasional | None:
    """None unless words show where each run starts and ends. Any line might be what shows a run otherwise."""
    kinds = {shape: event.kind for shape, event in events_by_shape(repeated, parse).items()}
    starts = {shape for shape, kind in kinds.items() if kind is EventKind.START}
    ends = {shape for shape, kind in kinds.items() if kind in GOOD_ENDS}
    return Occasional(starts, ends) if starts and ends else None
