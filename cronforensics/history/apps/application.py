"""The history of a job whose scheduler lives inside an application."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from cronforensics.collectors.shapes import shape_of
from cronforensics.history.apps import outages, triggers
from cronforensics.history.apps.copies import fired_together, held_by_a_lock, long_runs
from cronforensics.history.apps.loose_ends import loose_ends
from cronforensics.history.apps.programs import Program
from cronforensics.history.apps.queues import follow_messages
from cronforensics.history.apps.stages import Stages
from cronforensics.history.apps.unfinished import explain_unfinished
from cronforensics.history.hosts.fleet import Fleet
from cronforensics.model.conditions import Condition
from cronforensics.model.history import JobHistory, Run
from cronforensics.model.instants import Span
from cronforensics.model.words import counted
from cronforensics.model.zones import Zone

_LIST_PROCESSES = "ps -eo pid,lstart,args  # on each host: how many copies of the application run, and since when"
_SHAPE_SHOWN = 90  # characters, from its end


def add_application(
    history: JobHistory, programs: Sequence[Program], stages: Stages, fleet: Fleet, zone: Zone
) -> tuple[list[Span], list[Span]]:
    """Returns the time that is watched though no log has it, and the time that is not though one does."""
    handovers: list[Condition] = []
    for program in programs:
        is_worker = bool(stages.sends) and not program.sends and program in stages.counted
        _follow_processes(history, program, is_worker=is_worker)
        handovers += outages.handovers(program.lives)
        unfinished = list(explain_unfinished(program))
        history.notes += _remarks(program, stages, unfinished)
        history.loose_ends += loose_ends(program)
        history.absorbed += [skip for own in program.own for skip in own.skips]
        history.add(held for own in program.own for held in held_by_a_lock(own.runs, own.stream.lines))
    history.is_wordless = all(program.markers.is_wordless for program in stages.counted)
    history.add(handovers)
    unwatched = follow_messages(history, programs, stages.sends, fleet.nameless)
    history.add(fired_together(history.runs))
    history.add(long_runs(history))

    streams = [stream for program in programs for stream in program.streams]
    for stream in streams:
        zones = (fleet.dating.zone, stream.host.history.zone, fleet.dating.log_zone)
        triggers.add_trigger(history, stream, [*filter(None, zones)])
    for stream in streams:
        if not history.schedules:
            triggers.add_banners_schedule(history, stream, zone)
    if not history.checks and not any(schedule.command or schedule.unit for schedule in history.schedules):
        history.checks = [_LIST_PROCESSES]
    return [handover.span for handover in handovers], unwatched


def _follow_processes(history: JobHistory, program: Program, *, is_worker: bool) -> None:
    for stream, lives in program.lives.items():
        moments = stream.host.history.moments
        known = {(moment.at, moment.kind) for moment in moments}
        if not is_worker:
            moments += [found for found in outages.moments_of(stream, lives) if (found.at, found.kind) not in known]
        history.add(outages.outages_of(stream, lives, is_worker=is_worker))
        history.add(outages.started_together(stream, lives))
        history.add(outages.silences(stream, lives))


def _remarks(program: Program, stages: Stages, unfinished: Sequence[Run]) -> Iterator[str]:
    """Says which lines were counted where their words did not decide, so that a person can overrule that."""
    opener = program.markers.opener
    if opener and program.markers.is_wordless and program in stages.counted:
        shape = shape_of(opener.example.message)
        shown = shape if len(shape) <= _SHAPE_SHOWN else f"…{shape[-_SHAPE_SHOWN:]}"
        like = f"lines like `{shown}`" if shown else "the stamps"
        first = min(program.markers.starts, key=attrgetter("at", "source", "position"), default=opener.example)
        yield f"Runs were counted by {like}, as at {first.cite().place}. If that is wrong, see --start."
    if program in stages.joined and opener:
        names = ", ".join(dict.fromkeys(stream.name for stream in program.streams))
        yield f"The lines in {names} were taken for the same runs as in {stages.counted[0].streams[0].name}."
    if unfinished:
        place = unfinished[0].citations[0].place
        runs = counted(program.count(unfinished), "run")
        yield f"The usual last line is missing from {runs}, as from that at {place}."
