"""The pieces of a log, a journal or a shell history. Of a line that is not needed, only its stamp is kept."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import zip_longest

from cronforensics.bundling.drafts import OWN, Piece, finished_rows, shape_of
from cronforensics.bundling.known_lines import KnownLines
from cronforensics.bundling.pseudonyms import Pseudonymiser
from cronforensics.bundling.reduction import CUT, LineReducer, reduced_message
from cronforensics.bundling.selection import Selection
from cronforensics.collectors import shapes
from cronforensics.collectors.logs import journal
from cronforensics.collectors.logs.entry import Entry, EventKind
from cronforensics.collectors.messages.families import SYSTEM
from cronforensics.sources.columns import in_columns
from cronforensics.sources.evidence import EvidenceFile, JournalEntry, Line
from cronforensics.sources.limits import SMALL_FILE_BYTES
from cronforensics.sources.lines import LANDMARK_BYTES


class LogPieces:
    """One for each file."""

    def __init__(self, file: EvidenceFile, selection: Selection, names: Pseudonymiser) -> None:
        self._source, self._selection, self._names = file.source, selection, names
        self._reducer = LineReducer(file.head().decode("utf-8-sig", "replace"))
        self._masked_message = lru_cache(maxsize=1024)(names.text)
        self._known = KnownLines()
        self._of_runs: set[object] = set()  # the shapes of the lines that runs which are only counted repeat
        self._is_own_log = selection.collected.owns(file)

    def of_lines(self, lines: Iterable[Line]) -> Iterator[Piece]:
        written_at = -LANDMARK_BYTES
        for part, are_masked, spare_shapes, is_last in self._known.sorted_out(in_columns(lines)):
            if are_masked:
                written_at = part.offsets[-1]
                yield from finished_rows(part)
                continue
            for line, spare_shape in zip_longest(part.lines(), spare_shapes):
                # In a large file, one stamp in each stretch shows as much as all of them.
                is_close = SMALL_FILE_BYTES < line.offset < written_at + LANDMARK_BYTES
                keeps_stamp = is_last or not (line.hit and is_close)
                if spare_shape and not keeps_stamp and not self._selection.is_cited(self._source, line.number, ""):
                    yield Piece(None, line.text, spare_shape, (line.number, line.offset))
                    continue
                piece = self.of_line(line, keeps_stamp=keeps_stamp)
                if piece.kept is not None:
                    written_at = line.offset
                yield piece

    def of_records(self, records: Iterable[Line]) -> Iterator[Piece]:
        """The records of an array share a line, so a cited one is known by its text."""
        for record in records:
            yield self.of_line(record._replace(number=0))._replace(before=(record.number, record.offset))

    def of_line(self, line: Line, *, keeps_stamp: bool = True) -> Piece:
        text, place = line.text, (line.number, line.offset)
        entry = self._reducer.entry(text)
        stamp = entry.stamp if entry else None
        is_needed = self._selection.is_cited(self._source, line.number, text)
        is_needed |= line.hit and self._reducer.is_controller_log
        if entry and (line.hit or is_needed) and (kept := self._if_needed(entry, line.number, text, is_needed)):
            return Piece(kept, before=place, stamp=stamp)
        if is_needed:
            return Piece(self._names.text(text), before=place)
        if entry is None and self._reducer.is_table_header(text):
            return Piece(self._names.text(text), before=place, is_reduced=True)
        reduced = self._reducer.reduced(entry, text) if entry and keeps_stamp else None
        shape = self._shape(entry, text)
        if entry and line.hit and (self._selection.is_silent(entry) or self._selection.is_a_bystanders(entry)):
            self._known.hold_back_like(text, shape)
        return Piece(reduced, text, shape, place, stamp=stamp, is_reduced=True)

    def has_stamp(self, text: str) -> bool:
        return self._reducer.entry(text) is not None

    def of_journal(self, entries: Iterable[JournalEntry]) -> Iterator[Piece]:
        for found in entries:
            entry = journal.as_entry(found, self._source)
            at = JournalEntry._fields.index("message")
            row = Piece(None, before=found[:at], after=found[at + 1 :], stamp=entry.stamp)
            is_cited = self._selection.is_cited(self._source, found.line, found.message)
            if kept := self._if_needed(entry, found.line, found.message, is_cited):
                yield row._replace(kept=kept)
            else:
                shape = self._shape(entry, found.message)
                yield row._replace(kept=reduced_message(entry), spare=found.message, shape=shape, is_reduced=True)

    def of_history(self, lines: Iterable[Line]) -> Iterator[Piece]:
        """The commands that name a job, with their stamps: bash writes one above, and fish below."""
        above: Line | None = None
        shape, is_cited = "", False
        for line in lines:
            if self._selection.names_job(line.text):
                shape = shape_of("typed", line.text)
                is_cited = self._selection.is_cited(self._source, line.number, line.text)
                yield from (self._typed(part, shape, is_cited) for part in (above, line) if part)
            elif shape and line.text.lstrip().startswith("when: "):
                yield self._typed(line, shape, is_cited)
            else:
                shape = ""
            above = line if line.text.startswith("#") and line.text[1:].strip().isdigit() else None

    def _typed(self, line: Line, shape: str, is_cited: bool) -> Piece:
        place = line.number, line.offset
        return Piece(self._names.text(line.text), before=place) if is_cited else Piece(None, line.text, shape, place)

    def _if_needed(self, entry: Entry, number: int | None, text: str, is_cited: bool) -> str | None:
        """The line masked, or None if the diagnosis is not known to need it."""
        event = entry.event = self._selection.meaning(entry)
        is_needed = self._selection.is_needed(entry, event)
        is_repeated = bool(self._of_runs) and _run_shape(entry) in self._of_runs
        if not (is_cited or is_needed or is_repeated):
            return None
        if not is_repeated and self._selection.shows_a_repeated_run(self._source, number, text, entry):
            self._of_runs.add(_run_shape(entry))
            self._known.forget()
        masked = self._masked(entry, text)
        if is_repeated or (is_needed and entry.tag in SYSTEM and entry.tag != "sudo"):
            self._known.keep_like(entry, text, masked)
        return masked

    def _masked(self, entry: Entry, text: str) -> str:
        event = entry.event
        self._names.show(entry.host)
        if event and (event.id or event.subject):
            self._names.show(event.id or event.subject)
        if event and event.kind in (EventKind.LAUNCH, EventKind.LAUNCH_END) and "#" in event.name:
            text = text.replace(event.name, self._names.command(event.name))  # cron logs a line's comment too
        if entry.tag and entry.message and text.endswith(entry.message):
            # Before the message are a stamp, a host and a program, and schedulers repeat their messages.
            return text.removesuffix(entry.message) + self._masked_message(entry.message)
        return self._names.text(text) or CUT

    def _shape(self, entry: Entry | None, text: str) -> str:
        if entry is None:
            return shape_of("unstamped", text)
        is_own = entry.tag != "sudo" and (self._is_own_log or self._selection.is_own(entry))
        return shape_of(OWN if is_own else "other", f"{entry.tag} {entry.message}")


def _run_shape(entry: Entry) -> tuple[object, ...]:
    event = entry.event
    return entry.tag, event and (event.kind, event.name), shapes.shape_of(entry.message)
