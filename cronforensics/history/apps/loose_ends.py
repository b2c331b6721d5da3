"""What is odd in a log and proves nothing. Whoever cut a short log out may have done so for just that line."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import ne

from cronforensics.collectors.logs.entry import Entry, EventKind, kind_of
from cronforensics.collectors.logs.writers import are_two_writers
from cronforensics.collectors.messages.outcomes import PRINTED_BY_A_PROGRAM, sounds_wrong
from cronforensics.collectors.messages.verbs import ENDS
from cronforensics.collectors.shapes import shape_of
from cronforensics.history.apps.markers import Markers
from cronforensics.history.apps.own_runs import OwnRuns
from cronforensics.history.apps.patterns import FEW_COPIES, item_in
from cronforensics.history.apps.programs import Program
from cronforensics.history.apps.run_errors import RunErrors
from cronforensics.history.apps.timing import AT_ONCE
from cronforensics.history.apps.unfinished import patience_of
from cronforensics.model.facts import Outcome
from cronforensics.model.history import LooseEnd, Run
from cronforensics.model.instants import FOREVER, Instant

_SHORT_LOG = 100  # lines
_UNDERSTOOD = (EventKind.OVERLAPPED, EventKind.SKIPPED, EventKind.MISFIRED, EventKind.RETRY)
_OF_A_RUN_TO_COME = r"(?i)\b(?:next (?:run|fire|execution|tick|at)|will (?:run|start)|scheduled for)\b"


def loose_ends(program: Program) -> Iterator[LooseEnd]:
    markers = program.markers
    for own in program.own:
        if not own.runs:
            continue
        is_short = len(own.stream.entries) <= _SHORT_LOG and all(log.whole for log in own.stream.logs)
        yield from _errors(own, markers, is_short=is_short)
        if not is_short:
            continue
        yield from _odd_ends(own, markers, patience_of(program))
        yield from _work_done_twice(own, markers)
        yield from _starts_taken_for_steps(own, markers)
        yield from _odd_lines(own, markers)
        yield from _ill_sounding_runs(own, markers)
        lives = program.lives.get(own.stream)
        if lives and lives.last_stop and len(program.own) == 1:
            yield LooseEnd("stop", own.runs[-1].at, lives.last_stop.cite())
        if markers.opener and markers.is_wordless and re.search(_OF_A_RUN_TO_COME, markers.opener.example.message):
            yield LooseEnd("only spoken of", own.runs[0].at, own.runs[0].citations[0])


def _until_the_next(runs: Sequence[Run]) -> Iterator[tuple[Run, Instant]]:
    return zip(runs, [*(run.at for run in runs[1:]), FOREVER], strict=True)


def _errors(own: OwnRuns, markers: Markers, *, is_short: bool) -> Iterator[LooseEnd]:
    """Those that no success of the run follows. In a shared log, the run's end clears it of what comes later."""
    errors = RunErrors(own)
    find = errors.worst_in if is_short else errors.of_its_writer
    for run, following in _until_the_next(own.runs):
        if run.has_failed:
            continue
        is_cleared = run.ended is not None and not (is_short and own.stream.is_about_the_job)
        error = own.troubles.get(run) or find(run, run.ended if is_cleared and run.ended else following)
        if error is None or error in markers.starts:
            continue
        is_unnoticed = error.event is not None and error.event.detail == PRINTED_BY_A_PROGRAM
        if run.outcome is not Outcome.SUCCEEDED or error.at > (run.ended or run.at) or is_unnoticed:
            yield LooseEnd("error", run.at, error.cite())


def _odd_ends(own: OwnRuns, markers: Markers, patience: float) -> Iterator[LooseEnd]:
    """Where most runs log one end each, or the first did. The last may be going, unless the log goes on too long."""
    lines = (entry for entry in own.stream.lines if entry not in markers.parts)
    ends = [entry for entry in lines if entry in markers.closers or kind_of(entry) in ENDS]
    ends_of = {run: [end for end in ends if run.at <= end.at < until] for run, until in _until_the_next(own.runs)}
    are_usual = 2 * sum(len(found) == 1 for found in ends_of.values()) > len(own.runs)
    have_stopped = own.runs[0].ended is not None and not own.runs[0].has_failed and not markers.is_wordless
    if own.by_end or not (are_usual or have_stopped):
        return
    for run, found in ends_of.items():
        may_be_going = run is own.runs[-1] and own.stream.entries[-1].at < run.at + patience
        if len(found) > 1 and are_usual:
            yield LooseEnd("second end", run.at, found[1].cite())
        elif run.ended is None and not may_be_going:
            yield LooseEnd("no end", run.at, run.citations[0])


def _work_done_twice(own: OwnRuns, markers: Markers) -> Iterator[LooseEnd]:
    """One start, and then the same end twice, or the same line from two threads or processes."""
    for run, until in _until_the_next(own.runs):
        first_of: dict[object, Entry] = {}
        for entry in own.stream.lines:
            if not run.at <= entry.at < until or entry in markers.starts or entry in markers.parts or run.echoes:
                continue
            first = first_of.setdefault((shape_of(entry.message), item_in(entry)), entry)
            if first is not entry and (kind_of(entry) in ENDS or are_two_writers(first, entry)):
                yield LooseEnd("repeated line", run.at, entry.cite())


def _starts_taken_for_steps(own: OwnRuns, markers: Markers) -> Iterator[LooseEnd]:
    """The first line again at once, but for a word or a number. That may name an item, or another worker."""
    if markers.opener is None or max(map(len, markers.opener.by_writer)) > FEW_COPIES:
        return
    for first, entry in pairwise(own.stream.lines):
        if first not in markers.starts or entry in markers.starts or entry.at - first.at > AT_ONCE:
            continue
        words, others = shape_of(first.message).split(), shape_of(entry.message).split()
        may_differ = 1 if kind_of(first) is kind_of(entry) is EventKind.START else 0
        if len(words) == len(others) and sum(map(ne, words, others)) <= may_differ:
            yield LooseEnd("repeated line", first.at, entry.cite())


def _line_too_many(own: OwnRuns) -> Entry | None:
    """The job's last line, if no earlier run has as many as the last."""
    lines = own.stream.lines
    *earlier, last = (sum(run.at <= entry.at < until for entry in lines) for run, until in _until_the_next(own.runs))
    return lines[-1] if last > max(earlier, default=0) else None


def _odd_lines(own: OwnRuns, markers: Markers) -> Iterator[LooseEnd]:
    """Lines that few runs have, and that are not understood: a warning, or the last that is heard of the job."""
    times = [run.at for run in own.runs]
    counts = Counter(shape_of(entry.message) for entry in own.stream.entries)
    known = {*markers.starts, *markers.closers, *own.first_lines.values()}
    last_word = _line_too_many(own)
    for entry in own.stream.entries:
        index = bisect_left(times, entry.at + 1) - 1
        is_rare = 2 * counts[shape_of(entry.message)] <= len(own.runs)
        if index < 0 or not is_rare or entry in known or kind_of(entry) in ENDS:
            continue
        run = own.runs[index]
        is_over = run.ended is not None and (entry.at > run.ended or run.outcome is Outcome.SUCCEEDED)
        is_the_last_word = entry is last_word and kind_of(entry) is not EventKind.MENTIONED
        if (sounds_wrong(entry.text) and not is_over and not run.has_failed) or is_the_last_word:
            yield LooseEnd("odd line", run.at, entry.cite())


def _ill_sounding_runs(own: OwnRuns, markers: Markers) -> Iterator[LooseEnd]:
    """A run's own words, even where every run has the same: all of them may fail alike."""
    heard = own.stream.entries if own.stream.is_about_the_job else own.stream.lines
    for run, until in _until_the_next(own.runs):
        first = own.first_lines[run]
        lines = [entry for entry in heard if first.at <= entry.at < until]
        if run.outcome is Outcome.SUCCEEDED:
            lines = [entry for entry in lines if entry.at == run.ended and kind_of(entry) in ENDS]
        said = (entry for entry in lines if kind_of(entry) not in _UNDERSTOOD and sounds_wrong(entry.text))
        if not run.has_failed and (entry := next(said, None)):
            yield LooseEnd("error", run.at, entry.cite())
        elif first in markers.unusual_starts and first.event is None:
            yield LooseEnd("odd line", run.at, first.cite())
