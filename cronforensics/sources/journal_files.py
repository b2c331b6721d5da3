"""Reads a binary journal file, through systemd-python if it is installed and journalctl if not."""

import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from shutil import which
from typing import Any

from cronforensics.sources.blobs import Blob, private_copy
from cronforensics.sources.compression import is_compressed, unpacked
from cronforensics.sources.evidence import JournalEntry
from cronforensics.sources.journal import FIELDS, JournalQuery, is_journal, stamped_entry
from cronforensics.sources.journal_damage import zeroed_from
from cronforensics.sources.limits import GB

_SIZES = struct.Struct("<88xQQ")  # of the header and of the arena behind it
_LARGEST = 64 * GB


def stored_entries(
    blob: Blob, head: bytes, query: JournalQuery, on_damage: Callable[..., None]
) -> Iterator[JournalEntry]:
    if not is_journal(head) or len(head) < _SIZES.size or (full_size := sum(_SIZES.unpack_from(head))) > _LARGEST:
        raise OSError("the journal's header is damaged")
    with ExitStack() as stack:
        path, is_whole = blob.path, blob.size >= full_size
        # journalctl takes its argument for a glob.
        if path is None or not is_whole or is_compressed(blob) or set(path) & set("*?[{\\"):
            copy = stack.enter_context(private_copy(unpacked(blob, on_damage)))
            path, is_whole = copy.name, copy.tell() >= full_size
            if not is_whole:
                copy.truncate(full_size)  # systemd refuses a short file, but reads a padded one up to the cut
        if is_whole and (spoilt := zeroed_from(path)):
            on_damage("a part of the journal is zeroed, which may spoil any later entry", spoilt)
            yield from _selected(_read(path, None), query)
        elif is_whole:
            yield from _read(path, query)
        else:
            on_damage("the journal is cut short, and entries at its end may be lost; copy the file again")
            yield from _selected(_read(path, None), query)


def _read(path: str, query: JournalQuery | None) -> Iterator[JournalEntry]:
    # The library cannot search messages, and walking through all of them takes ten times as long as journalctl -g.
    is_quicker_by_journalctl = query and query.words and which("journalctl")
    if not is_quicker_by_journalctl and find_spec("systemd") and find_spec("systemd._reader"):
        return _library_entries(path, query)
    from cronforensics.sources.journalctl import local_entries

    return local_entries(path, query)


def _selected(entries: Iterator[JournalEntry], query: JournalQuery) -> Iterator[JournalEntry]:
    """Without the file's indexes, which lead past the cut."""
    passed_over, is_first = None, True
    try:
        for entry in entries:
            passed_over = None if is_first or query.selects(entry) else entry
            is_first = False
            if not passed_over:
                yield entry
    except OSError:
        if is_first:
            raise
    if passed_over:
        yield passed_over


def _library_entries(path: str, query: JournalQuery | None) -> Iterator[JournalEntry]:
    # The class under `journal.Reader`, whose conversion of every field takes most of its time.
    from systemd._reader import _Reader

    try:
        reader = _Reader(0, files=[path])
    except ValueError as error:
        raise OSError("the journal's header is damaged") from error
    with reader:
        if query is None or query.words:
            yield from _walked(reader, query)
            return
        first = _current(reader) if reader._next() else None
        reader.seek_tail()
        last = _current(reader) if reader._previous() else None
        if first is None or last is None:
            return
        yield first
        # The library looks up each match anew at every step, and most programs never write to a file.
        matches = [match for match in query.matches() if _holds(reader, match)]
        for match in matches:
            reader.add_match(match)
            reader.add_disjunction()
        reader.seek_head()
        while matches and reader._next():
            if (entry := _current(reader)) not in (first, last):
                yield entry
        if last != first:
            yield last


def _holds(reader: Any, match: str) -> bool:
    reader.add_match(match)
    reader.seek_head()
    is_found = bool(reader._next())
    reader.flush_matches()
    return is_found


def _walked(reader: Any, query: JournalQuery | None) -> Iterator[JournalEntry]:
    def entries() -> Iterator[JournalEntry]:
        while reader._next():
            yield _current(reader)

    return _selected(entries(), query) if query else entries()


def _current(reader: Any) -> JournalEntry:
    monotonic, boot = reader._get_monotonic()
    try:
        fields = reader._get_all()
    except (OSError, ValueError):  # one field is damaged, and the others may not be
        fields = {}
        for name in FIELDS:
            with suppress(KeyError):
                fields[name] = reader._get(name)
    return stamped_entry(reader._get_realtime(), monotonic, boot.hex(), fields)
