"""Finds zeroed blocks in a binary journal. systemd's readers pass over them, or stop at them, without a word."""

import mmap
import struct

from cronforensics.model.instants import Span

_ZEROED_SECTOR = bytes(512)
_STRIDE = 17  # odd, so that a sample meets every byte of the 8-byte fields in turn
_ZEROED_SAMPLE = bytes(len(_ZEROED_SECTOR) // _STRIDE)
_PIECE_BYTES = 1 << 18
# The two hash tables' offsets and sizes, the offset of the last object, and the first and last entries' times.
_HEADER = struct.Struct("<104xQQQQQ40xQQ")
_OBJECT = struct.Struct("<8xQ8xQ")  # its size and, if it is an entry, its time
_ENTRY = bytes([3, 0, 0, 0, 0, 0, 0, 0])
_ENTRY_ARRAY = bytes([6, 0, 0, 0, 0, 0, 0, 0])
_ALIGNMENT = 8
_MICROSECONDS = 1e6


def zeroed_from(path: str) -> Span | None:
    """From the last entry before the damage to the file's end, since later entries share their fields with it."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if len(data) < _HEADER.size:
            return None
        data_at, data_size, fields_at, fields_size, last_object, first_time, last_time = _HEADER.unpack_from(data)
        first_object = max(data_at + data_size, fields_at + fields_size)
        zeroed = _first_zeroed(data, first_object, min(last_object, len(data) - _OBJECT.size))
        if zeroed is None:
            return None
        since = _time_before(data, first_object, zeroed, Span(first_time, last_time))
        return Span(since / _MICROSECONDS, last_time / _MICROSECONDS)


def _first_zeroed(data: mmap.mmap, start: int, end: int) -> int | None:
    """The only long runs of zeros that belong are the unfilled ends of the arrays that list entries."""
    while start < end and (zeros := _next_zeros(data, start, end)) is not None:
        array = _last_aligned(data, _ENTRY_ARRAY, start, zeros + len(_ENTRY_ARRAY))
        if array is None:
            return zeros
        array_end = array + _OBJECT.unpack_from(data, array)[0]
        if array_end <= zeros or not _is_blank(data[zeros:array_end]):
            return zeros
        start = array_end
    return None


def _next_zeros(data: mmap.mmap, start: int, end: int) -> int | None:
    """A journal is full of short runs of zeros, which slow a search. A sample of its bytes shows where to look."""
    for first in range(start, end, _PIECE_BYTES):
        last = min(first + _PIECE_BYTES + len(_ZEROED_SECTOR), end)
        if _ZEROED_SAMPLE in data[first:last:_STRIDE] and (zeros := data.find(_ZEROED_SECTOR, first, last)) >= 0:
            return zeros
        page = first - first % mmap.PAGESIZE
        data.madvise(mmap.MADV_DONTNEED, page, last - page)  # or the whole file would count as our memory
    return None


def _is_blank(part: bytes) -> bool:
    return part == bytes(len(part))


def _time_before(data: mmap.mmap, start: int, end: int, plausible: Span) -> float:
    while (entry := _last_aligned(data, _ENTRY, start, end)) is not None:
        time: int = _OBJECT.unpack_from(data, entry)[1]
        if plausible.holds(time):
            return time
        end = entry
    return plausible.start


def _last_aligned(data: mmap.mmap, mark: bytes, start: int, end: int) -> int | None:
    """Where the last object header of one type may stand."""
    while (at := data.rfind(mark, start, end)) >= 0:
        if at % _ALIGNMENT == 0 and _OBJECT.unpack_from(data, at)[0] > len(mark):
            return at
        end = at + len(mark) - 1
    return None
