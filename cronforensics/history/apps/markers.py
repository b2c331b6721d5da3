"""Which of a job's lines begin its runs, and which end them.

A run writes some shapes of line once, whatever the language. Of those that come in most cycles, the first opens a run
and the last closes it. Words only decide between shapes that keep time equally well.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from cronforensics.collectors.logs.entry import Entry, EventKind, kind_of
from cronforensics.collectors.messages.outcomes import SHOWN_TO_FAIL
from cronforensics.collectors.messages.plain import attempt_in
from cronforensics.collectors.messages.verbs import ENDS, GOOD_ENDS
from cronforensics.history.apps.beats import (
    Beats,
    bursts,
)
from cronforensics.history.apps.fair_sample import keep_ends_counted, keep_sample_fair
from cronforensics.history.apps.own_rhythm import own_rhythm
from cronforensics.history.apps.patterns import (
    AS_USUAL,
    LAST_RESORTS,
    SAMPLE,
    WORDLESS,
    Key,
    KeyOf,
    Pattern,
    exact_key,
    item_in,
    loose_keys,
    patterns_of,
    writer_of,
)
from cronforensics.history.apps.streams import Stream, is_known
from cronforensics.model.instants import FOREVER, MINUTE, Instant, merged
from cronforensics.model.neighbours import with_previous

_AFTER_A_LAUNCH = 10  # seconds within which a launched job writes its first line
_LONG_PAUSE = 35  # seconds between two items
_NEARLY_ALL = 0.8
_MOSTLY_FIRST = 0.5  # as an average place in a cycle
_MANY_TIMES = 3
_FEW_WORDS = 2

_MAY_OPEN = (EventKind.START, *WORDLESS, *LAST_RESORTS)


@dataclass(eq=False)
class Markers:
    beats: Beats
    opener: Pattern | None = None  # None where a known phrase starts the runs, or only their ends are logged
    starts: set[Entry] = field(default_factory=set)
    unusual_starts: set[Entry] = field(default_factory=set)  # each begins a run, unless it lies inside one
    closers: set[Entry] = field(default_factory=set)  # they end a run, though their words do not say so
    parts: set[Entry] = field(default_factory=set)  # their words speak of a start or an end, but only of a step's
    failed_ends: set[Entry] = field(default_factory=set)  # errors that stand where a run's only line is due
    has_ends: bool = False  # a run that goes well logs its end

    @property
    def is_wordless(self) -> bool:
        """Whether only its place shows that the opener is a start."""
        return self.opener is not None and self.opener.kind is not EventKind.START


def find_markers(streams: Sequence[Stream], expected: Sequence[Instant], *, is_launched: bool) -> Markers:
    """For the logs of one program. `expected` are the times of the job's launches or slots, if any are known."""
    lines = sorted((entry for stream in streams for entry in stream.lines), key=lambda entry: entry.at)
    sample = lines[-SAMPLE:]
    folds = [fold for stream in streams for fold in stream.folds]
    in_time = _AFTER_A_LAUNCH if is_launched else MINUTE
    beats = Beats(expected)
    key_of, patterns = _grouped(sample, beats)
    if not any(pattern.lag <= in_time for pattern in _regular(patterns)):
        beats = own_rhythm(lines, merged(fold.span for fold in folds))
        key_of, patterns = _grouped(sample, beats)
    keep_sample_fair(folds, lines, key_of, {pattern.key for pattern in _regular(patterns)})

    if beats.times is expected:
        trusts_shapes = True
    elif is_launched:
        trusts_shapes = False  # what does not follow the launches is something else
    else:
        trusts_shapes = beats.are_regular or any(stream.is_about_the_job for stream in streams)
    markers = _Choice(lines, beats, key_of, patterns).markers(in_time, trusts_shapes=trusts_shapes)
    keep_ends_counted(folds, markers.closers)
    return markers


def _grouped(sample: Sequence[Entry], beats: Beats) -> tuple[KeyOf, list[Pattern]]:
    """By exact shape, unless none then comes in most cycles, and a few do not take turns to open them either."""
    exact = patterns_of(sample, beats, exact_key)
    cycles = len({cycle for pattern in exact for cycle in pattern.by_cycle})
    openers = [pattern for pattern in exact if pattern.cycles > 1 and pattern.place < _MOSTLY_FIRST]
    opened = {cycle for pattern in openers for cycle in pattern.by_cycle}
    if cycles <= _MANY_TIMES or _busiest(exact) > cycles / 2 or len(opened) >= _NEARLY_ALL * cycles:
        return exact_key, exact
    key_of = loose_keys(sample, beats)
    loose = patterns_of(sample, beats, key_of)
    return (key_of, loose) if _busiest(loose) > _busiest(exact) else (exact_key, exact)


def _busiest(patterns: Sequence[Pattern]) -> int:
    return max((pattern.cycles for pattern in patterns if pattern.kind in _MAY_OPEN or pattern.kind in ENDS), default=0)


def _regular(patterns: Sequence[Pattern]) -> list[Pattern]:
    """Those that come in about as many cycles as any. A heartbeat, which comes all the time, sets no standard."""
    telling = [pattern for pattern in patterns if pattern.kind not in LAST_RESORTS] or patterns
    fewest = min((pattern.per_cycle for pattern in telling if pattern.cycles > 1), default=FOREVER)
    busiest = _busiest([pattern for pattern in telling if pattern.per_cycle <= _MANY_TIMES * fewest])
    return [pattern for pattern in patterns if 2 * pattern.cycles > busiest]


class _Choice:
    def __init__(self, lines: Sequence[Entry], beats: Beats, key_of: KeyOf, patterns: list[Pattern]) -> None:
        self.lines, self.beats, self.key_of, self.patterns = lines, beats, key_of, patterns
        self.regular = _regular(patterns)
        self.ends = [pattern for pattern in self.regular if pattern.kind in GOOD_ENDS]
        self.known_starts = {entry for entry in lines if kind_of(entry) is EventKind.START and is_known(entry)}
        self.lines_of = self._by_key(entry for entry in lines if not is_known(entry))

    def markers(self, in_time: float, *, trusts_shapes: bool) -> Markers:
        opener = None if self.known_starts else self._opener(in_time, trusts_shapes=trusts_shapes)
        found = Markers(self.beats, opener, self.known_starts or self._starts_of(opener))
        opened = {self.beats.cycle_of(entry.at) for entry in found.starts}
        companions = [pattern for pattern in self.patterns if pattern is not opener and pattern.goes_with(opened)]
        self._sort_other_starts(found, companions)
        self._find_ends(found)
        found.parts.update(self._failures_of_steps(found))
        if opener and found.is_wordless and self.beats.are_regular:
            others = self.lines_of.keys() - {opener.key, *(pattern.key for pattern in companions)}
            found.starts.update(self._further_attempts(opener))
            self._add_other_openings(found, self._other_lines(others, opened, opener.lag + AS_USUAL))
        elif self.ends and not found.starts and not found.unusual_starts and self.beats.are_regular:
            self._add_other_ends(found)
        return found

    def _add_other_openings(self, found: Markers, openings: Sequence[Entry]) -> None:
        branches = self._branches(openings)
        found.starts.update(entry for branch in branches for entry in self._starts_of(branch))
        found.unusual_starts.update(set(openings) - found.starts)
        ends = self._usual_ends(found)
        found.has_ends &= all(any(branch.goes_with(end.by_cycle) for end in ends) for branch in branches)

    def _branches(self, lone_lines: Iterable[Entry]) -> list[Pattern]:
        """A shape that stands in for the usual one in several cycles is a branch of the job. All of its lines count."""
        by_key = self._by_key(lone_lines)
        return [pattern for pattern in self.patterns if len(by_key.get(pattern.key, ())) > 1]

    def _usual_ends(self, found: Markers) -> list[Pattern]:
        return self.ends or [pattern for pattern in self.patterns if pattern.example in found.closers]

    def _add_other_ends(self, found: Markers) -> None:
        """Where runs log only their ends, what one writes in place of the usual line."""
        ends = [entry for entry in self.lines if kind_of(entry) in ENDS]
        ended = {self.beats.cycle_of(entry.at) for entry in ends}
        others = self.lines_of.keys() - {pattern.key for pattern in self.patterns if pattern.goes_with(ended)}
        in_time = max(end.lag for end in self.ends) + AS_USUAL
        errors = {key for key in self.lines_of if key.kind is EventKind.TROUBLE}
        found.failed_ends.update(self._alone_in_their_cycles(errors, ended, max(in_time, MINUTE)))
        failed = {self.beats.cycle_of(entry.at) for entry in found.failed_ends}
        lone = self._other_lines(others, ended | failed, in_time)
        found.closers.update(lone, *map(self._starts_of, self._branches(lone)))

    def _by_key(self, lines: Iterable[Entry]) -> dict[Key, list[Entry]]:
        grouped: dict[Key, list[Entry]] = defaultdict(list)
        for entry in lines:
            grouped[self.key_of(entry)].append(entry)
        return grouped

    def _sort_other_starts(self, found: Markers, companions: Sequence[Pattern]) -> None:
        """Lines whose words speak of a start, besides the opener. `companions` mostly come with that."""
        opener = found.opener
        steps = {pattern.key for pattern in companions if pattern.cycles > 1 and pattern in self.regular}
        for key, lines in self.lines_of.items():
            if key.kind is not EventKind.START or (opener and key == opener.key):
                continue
            if key in steps:
                found.parts.update(lines)
            elif opener and opener.kind is EventKind.START and _is_a_variant(key, opener.key):
                found.starts.update(lines)
            else:
                found.unusual_starts.update(lines)

    def _find_ends(self, found: Markers) -> None:
        if self.ends:
            found.parts.update(self._ends_of_steps(has_starts=bool(found.starts)))
            found.has_ends = True
        elif found.opener and (closer := self._closer(found.opener)):
            found.closers = set(self.lines_of[closer.key])
            found.has_ends = True

    def _failures_of_steps(self, found: Markers) -> Iterator[Entry]:
        """A bad status is the run's only if the run then says no more."""
        if not found.starts or all(key.kind is not EventKind.FAILED for key in self.lines_of):
            return
        step = None
        for later, entry in pairwise(reversed(self.lines)):
            if entry.event is None or entry.event.kind is not EventKind.FAILED or entry.event.detail != SHOWN_TO_FAIL:
                continue
            goes_on = later is step or (kind_of(later) in (None, *GOOD_ENDS) and later not in found.starts)
            if goes_on and later.pid == entry.pid and self.beats.cycle_of(later.at) == self.beats.cycle_of(entry.at):
                step = entry
                yield step

    def _opener(self, in_time: float, *, trusts_shapes: bool) -> Pattern | None:
        best = next(filter(None, self._candidates(in_time, trusts_shapes=trusts_shapes)), [])
        most = max((pattern.cycles for pattern in best), default=0)
        steadiest = [pattern for pattern in best if pattern.cycles >= _NEARLY_ALL * most]
        return min(steadiest, key=lambda pattern: (pattern.per_cycle, pattern.place), default=None)

    def _candidates(self, in_time: float, *, trusts_shapes: bool) -> Iterator[list[Pattern]]:
        """Sets of the shapes that may open a run, the most telling first."""

        def timely(patterns: Iterable[Pattern]) -> list[Pattern]:
            return [pattern for pattern in patterns if pattern.lag <= in_time]

        recurring = timely(pattern for pattern in self.patterns if pattern.cycles > 1)
        usual = [pattern for pattern in self.patterns if pattern in self.regular or pattern in recurring]
        stated = [pattern for pattern in usual if pattern.kind is EventKind.START]
        wordless = list(filter(self._may_open_without_words, self.regular)) if trusts_shapes else []
        yield timely(stated)
        yield timely(wordless)
        if trusts_shapes and self.beats.are_regular and not self._has_telling_lines():
            yield timely(pattern for pattern in self.regular if pattern.kind in LAST_RESORTS and pattern.cycles > 1)
        yield stated
        if not self.ends:
            yield wordless

    def _may_open_without_words(self, pattern: Pattern) -> bool:
        return pattern.kind in WORDLESS and self._precedes_ends(pattern) and not self._is_a_stray(pattern)

    def _is_a_stray(self, pattern: Pattern) -> bool:
        """Whether it keeps no time in a log whose other lines do, as a banner among `skipped` lines."""
        others_keep_time = any(other.cycles >= max(_MANY_TIMES, 2 * pattern.cycles) for other in self.patterns)
        return others_keep_time and pattern.lag > AS_USUAL

    def _has_telling_lines(self) -> bool:
        """Whether the words of some lines tell of runs, or of the lack of them."""
        return any(pattern.kind not in (*WORDLESS, *LAST_RESORTS) for pattern in self.regular)

    def _precedes_ends(self, pattern: Pattern) -> bool:
        """Whether each run that logs an end has written it before, and once. If not, the ends are the better count."""
        if not self.ends:
            return True
        last = max(self.ends, key=lambda end: end.place)
        is_in_all = pattern.cycles >= _NEARLY_ALL * last.cycles and last.goes_with(pattern.by_cycle)
        is_once = pattern.per_cycle <= last.per_cycle or pattern.kind is EventKind.MAYBE_START
        return pattern.place < last.place and is_in_all and is_once

    def _starts_of(self, opener: Pattern | None) -> set[Entry]:
        if opener is None:
            return set()
        lines = self.lines_of[opener.key]
        if opener.kind in LAST_RESORTS:  # a banner may have the same shape
            lines = [entry for entry in lines if self.beats.lag(entry.at) <= opener.lag + AS_USUAL]
        return set(self._first_of_each_run(lines) if opener.lists_items else lines)

    def _first_of_each_run(self, items: Sequence[Entry]) -> list[Entry]:
        """An item that comes again in one cycle is another run's."""
        by_writer: dict[object, list[Entry]] = defaultdict(list)
        copies: Counter[object] = Counter()
        for entry in items:
            item = writer_of(entry), self.beats.cycle_of(entry.at), item_in(entry)
            copies[item] += 1
            by_writer[writer_of(entry), copies[item]].append(entry)
        firsts = []
        for lines in by_writer.values():
            openings = set(bursts(entry.at for entry in lines))
            for before, entry in with_previous(lines):
                if before and self._goes_straight_on(before.at, entry.at):
                    continue
                if entry.at in openings or (before and self._is_due_after_a_pause(before.at, entry.at)):
                    openings.discard(entry.at)
                    firsts.append(entry)
        return firsts

    def _goes_straight_on(self, before: Instant, at: Instant) -> bool:
        """The items of a single run have no longer pause beside theirs, and would each pass for a burst."""
        is_one_cycle = self.beats.are_regular and self.beats.cycle_of(before) == self.beats.cycle_of(at)
        return is_one_cycle and at - before <= AS_USUAL

    def _is_due_after_a_pause(self, before: Instant, at: Instant) -> bool:
        if self.beats.cycle_of(before) != self.beats.cycle_of(at):
            return at - before > AS_USUAL > self.beats.lag(at)
        return at - before > _LONG_PAUSE and at % MINUTE < 1

    def _ends_of_steps(self, *, has_starts: bool) -> Iterator[Entry]:
        """Of several usual ends, the last is the run's. Without starts, one that gives the run's length is best."""

        def merit(end: Pattern) -> tuple[int, bool, float]:
            gives_length = end.example.event is not None and end.example.event.value is not None
            return -end.per_cycle, gives_length and not has_starts, end.place

        last = max(self.ends, key=merit)
        for pattern in self.ends:
            if pattern is not last and pattern.cycles > 1 and pattern.goes_with(last.by_cycle):
                yield from self.lines_of[pattern.key]
        if last.lists_items:
            lines = self.lines_of[last.key]
            yield from set(lines).difference(self._first_of_each_run(lines))

    def _closer(self, opener: Pattern) -> Pattern | None:
        def may_close(pattern: Pattern) -> bool:
            is_later = pattern.kind in WORDLESS and pattern.place > opener.place
            is_once = is_later and pattern.per_cycle == opener.per_cycle and not pattern.lists_items
            return is_once and pattern.follows_steadily(opener)

        return max(filter(may_close, self.regular), key=lambda pattern: pattern.place, default=None)

    def _further_attempts(self, opener: Pattern) -> Iterator[Entry]:
        """The usual line, with the number of an attempt added."""
        for key, lines in self.lines_of.items():
            if key.kind in WORDLESS and key.signs > opener.key.signs:
                yield from (entry for entry in lines if attempt_in(entry.message) > 1)

    def _other_lines(self, keys: set[Key], opened: set[int], in_time: float) -> list[Entry]:
        """What a run writes in place of its usual line, such as `nothing to do`."""
        return list(self._alone_in_their_cycles({key for key in keys if key.kind in WORDLESS}, opened, in_time))

    def _alone_in_their_cycles(self, keys: set[Key], opened: set[int], in_time: float) -> Iterator[Entry]:
        lines = [entry for key in keys for entry in self.lines_of[key]]
        taken = set(opened)
        for entry in sorted(lines, key=lambda entry: entry.at):
            cycle = self.beats.cycle_of(entry.at)
            if cycle not in taken and self.beats.lag(entry.at) <= in_time and not _is_a_warning(entry):
                taken.add(cycle)
                yield entry


def _is_a_variant(key: Key, usual: Key) -> bool:
    """Whether it is the usual line with a remark more, or a word less."""
    return key.signs > usual.signs or (key.signs < usual.signs and len(usual.signs - key.signs) <= _FEW_WORDS)


def _is_a_warning(entry: Entry) -> bool:
    return "warn" in entry.text.lower()
