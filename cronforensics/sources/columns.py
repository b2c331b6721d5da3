"""Lines many at a time, for the code that cannot afford a step in Python for each."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, islice
from typing import NamedTuple

from cronforensics.sources.evidence import Line

LINES_AT_ONCE = 1000

new_line = partial(tuple.__new__, Line)  # from a tuple of its fields; quicker than `Line(...)`


class Columns(NamedTuple):
    """The fields of some lines, each as one sequence."""

    numbers: Sequence[int]
    offsets: Sequence[int]
    texts: Sequence[str]
    hits: Sequence[bool]

    def lines(self) -> Iterator[Line]:
        return map(new_line, zip(*self, strict=True))

    def line(self, place: int) -> Line:
        return new_line((self.numbers[place], self.offsets[place], self.texts[place], self.hits[place]))

    def part(self, start: int, end: int) -> "Columns":
        return Columns(self.numbers[start:end], self.offsets[start:end], self.texts[start:end], self.hits[start:end])

    def only(self, wanted: Sequence[bool]) -> "Columns":
        numbers, offsets, texts, hits = self
        return Columns(
            [*compress(numbers, wanted)],
            [*compress(offsets, wanted)],
            [*compress(texts, wanted)],
            [*compress(hits, wanted)],
        )

    def only_hits(self) -> "Columns":
        return self if all(self.hits) else self.only(self.hits)


def joined(parts: Sequence[Columns]) -> Columns:
    if len(parts) == 1:
        return parts[0]
    return Columns._make([*chain.from_iterable(column)] for column in zip(*parts, strict=True))


def take(batches: Iterator[Columns], wanted: int) -> Columns:
    """At least so many lines, or all that there are."""
    parts, count = [Columns((), (), (), ())], 0
    while count < wanted and (batch := next(batches, None)):
        parts.append(batch)
        count += len(batch.texts)
    return joined(parts)


class ColumnLines(Iterator[Line]):
    """Lines that were read as columns. `in_columns` gets those back, if no line has been taken yet."""

    def __init__(self, batches: Iterator[Columns]) -> None:
        self.batches = batches
        self._lines = chain.from_iterable(map(Columns.lines, batches))

    def __iter__(self) -> Iterator[Line]:
        return self._lines

    def __next__(self) -> Line:
        return next(self._lines)


def in_columns(lines: Iterable[Line]) -> Iterator[Columns]:
    if isinstance(lines, ColumnLines):
        yield from lines.batches
        return
    rest = iter(lines)
    while batch := list(islice(rest, LINES_AT_ONCE)):
        yield Columns._make(zip(*batch, strict=True))
