"""Passes over the lines of a large syslog in which some other program uses a daemon's words.

cron's `Permission denied` and chrony's `stepped by` are needles, and a web server may write either all day.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count, repeat
from operator import contains, not_

from cronforensics.collectors.logs.syslog import PROGRAM_OF_UNIT
from cronforensics.collectors.messages.failures import UNDER_ANY_TAG
from cronforensics.collectors.messages.families import SYSTEM, system_needles
from cronforensics.collectors.messages.phrases import needles_of
from cronforensics.collectors.search import Search
from cronforensics.sources.columns import ColumnLines, Columns, in_columns
from cronforensics.sources.evidence import Line
from cronforensics.sources.limits import SMALL_FILE_BYTES
from cronforensics.sources.lines import EDGE_LINES

_A_USERS_PID = r"(?<=systemd)\[(?!1\])\d"


class Bystanders:
    """For one sweep of one log."""

    def __init__(self, needles: Sequence[str], search: Search) -> None:
        of_daemons = {*system_needles(())} - {*needles_of(UNDER_ANY_TAG), *search.words, *search.labels}
        self._of_any_writer = [needle for needle in needles if needle not in of_daemons]
        self._daemons = _daemons_that_bear_on(search)
        self._usual = self._of_any_writer[0]  # the needle that was last found, which is tried on all lines at once

    def left_out(self, lines: Iterable[Line]) -> Iterator[Line]:
        return ColumnLines(map(self._without_them, in_columns(lines)))

    def _without_them(self, batch: Columns) -> Columns:
        if not batch.texts or batch.offsets[-1] <= SMALL_FILE_BYTES:
            return batch
        unusual = compress(count(), map(not_, map(contains, batch.texts, repeat(self._usual))))
        idle = [place for place in unusual if batch.hits[place] and not self._may_count(batch.texts[place])]
        if not idle:
            return batch
        hits, wanted = list(batch.hits), [True] * len(batch.texts)
        for place in idle:
            hits[place] = False
            wanted[place] = place == 0 or place >= len(wanted) - EDGE_LINES  # where the landmarks are
        return batch._replace(hits=hits).only(wanted)

    def _may_count(self, text: str) -> bool:
        if self._usual in text:
            return True
        for needle in self._of_any_writer:
            if needle in text:
                self._usual = needle
                return True
        return self._daemons.search(text) is not None


def _daemons_that_bear_on(search: Search) -> re.Pattern[str]:
    """A pattern of their names. A cron job may start and end a user's service manager at every run, to no effect."""
    is_a_cron_job = search.typed and search.schedules and not any(schedule.unit for schedule in search.schedules)
    names = "|".join(map(re.escape, (*SYSTEM, *PROGRAM_OF_UNIT)))
    return re.compile(f"(?:{names})(?!{_A_USERS_PID})" if is_a_cron_job else names)
