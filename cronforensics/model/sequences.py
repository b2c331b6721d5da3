"""Sequences whose items are made only when they are asked for, so that a long one costs next to nothing."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import TypeVar, overload

Item = TypeVar("Item")


class Lazy(Sequence[Item]):
    """A subclass gives `__len__` and `item`. A slice of it is lazy too."""

    @abstractmethod
    def item(self, index: int) -> Item:
        """The index is never negative, nor past the end."""

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | Sequence[Item]:
        if isinstance(index, slice):
            return _Slice(self, range(len(self))[index])
        return self.item(range(len(self))[index])

    def __iter__(self) -> Iterator[Item]:
        return map(self.item, range(len(self)))


class _Slice(Lazy[Item]):
    def __init__(self, whole: Lazy[Item], indices: range) -> None:
        self._whole, self._indices = whole, indices

    def __len__(self) -> int:
        return len(self._indices)

    def item(self, index: int) -> Item:
        return self._whole.item(self._indices[index])


class Chain(Lazy[Item]):
    """Several sequences as one."""

    def __init__(self, parts: Iterable[Sequence[Item]]) -> None:
        self.parts = list(parts)
        self._starts = [0, *accumulate(map(len, self.parts))]

    def __len__(self) -> int:
        return self._starts[-1]

    def item(self, index: int) -> Item:
        part = bisect_right(self._starts, index) - 1
        return self.parts[part][index - self._starts[part]]

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(self.parts)


def ends(items: Sequence[Item], limit: int | None) -> Sequence[Item]:
    """The first and the last items, `limit` in all."""
    if limit is None or len(items) <= limit:
        return items
    return [*items[: limit - limit // 2], *items[len(items) - limit // 2 :]]
