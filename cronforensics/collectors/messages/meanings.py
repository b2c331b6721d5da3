"""Remembers what lines mean. A program writes the same few at every run, with other numbers in them."""

import re

from cronforensics.collectors.logs.entry import Entry, LogEvent
from cronforensics.collectors.messages.families import SYSTEM, interpret
from cronforensics.collectors.search import Search

_MOST_KEPT = 10_000
_NOUGHT_OR_ONE = bytes.maketrans(b"23456789", b"11111111")
_NUMBERS_MATTER = re.compile(r"attempt|\b(?:re)?tr[yi]|status|code|\brc\b|\bhttp\b|exit|level|lvl|severity")


class Meanings:
    """One for each file."""

    def __init__(self, search: Search) -> None:
        self._is_job = search.is_job
        self._names_have_digits = any(re.search(r"\d", name) for name in search.names)
        self._of_daemons: dict[tuple[str, bool, str], tuple[str, LogEvent | None]] = {}
        self._of_applications: dict[bytes, LogEvent | None] = {}

    def of(self, entry: Entry) -> LogEvent | None:
        if entry.tag in SYSTEM:
            return self._of_a_daemon(entry)
        if entry.fields:
            return interpret(entry, self._is_job)
        key = entry.message.encode(errors="replace").translate(None if self._names_have_digits else _NOUGHT_OR_ONE)
        if key in self._of_applications:
            return self._of_applications[key]
        event = interpret(entry, self._is_job)
        if len(self._of_applications) < _MOST_KEPT and _holds_no_number(entry, event):
            self._of_applications[key] = event
        return event

    def _of_a_daemon(self, entry: Entry) -> LogEvent | None:
        """Equal messages also come to share one string, which saves memory."""
        key = entry.tag, entry.is_by_a_users_manager, entry.message
        known = self._of_daemons.get(key)
        if known is None:
            known = entry.message, interpret(entry, self._is_job)
            if len(self._of_daemons) < _MOST_KEPT:
                self._of_daemons[key] = known
        entry.message, event = known
        return event


def numbers_may_matter(text: str) -> bool:
    """Whether a number near these words may tell how a run went, or which attempt it is."""
    return _NUMBERS_MATTER.search(text.lower()) is not None


def _holds_no_number(entry: Entry, event: LogEvent | None) -> bool:
    """Whether the line would mean just the same with other numbers."""
    is_bare = event is None or (
        event.is_guess and not event.id and event.value is None and not re.search(r"\d", event.name)
    )
    return is_bare and not numbers_may_matter(entry.message)
