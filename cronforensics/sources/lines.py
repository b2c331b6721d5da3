"""Turns chunks of a log into numbered lines: all of them, or only hits and landmarks."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, compress, repeat
from operator import add, contains, not_
from typing import NamedTuple

from cronforensics.sources.columns import Columns
from cronforensics.sources.evidence import NUL_BYTES
from cronforensics.sources.limits import KB, LINE_BYTES, size_text
from cronforensics.sources.needles import Finder

if sys.version_info >= (3, 15):  # stringzilla, which counts ten times as fast, has no wheels for it
    count_in = bytes.count
else:
    from stringzilla import count as count_in

LANDMARK_BYTES = 256 * KB
EDGE_LINES = 5  # a log's very first or last line may be a banner or a traceback, with no stamp
_CROWDED = 1 / 5  # the share of lines with a needle, from which on it is quicker to split all lines than to pick some
_SAMPLE_BYTES = 16 * KB
LONG_LINE = f"a line is longer than {size_text(LINE_BYTES)}; only its start was read"

OnDamage = Callable[[str], None]


class Block(NamedTuple):
    """Whole lines, as `data[start:end]`. `offset` is where `data` begins in the file."""

    offset: int
    data: bytes
    start: int
    end: int


class Batch(NamedTuple):
    """Lines as columns, numbered from the start of the batch, which spans `length` lines of the file."""

    length: int
    numbers: Sequence[int]
    offsets: Sequence[int]
    texts: Sequence[str]
    hits: Sequence[bool]

    @property
    def weight(self) -> int:
        return 200 + 150 * len(self.texts) + sum(map(len, self.texts))


def numbered(batches: Iterable[Batch], first: int = 1) -> Iterator[Columns]:
    for length, numbers, offsets, texts, hits in batches:
        is_every_line = len(numbers) == length
        numbers = range(first, first + length) if is_every_line else [first + number for number in numbers]
        yield Columns(numbers, offsets, texts, hits)
        first += length


def blocks(chunks: Iterable[bytes], on_damage: OnDamage, offset: int = 0) -> Iterator[Block]:
    """A line that straddles two chunks is a block of its own, so that no chunk is copied."""
    carry, carry_offset = b"", offset
    for chunk in chunks:
        start = 0
        if b"\0" in chunk:
            on_damage(NUL_BYTES)
        if carry or b"\n" not in chunk:
            start = chunk.find(b"\n") + 1
            carry = _shortened(carry + chunk[: start - 1 if start else None], on_damage)
            if start:
                yield Block(carry_offset, carry + b"\n", 0, len(carry) + 1)
        if end := chunk.rfind(b"\n") + 1:
            if start < end:
                yield Block(offset, chunk, start, end)
            carry, carry_offset = chunk[end:], offset + end
        offset += len(chunk)
    if carry:
        yield Block(carry_offset, carry + b"\n", 0, len(carry) + 1)


def _shortened(line: bytes, on_damage: OnDamage) -> bytes:
    """What follows a hole of NULs is the next whole line."""
    if b"\0" in line:
        line = line.rstrip(b"\0").rpartition(b"\0")[2] + b"\0" * line.endswith(b"\0")
    if len(line) > LINE_BYTES:
        on_damage(LONG_LINE)
    return line[:LINE_BYTES]


def line_text(line: bytes, on_damage: OnDamage) -> str:
    if len(line) > LINE_BYTES or 0 in line:
        line = _shortened(line, on_damage).rstrip(b"\0")
    return line.decode("utf-8", "replace").rstrip("\r").removeprefix("\ufeff")


def _is_clean(text: str, lengths: Iterable[int]) -> bool:
    """Whether `line_text` would change none of these lines."""
    return "\0" not in text and "\r" not in text and "\ufeff" not in text and max(lengths) <= LINE_BYTES


def every_line(source: Iterable[Block], find: Finder | None, on_damage: OnDamage) -> Iterator[Batch]:
    for offset, data, start, end in source:
        while start < end:
            stop = data.find(b"\n", min(start + 64 * KB, end - 1)) + 1  # bounds the batch where lines are tiny
            piece = data[start:stop]
            rows = piece.split(b"\n")[:-1]
            numbers = range(len(rows))
            offsets = list(map(add, accumulate(map(len, rows), initial=offset + start), numbers))
            hits = list(repeat(find is None, len(rows)))
            for found in find(piece) if find else ():
                hits[bisect_right(offsets, offset + start + found) - 1] = True
            text = piece.decode("utf-8", "replace")
            is_clean = _is_clean(text, map(len, rows))
            texts = text.split("\n")[:-1] if is_clean else [line_text(row, on_damage) for row in rows]
            yield Batch(len(rows), numbers, offsets, texts, hits)
            start = stop


def hits_and_landmarks(
    source: Iterable[Block],
    find: Finder,
    on_damage: OnDamage,
    spacing: int = 0,
    *,
    opens: bool = True,
    closes: bool = True,
) -> Iterator[Batch]:
    """`opens` and `closes` say whether these blocks begin and end the file. `spacing` thins the landmarks out."""
    due = 0
    common: str | None = None  # a needle that is in many lines; None while that is to be found out
    for block, is_near_end in _with_lookahead(source) if closes else zip(source, repeat(False)):
        offset, data, start, end = block
        marks = []
        if offset + start >= due:
            marks, due = _first_lines(block, EDGE_LINES if opens else 1), offset + start + max(spacing, LANDMARK_BYTES)
        if is_near_end:
            marks += _last_lines(block)
        opens = False
        is_large = end - start > _SAMPLE_BYTES
        if is_large and common is None:
            common = _common_needle(block, find)
        batch = _sift(block, common, find, marks) if common else None
        if batch is None:
            batch = _pick(block, [at for at in find(data) if start <= at < end], marks, on_damage)
        if is_large and len(batch.texts) < batch.length:
            common = None if len(batch.texts) > _CROWDED * batch.length else ""
        yield batch


def is_crowded(sample: bytes, needles: Iterable[bytes]) -> bool:
    """With no finder, since a scan would have to make each host's twice."""
    return sum(map(count_in, repeat(sample), needles)) > _CROWDED * sample.count(b"\n")


def _common_needle(block: Block, find: Finder) -> str:
    """Empty unless the block's first lines are crowded with needles."""
    sample = block.data[block.start : block.start + _SAMPLE_BYTES]
    if not is_crowded(sample, find.needles):
        return ""
    return max(filter(bytes.isascii, find.needles), key=partial(count_in, sample), default=b"").decode()


def _sift(block: Block, common: str, find: Finder, marks: list[int]) -> Batch | None:
    """What `_pick` gives, with no step in Python for a line that holds the common needle. None for unclean lines."""
    piece = memoryview(block.data)[block.start : block.end - 1]
    text = str(piece, "utf-8", "replace")
    texts = text.split("\n")
    lengths = list(map(len, texts if text.isascii() else bytes(piece).split(b"\n")))
    if not _is_clean(text, lengths):
        return None
    before = list(accumulate(lengths, initial=block.offset + block.start))  # each line's offset, less its number
    hits = list(map(contains, texts, repeat(common)))
    numbers: Sequence[int] = range(len(texts))
    if all(hits):
        return Batch(len(texts), numbers, list(map(add, before, numbers)), texts, hits)

    others = list(compress(numbers, map(not_, hits)))
    rest = "\n".join(map(texts.__getitem__, others)).encode()
    number = counted = 0
    for found in find(rest) if rest else ():
        number, counted = number + rest.count(b"\n", counted, found), found
        hits[others[number]] = True
    wanted = hits.copy()
    for mark in marks:
        wanted[bisect_left(numbers, block.offset + mark, key=lambda number: before[number] + number)] = True
    numbers = list(compress(numbers, wanted))
    offsets = list(map(add, map(before.__getitem__, numbers), numbers))
    return Batch(len(texts), numbers, offsets, list(map(texts.__getitem__, numbers)), list(compress(hits, wanted)))


def _with_lookahead(source: Iterable[Block]) -> Iterator[tuple[Block, bool]]:
    held = None
    for block in chain(source, [None]):
        if held:
            yield held, block is None
        held = block


def _first_lines(block: Block, wanted: int) -> list[int]:
    starts = [block.start]
    while len(starts) < wanted and (following := block.data.find(b"\n", starts[-1]) + 1) < block.end:
        starts.append(following)
    return starts


def _last_lines(block: Block) -> list[int]:
    starts = [block.end]
    while len(starts) <= EDGE_LINES and starts[-1] > block.start:
        starts.append(block.data.rfind(b"\n", 0, starts[-1] - 1) + 1)
    return starts[1:]


def _pick(block: Block, found: list[int], marks: list[int], on_damage: OnDamage) -> Batch:
    offset, data, counted, end = block
    before = data.rfind
    hit_starts = {before(b"\n", 0, at) + 1 for at in found}
    starts = sorted(hit_starts.union(marks))
    numbers, texts, number = [], [], 0
    for start in starts:
        if start > counted:
            number += count_in(data, b"\n", counted, start)
        counted = data.find(b"\n", start) + 1
        numbers.append(number)
        texts.append(line_text(data[start : counted - 1], on_damage))
        number += 1
    if end > counted:
        number += count_in(data, b"\n", counted, end)
    return Batch(number, numbers, [offset + at for at in starts], texts, [at in hit_starts for at in starts])
