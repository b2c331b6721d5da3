"""Runs that lack the end which the others log."""

from collections.abc import Iterator

from cronforensics.collectors.logs.entry import Entry
from cronforensics.collectors.messages.errors import is_final_error
from cronforensics.history.apps.own_runs import failure_of
from cronforensics.history.apps.processes import Lives
from cronforensics.history.apps.programs import Program
from cronforensics.history.apps.run_errors import RunErrors
from cronforensics.model.facts import Basis
from cronforensics.model.failures import Failure, Killed
from cronforensics.model.history import Run
from cronforensics.model.instants import FOREVER, MINUTE
from cronforensics.model.neighbours import with_next

_SLOWER_RUN = 2  # times the longest that ended


def patience_of(program: Program) -> float:
    """The seconds after which a run that has logged no end is no longer thought to be going."""
    lengths = (run.ended - run.at for run in program.runs if run.ended is not None)
    return _SLOWER_RUN * max(lengths, default=0) + MINUTE


def explain_unfinished(program: Program) -> Iterator[Run]:
    """Marks as failed those that logged an error or lost their process. Yields the rest."""
    ended = program.count([run for run in program.runs if run.ended is not None])
    are_ends_usual = program.markers.has_ends and 2 * ended >= program.count(program.runs) > 1
    patience, beats = patience_of(program), program.markers.beats
    for own in program.own:
        errors = RunErrors(own)
        for run, following in with_next(own.runs):
            if run.ended is not None:
                continue
            until = min(following.at if following else FOREVER, run.at + patience)
            error = own.troubles.get(run)
            is_tried_again = following is not None and beats.cycle_of(following.at) == beats.cycle_of(run.at)
            if error and (are_ends_usual or is_tried_again or is_final_error(error.message)):
                _fail(run, error, Basis.stated_if(are_ends_usual))
            elif not are_ends_usual:
                if error := errors.that_ended(run, until):
                    _fail(run, error, Basis.INFERRED)
            elif killed := _killed(run, until, program.lives.get(own.stream)):
                run.fail(killed)
            elif error := errors.of_anyone(run, until):
                _fail(run, error, Basis.INFERRED)
            elif following:
                yield run


def _fail(run: Run, error: Entry, basis: Basis) -> None:
    run.ended = error.at
    run.citations += (error.cite("it fails"),)
    run.fail(failure_of(error, basis))


def _killed(run: Run, until: float, lives: Lives | None) -> Failure | None:
    """Whether its process stopped, or started anew, while it would still have been going."""
    for start in lives.starts if lives else ():
        gone = start.stop or start.last_sign
        if gone and run.at <= gone.at <= until and run.at < start.at:
            witnesses = (
                gone.cite("the process stops" if start.stop else "its last line"),
                start.lines[0].cite("it is back"),
            )
            return Failure(Killed.SHUTDOWN if start.stop else Killed.SIGNAL, witnesses, Basis.INFERRED)
    return None
