"""Folds away the hours in which a log only repeats itself, so that they need not be parsed.

The first and last hour of each row of such hours stay, and are judged like any others. What is folded is kept
packed, and is unfolded wherever the rest of the evidence leaves a doubt.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, compress, groupby, pairwise
from operator import attrgetter, itemgetter

from cronforensics.collectors.logs.entry import Entry
from cronforensics.collectors.logs.folds import Fold, Repeating
from cronforensics.collectors.logs.hour_pattern import Parse
from cronforensics.collectors.logs.packing import Packer
from cronforensics.collectors.logs.stamp_first import Rewriting
from cronforensics.collectors.logs.steady_hours import SteadyHour, SteadyHours
from cronforensics.sources.columns import Columns, joined
from cronforensics.sources.evidence import Line

_UP_TO_THE_HOUR = re.compile(r".{0,80}?(?<![0-9:])[0-2][0-9](?=:[0-5][0-9]:[0-5][0-9])")
_LINES_IN_AN_HOUR = 20_000  # a busier hour is not folded
_UNFOLDED_LINES = 30_000  # with this many more than it has folded, it gives up, so that memory stays bounded


class Folding:
    """The lines of one sweep. `lines` may be called again, as long as it has folded any."""

    def __init__(
        self,
        rest: Iterator[Columns],
        opening: Columns,
        parse: Parse,
        rewriting: Rewriting | None = None,
        *,
        keeps_landmarks: bool,
    ) -> None:
        """`opening` are the lines before the `rest`. Landmarks show that a host was alive, but add nothing to a job."""
        self._hours: list[SteadyHour | Columns] = []
        self._rewriting = rewriting
        opening, rest = self._rewritten(opening), map(self._rewritten, rest)
        packer = Packer()
        parse_rewritten = (lambda text: parse(rewriting.back(text))) if rewriting else parse
        steady_hours = SteadyHours(parse_rewritten, packer, keeps_landmarks=keeps_landmarks)
        self._unread = self._sort_into_hours(chain([opening], rest), _prefix_length(opening), steady_hours)
        packer.close_page()
        self._rows = [] if self._unread else list(self._steady_rows())
        for row in self._rows:
            for hour in row[1:-1]:
                hour.is_folded = True

    def lines(self) -> Iterator[Line]:
        for row in self._rows:
            _keep_runs_whole(row)
        lines = chain.from_iterable(hour.lines() for hour in chain(self._hours, self._unread or ()))
        if self._rewriting is None:
            return lines
        back = self._rewriting.back
        return (Line(number, offset, back(text), is_hit) for number, offset, text, is_hit in lines)

    def _rewritten(self, lines: Columns) -> Columns:
        return lines._replace(texts=list(map(self._rewriting.forth, lines.texts))) if self._rewriting else lines

    @property
    def lines_left_out(self) -> int:
        return sum(hour.lines_left_out for row in self._rows for hour in row)

    @property
    def edges(self) -> set[int]:
        """The offsets of the lines on both sides of each fold, which must all be kept."""
        pairs = (pair for row in self._rows for pair in pairwise(row) if pair[0].is_folded != pair[1].is_folded)
        return {offset for pair in pairs for hour in pair if not hour.is_folded for offset in hour.repeated()}

    def folds(self, entries: Mapping[int, Entry]) -> list[Fold]:
        """`entries` are those that were made of `lines`, by their offsets."""

        def entries_of(hour: SteadyHour) -> dict[Entry, Repeating]:
            return {entries[offset]: repeating for offset, repeating in hour.repeated().items()}

        folds = []
        for row in self._rows:
            # The parts take turns, and the first and last are not folded.
            parts = [list(part) for _, part in groupby(row, attrgetter("is_folded"))]
            for before, hours, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
                folds.append(Fold(hours, before[-1], entries_of(before[-1]), next(iter(entries_of(after[0])))))
        return folds

    def _sort_into_hours(
        self, batches: Iterator[Columns], length: int, steady_hours: SteadyHours
    ) -> Iterator[Columns] | None:
        """Gives the lines that are still unread, if it gives up."""
        if not length:
            return batches
        allowance = _UNFOLDED_LINES
        hours = _by_prefix(batches, length)
        for prefix, hour in hours:
            is_whole = len(hour.texts) < _LINES_IN_AN_HOUR
            steady = steady_hours.take(prefix, hour) if is_whole else None
            self._hours.append(steady or hour)
            if steady:
                allowance += (hour.hits.count(True) - len(steady.others)) // 4 - len(steady.others)
            else:
                allowance -= len(hour.texts)
            if allowance < 0 or not is_whole:
                return (rest for _, rest in hours)
        return None

    def _steady_rows(self) -> Iterator[list[SteadyHour]]:
        row: list[SteadyHour] = []
        for hour in self._hours:
            if isinstance(hour, Columns):
                continue
            if row and not hour.follows:
                yield row
                row = []
            row.append(hour)
        if row:
            yield row


def _keep_runs_whole(row: list[SteadyHour]) -> None:
    """Two hours that share a run are folded both or neither."""
    sharing = [(hour, following) for hour, following in pairwise(row) if following.first_turn]
    for hour, following in (*sharing, *reversed(sharing)):
        hour.is_folded = following.is_folded = hour.is_folded and following.is_folded


def _by_prefix(batches: Iterator[Columns], length: int) -> Iterator[tuple[str, Columns]]:
    """Lines in a row that begin with the same text. Those of too busy an hour come in several parts."""
    prefix_of = itemgetter(slice(length))
    prefix, parts, count = "", list[Columns](), 0
    for batch in batches:
        start = 0
        for next_prefix, texts in groupby(batch.texts, prefix_of):
            if parts and (next_prefix != prefix or count >= _LINES_IN_AN_HOUR):
                yield prefix, joined(parts)
                parts, count = [], 0
            end = start + len(list(texts))
            parts.append(batch.part(start, end))
            prefix, count, start = next_prefix, count + end - start, end
    if parts:
        yield prefix, joined(parts)


def _prefix_length(opening: Columns) -> int:
    """Of the text that all lines of one hour begin with. 0 if the stamps have no such form."""
    last_hits_first = compress(reversed(opening.texts), reversed(opening.hits))
    found = next(filter(None, map(_UP_TO_THE_HOUR.match, last_hits_first)), None)
    return found.end() if found else 0
