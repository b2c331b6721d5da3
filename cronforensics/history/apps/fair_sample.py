"""Folding must not change which of a job's lines are its usual ones."""

from bisect import bisect_left
from collections.abc import Sequence, Set
from math import ceil
from operator import attrgetter

from cronforensics.collectors.logs.entry import Entry
from cronforensics.collectors.logs.folds import Fold, Regularity
from cronforensics.history.apps.patterns import SAMPLE, Key, KeyOf
from cronforensics.history.apps.timing import time_of
from cronforensics.model.instants import ALWAYS, Span


def keep_sample_fair(folds: Sequence[Fold], lines: Sequence[Entry], key_of: KeyOf, usual: Set[Key]) -> None:
    """Unfolds the hours that belong in the sample, unless they have just the shapes that are `usual` in it anyway."""
    wanted = SAMPLE
    in_sample: dict[Fold, int] = {}  # how many of its periods
    for fold in sorted(folds, key=attrgetter("span"), reverse=True):
        later_lines = len(lines) - bisect_left(lines, fold.span.end, key=time_of)
        if later_lines < wanted:
            in_sample[fold] = min(ceil((wanted - later_lines) / len(fold.model)), fold.periods)
            wanted -= in_sample[fold] * len(fold.model)
    own = set(lines) if in_sample else set()
    if not all(_has_just(usual, fold, own, key_of) for fold in in_sample):
        for fold, periods in in_sample.items():
            fold.unfold(Span(fold.span.end - periods * fold.period, fold.span.end))


def keep_ends_counted(folds: Sequence[Fold], ends: Set[Entry]) -> None:
    """Unfolds the hours in which a run's last line passed for a filler, since some runs may lack it there."""
    for fold in folds if ends else ():
        if any(entry in ends and how.regularity is Regularity.FILLER for entry, how in fold.model.items()):
            fold.unfold(ALWAYS)


def _has_just(usual: Set[Key], fold: Fold, own: Set[Entry], key_of: KeyOf) -> bool:
    """Fillers may come in few runs or in most."""
    keys = {key_of(entry): repeating.regularity for entry, repeating in fold.model.items() if entry in own}
    in_each_run = {key for key, regularity in keys.items() if regularity is not Regularity.FILLER}
    return not keys or in_each_run <= usual <= keys.keys()
