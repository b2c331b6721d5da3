"""Keeps lines in a fraction of their size, in case they are wanted again."""

import marshal
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from operator import sub
from typing import Any, NamedTuple

from isal import isal_zlib

from cronforensics.sources.columns import Columns

_LINES_IN_A_PAGE = 1000  # smaller pages pack worse and slower, and larger ones take longer to unpack
_WITHOUT_REFERENCES = 2  # the version of marshal that spends no time looking for objects that come twice


class Place(NamedTuple):
    page: int
    item: int


class Packer:
    def __init__(self) -> None:
        self._pages: list[bytes] = []
        self._loose: list[Columns] = []
        self._loose_lines = 0

    def keep(self, lines: Columns) -> Place:
        place = Place(len(self._pages), len(self._loose))
        self._loose.append(lines)
        self._loose_lines += len(lines.texts)
        if self._loose_lines >= _LINES_IN_A_PAGE:
            self.close_page()
        return place

    def close_page(self) -> None:
        """Must be called between `keep` and `unpacked`."""
        items = [(_steps(numbers), _steps(offsets), texts, hits) for numbers, offsets, texts, hits in self._loose]
        packed = isal_zlib.compress(marshal.dumps(items, _WITHOUT_REFERENCES), 1)
        self._pages.append(packed)
        self._loose, self._loose_lines = [], 0

    def unpacked(self, place: Place) -> Columns:
        numbers, offsets, texts, hits = _items_of(self._pages[place.page])[place.item]
        return Columns([*accumulate(numbers)], [*accumulate(offsets)], texts, hits)


@lru_cache(maxsize=1)  # hours are asked for in order
def _items_of(page: bytes) -> Any:
    return marshal.loads(isal_zlib.decompress(page))


def _steps(numbers: Sequence[int]) -> list[int]:
    """From each to the next. They repeat, and so pack well."""
    if isinstance(numbers, range):
        return [numbers.start] + [numbers.step] * (len(numbers) - 1)
    return list(map(sub, numbers, (0, *numbers)))
