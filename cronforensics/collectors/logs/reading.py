"""Reads one file as a log: search bytes for needles, parse the hits, and keep landmarks for their stamps."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from sys import intern
from typing import TYPE_CHECKING

from cronforensics.collectors.logs import journal
from cronforensics.collectors.logs.application import ApplicationLines
from cronforensics.collectors.logs.common_names import narrowed
from cronforensics.collectors.logs.daemon_lines import NO_STAMP, daemon_entry
from cronforensics.collectors.logs.dates import settle_dates
from cronforensics.collectors.logs.descriptions import learn_descriptions
from cronforensics.collectors.logs.entry import Entry, EventKind, Log, LogEvent
from cronforensics.collectors.logs.exports import has_long_records, is_from_a_store, long_records
from cronforensics.collectors.logs.history import is_history, read_history
from cronforensics.collectors.logs.journal_reading import JournalReader
from cronforensics.collectors.logs.records import continues_header, names_an_exception, one_record_a_line
from cronforensics.collectors.logs.repeats import with_repeats
from cronforensics.collectors.logs.syslog import syslog_entry
from cronforensics.collectors.logs.thinning import SILENT_ENTRIES, Thinning, needles_for_bursts, says_nothing
from cronforensics.collectors.messages.families import SYSTEM
from cronforensics.collectors.messages.meanings import Meanings
from cronforensics.collectors.messages.people import ABOUT_SCHEDULES
from cronforensics.collectors.messages.platforms import PAST_DUE, note_past_due
from cronforensics.collectors.messages.verbs import VERB_NEEDLES
from cronforensics.collectors.search import Search, folded, uncompressed_name
from cronforensics.sources.columns import in_columns, take
from cronforensics.sources.evidence import EvidenceFile, JournalEntry, Line
from cronforensics.sources.journal import is_journal
from cronforensics.sources.limits import SMALL_FILE_BYTES

if TYPE_CHECKING:
    from cronforensics.collectors.logs.folding import Folding

FEWEST_TO_FOLD = 1000  # lines; fewer cost little to parse
_LINES_FOR_A_LAYOUT = 100
_ROUTINE_COMMANDS = 500
_OWN_LOG_BYTES = 4 << 20
_NO_DIGITS = dict.fromkeys(range(ord("0"), ord("9") + 1))


class LogReader:
    def __init__(self, file: EvidenceFile, search: Search) -> None:
        self.file, self.search = file, search
        self.may_fold = False
        self._folding: Folding | None = None
        self._is_small = file.size <= SMALL_FILE_BYTES and uncompressed_name(file.source) == file.source
        raw = file.head()
        self.head = raw.decode("utf-8-sig", "replace")
        self.binary = is_journal(raw)
        self.saved_journal = not self.binary and journal.is_saved_journal(self.head)
        first_lines = self.head.splitlines()[:30]
        system = self.binary or self.saved_journal or any(syslog_entry(line.strip()) for line in first_lines)
        self.wanted = search.needles(system)
        if system and not (self.binary or self.saved_journal):
            self.wanted = narrowed(self.wanted, search, self.head, file.size)
        self.needles: list[str] | None = self.wanted
        self._application: ApplicationLines | None = None
        if search.owns(file):
            self.needles = None if file.size < _OWN_LOG_BYTES else self._needles_of_own_log()
        elif search.start or (self.saved_journal and not (search.typed and journal.has_one_line_entries(self.head))):
            self.needles = None
        elif file.root is None and file.size < SMALL_FILE_BYTES:
            self.needles = [*search.needles(True), *search.needles(False)]  # a paste may hold anything
        if self.saved_journal and self.needles is not None:
            self.needles = [*self.needles, *journal.HIDDEN_MESSAGE_NEEDLES]
        self._is_syslog = system
        self._error_needles = [] if system else self._needles_for_errors()
        self._commands: Counter[str] = Counter()
        self._in_routine = False
        self._meanings = Meanings(search)

    def _needles_of_own_log(self) -> list[str] | None:
        """Its first lines show what a run writes first and last. None if that has no words to search for."""
        if self.binary or self.saved_journal:
            return [*self.wanted, *VERB_NEEDLES]
        sample = (self._entry(line, "") for line in self.file.between(0, SMALL_FILE_BYTES))
        needles = needles_for_bursts([*filter(None, sample)])
        return None if needles is None else [*self.wanted, *VERB_NEEDLES, *needles]

    def _needles_for_errors(self) -> list[str]:
        """A small log needs none, as all of its lines are read. Nor do others' logs, for a job that a host starts."""
        file, search = self.file, self.search
        is_a_hosts_job = search.typed and any(found.command or found.unit for found in search.schedules)
        if self.needles is None or self._is_small or (is_a_hosts_job and not search.owns(file)):
            return []
        from cronforensics.collectors.logs.nearby_errors import error_needles

        return error_needles(self.head)

    def _all_needles(self) -> list[str] | None:
        return None if self.needles is None else [*self.needles, *self._error_needles]

    def prefetch(self) -> None:
        if self.binary:
            self.file.prefetch_journal(*self._journal_query())
        else:
            self.file.prefetch(self._all_needles())

    @cached_property
    def _journal(self) -> JournalReader:
        return JournalReader(self.file, self.search, self.wanted, self._interpret)

    def _journal_query(self) -> tuple[list[str], list[str], list[str]]:
        search = self.search
        programs = [tag for tag in SYSTEM if tag != "kernel"] + search.tags
        return programs, search.units, [] if search.schedules else search.words

    def read(self) -> list[Log]:
        """A log with folds may be read again, for the hours that have been unfolded."""
        return [self._read()]

    def _read(self) -> Log:
        file, search = self.file, self.search
        if self.binary:
            return self._read_journal(partial(file.journal, *self._journal_query()))
        if self.saved_journal:
            return self._saved_journal()
        if is_history(file, self.head):
            return read_history(file, search.words)
        log = Log(file)
        log.entries = self._swept(log)
        if self.needles is not None and (unknown := self._learn_descriptions(log)):
            self.needles, self._folding = [*self.needles, *unknown], None
            log.entries = self._swept(log)
        if _is_newest_first(log.entries):
            log.entries.reverse()
            log.whole |= not has_long_records(self.head)  # its offsets run backwards, so there is no closer look
        self._settle_dates(log)
        if self._application and self._application.dates_by_next_runs and log.entries:
            file.is_partial = True
            file.add_gap("its lines have no stamps, so each is dated by the next run that it names, up to a slot late")
        return log

    def _settle_dates(self, log: Log) -> None:
        if self._application:
            stamps = self._application.stamps
            stamps.day_first = settle_dates(log, self.search.asked, day_first=stamps.day_first)

    def _read_journal(self, find: Callable[[], Iterator[JournalEntry]]) -> Log:
        return self._journal.read_folding(find, FEWEST_TO_FOLD) if self.may_fold else self._journal.read(find())

    def _saved_journal(self) -> Log:
        """Where a program that tells of runs has lost a message, the journal's silence proves nothing."""
        file, search = self.file, self.search
        have_lost: set[str] = set()
        log = self._read_journal(
            lambda: journal.saved_entries(self.head, file.sweep(self.needles), file.add_gap, have_lost.update)
        )
        tell_of_runs = {entry.tag for entry in log.entries if entry.event}
        if have_lost & {journal.ANY_WRITER, *tell_of_runs, *search.tags, *search.units, *search.words}:
            file.is_partial = True
        return log

    def _swept(self, log: Log) -> list[Entry]:
        lines = self._folding.lines() if self._folding else self._folded(self._lines())
        entries = list(self._entries(lines, log, self._folding))
        log.folds = self._folding.folds({entry.position: entry for entry in entries}) if self._folding else []
        if not log.folds:
            self._folding = None
        return list(with_repeats(entries)) if any(entry.repeats > 1 for entry in entries) else entries

    def _folded(self, lines: Iterable[Line]) -> Iterable[Line]:
        if not self.may_fold or self.head.startswith("[{"):
            return lines
        batches = in_columns(lines)
        opening = take(batches, FEWEST_TO_FOLD)
        if len(opening.texts) < FEWEST_TO_FOLD:
            return opening.lines()
        from cronforensics.collectors.logs.folding import Folding
        from cronforensics.collectors.logs.stamp_first import rewriting_for

        apart = copy(self)  # so that made-up lines teach this reader nothing about the log's stamps
        apart._application = None
        rewriting = rewriting_for(opening.only_hits().texts[:_LINES_FOR_A_LAYOUT])
        is_own = self.search.owns(self.file)
        self._folding = Folding(
            batches,
            opening,
            apart._parsed,
            rewriting,
            keeps_landmarks=not is_own,
            is_for_one_job=bool(self.search.typed),
        )
        return self._folding.lines()

    def _parsed(self, text: str) -> Entry | None:
        entry = self._entry(Line(0, 0, text, True), "")
        if entry is None or entry.stamp is NO_STAMP:
            return None
        self._interpret(entry)
        return entry

    def _lines(self) -> Iterable[Line]:
        if has_long_records(self.head):
            return long_records(self.file, self.needles)
        if not self.head.startswith("[{"):
            lines = self.file.sweep(self._all_needles())
            return self._without_bystanders(lines) if self._is_syslog else self._without_others_errors(lines)
        is_one_line = "\n" not in self.head and self.file.size < _OWN_LOG_BYTES
        return one_record_a_line([Line(1, 0, self.file.text(), True)] if is_one_line else self.file.sweep(self.needles))

    def _without_bystanders(self, lines: Iterator[Line]) -> Iterator[Line]:
        if self.needles is None or self._is_small or self.search.owns(self.file):
            return lines
        from cronforensics.collectors.logs.bystanders import Bystanders

        return Bystanders(self.needles, self.search).left_out(lines)

    def _without_others_errors(self, lines: Iterator[Line]) -> Iterator[Line]:
        if not self._error_needles or self.search.owns(self.file):
            return lines
        from cronforensics.collectors.logs.nearby_errors import NearbyErrors

        stamps = ApplicationLines(self.head)
        return NearbyErrors(self._error_needles, self.needles or (), self.search.words, stamps.entry).sifted(lines)

    def _learn_descriptions(self, log: Log) -> list[str]:
        """Notes them in the log, and gives those that the search did not look for."""
        log.descriptions = learn_descriptions(log.entries, self.closer_look)
        return [words for words in log.descriptions if not any(needle in words for needle in self.needles or ())]

    def closer_look(self, start: int, end: int) -> list[Entry]:
        if has_long_records(self.head):
            return []  # a part of a record cannot be read by itself
        lines = (line._replace(hit=False) for line in self.file.between(start, end))
        return [entry for entry in self._entries(lines, Log(self.file)) if entry.doubt is None]

    def _entries(self, lines: Iterable[Line], log: Log, folding: "Folding | None" = None) -> Iterator[Entry]:
        source = self.file.source
        thinning = Thinning(spared=folding.edges if folding else ())
        self._commands = Counter()
        seen = folding.lines_left_out if folding else 0
        skipped = line = None
        stamped: Entry | None = None  # the last line of an application that had a stamp
        started: Entry | None = None
        for line in thinning.thinned(in_columns(lines)):
            seen += 1
            if line.hit and PAST_DUE in line.text:
                note_past_due(started, line.text)
                continue
            if thinning.is_on and thinning.passes_over(line):
                skipped = line
                continue
            entry = self._entry(line, source)
            if entry and entry.stamp is NO_STAMP:
                entry.event = self._meanings.of(entry)
                if entry.event and len(log.unstamped) < SILENT_ENTRIES:
                    log.unstamped.append(entry)
                continue
            if entry:
                stamped = None if entry.tag else entry
            elif stamped is None or (entry := self._continuation(stamped, line)) is None or entry is stamped:
                continue
            if line.hit:
                self._interpret(entry)
                started = entry if entry.event and entry.event.kind is EventKind.START else started
            entry.fields = None
            is_routine = entry.tag == "sudo" and entry.event and self._is_routine(entry.event)
            if is_routine or not thinning.keeps(entry, line):
                skipped = line
                continue
            skipped = None
            yield entry
        if skipped and (entry := self._entry(skipped, source)):
            yield entry
        is_all_there = line is not None and seen >= line.number and not thinning.has_dropped_lines
        log.whole = line is None or line.offset <= SMALL_FILE_BYTES or is_all_there

    def _interpret(self, entry: Entry) -> None:
        event, start = self._meanings.of(entry), self.search.start
        entry.event = _overruled(entry, start, event) if start else event

    def _continuation(self, stamped: Entry, line: Line) -> Entry | None:
        """A line without a stamp, under that of its record. The record's own entry, if it only completes that."""
        text, is_next = line.text.strip(), stamped.line == line.number - 1
        if is_next and text and continues_header(stamped.message, text):
            stamped.message = f"{stamped.message} {text}"
            self._interpret(stamped)
            return stamped
        if (is_next and line.hit and says_nothing(stamped)) or names_an_exception(text):
            return replace(stamped, message=text, line=line.number, position=line.offset, text=line.text, event=None)
        return None

    def _is_routine(self, event: LogEvent) -> bool:
        """Monitoring may call sudo all day, with commands that have nothing to do with any job."""
        if event.kind is EventKind.COMMAND and self.search.names:
            shape = event.name.translate(_NO_DIGITS)
            self._commands[shape] += 1
            self._in_routine = self._commands[shape] > _ROUTINE_COMMANDS and not (
                re.search(ABOUT_SCHEDULES, shape) or any(name in folded(event.name) for name in self.search.names)
            )
        return self._in_routine

    def _entry(self, line: Line, source: str) -> Entry | None:
        text = line.text
        entry = syslog_entry(text)
        if entry is None:
            self._application = self._application or ApplicationLines(self.head)
            entry = self._application.entry(text)
            if entry is None or not entry.tag:
                entry = daemon_entry(text, self._application.stamps) or entry
        if entry:
            entry.host, entry.tag = intern(entry.host), intern(entry.tag)
            entry.source, entry.line, entry.position, entry.text = source, line.number, line.offset, text
        return entry


def _is_newest_first(entries: list[Entry]) -> bool:
    """As log stores export, and as `journalctl -r` prints."""
    if entries and is_from_a_store(entries[0].text):
        return entries[0].stamp.wall > entries[-1].stamp.wall
    steps = [later.stamp.wall - entry.stamp.wall for entry, later in pairwise(entries[:200])]
    return sum(step < 0 for step in steps) > 2 * sum(step > 0 for step in steps) + 1


def _overruled(entry: Entry, start: re.Pattern[str], event: LogEvent | None) -> LogEvent | None:
    """With `--start`, exactly the lines that match begin a run."""
    if start.search(entry.text):
        return LogEvent(EventKind.START, ASKED, event.id if event else "")
    starts = (
        EventKind.START,
        EventKind.MAYBE_START,
        EventKind.RECEIVED,
        EventKind.SENT,
        EventKind.LAUNCH,
        EventKind.UNIT_STARTING,
    )
    return None if event and event.kind in starts else event


ASKED = "--start"
"""The name of whichever job was asked about."""
