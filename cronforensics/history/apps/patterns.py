"""A job's lines, grouped by shape, and how each group lies against the beats."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, median_low
from typing import NamedTuple

from cronforensics.collectors.logs.entry import Entry, EventKind, kind_of
from cronforensics.collectors.messages.plain import attempt_in
from cronforensics.collectors.shapes import signs_of
from cronforensics.history.apps.beats import Beats
from cronforensics.model.instants import MINUTE


class Key(NamedTuple):
    """What the lines of one pattern have in common."""

    kind: EventKind | None
    signs: frozenset[str]


KeyOf = Callable[[Entry], Key]
Item = tuple[frozenset[str], tuple[str, ...]]

SAMPLE = 3000  # the shapes are settled on this many of the latest lines
AS_USUAL = 5  # seconds by which a run's first line may be later than the others'
WORDLESS = (None, EventKind.MAYBE_START)
# `Next run at …` is better than nothing, as is a job that logs everything as an error.
LAST_RESORTS = (EventKind.MENTIONED, EventKind.TROUBLE)

_SLOWER_RUN, _PAUSE = 3, 10  # times the usual length, and seconds on top of that
FEW_COPIES = 3  # more lines than this for one run, all different, are its items


@dataclass(eq=False)
class Pattern:
    """The lines of one shape."""

    key: Key
    by_cycle: dict[int, list[Entry]] = field(default_factory=lambda: defaultdict(list))
    lag: float = 0  # the usual time from a beat to its first line
    place: float = 0  # how many other shapes come before it in a cycle, on average

    @property
    def kind(self) -> EventKind | None:
        return self.key.kind

    @property
    def cycles(self) -> int:
        return len(self.by_cycle)

    @property
    def example(self) -> Entry:
        return next(iter(self.by_cycle.values()))[0]

    @cached_property
    def by_writer(self) -> list[list[Entry]]:
        """The lines that one process wrote in one cycle."""
        groups: dict[object, list[Entry]] = defaultdict(list)
        for cycle, lines in self.by_cycle.items():
            for entry in lines:
                groups[cycle, writer_of(entry)].append(entry)
        return list(groups.values())

    @cached_property
    def per_cycle(self) -> int:
        return median_low(map(len, self.by_writer))

    def goes_with(self, cycles: Iterable[int]) -> bool:
        """Whether most of its own cycles are among these."""
        return 2 * len(self.by_cycle.keys() & cycles) > self.cycles

    def follows_steadily(self, other: "Pattern") -> bool:
        """Whether the same process writes it after the other, and mostly after much the same time."""
        shared = self.by_cycle.keys() & other.by_cycle.keys()
        pairs = [(other.by_cycle[cycle][0], self.by_cycle[cycle][0]) for cycle in shared]
        lengths = sorted(later.at - first.at for first, later in pairs if later.pid == first.pid)
        if len(lengths) < max(2, other.cycles / 2):
            return False
        usual = median_low(lengths)
        return 2 * sum(length <= _SLOWER_RUN * usual + _PAUSE for length in lengths) > len(lengths) and usual >= 0

    @cached_property
    def lists_items(self) -> bool:
        """Whether one run writes it for each thing that it works on, as against several runs writing it once."""
        several = [group for group in self.by_writer if len(group) > 1]
        sizes = {len(group) for group in self.by_writer}
        if 2 * len(several) < len(self.by_writer) and len(sizes) <= 2:
            return False
        items = [[item_in(entry) for entry in group] for group in several]
        are_the_same_things = len(several) > 1 and _are_the_same_things(items, self.example)
        repeating = sum(len(set(group)) < len(group) for group in items)
        if repeating and not (are_the_same_things and 2 * repeating < len(items)):
            return False
        are_close = median_low(group[-1].at - group[-2].at for group in several) < MINUTE / 2
        return are_close and (are_the_same_things or len(sizes) > 2 or self.per_cycle > FEW_COPIES)


def _are_the_same_things(items: Sequence[Sequence[Item]], example: Entry) -> bool:
    """Whether each run goes through one list. It may stop sooner, as with pages, unless it counts attempts."""
    lists = {frozenset(group) for group in items}
    longest = max(lists, key=len)
    return len(lists) == 1 or (all(things <= longest for things in lists) and not attempt_in(example.message))


def writer_of(entry: Entry) -> tuple[str, str, str]:
    return entry.source, entry.host, entry.pid


def item_in(entry: Entry) -> Item:
    """What a line is about: its words and its numbers, without those of threads and of times."""
    numbers = re.findall(r"(?<![\w:.#\[-])#?\d+(?![\w:\]-]|\.\d)|(?<=@)\w+|\w+(?=@)", entry.message)
    return signs_of(entry.message), tuple(numbers)


def exact_key(entry: Entry) -> Key:
    return Key(kind_of(entry), signs_of(entry.message))


def loose_keys(lines: Sequence[Entry], beats: Beats) -> KeyOf:
    """Keys without the words that few cycles have, for programs that put a name or a title in each line."""
    sightings = {(beats.cycle_of(entry.at), sign) for entry in lines for sign in signs_of(entry.message)}
    cycles_with = Counter(sign for _, sign in sightings)
    most = max(cycles_with.values(), default=0)
    usual = frozenset(sign for sign, count in cycles_with.items() if 2 * count > most)
    return lambda entry: Key(kind_of(entry), signs_of(entry.message) & usual)


def patterns_of(lines: Sequence[Entry], beats: Beats, key_of: KeyOf) -> list[Pattern]:
    """`lines` are in the order of time."""
    patterns: dict[Key, Pattern] = {}
    order: dict[int, list[Pattern]] = defaultdict(list)
    for entry in lines:
        key, cycle = key_of(entry), beats.cycle_of(entry.at)
        pattern = patterns.get(key) or patterns.setdefault(key, Pattern(key))
        if cycle not in pattern.by_cycle:
            order[cycle].append(pattern)
        pattern.by_cycle[cycle].append(entry)
    places = defaultdict(list)
    for in_cycle in order.values():
        for place, pattern in enumerate(in_cycle):
            places[pattern].append(place)
    for pattern in patterns.values():
        pattern.lag = median_low(beats.lag(found[0].at) for found in pattern.by_cycle.values())
        pattern.place = fmean(places[pattern])
    return list(patterns.values())
