"""A file whose bytes are all at hand: on disk, from an archive, or in memory."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain
from math import ceil
from typing import Any, BinaryIO

from cronforensics.sources.blobs import Blob
from cronforensics.sources.columns import ColumnLines, Columns
from cronforensics.sources.compression import buffered, is_compressed, unpacked
from cronforensics.sources.evidence import EvidenceFile, JournalEntry, Line
from cronforensics.sources.limits import HEAD_BYTES, KB, MB, SMALL_FILE_BYTES
from cronforensics.sources.lines import Batch, blocks, every_line, hits_and_landmarks, is_crowded, numbered
from cronforensics.sources.needles import Finder, finder_for, searchable
from cronforensics.sources.readahead import READ_AHEAD, Task

STRIPE_BYTES = 16 * MB  # of a plain file, searched by one thread
_STRIPE_CHUNK_BYTES = 2 * MB  # threads wait for the GIL at each chunk, so fewer are faster
_CROWDED_CHUNK_BYTES = MB  # where many lines are hits, whose texts take several times that
_MOST_LANDMARKS = 5000
_THREADED_BYTES = 256 * KB  # below this a thread costs more than it saves
_ANCHOR_BYTES = 64 * KB

Needles = tuple[str, ...] | None


class StoredFile(EvidenceFile):
    def __init__(self, source: str, root: str | None, path: str, blob: Blob, **details: Any) -> None:
        super().__init__(source, root, path, blob.size, disk_path=blob.path, **details)
        self.blob = blob
        self._head: bytes | None = None
        self._started: dict[Needles, list[Task]] = {}
        self._anchors = array("q", [0]), array("q", [1])  # offsets and their line numbers, left by sweeps
        self._cursor: tuple[int, bytes, Iterator[bytes]] | None = None  # where unpacking for `between` has got to

    def open(self) -> BinaryIO:
        is_compressed(self.blob)  # fails now, not at the first read
        return buffered(unpacked(self.blob, self.add_gap))

    def head(self) -> bytes:
        if self._head is None:
            self._head = b""
            with self.naming_failure():
                for chunk in unpacked(self.blob, self.add_gap, HEAD_BYTES):
                    self._head += chunk[: HEAD_BYTES - len(self._head)]
                    if len(self._head) == HEAD_BYTES:
                        break
        return self._head

    def prefetch(self, needles: Sequence[str] | None) -> None:
        if needles is None or self.size <= _THREADED_BYTES or tuple(needles) in self._started:
            return
        with self.naming_failure():
            # The work on a plain file that is crowded with hits is all Python's, which threads would only slow.
            if is_compressed(self.blob) or not is_crowded(self.head(), searchable(needles)):
                self._started[tuple(needles)] = [READ_AHEAD.submit(part) for part in self._parts(tuple(needles))]

    def sweep(self, needles: Sequence[str] | None) -> Iterator[Line]:
        return ColumnLines(self._swept(needles))

    def _swept(self, needles: Sequence[str] | None) -> Iterator[Columns]:
        key = None if needles is None else tuple(needles)
        self.prefetch(key)
        tasks = self._started.pop(key, [])
        try:
            with self.naming_failure():
                parts = map(READ_AHEAD.results, tasks) if tasks else self._parts(key)
                yield from numbered(self._anchored(chain.from_iterable(parts)))
        finally:
            for task in tasks:
                READ_AHEAD.drop(task)

    def between(self, start: int, end: int) -> Iterator[Line]:
        offsets, numbers = self._anchors
        anchor = bisect_right(offsets, max(start, 0)) - 1
        with self.naming_failure():
            source = blocks(self._chunks_from(offsets[anchor]), self.add_gap, offsets[anchor])
            for line in ColumnLines(numbered(every_line(source, finder_for(()), self.add_gap), numbers[anchor])):
                if line.offset >= end:
                    return
                if line.offset >= start:
                    yield line

    def journal(self, identifiers: Sequence[str], units: Sequence[str], words: Sequence[str]) -> Iterator[JournalEntry]:
        from cronforensics.sources.journal import JournalQuery
        from cronforensics.sources.journal_files import stored_entries

        with self.naming_failure():
            yield from stored_entries(self.blob, self.head(), JournalQuery(identifiers, units, words), self.add_gap)

    def sha256(self) -> str:
        with self.naming_failure():
            return self.blob.sha256()
        return ""

    def _parts(self, needles: Needles) -> list[Iterator[Batch]]:
        find = None if needles is None else finder_for(needles)
        if find and self.size >= 2 * STRIPE_BYTES and not is_compressed(self.blob):
            _keep_freed_memory()
            starts = range(0, self.size - STRIPE_BYTES + 1, STRIPE_BYTES)
            chunk_bytes = _CROWDED_CHUNK_BYTES if is_crowded(self.head(), find.needles) else _STRIPE_CHUNK_BYTES
            return [self._stripe(start, find, chunk_bytes, closes=start == starts[-1]) for start in starts]
        return [self._whole(find)]

    def _whole(self, find: Finder | None) -> Iterator[Batch]:
        chunks, opening, size = unpacked(self.blob, self.add_gap), [], 0
        while size <= SMALL_FILE_BYTES and (chunk := next(chunks, b"")):
            opening.append(chunk)
            size += len(chunk)
        source = blocks(chain([b"".join(opening)], chunks), self.add_gap)
        if find is None or size <= SMALL_FILE_BYTES:
            yield from every_line(source, find, self.add_gap)
        else:
            yield from hits_and_landmarks(source, find, self.add_gap)

    def _stripe(self, start: int, find: Finder, chunk_bytes: int, closes: bool) -> Iterator[Batch]:
        """The lines that begin within one stripe."""
        nominal_end = self.size if closes else start + STRIPE_BYTES
        first = self._line_start(start, nominal_end)
        if first < nominal_end:
            end = self._line_start(nominal_end, self.size)
            size = end - first
            step = ceil(size / ceil(size / chunk_bytes))  # so that next to nothing is read beyond its end
            source = blocks(_at_most(self.blob.chunks(first, step), size), self.add_gap, first)
            spacing = self.size // _MOST_LANDMARKS
            yield from hits_and_landmarks(source, find, self.add_gap, spacing, opens=not start, closes=end == self.size)

    def _line_start(self, at: int, limit: int) -> int:
        """The first one at or after this offset, or else the limit."""
        if not at:
            return 0
        for chunk in _at_most(self.blob.chunks(at - 1, 16 * KB), limit - at):
            if (newline := chunk.find(b"\n")) >= 0:
                return at + newline
            at += len(chunk)
        return limit

    def _anchored(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        offsets, numbers = self._anchors
        first = 1
        for batch in batches:
            if batch.offsets and batch.offsets[0] >= offsets[-1] + _ANCHOR_BYTES:
                offsets.append(batch.offsets[0])
                numbers.append(first + batch.numbers[0])
            first += batch.length
            yield batch

    def _chunks_from(self, start: int) -> Iterator[bytes]:
        if not is_compressed(self.blob):
            yield from self.blob.chunks(start, 64 * KB)
            return
        # Unpacking cannot seek, so a later look goes on from where the last one ended.
        cursor, self._cursor = self._cursor, None
        at, held, chunks = cursor if cursor and cursor[0] <= start else (0, b"", unpacked(self.blob, self.add_gap))
        try:
            while held or (held := next(chunks, b"")):
                if at + len(held) > start:
                    yield held[max(start - at, 0) :]
                at, held = at + len(held), b""
        finally:
            self._cursor = at, held, chunks


def _keep_freed_memory() -> None:
    """glibc gives freed chunks back to the system, which must then zero them anew, unless it has freed a larger one."""
    bytes(2 * _STRIPE_CHUNK_BYTES)


def _at_most(chunks: Iterator[bytes], size: int) -> Iterator[bytes]:
    while size > 0 and (chunk := next(chunks, b"")):
        yield chunk[:size]
        size -= len(chunk)
