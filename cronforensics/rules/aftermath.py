"""Whether the work got done in the end. It claims a success only where one was logged."""

from bisect import bisect_right
from collections.abc import Sequence

from cronforensics.model.facts import Outcome, Symptom
from cronforensics.model.history import Run
from cronforensics.model.report import LISTED_RUNS
from cronforensics.model.words import counted
from cronforensics.rules.case import Case

_MOST_LOOKED_AT = LISTED_RUNS // 2  # of the later runs


def aftermath_of(cases: Sequence[Case]) -> str:
    """A sentence or two, for cases in a row that have one symptom. Empty where there is neither a slot nor a run."""
    last = cases[-1]
    if last.record is None and not last.runs:
        return ""
    if last.symptom in (Symptom.MISSING, Symptom.FAILED):
        return f"That work was left undone; {_what_ran_next(last)}."
    return _of_work_that_ran(cases)


def _what_ran_next(case: Case) -> str:
    """A later run serves its own slot, and only the job's owner knows whether it also covers this one."""
    runs = case.tally.runs_by_time
    first = bisect_right(runs, case.span.end, key=lambda run: run.at)
    later = runs[first : first + _MOST_LOOKED_AT]
    if not later:
        return "no later run is in the evidence"
    good = next((run for run in later if not run.has_failed), None)
    if good is None and len(later) == _MOST_LOOKED_AT:
        return f"at least the next {counted(len(later), 'run')} failed"
    if good is None:
        return f"the next {counted(len(later), 'run')} failed" if len(later) > 1 else "the next run failed"
    how = "succeeded" if good.outcome is Outcome.SUCCEEDED else "ran"
    return f"it next {how} on {case.zone.text(good.at)}"


def _of_work_that_ran(cases: Sequence[Case]) -> str:
    if any(all(run.has_failed for run in case.runs) for case in cases):
        which = "every attempt failed" if len(cases) == 1 else "in at least one slot every attempt failed"
        return f"The work did not get done: {which}."
    successes = [_successes(case.runs) for case in cases]
    if not all(successes):
        return "The job started, but the evidence does not show that it succeeded."
    if cases[0].symptom is Symptom.SHIFTED:
        return "The work got done, at another time."
    if max(successes) > 1:
        return "The work got done, and more than once."
    if all(run.has_failed or run.outcome is Outcome.SUCCEEDED for case in cases for run in case.runs):
        return "The work got done, by one run." if len(cases) == 1 else "The work got done, by one run in each slot."
    return "The work got done. The evidence does not show whether the other runs did it too."


def _successes(runs: Sequence[Run]) -> int:
    return sum(run.outcome is Outcome.SUCCEEDED for run in runs)
