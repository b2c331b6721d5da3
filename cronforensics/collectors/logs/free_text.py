"""Sets aside the free text in which a log's lines end, such as a mail's subject, so that two hours can be compared."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from string import ascii_letters, digits
from typing import NamedTuple

from cronforensics.collectors.logs.entry import Entry, EventKind
from cronforensics.collectors.logs.hour_pattern import Parse, gist_of, is_routine
from cronforensics.collectors.logs.hour_text import HourText, as_bytes, minute_of
from cronforensics.collectors.messages.meanings import numbers_may_matter
from cronforensics.collectors.messages.outcomes import may_state_failure, sounds_wrong
from cronforensics.collectors.messages.verbs import may_tell_of_a_run

_NUMBER = re.compile(rb"[0-9]+")
_LETTERS = ascii_letters.encode() + bytes(range(0x80, 0x100))
_A_WORD = re.compile(b"[%b]{3}" % _LETTERS)
_NEXT_WORD = re.compile(b"[%b]+|.|" % _LETTERS)
_TO_THE_END = rb"([^\n\0]*+)"  # a NUL ends the part of a rewritten line that stood last
_TO_THE_QUOTE = rb'((?:[^\n\0"\\]++|\\.)*+)'
_INTO_WORDS = bytes(byte if byte in _LETTERS else ord("0" if chr(byte) in digits else " ") for byte in range(256))
_GLANCE = 20  # characters before a number, in which a word may give it a meaning
_FEWEST_LINES = 3  # in each of two hours, for lines to be of one kind
_MOST_WORDINGS = 500  # that are parsed to learn the kinds
_MOST_ENDS = 50_000  # whose words are remembered


class _Kind(NamedTuple):
    opening: bytes
    next_words: Sequence[bytes]  # one of which follows, where other lines have that opening too
    wordings: Sequence[bytes]


class FreeText:
    """The end of one kind of line, after the words with which it opens.

    An end is parsed if it has a word that is new, or that may tell of a run. Any other is taken to mean nothing.
    """

    def __init__(self, kind: _Kind, example: str, parse: Parse) -> None:
        head, _, _ = as_bytes(example).partition(kind.opening)
        is_quoted = (head + kind.opening).count(b'"') % 2
        next_word = b"(?=%b)" % b"|".join(map(re.escape, kind.next_words))
        self._pattern = re.compile(re.escape(kind.opening) + next_word + (_TO_THE_QUOTE if is_quoted else _TO_THE_END))
        before, end, self._after = self._pattern.split(as_bytes(example), maxsplit=1)
        self._before, self._stand_in = before + kind.opening, kind.opening + end
        self._parse, self._meaning = parse, _meaning_of(parse(example))
        self._harmless: set[bytes] = set()  # words
        self._ends: set[bytes] = set()  # that have been parsed
        self.has_telling_numbers = not self._means_the_same(_NUMBER.sub(b"987", end), set())  # such as a run's length

    def blanked(self, body: bytes) -> bytes | None:
        """With one and the same end on each such line. None if one of them means something else."""
        pieces = self._pattern.split(body)
        ends = set(pieces[1::2]) - self._ends
        doubtful = set(filter(_may_count, _words_in(b" ".join(ends)) - self._harmless))
        for end in ends if doubtful else ():
            words = _words_in(end) & doubtful
            if not words <= self._harmless and not self._means_the_same(end, words):
                return None
        return self._stand_in.join(pieces[::2])

    def _means_the_same(self, end: bytes, new_words: set[bytes]) -> bool:
        line = (self._before + end + self._after).decode(errors="replace")
        if _meaning_of(self._parse(line)) != self._meaning:
            return False
        if len(self._ends) < _MOST_ENDS:
            self._harmless.update(word for word in new_words if not _is_telling(word))
            self._ends.add(end)
        return True


def _words_in(text: bytes) -> set[bytes]:
    return set(text.translate(_INTO_WORDS).split())


def _may_count(word: bytes) -> bool:
    """One with a digit is a number or an id, of which there is no end."""
    return b"0" not in word or _is_telling(word)


def _is_telling(word: bytes) -> bool:
    text = word.decode(errors="replace")
    return may_tell_of_a_run(text) or may_state_failure(text) or numbers_may_matter(text)


def _meaning_of(entry: Entry | None) -> object:
    """None for a line that is of note."""
    if entry is None or not is_routine(entry):
        return None
    return _gist_of(entry), entry.event and entry.event.value, sounds_wrong(entry.message)


def _gist_of(entry: Entry) -> object:
    """A run that has `finished` and one that is `done` have both ended well enough."""
    if entry.event and entry.event.kind is EventKind.FINISHED:
        entry = replace(entry, event=entry.event._replace(kind=EventKind.SUCCEEDED))
    return gist_of(entry)


def learn_free_texts(one: HourText, other: HourText, parse: Parse) -> list[FreeText]:
    """Of the lines that two hours word differently, those that open alike and mean the same are of one kind."""
    minutes: dict[bytes, tuple[list[bytes], list[bytes]]] = defaultdict(lambda: ([], []))
    examples: dict[bytes, str] = {}  # like those, by their wordings, in which each number is 0
    for side, hour in enumerate((one, other)):
        for row in hour.rows:
            wording = _NUMBER.sub(b"0", row)
            minutes[wording][side].append(minute_of(row))
            examples[wording] = hour.line(row)
    uneven = [wording for wording, (earlier, later) in minutes.items() if earlier != later]
    by_gist: dict[tuple[object, bool], list[bytes]] = defaultdict(list)
    for wording in uneven[:_MOST_WORDINGS]:
        if entry := parse(examples[wording]):
            by_gist[_gist_of(entry), entry.event is not None].append(wording)
    known = set(minutes).difference(uneven[_MOST_WORDINGS:])
    found = []
    for (_, has_an_event), wordings in by_gist.items():
        for kind in _kinds(wordings, known, are_one_kind=has_an_event):
            lines = (sum(len(minutes[wording][side]) for wording in kind.wordings) for side in (0, 1))
            may_be_an_outcome = numbers_may_matter(kind.opening[-_GLANCE:].decode(errors="replace"))  # `exit code`
            if min(lines) >= _FEWEST_LINES and not may_be_an_outcome:
                found.append(FreeText(kind, examples[kind.wordings[0]], parse))
    return [free_text for free_text in found if not free_text.has_telling_numbers]


def _kinds(wordings: list[bytes], all_wordings: set[bytes], *, are_one_kind: bool) -> Iterator[_Kind]:
    """The largest groups of them that open with words that no other line has."""
    groups = [wordings]
    for group in groups:
        if len(group) < 2:
            continue
        others = all_wordings.difference(group)
        head = _common_start(group).rstrip(_LETTERS)
        opening = next(filter(_A_WORD.search, reversed(head.split(b"0"))), b"")
        by_next_word = defaultdict(list)
        for wording in group:
            by_next_word[_NEXT_WORD.findall(wording, len(head))[0]].append(wording)
        may_go_on_in_any = are_one_kind and head.endswith(opening) and all(map(bytes.isalpha, by_next_word))
        if opening and not _any_has(others, [opening]):
            yield _Kind(opening, (), group)
        elif opening and may_go_on_in_any and not _any_has(others, [opening + word for word in by_next_word]):
            yield _Kind(opening, list(by_next_word), group)
        elif len(by_next_word) > 1:
            groups += by_next_word.values()


def _any_has(wordings: set[bytes], texts: Sequence[bytes]) -> bool:
    return any(text in wording for wording in wordings for text in texts)


def _common_start(texts: Sequence[bytes]) -> bytes:
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(min(texts), max(texts), strict=False))
    return bytes(byte for byte, _ in alike)
