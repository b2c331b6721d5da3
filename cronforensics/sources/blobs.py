"""Stored bytes that can be read at any offset, from any thread: in memory, in a file, or in a scratch file."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from itertools import chain
from threading import Lock
from typing import IO

from cronforensics.sources.activity import ACTIVITY
from cronforensics.sources.limits import HELD_BYTES, KB, MB, SCRATCH_BYTES, size_text

CHUNK_BYTES = 512 * KB  # stays in a core's cache while it is searched and counted
_SIGNATURE_BYTES = 16


class Blob:
    size: int
    path: str | None = None  # where another program can read it

    def chunks(self, start: int = 0, step: int = CHUNK_BYTES) -> Iterator[bytes]:
        raise NotImplementedError

    @cached_property
    def signature(self) -> bytes:
        """Its first bytes, which show whether it is compressed."""
        return next(self.chunks(step=_SIGNATURE_BYTES), b"")

    def sha256(self) -> str:
        import hashlib

        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.hexdigest()


class MemoryBlob(Blob):
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.size = len(data)

    def chunks(self, start: int = 0, step: int = CHUNK_BYTES) -> Iterator[bytes]:
        return (self.data[at : at + step] for at in range(start, self.size, step))


class DiskBlob(Blob):
    """A regular file, up to the size that it had when it was listed."""

    path: str

    def __init__(self, path: str, size: int) -> None:
        self.path = path
        self.size = size

    def chunks(self, start: int = 0, step: int = CHUNK_BYTES) -> Iterator[bytes]:
        # It may have been replaced by a link or a FIFO since it was listed.
        descriptor = os.open(self.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise OSError("it is not a regular file")
            yield from _read_range(descriptor, start, self.size, step)
        finally:
            os.close(descriptor)


class _ScratchBlob(Blob):
    def __init__(self, file: IO[bytes], offset: int, size: int) -> None:
        self.file = file
        self.offset = offset
        self.size = size

    def chunks(self, start: int = 0, step: int = CHUNK_BYTES) -> Iterator[bytes]:
        return _read_range(self.file.fileno(), self.offset + start, self.offset + self.size, step)


def _read_range(descriptor: int, start: int, end: int, step: int) -> Iterator[bytes]:
    while start < end and (data := os.pread(descriptor, min(step, end - start), start)):
        start += len(data)
        ACTIVITY.bytes_read += len(data)
        yield data


class Scratch(AbstractContextManager["Scratch"]):
    """Keeps what can be read only once. Its file has no name, so not even a killed process leaves it behind."""

    def __init__(self, held_bytes: int = HELD_BYTES) -> None:
        self._room = held_bytes
        self._file: IO[bytes] | None = None
        self._lock = Lock()

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def keep(self, chunks: Iterable[bytes]) -> Blob:
        rest, held, size = iter(chunks), [], 0
        for chunk in rest:
            held.append(chunk)
            size += len(chunk)
            if size > min(4 * MB, self._room):
                return self._spill(chain(held, rest))
        self._room -= size
        return MemoryBlob(b"".join(held))

    def _spill(self, chunks: Iterable[bytes]) -> Blob:
        with self._lock:
            file = self._file = self._file or nameless_file()
            offset = file.tell()
            write_chunks(file, chunks)
            return _ScratchBlob(file, offset, file.tell() - offset)


def nameless_file() -> IO[bytes]:
    from tempfile import TemporaryFile

    return TemporaryFile(buffering=0)


def write_chunks(file: IO[bytes], chunks: Iterable[bytes]) -> None:
    for chunk in chunks:
        if file.tell() > SCRATCH_BYTES:
            raise OSError(f"it unpacks to more than {size_text(SCRATCH_BYTES)}; unpack it and give the folder")
        try:
            while chunk:
                chunk = chunk[file.write(chunk) :]
        except OSError as error:
            raise OSError(f"cannot write a scratch file: {error.strerror}; point TMPDIR at a disk with room") from error


@contextmanager
def private_copy(chunks: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """For a reader that insists on a path."""
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile(prefix="cronforensics-", suffix=".journal", buffering=0) as file:
        write_chunks(file, chunks)
        yield file
