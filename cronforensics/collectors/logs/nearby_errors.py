"""Finds, in a large log of an application, the errors that come inside a run and do not name its job.

A busy application logs errors all day. Those that follow no line of a job's are passed over without being parsed.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, repeat
from operator import contains

from cronforensics.collectors.logs.entry import Entry
from cronforensics.collectors.logs.records import LINES_OF_A_TRACE, names_an_exception
from cronforensics.collectors.logs.writers import JUST_AFTER, are_two_writers, is_one_thread, thread_in
from cronforensics.collectors.needles import seldom_in
from cronforensics.collectors.shapes import without_ids
from cronforensics.sources.columns import ColumnLines, Columns, in_columns, new_line
from cronforensics.sources.evidence import Line
from cronforensics.sources.limits import SMALL_FILE_BYTES
from cronforensics.sources.lines import LANDMARK_BYTES
from cronforensics.sources.needles import finder_for

_NEEDLES = (
    *("ERROR", " ERR ", " ERR]", "FATAL", "CRITICAL", "SEVERE", "[error]", " error: ", "level=error", "level=fatal"),
    *(':"error"', ': "error"', ':"fatal"', ': "fatal"', '"level":50', '"level":60'),
    *("Traceback", "Exception", "exceptions.", "Error:", "panic:"),
)
_MOST_LINES = 0.5  # the share of a log's lines past which a needle tells nothing
_RECENT_LINES = 20  # of jobs, among which an error's own is looked for
_EXAMPLES = 20  # of one error away from any job, which show that it is no job's
_MOST_EXAMPLES, _MOST_TEXTS = 2000, 10_000


def error_needles(head: str) -> list[str]:
    return seldom_in(head, _NEEDLES, _MOST_LINES)


class NearbyErrors:
    """For one sweep of one log, for the `errors`' needles and the `others`. A scan has no `words` for the job."""

    def __init__(
        self, errors: Sequence[str], others: Sequence[str], words: Sequence[str], parse: Callable[[str], Entry | None]
    ) -> None:
        self._find_errors, self._find_others = finder_for(tuple(errors)), finder_for(tuple(others))
        self._words, self._entry_of = words, parse
        self._recent: deque[Line] = deque(maxlen=_RECENT_LINES)
        self._parsed: dict[int, Entry | None] = {}  # the recent lines, by their offsets
        self._name = words[0] if words else "\n"  # the spelling in which the job was last named
        self._given = Line(0, 0, "", False)  # the last line that was kept
        self._left_out: Line | None = None  # the last line, if it was not
        self._away: Counter[bytes] = Counter()
        self._examples = 0
        self._record: tuple[int, bool] | None = None  # the line of the last error, and whether that was a job's

    def sifted(self, lines: Iterable[Line]) -> Iterator[Line]:
        """An error that is no job's is at most a landmark."""
        return ColumnLines(self._sifted(in_columns(lines)))

    def _sifted(self, batches: Iterator[Columns]) -> Iterator[Columns]:
        for batch in batches:
            hits = batch.only_hits()
            if hits.texts and not self._has_nameless_errors(hits.texts):  # the commonest case by far
                of_jobs = filter(self._names_the_job, map(hits.line, reversed(range(len(hits.texts)))))
                self._recent.extend(reversed(list(islice(of_jobs, _RECENT_LINES))))
                self._given, self._left_out = batch.line(-1), None
                yield batch
            else:
                yield from in_columns(filter(None, map(self._kept, batch.lines())))
        if self._left_out and not names_an_exception(self._left_out.text):
            yield from in_columns([self._left_out])  # the log's last stamp

    def _has_nameless_errors(self, texts: Sequence[str]) -> bool:
        has_errors = bool(self._find_errors("\n".join(texts).encode(errors="replace")))
        return has_errors and not all(map(contains, texts, repeat(self._name)))

    def _names_the_job(self, line: Line) -> bool:
        """In a scan, any hit may."""
        return not self._words or any(word in line.text for word in self._words)

    def _kept(self, line: Line) -> Line | None:
        if line.hit and self._name in line.text:
            self._recent.append(line)
        elif line.hit and not self._find_others(line.text.encode(errors="replace")):  # so it is an error
            line = new_line((line.number, line.offset, line.text, self._is_a_jobs(line)))
            if not line.hit and not self._is_a_landmark(line):
                self._left_out = line
                return None
        elif line.hit:
            self._name = self._note_other_hit(line) or self._name
        self._given, self._left_out = line, None
        return line

    def _is_a_landmark(self, line: Line) -> bool:
        if line.number == self._given.number + 1 and line.offset <= SMALL_FILE_BYTES:
            return True  # the log may be a small one, of which every line is read
        if names_an_exception(line.text):
            return False  # it would be taken for a part of the last record that was given
        return self._is_an_example(line) or line.offset >= self._given.offset + LANDMARK_BYTES

    def _note_other_hit(self, line: Line) -> str:
        """Gives the spelling in which it names the job."""
        spelling = next((word for word in self._words if word in line.text), "")
        if spelling or not self._words:
            self._recent.append(line)
        return spelling

    def _is_a_jobs(self, line: Line) -> bool:
        if not self._recent:
            return False
        is_everyday = self._away[without_ids(line.text)] >= _EXAMPLES
        if is_everyday and not self._shares_a_thread(line) and not self._is_in_a_jobs_trace(line):
            self._record = line.number, False
            return False
        error = None if names_an_exception(line.text) else self._parse(line.text)
        if error:
            is_a_jobs = any(_follows(error, earlier) for earlier in self._recent_entries())
        else:
            is_a_jobs = self._is_in_a_jobs_trace(line) or line.number == self._recent[-1].number + 1
        self._record = line.number, is_a_jobs
        return is_a_jobs

    def _shares_a_thread(self, line: Line) -> bool:
        thread = thread_in(self._recent[-1].text)
        return bool(thread) and thread in line.text

    def _is_in_a_jobs_trace(self, line: Line) -> bool:
        """Whether it would belong to a job's error, if it had no stamp of its own."""
        number, is_a_jobs = self._record or (0, False)
        return is_a_jobs and line.number - number <= LINES_OF_A_TRACE

    def _recent_entries(self) -> list[Entry]:
        known = self._parsed
        self._parsed = {
            line.offset: known[line.offset] if line.offset in known else self._parse(line.text) for line in self._recent
        }
        return [entry for entry in self._parsed.values() if entry]

    def _parse(self, text: str) -> Entry | None:
        entry = self._entry_of(text)
        if entry:
            entry.text = text
        return entry

    def _is_an_example(self, line: Line) -> bool:
        if len(self._away) > _MOST_TEXTS:
            self._away.clear()
        text = without_ids(line.text)
        self._away[text] += 1
        if self._away[text] > _EXAMPLES or self._examples >= _MOST_EXAMPLES:
            return False
        self._examples += 1
        return True


def _follows(error: Entry, earlier: Entry) -> bool:
    is_just_after = error.stamp.wall - earlier.stamp.wall <= JUST_AFTER
    return is_one_thread(earlier, error) or (is_just_after and not are_two_writers(earlier, error))
