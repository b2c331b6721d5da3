"""What the logs of one program show of a job: its runs, what it sent, and when it was up."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from cronforensics.collectors.logs.entry import Entry, EventKind, kind_of
from cronforensics.collectors.messages.verbs import ENDS
from cronforensics.history.apps.beats import Beats, are_on_the_minute
from cronforensics.history.apps.columns import add_lines_with_ids, ids_of, ids_of_a_few, slots_of
from cronforensics.history.apps.deliveries import received_runs
from cronforensics.history.apps.markers import Markers, find_markers
from cronforensics.history.apps.nameless_starts import move_to_their_starts
from cronforensics.history.apps.own_runs import Columns, OwnRuns, own_runs
from cronforensics.history.apps.patterns import SAMPLE
from cronforensics.history.apps.processes import Lives, lives_of
from cronforensics.history.apps.streams import Stream
from cronforensics.history.apps.timing import time_of
from cronforensics.history.hosts.manual_starts import by_hand
from cronforensics.model.history import Run, Starter
from cronforensics.model.instants import DAY, HOUR, MINUTE, Instant

_SLOWER_RUN = 10  # times the usual length, that a run may take without being taken for late
_ANY_RUN = 10 * MINUTE
_A_QUICK_RUN = 2 * MINUTE
_HALF_AN_HOUR = HOUR / 2


@dataclass(eq=False)
class Program:
    """Each of its streams is the log of one copy."""

    streams: list[Stream]
    markers: Markers
    lives: dict[Stream, Lives] = field(default_factory=dict)
    own: list[OwnRuns] = field(default_factory=list)
    sends: list[Run] = field(default_factory=list)

    @property
    def runs(self) -> list[Run]:
        return [run for own in self.own for run in own.runs]

    def count(self, runs: Sequence[Run]) -> int:
        """With their likes in the hours that are folded."""
        in_order = sorted(runs, key=time_of)
        total = len(runs)
        for fold in (fold for stream in self.streams for fold in stream.folds):
            model = fold.span.start - fold.period, fold.span.start
            first, last = (bisect_left(in_order, at, key=time_of) for at in model)
            total += fold.periods * sum(map(fold.repeats, in_order[first:last]))
        return total

    @property
    def scheduler(self) -> str:
        """Its name, where its phrases are known."""
        return next((event.scheduler for stream in self.streams for _, event in stream.logged if event.scheduler), "")

    @property
    def by_end(self) -> bool:
        return any(own.by_end for own in self.own)


def read_program(streams: list[Stream], expected: Sequence[Instant], *, is_launched: bool) -> Program:
    markers = find_markers(streams, expected, is_launched=is_launched)
    program = Program(streams, markers, sends=[send for stream in streams for send in _sends(stream, markers)])
    kinds = {event.kind for stream in streams for _, event in stream.logged}
    if not is_launched:
        program.lives = {stream: lives_of(stream, markers.starts) for stream in streams}
        _drop_banners(markers, program.lives)
    if EventKind.RECEIVED in kinds and EventKind.START not in kinds:
        program.own = [received_runs(stream) for stream in streams]
        markers.opener, markers.has_ends = None, False
    else:
        program.own = _runs_by_markers(streams, markers)
        if markers.is_wordless and not is_launched:
            for own in program.own:
                move_to_their_starts(own, markers.beats)
    return program


def _runs_by_markers(streams: Sequence[Stream], markers: Markers) -> list[OwnRuns]:
    columns = _columns(streams, markers)
    if ids := set(columns.ids.values()) or ids_of_a_few(markers.starts):
        for stream in streams:
            add_lines_with_ids(stream, ids)
    return [own_runs(stream, markers, columns) for stream in streams]


def _sends(stream: Stream, markers: Markers) -> list[Run]:
    starter = Starter("", stream.host.name, stream.name)
    sends = []
    for entry, event in stream.logged:
        # `Scheduling rollup` is also what some programs say at start-up.
        is_banner = event.is_guess and not event.id and not event.by_hand and markers.beats.lag(entry.at) > MINUTE
        if event.kind is EventKind.SENT and not is_banner:
            send = Run(entry.at, stream.host.name, (entry.cite(),), starter=starter, id=event.id)
            send.process = stream.process_of(entry)
            send.link = by_hand(entry.cite("it says so"), True) if event.by_hand else None
            sends.append(send)
    return sends


def _drop_banners(markers: Markers, lives: dict[Stream, Lives]) -> None:
    """`Started job rollup`, in other words than the runs use, only says that its timer is set."""
    if not markers.starts and not markers.has_ends:
        return
    for stream, found in lives.items():
        unusual = markers.unusual_starts.intersection(stream.lines)
        markers.unusual_starts -= {entry for entry in unusual if found.is_booting(entry.at) and _is_plain(entry)}


def _is_plain(entry: Entry) -> bool:
    event = entry.event
    return event is None or not (event.by_hand or event.made_up or event.id or event.attempt)


def _columns(streams: Sequence[Stream], markers: Markers) -> Columns:
    lines = [entry for stream in streams for entry in stream.lines]
    if markers.opener:
        one_to_a_run = [entry for entry in lines if entry in markers.starts or entry in markers.unusual_starts]
    elif markers.starts:
        return Columns()  # a known phrase gives all that there is
    else:
        one_to_a_run = [entry for entry in lines if kind_of(entry) in ENDS and entry not in markers.parts]
    one_to_a_run.sort(key=lambda entry: entry.at)
    return Columns(ids_of(one_to_a_run, markers.beats), slots_of(one_to_a_run))


def allowance_of(program: Program, expected: Sequence[Instant]) -> float:
    """By how much a run's only line may trail its slot, where that line is, or may be, written at its end."""
    runs, markers = program.runs, program.markers
    may_be_an_end = markers.is_wordless and not markers.has_ends and not are_on_the_minute([run.at for run in runs])
    if not runs or not (may_be_an_end or any(own.starts_unknown for own in program.own)):
        return 0
    if not expected:
        return 0 if may_be_an_end else DAY
    beats = Beats(expected)
    lags = [beats.lag(run.at) for run in runs]
    usual = median(lags)
    # A steady lag of whole hours or half hours is a matter of zones, and not the length of a run.
    if usual >= _HALF_AN_HOUR and all(lag < DAY and lag % _HALF_AN_HOUR < _A_QUICK_RUN for lag in lags):
        return _ANY_RUN
    if may_be_an_end and usual < MINUTE / 2:
        return 0
    # A quick run's line must not pass for a late one of the slot before, which would hide that slot's loss.
    between_slots = min((later - at for at, later in pairwise(expected[:SAMPLE])), default=DAY)
    return min(max(_SLOWER_RUN * usual, min(_ANY_RUN, between_slots / 2)), DAY)
