"""Schedulers often log a job's exception without the job's name. This tells which run such an error belongs to."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from cronforensics.collectors.logs.entry import Entry, EventKind, kind_of
from cronforensics.collectors.logs.records import LINES_OF_A_TRACE, names_an_exception
from cronforensics.collectors.logs.writers import JUST_AFTER, are_two_writers, is_one_thread, is_one_writer
from cronforensics.collectors.messages.errors import is_final_error
from cronforensics.collectors.messages.plain import is_error, is_no_job, read_plain
from cronforensics.collectors.shapes import shape_of
from cronforensics.history.apps.own_runs import OwnRuns
from cronforensics.history.apps.timing import time_of
from cronforensics.model.history import Run
from cronforensics.model.instants import Instant

_ERROR_LEVEL = r"(?i)\b(?:level|levelname|severity|lvl)\"?(?:=|: ?)\"?(?:err(?:or)?|fatal|critical|severe|[56]0)\b"
_MOST_ERRORS = 200  # looked through for a run's own
_EVERYDAY = 2  # times that an error must come apart from any run, to be none of the job's


class RunErrors:
    """For one log."""

    def __init__(self, own: OwnRuns) -> None:
        self._own = own
        self._record_of = dict(_errors_with_their_records(own.stream.entries))
        self._errors = sorted(self._record_of, key=time_of)

    def worst_in(self, run: Run, until: Instant) -> Entry | None:
        """Whoever logged it, and however often."""
        return _worst(self._during(run, until))

    def of_anyone(self, run: Run, until: Instant) -> Entry | None:
        """For a run that lacks its usual end. Another process may be the one to report why."""
        unusual = [error for error in self._during(run, until) if not self._is_everyday(error, run)]
        return self.of_its_writer(run, until) or _worst(unusual)

    def of_its_writer(self, run: Run, until: Instant) -> Entry | None:
        """One that the run's own process and thread may have logged, and that does not come all day."""
        start = self._start_of(run)
        during = [error for error in self._during(run, until) if not are_two_writers(start, self._record_of[error])]
        return _worst([error for error in during if not self._is_everyday(error, run)])

    def that_ended(self, run: Run, until: Instant) -> Entry | None:
        """An exception that nothing caught, just after the run began, where something ties it to the run."""
        error = self.of_its_writer(run, min(until, run.at + JUST_AFTER))
        if error is None or not _is_uncaught(error):
            return None
        start, record, stream = self._start_of(run), self._record_of[error], self._own.stream
        if self._is_after_another_job(start, error):
            return None
        is_tied = stream.is_output or stream.is_named_for_job or record is start or is_one_writer(start, record)
        return error if is_tied or self._follows_at_once(start, record) else None

    def _during(self, run: Run, until: Instant) -> Sequence[Entry]:
        first = bisect_left(self._errors, run.at, key=time_of)
        last = bisect_right(self._errors, until, key=time_of)
        start = self._start_of(run)
        errors = self._errors[first : min(last, first + _MOST_ERRORS)]
        # Stamps may be whole seconds, so the order of the lines tells what came before the start.
        return [error for error in errors if error.at != start.at or error.position > start.position or run.ended]

    def _start_of(self, run: Run) -> Entry:
        return self._own.first_lines[run]

    def _is_everyday(self, error: Entry, run: Run) -> bool:
        record = self._record_of[error]
        is_common = any(self._apart_from_runs[shape_of(line.message)] >= _EVERYDAY for line in (error, record))
        return is_common and not is_one_thread(self._start_of(run), record)

    @cached_property
    def _apart_from_runs(self) -> Counter[str]:
        """How often each shape comes after a run's end or, without one, nearer to the next run than to the last."""
        runs = sorted(self._own.runs, key=time_of)
        counts: Counter[str] = Counter()
        for error in self._errors:
            following = bisect_right(runs, error.at, key=time_of)
            if following == 0:
                is_apart = True
            elif (ended := runs[following - 1].ended) is not None:
                is_apart = error.at > ended + JUST_AFTER
            else:
                is_apart = following < len(runs) and runs[following].at - error.at < error.at - runs[following - 1].at
            counts[shape_of(error.message)] += is_apart
        return counts

    def _between(self, start: Entry, error: Entry) -> list[Entry]:
        entries = self._own.stream.entries
        near = entries[bisect_left(entries, start.at, key=time_of) : bisect_right(entries, error.at, key=time_of)]
        return [entry for entry in near if start.position < entry.position < error.position]

    def _is_after_another_job(self, start: Entry, error: Entry) -> bool:
        """Whether its writer had gone on to other work."""
        others = (entry for entry in self._between(start, error) if entry not in self._own_lines)
        return any(_starts_a_job(entry) for entry in others if not are_two_writers(start, entry))

    def _follows_at_once(self, start: Entry, record: Entry) -> bool:
        """Whether it is the next line that is not the job's own."""
        between = self._between(start, record)
        is_all_read = (record.line or 0) - (start.line or 0) == len(between) + 1
        return record in self._own_lines or (is_all_read and self._own_lines.issuperset(between))

    @cached_property
    def _own_lines(self) -> set[Entry]:
        return set(self._own.stream.lines)


def _errors_with_their_records(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """A line of a stack trace shares the stamp of the line above it that has one, which also names its writer."""
    record = None
    for entry in entries:
        if record is None or entry.stamp is not record.stamp or entry.line == record.line:
            record = entry
        if _is_a_nameless_error(entry) and (entry.line or 0) - (record.line or 0) <= LINES_OF_A_TRACE:
            yield entry, record


def _is_a_nameless_error(entry: Entry) -> bool:
    if entry.event and entry.event.name:
        return False
    if kind_of(entry) is EventKind.TROUBLE or _has_error_words(shape_of(entry.message)):
        return True
    is_a_record = entry.text.endswith(("}", "},")) or "=" in entry.text  # whose level is not in its message
    return is_a_record and re.search(_ERROR_LEVEL, entry.text) is not None


@lru_cache(maxsize=4096)
def _has_error_words(shape: str) -> bool:
    return is_error(shape) or names_an_exception(shape)


def _starts_a_job(entry: Entry) -> bool:
    """A line that lacks the name that was asked for has not been read yet."""
    event = entry.event or read_plain(entry.message, None, is_no_job)
    return event is not None and event.kind is EventKind.START and bool(event.name)


def _is_uncaught(error: Entry) -> bool:
    return is_final_error(error.message) or names_an_exception(error.message)


def _worst(errors: Sequence[Entry]) -> Entry | None:
    return next(filter(_is_uncaught, errors), errors[0] if errors else None)
