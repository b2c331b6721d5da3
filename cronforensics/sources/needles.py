"""Finds many fixed strings in bytes, in one pass, with Vectorscan."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from threading import local

from pyperscan import BlockDatabase, Pattern, Scan

from cronforensics.model.errors import InputError

# Vectorscan refuses a long pattern, and this much of a needle is as rare as the whole.
_LONGEST_PROBE_BYTES = 1024
_SHORTEST_PROBE_BYTES = 8
# Up to about 100 probes, Vectorscan uses a filter that is quick only while each has one of its 8 buckets to itself.
# Beyond that it takes up to five times as long as the filter for larger sets, depending on the processor. So a set
# between the two is filled up with probes that no text holds.
_FEW_PROBES = 8
_MANY_PROBES = 100
_FILLERS = [bytes([0x80 + number]).ljust(_SHORTEST_PROBE_BYTES, b"\xff") for number in range(_MANY_PROBES)]
# With only long probes that filter takes wide strides, and loses more time to false alarms than they save.
_SHORT_FILLER = b"\xfe\xfd\xfe"
_END_OF_LAST_WORD = re.compile(rb"(?<=[^a-zA-Z][a-zA-Z]{2})[a-zA-Z]+ ?$")

_Match = tuple[int, tuple[bytes, ...]]
"""Where a probe begins, and the needles that begin with it."""


@dataclass(frozen=True)
class Finder:
    needles: list[bytes]
    search: Callable[[bytes], list[int]]

    def __call__(self, data: bytes) -> list[int]:
        """The offsets, in order, at which needles begin."""
        return self.search(data)


def searchable(needles: Iterable[str]) -> set[bytes]:
    """Without those that no single line could hold."""
    return {needle.encode(errors="surrogateescape") for needle in needles if needle and "\n" not in needle}


@lru_cache(maxsize=16)
def finder_for(needles: tuple[str, ...]) -> Finder:
    """A finder that threads may share."""
    by_probe: dict[bytes, list[bytes]] = {}
    for needle in searchable(needles):
        by_probe.setdefault(_probe(needle), []).append(needle)
    if not by_probe:
        return Finder([], lambda data: [])
    _require_sse42()
    if len(by_probe) > _FEW_PROBES:
        for filler in (_SHORT_FILLER, *_FILLERS[len(by_probe) :]):
            by_probe.setdefault(filler, [])
    patterns = [Pattern(_escaped(probe), tag=(len(probe), tuple(whole))) for probe, whole in sorted(by_probe.items())]
    return Finder(sorted(chain(*by_probe.values())), _Search(BlockDatabase(*patterns)).find)


def _probe(needle: bytes) -> bytes:
    """The start of a needle, which is what Vectorscan looks for.

    Its filter goes by the last four bytes. The end of a word, such as "tion", is everywhere in a log, while the seam
    between two words is rare. So `refresh-prices` is found as `refresh-pr`.
    """
    needle = needle[:_LONGEST_PROBE_BYTES]
    shortened = _END_OF_LAST_WORD.sub(b"", needle)
    return shortened if len(shortened) >= _SHORTEST_PROBE_BYTES else needle


def _escaped(probe: bytes) -> bytes:
    return b"\\x" + probe.hex(" ").replace(" ", "\\x").encode()


class _Search(local):
    """Each thread gets a scanner of its own, since a scanner's scratch space cannot be shared."""

    def __init__(self, database: BlockDatabase) -> None:
        self._matches: list[_Match] = []
        self._scanner = database.build(self._matches, _note_match)

    def find(self, data: bytes) -> list[int]:
        self._matches.clear()
        self._scanner.scan(data)
        return sorted(start for start, needles in self._matches if data.startswith(needles, start))


def _note_match(matches: list[_Match], tag: tuple[int, tuple[bytes, ...]], _: int, end: int) -> Scan:
    length, needles = tag
    matches.append((end - length, needles))
    return Scan.Continue


@cache
def _require_sse42(cpuinfo: str = "/proc/cpuinfo") -> None:
    """Vectorscan would die of an illegal instruction, as it does on the plainest virtual processors of QEMU."""
    with suppress(OSError), open(cpuinfo, encoding="ascii", errors="replace") as lines:
        flags = next((line.split() for line in lines if line.startswith("flags")), [])
        if "sse2" in flags and "sse4_2" not in flags:
            raise InputError(
                "searching logs needs a processor with SSE 4.2, and this one has none. Read this host from another "
                "with --ssh, or give the virtual machine the CPU type x86-64-v2 or host."
            )
