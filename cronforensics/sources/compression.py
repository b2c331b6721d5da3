"""gzip, xz, bzip2 and zstd, recognised by content and unpacked a bounded piece at a time."""

import io
import sys
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, Protocol

from cronforensics.sources.blobs import CHUNK_BYTES, Blob
from cronforensics.sources.limits import DECODER_BYTES, EXPANSION_FREE_BYTES, EXPANSION_RATIO, KB, size_text


class _Decoder(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


def _gzip() -> tuple[_Decoder, type[Exception]]:
    from isal import igzip_lib

    return igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP), igzip_lib.IsalError  # type: ignore[return-value]


def _xz() -> tuple[_Decoder, type[Exception]]:
    import lzma

    return lzma.LZMADecompressor(memlimit=DECODER_BYTES), lzma.LZMAError


def _bzip2() -> tuple[_Decoder, type[Exception]]:
    import bz2

    return bz2.BZ2Decompressor(), OSError


def _zstd() -> tuple[_Decoder, type[Exception]]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    window_bits = DECODER_BYTES.bit_length() - 1
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: window_bits}), zstd.ZstdError


_FORMATS = {
    b"\x1f\x8b\x08": _gzip,
    b"\xfd7zXZ\0": _xz,
    b"\x28\xb5\x2f\xfd": _zstd,
    b"\x50\x2a\x4d\x18": _zstd,  # pzstd opens with a skippable frame
    **{b"BZh%d%s" % (level, block): _bzip2 for level in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P\x90")},
}
_MAGICS = tuple(_FORMATS)


def is_compressed(blob: Blob) -> bool:
    return blob.signature.startswith(_MAGICS)


def unpacked(blob: Blob, on_damage: Callable[[str], None], step: int = CHUNK_BYTES) -> Iterator[bytes]:
    """All that can be read of it, about `step` bytes at a time. `on_damage` is told why the rest cannot."""
    new_decoder = next((new for magic, new in _FORMATS.items() if blob.signature.startswith(magic)), None)
    if new_decoder is None:
        yield from blob.chunks(step=step)
        return
    packed = blob.chunks(step=min(step, 128 * KB))
    decoder, decoding_error = new_decoder()
    taken = given = 0
    while True:
        data, exhausted = b"", False
        if decoder.eof:  # members may follow one another, with padding between
            data = decoder.unused_data.lstrip(b"\0") or next(filter(None, (more.lstrip(b"\0") for more in packed)), b"")
            if not data:
                return
            taken += max(len(data) - len(decoder.unused_data), 0)
            decoder, _ = new_decoder()
        elif decoder.needs_input:
            data = next(packed, b"")
            taken, exhausted = taken + len(data), not data
        try:
            chunk = decoder.decompress(data, step)
        except decoding_error:
            return on_damage(f"the compressed data is damaged after {size_text(given)}; the rest was not read")
        given += len(chunk)
        if chunk:
            yield chunk
        elif exhausted and not decoder.eof:
            return on_damage(f"the compressed data is cut short after {size_text(given)}; copy the file again")
        if given > max(EXPANSION_FREE_BYTES, taken * EXPANSION_RATIO):
            return on_damage(f"it unpacks to over {EXPANSION_RATIO} times its size; unpack it yourself if it is a log")


def buffered(chunks: Iterator[bytes]) -> BinaryIO:
    """Chunks as a file that reads forward."""
    return io.BufferedReader(_ChunkStream(chunks), 64 * KB)


class _ChunkStream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
