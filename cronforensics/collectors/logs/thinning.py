"""Keeps memory from growing with a log, by leaving out lines that say nothing and neither open nor close a burst."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise
from operator import and_, not_, or_

from cronforensics.collectors.logs.entry import Entry, EventKind
from cronforensics.collectors.messages.families import SYSTEM
from cronforensics.collectors.shapes import VARIES, burst_gap, shape_of, without_digits
from cronforensics.sources.columns import Columns
from cronforensics.sources.evidence import Line
from cronforensics.sources.lines import LANDMARK_BYTES

SILENT_ENTRIES = 20_000
_MOST_TEXTS = _MOST_ERRORS = 10_000
_SHORTEST_GAP = 2  # seconds
_ITEMS = 3
_SHARE_OF_BURSTS = 0.25
_MOST_SHAPES = 8
_LINES_AT_ONCE = 200
_SHORTEST_NEEDLE = 4


def says_nothing(entry: Entry) -> bool:
    return entry.event is None or entry.event.kind in (EventKind.MENTIONED, EventKind.TROUBLE)


class Thinning:
    """For one sweep of one log. It begins once many lines have said nothing, and leaves a landmark now and then."""

    def __init__(self, spared: Container[int] = ()) -> None:
        """The lines at the `spared` offsets are always kept."""
        self._spared = spared
        self.is_on = self.has_dropped_lines = False
        self._sample: list[Entry] = []
        self._silent = self._errors = 0
        self._edges: set[str] = set()
        self._dropped: set[bytes] = set()  # as texts without digits, which are quicker to make than shapes
        self._kept_at = 0

    def thinned(self, batches: Iterable[Columns]) -> Iterator[Line]:
        """Without most lines that `passes_over` would pick. Each batch keeps its last, which may be a landmark."""
        for batch in batches:
            if not self.is_on:
                yield from batch.lines()
                continue
            for start in range(0, len(batch.texts), _LINES_AT_ONCE):
                part = batch.part(start, start + _LINES_AT_ONCE)
                yield from part.only(self._may_be_kept(part)).lines()

    def _may_be_kept(self, lines: Columns) -> list[bool]:
        texts = without_digits("\n".join(lines.texts)).split(b"\n")
        if len(texts) != len(lines.texts):  # a log store's line may hold line breaks
            return [True] * len(lines.texts)
        are_dropped = map(and_, lines.hits, map(self._dropped.__contains__, texts))
        wanted = list(map(or_, map(not_, are_dropped), map(self._spared.__contains__, lines.offsets)))
        wanted[-1] = True
        return wanted

    def passes_over(self, line: Line) -> bool:
        """Whether the line need not even be parsed."""
        return self._may_drop(line) and without_digits(line.text) in self._dropped

    def keeps(self, entry: Entry, line: Line) -> bool:
        if not self.is_on:
            self._learn(entry, line)
        elif entry.event and entry.event.kind is EventKind.TROUBLE and self._errors < _MOST_ERRORS:
            self._errors += 1  # it may be all that shows a run's failure
        elif self._may_drop(line) and says_nothing(entry) and shape_of(entry.message) not in self._edges:
            if len(self._dropped) > _MOST_TEXTS:
                self._dropped.clear()
            self._dropped.add(without_digits(line.text))
            self.has_dropped_lines = True
            return False
        self._kept_at = line.offset
        return True

    def _may_drop(self, line: Line) -> bool:
        return line.hit and line.offset < self._kept_at + LANDMARK_BYTES and line.offset not in self._spared

    def _learn(self, entry: Entry, line: Line) -> None:
        if not line.hit:
            return
        if len(self._sample) < SILENT_ENTRIES and entry.tag not in SYSTEM:
            self._sample.append(entry)
        self._silent += says_nothing(entry)
        if self._silent > SILENT_ENTRIES:
            self.is_on = True
            self._edges = {shape_of(edge.message) for edge in _edges_of_bursts(self._sample)}


def _edges_of_bursts(entries: Sequence[Entry]) -> list[Entry]:
    """One line of each shape that often opens or closes a burst. They may be all that shows a run."""
    gap = burst_gap(sorted(entry.stamp.wall for entry in entries))
    pauses = [pair for pair in pairwise(entries) if abs(pair[1].stamp.wall - pair[0].stamp.wall) > gap]
    if gap < _SHORTEST_GAP:
        return []  # it is never quiet, as a web server's log
    edges = [entry for pair in pauses for entry in pair] or entries[:1]
    examples = {shape_of(entry.message): entry for entry in edges}
    counts = Counter(shape_of(entry.message) for entry in edges).most_common(_MOST_SHAPES)
    everywhere = Counter(shape_of(entry.message) for entry in entries)
    usual = [(shape, count) for shape, count in counts if count >= _SHARE_OF_BURSTS * len(pauses)]
    # What also fills the bursts is an item of the work, and is kept only if nothing else shows a run.
    shapes = [shape for shape, count in usual if everywhere[shape] <= _ITEMS * count] or [shape for shape, _ in usual]
    return [examples[shape] for shape in shapes]


def needles_for_bursts(sample: Sequence[Entry]) -> list[str] | None:
    """Texts that find the first and last line of each burst. None if such a line has next to no text."""
    needles = [_needle_for(entry) for entry in _edges_of_bursts(sample)]
    return needles if all(len(needle) >= _SHORTEST_NEEDLE for needle in needles) else None


def _needle_for(entry: Entry) -> str:
    """The longest text that all lines of its shape have."""
    pieces = [piece.strip() for piece in shape_of(entry.message).split(VARIES)]
    words = [word for piece in pieces for word in piece.split()]
    return max((text for text in (*pieces, *words) if text in entry.text), key=len, default="")
