"""The beats of a job's own lines, where its launches and slots are unknown or do not fit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median_low

from cronforensics.collectors.logs.entry import Entry, EventKind
from cronforensics.collectors.messages.verbs import GOOD_ENDS
from cronforensics.history.apps.beats import Beats, are_on_the_minute, bursts, filled_in, keep_time
from cronforensics.history.apps.patterns import AS_USUAL, LAST_RESORTS, SAMPLE, WORDLESS, Key, exact_key
from cronforensics.model.instants import FOREVER, Instant, Span
from cronforensics.model.neighbours import with_previous


def own_rhythm(lines: Sequence[Entry], folded: Sequence[Span]) -> Beats:
    """The bursts of the shape that keeps time best. Without one, the bursts of all lines."""
    sample = lines[-SAMPLE:]
    times: dict[Key, list[Instant]] = defaultdict(list)
    silences: dict[Key, list[float]] = defaultdict(list)
    for before, entry in with_previous(sample):
        key = exact_key(entry)
        times[key].append(entry.at)
        silences[key].append(entry.at - before.at if before else FOREVER)
    timely = {key: starts for key, found in times.items() if keep_time(starts := bursts(found, folded))}
    if not timely:
        starts = bursts((entry.at for entry in lines), folded)
        return Beats(starts, are_regular=keep_time(starts) or are_on_the_minute(starts))
    most = max(map(len, timely.values()))

    def merit(key: Key) -> tuple[bool, bool, bool, bool, float]:
        says_so, is_telling = key.kind is EventKind.START, key.kind not in LAST_RESORTS
        is_frequent = 2 * len(timely[key]) > most
        return says_so, is_telling, is_frequent, are_on_the_minute(timely[key]), median_low(silences[key])

    best = max(timely, key=merit)
    keys = _with_its_branches(best, times, folded)
    return Beats(filled_in(bursts((entry.at for entry in lines if exact_key(entry) in keys), folded)))


def _with_its_branches(best: Key, times: Mapping[Key, list[Instant]], folded: Sequence[Span]) -> set[Key]:
    """A job may say one thing when it has work and another when it has none. Only together do they come evenly."""
    if best.kind is EventKind.START:
        return {best}
    own = Beats(bursts(times[best], folded))

    def is_a_branch(key: Key) -> bool:
        if key.kind not in (*WORDLESS, *GOOD_ENDS) or len(times[key]) < 2:
            return False
        return all(own.lag(at + AS_USUAL) > 2 * AS_USUAL for at in times[key])

    keys = {best, *filter(is_a_branch, times)}
    together = bursts((at for key in keys for at in times[key]), folded)
    fills_gaps = keep_time(together) and _unevenness(together) < _unevenness(own.times)
    return keys if fills_gaps else {best}


def _unevenness(times: Sequence[Instant]) -> float:
    """The share of gaps that are not the usual one."""
    gaps = [later - at for at, later in pairwise(times)]
    usual = median_low(gaps)
    return sum(abs(gap - usual) > AS_USUAL for gap in gaps) / len(gaps)
