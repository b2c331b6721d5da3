"""Deals with lines many at a time. Each repeats one that was dealt with before, in other digits and with another id."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import add
from typing import NamedTuple

from cronforensics.collectors.logs.entry import Entry
from cronforensics.collectors.shapes import with_zeroes
from cronforensics.sources.columns import Columns

_MOST_SHAPES = 4096
_MOST_PLACES = 8  # of ids
_BEFORE_AN_ID = 4  # bytes
_LINES_AT_ONCE = 500  # what is learnt from these serves the next
_ID = re.compile(rb"[0a-f]{8}(?:(?:-[0a-f]{4}){3}-[0a-f]{12}|[0a-f]{16}|[0a-f]{24})\b")  # once its digits are zeroes
# Whether these are masked turns on their digits: a long number may be a date, and `admin123` is a password.
_TELLING_DIGITS = re.compile(r"(?<![\d.])\d{8,}|[A-Za-z]{4}\d{3,}")


class Treatment(NamedTuple):
    """What becomes of the lines of one shape."""

    ending: str = ""  # that they must have, digit for digit
    masked_ending: str = ""
    spare_shape: str = ""  # under which they are held back, if they are


class Part(NamedTuple):
    lines: Columns
    are_masked: bool = False
    spare_shapes: tuple[str, ...] = ()  # one for each, where they are all known to be held back
    is_last: bool = False  # its one line may be the log's last


class KnownLines:
    def __init__(self) -> None:
        self._treatments: dict[bytes, Treatment] = {}
        self._ids: dict[bytes, re.Pattern[bytes]] = {}  # by the text before them, which makes the search quick

    def keep_like(self, entry: Entry, text: str, masked: str) -> None:
        """Those of its shape are all to be kept, as far as they can be masked as it was."""
        run_id = entry.event.id if entry.event else ""
        has_id = bool(_ID.fullmatch(with_zeroes(run_id)))
        rest = text.replace(run_id, "") if has_id else text
        if has_id and len(self._ids) < _MOST_PLACES:
            before = with_zeroes(text.partition(run_id)[0])[-_BEFORE_AN_ID:]
            self._ids[before] = re.compile(re.escape(before) + _ID.pattern)
        if masked == text and not _may_have_a_secret(rest, entry):
            self._learn(text, Treatment())
        elif entry.tag and text.endswith(entry.message):
            header = text.removesuffix(entry.message)
            self._learn(text, Treatment(entry.message, masked.removeprefix(header)))

    def hold_back_like(self, text: str, spare_shape: str) -> None:
        self._learn(text, Treatment(spare_shape=spare_shape))

    def forget(self) -> None:
        self._treatments.clear()

    def _learn(self, text: str, treatment: Treatment) -> None:
        if len(self._treatments) < _MOST_SHAPES:
            self._treatments.setdefault(self._keys(text), treatment)

    def _keys(self, lines: str) -> bytes:
        keys = with_zeroes(lines)
        for before, pattern in self._ids.items():
            keys = (before + b"\0").join(pattern.split(keys))
        return keys

    def sorted_out(self, batches: Iterable[Columns]) -> Iterator[Part]:
        """All the lines in order."""
        for batch in batches:
            last = len(batch.texts) - 1
            for start in range(0, last, _LINES_AT_ONCE):
                yield from self._parts(batch.part(start, min(start + _LINES_AT_ONCE, last)))
            if batch.texts:
                yield Part(batch.part(last, last + 1), is_last=True)

    def _parts(self, lines: Columns) -> Iterator[Part]:
        keys = self._keys("\n".join(lines.texts)).split(b"\n") if self._treatments else []
        if len(keys) != len(lines.texts):  # a log store's line may hold line breaks
            yield Part(lines)
            return
        treatments = list(map(self._treatments.get, keys))
        start = 0
        for _, alike in groupby(treatments, lambda found: found and bool(found.spare_shape)):
            same = list(alike)
            yield _treated(lines.part(start, start + len(same)), list(filter(None, same)))
            start += len(same)


def _treated(lines: Columns, treatments: list[Treatment]) -> Part:
    if not treatments:
        return Part(lines)
    endings, masked_endings, spare_shapes = zip(*treatments, strict=True)
    if spare_shapes[0]:
        return Part(lines, spare_shapes=spare_shapes)
    if not any(endings):
        return Part(lines, are_masked=True)
    if not all(map(str.endswith, lines.texts, endings)):
        return Part(lines)
    texts = list(map(add, map(str.removesuffix, lines.texts, endings), masked_endings))
    return Part(lines._replace(texts=texts), are_masked=True)


def _may_have_a_secret(text: str, entry: Entry) -> bool:
    """Whether another line of its shape may, in the place of a long number or an id. A stamp is neither."""
    epoch = str(int(entry.stamp.wall))
    has_telling_digits = any(not found.startswith(epoch) for found in _TELLING_DIGITS.findall(text))
    return has_telling_digits or _ID.search(with_zeroes(text)) is not None
