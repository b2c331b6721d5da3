"""Makes a log of a journal's entries: what says something, both sides of any change of the clocks, and a sample."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import TYPE_CHECKING

from cronforensics.collectors.logs.entry import Entry, Log
from cronforensics.collectors.logs.journal import as_entry
from cronforensics.collectors.logs.thinning import SILENT_ENTRIES
from cronforensics.collectors.needles import any_of
from cronforensics.collectors.search import Search
from cronforensics.sources.columns import take
from cronforensics.sources.evidence import EvidenceFile, JournalEntry, Line
from cronforensics.sources.journal import clocks_part

if TYPE_CHECKING:
    from cronforensics.collectors.logs.folding import Folding
    from cronforensics.collectors.logs.journal_lines import JournalLines

_LANDMARK_SECONDS = 600
_ALWAYS_READ = ("systemd-sleep", "systemd-logind")
_MESSAGES_REMEMBERED = 1024


class JournalReader:
    def __init__(
        self, file: EvidenceFile, search: Search, needles: Sequence[str], interpret: Callable[[Entry], None]
    ) -> None:
        self._file, self._interpret = file, interpret
        self._is_for_one_job = bool(search.typed)
        self._folded: tuple[JournalLines, Folding] | None = None
        wanted = any_of(needles)
        own = {*search.tags, *search.units}

        @lru_cache(maxsize=_MESSAGES_REMEMBERED)
        def is_hit(program: str, unit: str, message: str) -> bool:
            is_its_own = program in own or unit in own
            return bool(is_its_own or search.start or program in _ALWAYS_READ or wanted(f" {program}[ {message}"))

        self._is_hit = is_hit

    def read(self, found: Iterable[JournalEntry]) -> Log:
        return Log(self._file, [entry for _, entry in self._kept(enumerate(found))], journal=True)

    def read_folding(self, find: Callable[[], Iterator[JournalEntry]], fewest: int) -> Log:
        """A journal with at least so many entries is folded, and may then be read again."""
        rest: Iterable[JournalEntry] = ()
        if self._folded is None:
            found = find()
            opening = list(islice(found, fewest))
            if len(opening) < fewest:
                return self.read(chain(opening, found))
            self._folded = self._fold(chain(opening, found), fewest)
            rest = self._folded[0].rest()
        lines, folding = self._folded
        numbered = ((line.offset, lines.entry_of(line)) for line in folding.lines())
        kept = list(self._kept(chain(numbered, ((-1, item) for item in rest)), folding.edges))
        log = Log(self._file, [entry for _, entry in kept], journal=True, folds=folding.folds(dict(kept)))
        if not log.folds:
            self._folded = None
        return log

    def _fold(self, found: Iterator[JournalEntry], fewest: int) -> "tuple[JournalLines, Folding]":
        from cronforensics.collectors.logs.folding import Folding
        from cronforensics.collectors.logs.journal_lines import JournalLines

        def parse(text: str) -> Entry:
            entry = as_entry(lines.entry_of(Line(0, 0, text, True)), self._file.source)
            self._interpret(entry)
            return entry

        lines = JournalLines(found, self._is_hit)
        unread = lines.batches()
        return lines, Folding(
            unread, take(unread, fewest), parse, keeps_landmarks=False, is_for_one_job=self._is_for_one_job
        )

    def _kept(
        self, found: Iterable[tuple[int, JournalEntry]], spared: Container[int] = ()
    ) -> Iterator[tuple[int, Entry]]:
        """Each entry comes and goes with its offset. Those at the `spared` offsets are always kept."""
        source = self._file.source
        previous: JournalEntry | None = None
        passed_over: tuple[int, JournalEntry] | None = None  # the previous one, if it was not kept
        count, kept_at = 0, 0.0
        for offset, item in found:
            entry = as_entry(item, source) if self._is_hit(item.identifier, item.unit, item.message) else None
            if entry:
                self._interpret(entry)
            is_break = previous is None or clocks_part(previous, item)
            if is_break and passed_over:
                yield passed_over[0], as_entry(passed_over[1], source)
                count += 1
            is_useful = entry is not None and (entry.event is not None or count < SILENT_ENTRIES or offset in spared)
            is_sampled = item.monotonic > kept_at + _LANDMARK_SECONDS or count < SILENT_ENTRIES // 10
            previous, passed_over = item, (offset, item)
            if is_break or is_useful or is_sampled:
                yield offset, entry or as_entry(item, source)
                count, kept_at, passed_over = count + 1, item.monotonic, None
        if passed_over:
            yield passed_over[0], as_entry(passed_over[1], source)
