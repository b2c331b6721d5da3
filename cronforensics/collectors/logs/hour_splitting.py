"""Cuts a log's lines into hours, by the text with which they begin."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter

from cronforensics.collectors.logs.hour_text import HourText
from cronforensics.sources.columns import Columns, joined

_LINES_IN_AN_HOUR = 20_000  # a busier hour comes in several parts
_UP_TO_THE_HOUR = re.compile(r".{0,80}?(?:(?<![0-9:])|(?<=/20\d\d:))[0-2]?[0-9](?=:[0-5][0-9]:[0-5][0-9])")
_LOOK_AHEAD = 200  # lines


def prefix_of(text: str) -> str:
    """What all lines of its hour begin with. Empty if it has no such stamp."""
    found = _UP_TO_THE_HOUR.match(text)
    return found[0] if found else ""


class Hour:
    def __init__(self, prefix: str, lines: Columns) -> None:
        self.prefix, self.lines = prefix, lines
        self.is_whole = len(lines.texts) < _LINES_IN_AN_HOUR
        self.hit_lines = lines.only_hits()
        is_comparable = self.is_whole and prefix and self.hit_lines.texts
        self.hits = HourText.of_lines(prefix, self.hit_lines.texts) if is_comparable else None


class HourSplitter:
    """Only a hit with a stamp begins another hour. Any other line stays with those before it."""

    def __init__(self, batches: Iterator[Columns]) -> None:
        self._batches = batches
        self._batch, self._start = Columns((), (), (), ()), 0

    def hours(self) -> Iterator[Hour]:
        prefix, parts, count = "", list[Columns](), 0
        for batch in self._batches:
            start = _end_of_hour(batch, 0, prefix) if parts and count < _LINES_IN_AN_HOUR else 0
            if start:
                parts.append(batch.part(0, start))
                count += start
            while start < len(batch.texts):
                if parts:
                    self._batch, self._start = batch, start
                    yield Hour(prefix, joined(parts))
                prefix = prefix_of(batch.texts[start])
                end = _end_of_hour(batch, start + 1, prefix)
                parts, count, start = [batch.part(start, end)], end - start, end
        self._start = len(self._batch.texts)
        if parts:
            yield Hour(prefix, joined(parts))

    def rest(self) -> Iterator[Columns]:
        """The lines after the last hour that was given."""
        return chain([self._batch.part(self._start, len(self._batch.texts))], self._batches)


def _end_of_hour(batch: Columns, start: int, prefix: str) -> int:
    """The place of the first hit from `start` on whose stamp does not begin with the prefix."""
    while start < len(batch.texts):
        ahead = batch.texts[start : start + _LOOK_AHEAD]
        alike = _count_alike(ahead, prefix) if prefix else 0
        start += alike
        if alike < len(ahead):
            if batch.hits[start] and (not prefix or prefix_of(batch.texts[start])):
                break
            start += 1
    return start


def _count_alike(texts: Sequence[str], prefix: str) -> int:
    beginning, alike = next(groupby(texts, itemgetter(slice(len(prefix) + 1))))
    return len(list(alike)) if beginning == f"{prefix}:" else 0
