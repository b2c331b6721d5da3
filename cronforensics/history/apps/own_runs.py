"""Runs from the lines that a job, or the application around it, wrote in one log."""

from dataclasses import dataclass, field, replace

from cronforensics.collectors.logs.entry import Entry, EventKind, LogEvent
from cronforensics.collectors.logs.records import names_an_exception
from cronforensics.collectors.messages.errors import failure_in
from cronforensics.collectors.messages.outcomes import SHOWN_TO_FAIL, says_it_is_done
from cronforensics.collectors.messages.plain import attempt_in, is_error
from cronforensics.collectors.shapes import signs_of
from cronforensics.history.apps.beats import is_on_the_minute
from cronforensics.history.apps.columns import ids_in
from cronforensics.history.apps.echoes import is_same_record, merge_echoes
from cronforensics.history.apps.markers import Markers
from cronforensics.history.apps.streams import Stream, is_known
from cronforensics.history.apps.timing import MOST_AT_ONCE
from cronforensics.history.hosts.manual_starts import by_hand
from cronforensics.identity.names import agree
from cronforensics.model.conditions import Delayed, Link
from cronforensics.model.facts import Basis, Outcome
from cronforensics.model.failures import Errored, Failure
from cronforensics.model.history import Run, Starter
from cronforensics.model.instants import FOREVER, MINUTE, Instant

OUTCOMES = {
    EventKind.SUCCEEDED: Outcome.SUCCEEDED,
    EventKind.FAILED: Outcome.FAILED,
    EventKind.FINISHED: Outcome.FINISHED,
    EventKind.RETRY: Outcome.FAILED,
}
_TURN_IT_AWAY = (EventKind.SKIPPED, EventKind.OVERLAPPED, EventKind.DISCARDED, EventKind.PAUSED)
_SAME_START = 5  # seconds between two ways of announcing one start
_SAME_END = 2
_OWN_CHECK = 10  # seconds that a job takes to find that it must not run
_NOTHING_SAID = LogEvent(EventKind.START, is_guess=True)


@dataclass(eq=False)
class OwnRuns:
    stream: Stream
    runs: list[Run] = field(default_factory=list)
    first_lines: dict[Run, Entry] = field(default_factory=dict)
    skips: list[Run] = field(default_factory=list)  # the job's own guard turned these away
    by_end: bool = False  # only their ends are logged
    starts_unknown: bool = False  # and without their lengths
    attempts: dict[Run, int] = field(default_factory=dict)  # where their lines number them
    troubles: dict[Run, Entry] = field(default_factory=dict)  # an error that it logged, and may have outlived
    remarks: set[Entry] = field(default_factory=set)  # lines such as `skipping` that were about part of a run's work


@dataclass(eq=False)
class Columns:
    """What the lines' shapes have shown to be their ids and slots."""

    ids: dict[Entry, str] = field(default_factory=dict)
    slots: dict[Entry, Instant] = field(default_factory=dict)


def own_runs(stream: Stream, markers: Markers, columns: Columns) -> OwnRuns:
    reader = _Reader(stream, markers, columns)
    for entry in stream.lines:
        reader.read(entry)
    return reader.finish()


def failure_of(entry: Entry, basis: Basis = Basis.STATED) -> Failure:
    """For a line that says that its run failed."""
    cited = entry.cite("it fails")
    if known := failure_in(entry.message, cited):
        return replace(known, basis=basis)
    if is_error(entry.message) or names_an_exception(entry.message):
        return Failure(Errored.OWN_ERROR, (cited,), basis, error=entry.message)
    return Failure(Errored.UNEXPLAINED, (cited,), basis)


class _Reader:
    def __init__(self, stream: Stream, markers: Markers, columns: Columns) -> None:
        self.stream, self.markers, self.columns = stream, markers, columns
        self.logs_starts = bool(markers.starts or markers.unusual_starts)
        self.result = OwnRuns(stream)
        self._starter = Starter("", stream.host.name, stream.name)
        self._first_lines = self.result.first_lines
        self._open: list[Run] = []
        self._twins: list[list[Run]] = []  # starts that look like one record written several times
        self._last_end: tuple[Entry, Run] | None = None
        self._ended_twice: set[Run] = set()
        self._turned_away: dict[Run, Entry] = {}
        self._request: Entry | None = None  # a person asked for a run

    def read(self, entry: Entry) -> None:
        markers, event = self.markers, entry.event
        if entry in markers.starts:
            self._start(entry, event or _NOTHING_SAID)
        elif entry in markers.unusual_starts:
            if not self._is_inside_a_run(entry, event or _NOTHING_SAID):
                self._start(entry, event or _NOTHING_SAID)
        elif entry in markers.closers:
            self._end(entry, LogEvent(EventKind.FINISHED, is_guess=True))
        elif entry in markers.failed_ends:
            self._fail_without_a_start(entry)
        elif event is None or entry in markers.parts:
            return
        elif event.kind in _TURN_IT_AWAY:
            self._turn_away(entry, event)
        elif event.kind in OUTCOMES and (event.kind is not EventKind.RETRY or not event.is_guess):
            self._end(entry, event)
        elif event.kind in (EventKind.TROUBLE, EventKind.RETRY) and self._open:
            its = (run for run in reversed(self._open) if run.id == event.id)
            self.result.troubles.setdefault(next(its, self._open[-1]), entry)
        elif event.by_hand or "POST " in entry.message:
            self._request = entry

    def _fail_without_a_start(self, error: Entry) -> None:
        run = self._new_run(error.at, error, _NOTHING_SAID)
        self._add(run, error, _NOTHING_SAID)
        run.ended = error.at
        run.fail(failure_of(error, Basis.INFERRED))

    def _id_of(self, entry: Entry, event: LogEvent) -> str:
        if found := event.id or self.columns.ids.get(entry):
            return found
        if not self.columns.ids or not self._open:
            return ""
        candidates = ids_in(entry)
        return next((run.id for run in reversed(self._open) if run.id in candidates), "")

    def _new_run(self, at: Instant, entry: Entry, event: LogEvent) -> Run:
        stream = self.stream
        run = Run(at, stream.host.name, (entry.cite(),), id=event.id or self.columns.ids.get(entry, ""))
        run.starter = None if run.id else self._starter  # whichever worker is free takes a message
        run.process = stream.process_of(entry)
        run.slot = entry.slot or self.columns.slots.get(entry)
        return run

    def _add(self, run: Run, entry: Entry, event: LogEvent) -> None:
        run.link = self._link(entry, event)
        self.result.runs.append(run)
        self._first_lines[run] = entry
        self._note_attempt(run, entry, event)

    def _note_attempt(self, run: Run, entry: Entry, event: LogEvent) -> None:
        if attempt := attempt_in(entry.message) if event is _NOTHING_SAID else event.attempt:
            self.result.attempts.setdefault(run, attempt)

    def _link(self, entry: Entry, event: LogEvent) -> Link | None:
        request, self._request = self._request, None
        if event.by_hand:
            return by_hand(entry.cite("it says so"), True)
        waited = entry.at - request.at if request else FOREVER
        if request and request.event and request.event.by_hand and 0 <= waited < MINUTE:
            return by_hand(request.cite("it is asked for"), waited < _SAME_START)
        if request and 0 <= waited < _SAME_END and self.markers.beats.lag(entry.at) > _SAME_START:
            return by_hand(request.cite("a request comes just before"), False)
        if event.made_up:
            return Link(Delayed.SAID_MADE_UP, (entry.cite("it says so"),), Basis.STATED)
        return None

    def _is_inside_a_run(self, entry: Entry, event: LogEvent) -> bool:
        """Whether an unusual line comes from a run that has yet to log its usual end."""
        if not self._open or not self.markers.has_ends or event.by_hand or event.attempt > 1:
            return False
        if entry in self.columns.ids:
            return False
        run = self._open[-1]
        first = self._first_lines[run]
        is_its_process = first.pid == entry.pid and agree(run.id, event.id)
        return is_its_process and first in self.markers.starts and run not in self.result.troubles

    def _start(self, entry: Entry, event: LogEvent) -> None:
        run = self._new_run(entry.at, entry, event)
        last = self._open[-1] if self._open else None
        if last and agree(last.id, run.id) and agree(self._first_lines[last].pid, entry.pid):
            before = self._first_lines[last]
            if is_same_record(before, entry):
                self._note_twins(last, run)
            elif self._is_announced_again(last, before, entry):
                last.id, last.slot = last.id or run.id, last.slot or run.slot
                last.link = last.link or self._link(entry, event)
                self._first_lines[last] = entry if entry in self.markers.starts else before
                return
        self._add(run, entry, event)
        if event.detail == SHOWN_TO_FAIL:
            run.fail(failure_of(entry))
        self._open.append(run)
        del self._open[:-MOST_AT_ONCE]

    def _is_announced_again(self, run: Run, before: Entry, entry: Entry) -> bool:
        patience = MINUTE if run.link else _SAME_START
        is_same_shape = signs_of(entry.message) == signs_of(before.message)
        are_both_usual = self.markers.opener is not None and self.markers.starts.issuperset((before, entry))
        return abs(entry.at - before.at) < patience and not is_same_shape and not are_both_usual

    def _note_twins(self, first: Run, second: Run) -> None:
        if not self._twins or self._twins[-1][-1] is not first:
            self._twins.append([first])
        self._twins[-1].append(second)

    def _turn_away(self, entry: Entry, event: LogEvent) -> None:
        if not event.is_guess:
            return
        run = self._open[-1] if self._open else None
        if run and abs(entry.at - run.at) < _OWN_CHECK and self._first_lines[run].pid == entry.pid:
            self._turned_away[run] = entry
        elif event.kind is EventKind.SKIPPED and (event.name or not run or entry.tag):
            self.result.skips.append(self._new_run(entry.at, entry, event))

    def _end(self, entry: Entry, event: LogEvent) -> None:
        message_id = self._id_of(entry, event)
        if self._takes_as_a_repeat(entry, event):
            return
        run = self._take_open_run(entry, event, message_id) or self._just_ended(entry, event, message_id)
        if run is None and self._is_a_run_by_itself(entry, event):
            run = self._run_from_its_end(entry, event)
        if run:
            self._note_attempt(run, entry, event)
            _set_end(run, entry, event)
            self._last_end = entry, run

    def _takes_as_a_repeat(self, entry: Entry, event: LogEvent) -> bool:
        """Notes an end that looks like the last one written again."""
        if self._last_end is None:
            return False
        before, ended = self._last_end
        if before.pid != entry.pid or before.event != entry.event or not is_same_record(before, entry):
            return False
        if self._overlaps_another(ended):
            return False
        if self._first_lines[ended] is before:  # only ends are logged, so it may be another run's
            twin = self._run_from_its_end(entry, event)
            self._note_twins(ended, twin)
            self._last_end = entry, twin
        else:
            self._ended_twice.add(ended)
        return True

    def _overlaps_another(self, run: Run) -> bool:
        """Whether a run of the same cycle is still going, whose start was clearly not this one's written twice."""
        beats = self.markers.beats
        has_a_twin = bool(self._twins) and run in self._twins[-1]
        return bool(self._open) and not has_a_twin and beats.cycle_of(self._open[-1].at) == beats.cycle_of(run.at)

    def _take_open_run(self, entry: Entry, event: LogEvent, message_id: str) -> Run | None:
        def could_be_its(run: Run) -> bool:
            start = self._first_lines[run].event
            if event.job_number != (start.job_number if start else ""):
                return False
            if self._is_of_a_later_run(run, entry):
                return False
            return run.id == message_id or (agree(run.id, message_id) and bool(event.name or event.is_guess))

        candidates = [run for run in self._open if could_be_its(run)]
        candidates = [run for run in candidates if self._first_lines[run].pid == entry.pid] or candidates
        if not candidates:
            return None
        began = entry.at - (event.value or 0)
        run = min(candidates, key=lambda run: abs(run.at - began)) if event.value else candidates[-1]
        self._open.remove(run)
        return run

    def _is_of_a_later_run(self, run: Run, entry: Entry) -> bool:
        """Where a run's only line may be its last, a failure in place of the next such line is the next run's."""
        markers, beats = self.markers, self.markers.beats
        if markers.has_ends or not markers.is_wordless:
            return False
        is_on_a_later_beat = beats.cycle_of(entry.at) > beats.cycle_of(run.at) and beats.lag(entry.at) < MINUTE
        return is_on_a_later_beat or self._is_nearer_the_next_end(run, entry)

    def _is_nearer_the_next_end(self, run: Run, entry: Entry) -> bool:
        """Lines that are off the minute are written when the work is over, and a failure may end it sooner."""
        beats = self.markers.beats
        following = beats.cycle_of(run.at) + 1
        if self.markers.has_ends or is_on_the_minute(run.at) or len(beats.times) < 2:
            return False
        place = min(max(following, 1), len(beats.times) - 1)
        return entry.at - run.at > (beats.times[place] - beats.times[place - 1]) / 2

    def _just_ended(self, entry: Entry, event: LogEvent, message_id: str) -> Run | None:
        """The run that an earlier line has ended too: the reason may follow `failed`, and `done` a step's failure."""
        if self._last_end is None:
            return None
        before, run = self._last_end
        if not agree(run.id, message_id) or not agree(before.pid, entry.pid):
            return None
        is_same_shape = signs_of(before.message) == signs_of(entry.message)
        had_a_start = self._first_lines[run] is not before
        if entry.at - before.at < _SAME_END and (had_a_start or not is_same_shape):
            return run
        is_the_latest = had_a_start and run is self.result.runs[-1]
        is_same_cycle = self.markers.beats.cycle_of(entry.at) == self.markers.beats.cycle_of(run.at)
        are_both_guesses = event.is_guess and not is_known(before)
        return run if is_the_latest and is_same_cycle and are_both_guesses else None

    def _is_a_run_by_itself(self, entry: Entry, event: LogEvent) -> bool:
        """Where the usual first line is the job's own, a run may end before it has written that."""
        if event.job_number and not event.name:
            return False
        if not self.logs_starts:
            return True
        if not self.markers.is_wordless or entry in self.markers.closers:
            return False
        beats, runs = self.markers.beats, self.result.runs
        if not runs:
            return event.kind is EventKind.FAILED or is_on_the_minute(entry.at)
        had_no_start = self._first_lines[runs[-1]] not in self.markers.starts
        is_in_a_later_cycle = beats.cycle_of(entry.at) > beats.cycle_of(runs[-1].ended or runs[-1].at)
        return had_no_start or is_in_a_later_cycle or self._is_nearer_the_next_end(runs[-1], entry)

    def _run_from_its_end(self, entry: Entry, event: LogEvent) -> Run:
        run = self._new_run(entry.at - (event.value or 0), entry, event)
        self._add(run, entry, event)
        if not self.logs_starts:
            self.result.by_end = True
            self.result.starts_unknown |= event.value is None
        return run

    def finish(self) -> OwnRuns:
        result = self.result
        dropped = merge_echoes(self.stream, self._twins, self._first_lines, self._ended_twice)
        for run, entry in self._turned_away.items():
            if run.ended is not None and run.ended - entry.at >= _SAME_END:
                result.remarks.add(entry)
                continue
            run.citations = (entry.cite(), *run.citations)
            dropped.add(run)
            if entry.event and entry.event.kind is EventKind.SKIPPED:
                result.skips.append(run)
        for skip in result.skips:
            skip.exact = says_it_is_done(skip.citations[0].quote or "")
        result.runs = [run for run in result.runs if run not in dropped]
        return result


def _set_end(run: Run, entry: Entry, event: LogEvent) -> None:
    """A plain `finished` does not undo a failure, and a success does only if the run went on for a while."""
    outcome = OUTCOMES[event.kind]
    went_on = run.ended is not None and entry.at - run.ended >= _SAME_END
    run.ended = entry.at
    if outcome is Outcome.FAILED:
        if not run.has_failed and run.citations[0].line != entry.line:
            run.citations += (entry.cite("it fails"),)
        run.fail(failure_of(entry))
    elif run.outcome is None or (outcome is Outcome.SUCCEEDED and (went_on or not run.has_failed)):
        run.outcome, run.failures = outcome, ()
