"""Folds away the hours in which a log only repeats itself, so that they need not be parsed.

The first and last hour of each row of such hours stay, and are judged like any others. What is folded is kept
packed, and is unfolded wherever the rest of the evidence leaves a doubt.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import accumulate, chain, compress, groupby, pairwise
from operator import attrgetter

from cronforensics.collectors.logs.entry import Entry, tells_of_failure
from cronforensics.collectors.logs.folds import Fold, Repeating
from cronforensics.collectors.logs.habit_keeping import Habits
from cronforensics.collectors.logs.hour_pattern import Parse
from cronforensics.collectors.logs.hour_splitting import HourSplitter, prefix_of
from cronforensics.collectors.logs.packing import Packer
from cronforensics.collectors.logs.stamp_first import Rewriting
from cronforensics.collectors.logs.steady_hours import SteadyHour, SteadyHours, with_earlier_ids
from cronforensics.model.instants import ALWAYS, HOUR, Span
from cronforensics.model.report import LISTED_RUNS
from cronforensics.sources.columns import ColumnLines, Columns, in_columns
from cronforensics.sources.evidence import Line

_UNFOLDED_LINES = 60_000  # with this many more than it has folded, it gives up, so that memory stays bounded
_COSTLY_RUNS = 2000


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
        is_for_one_job: bool,
    ) -> None:
        """`opening` are the lines before the `rest`. Landmarks show that a host was alive, but add nothing to a job."""
        self._hours: list[SteadyHour | Columns] = []
        self._rewriting = rewriting
        opening, rest = self._rewritten(opening), map(self._rewritten, rest)
        self._packer = Packer()
        parse_rewritten = (lambda text: parse(rewriting.back(text))) if rewriting else parse
        habits = Habits(parse_rewritten, is_for_one_job=is_for_one_job)
        self._steady = SteadyHours(habits, self._packer, keeps_landmarks=keeps_landmarks)
        batches = chain([opening], rest)
        has_hours = any(map(prefix_of, compress(opening.texts, opening.hits)))
        self._unread = self._sort_into_hours(batches) if has_hours else batches
        self._packer.close_page()
        self._set_apart_repeated_ids()
        self._rows = [] if self._unread else list(self._steady_rows())
        self._fold_rows()
        if is_for_one_job:
            self._unfold_listed_runs()

    def lines(self) -> Iterator[Line]:
        if any(hour.wanted for hour in chain(*self._rows)):
            self._cut_up_hours()
        for row in self._rows:
            _keep_runs_whole(row)
        return ColumnLines(map(self._as_written, chain(self._to_be_parsed(), self._unread or ())))

    def _set_apart_repeated_ids(self) -> None:
        odd = with_earlier_ids(hour for hour in self._hours if isinstance(hour, SteadyHour))
        for place, hour in enumerate(self._hours):
            if isinstance(hour, SteadyHour) and hour in odd:
                self._hours[place] = hour.all_lines()

    def _fold_rows(self) -> None:
        for row in self._rows:
            for hour in row[1:-1]:
                hour.is_folded = True
        for row, following in pairwise(self._rows):
            _narrow_edges(row[-1], following[0])

    def _unfold_listed_runs(self) -> None:
        """A report lists a job's first and last runs. Where much is parsed anyway, this saves a costly round."""
        hours = list(chain(*self._rows))
        if sum(hour.runs for hour in hours if not hour.is_folded) > _COSTLY_RUNS:
            for hour in (*_first_listed(hours), *_first_listed(hours[::-1])):
                hour.unfold(ALWAYS)

    def _cut_up_hours(self) -> None:
        """Where only some minutes of an hour have been unfolded, the rest stays folded."""
        hours, self._hours = self._hours, []
        for hour in hours:
            self._hours += [hour] if isinstance(hour, Columns) else self._steady.cut_up(hour)
        self._packer.close_page()
        self._rows = list(self._steady_rows())
        for row in self._rows:
            row[0].is_folded = row[-1].is_folded = False

    def _to_be_parsed(self) -> Iterator[Columns]:
        for hour in self._hours:
            if isinstance(hour, Columns):
                yield hour
            elif not hour.is_folded:
                yield hour.all_lines()
            elif hour.kept:
                yield from in_columns(hour.kept)

    def _rewritten(self, lines: Columns) -> Columns:
        return lines._replace(texts=self._rewriting.forth(lines.texts)) if self._rewriting else lines

    def _as_written(self, lines: Columns) -> Columns:
        return lines._replace(texts=list(map(self._rewriting.back, lines.texts))) if self._rewriting else lines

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
            return {entries[offset]: repeating for offset, repeating in hour.repeated().items() if offset in entries}

        if any(map(tells_of_failure, entries.values())):
            for hour in chain(*self._rows):
                for entry in () if hour.is_folded else entries_of(hour):
                    entry.is_habitual = True

        folds = []
        for row in self._rows:
            # The parts take turns, and the first and last are not folded.
            parts = [list(part) for _, part in groupby(row, attrgetter("is_folded"))]
            for before, hours, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
                period = min(hour.seconds for hour in (before[-1], *hours, after[0]))
                model = entries_of(before[-1])
                if period < before[-1].seconds:
                    model = {entry: how for entry, how in model.items() if entry.stamp.wall >= hours[0].wall - period}
                folds.append(Fold(hours, period, before[-1], model, next(iter(entries_of(after[0])))))
        return folds

    def _sort_into_hours(self, batches: Iterator[Columns]) -> Iterator[Columns] | None:
        """Gives the lines that are still unread, if it gives up."""
        allowance = _UNFOLDED_LINES
        splitter = HourSplitter(batches)
        for hour, following in pairwise(chain(splitter.hours(), [None])):
            assert hour is not None
            for part in self._steady.take(hour, following):
                self._hours.append(part)
                allowance += _allowance_from(part)
            if following and (allowance < 0 or not hour.is_whole):
                return chain([following.lines], splitter.rest())
        return None

    def _steady_rows(self) -> Iterator[list[SteadyHour]]:
        row: list[SteadyHour] = []
        for hour in self._hours:
            if row and (isinstance(hour, Columns) or not hour.follows):
                yield row
                row = []
            if isinstance(hour, SteadyHour):
                row.append(hour)
        if row:
            yield row


def _allowance_from(hour: SteadyHour | Columns) -> int:
    if isinstance(hour, Columns):
        return -len(hour.texts)
    return (hour.length - len(hour.kept)) // 4 - hour.others


def _narrow_edges(last: SteadyHour, first: SteadyHour) -> None:
    """Where only some odd minutes lie between two rows, the periods next to those are edge enough."""
    end = last.wall + last.seconds
    if 0 < first.wall - end < HOUR:
        last.unfold(Span(end - 1, end - 1))
        first.unfold(Span(first.wall, first.wall))


def _first_listed(hours: list[SteadyHour]) -> list[SteadyHour]:
    runs_so_far = list(accumulate(hour.runs for hour in hours))
    return hours[: bisect_left(runs_so_far, LISTED_RUNS // 2) + 1]


def _keep_runs_whole(row: list[SteadyHour]) -> None:
    """Two hours that share a run are folded both or neither."""
    sharing = [(hour, following) for hour, following in pairwise(row) if following.first_turn]
    for hour, following in (*sharing, *reversed(sharing)):
        hour.is_folded = following.is_folded = hour.is_folded and following.is_folded
