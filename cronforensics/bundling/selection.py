"""Which lines of logs a bundle holds from the start: those that are cited, or tell of schedulers and runs."""

import re
from collections.abc import Iterable, Sequence

from cronforensics.bundling.outline import citations
from cronforensics.collectors.logs.entry import ENDS_BADLY, Entry, EventKind, LogEvent
from cronforensics.collectors.messages.families import SYSTEM, interpret
from cronforensics.collectors.messages.verbs import ENDS
from cronforensics.collectors.search import Search, folded
from cronforensics.model.instants import MINUTE
from cronforensics.model.report import Report
from cronforensics.model.schedule import Schedule

# What a person may run that moves the clock, or starts or stops a scheduler, with nothing else in the command.
_STEERS_SCHEDULERS = re.compile(
    r"(?:\S*/)?(?:(?:date|timedatectl|hwclock|ntpdate|chronyc|reboot|shutdown|poweroff|crontab)\b"
    r"|(?:systemctl|service) .*(?:cron|\.timer|daemon-reload))[^;|&]*"
)
# An application says such things of its customers as well as of its runs.
_EVERYDAY = (*ENDS, EventKind.START, EventKind.MAYBE_START, EventKind.SKIPPED)
_OF_EACH_RUN = (*ENDS, *ENDS_BADLY, EventKind.SENT, EventKind.RECEIVED, EventKind.LAUNCH_END, EventKind.UNIT_STARTED)
_NO_DIGITS = str.maketrans("", "", "0123456789")
_SILENT_SHAPES = 10_000
_ZONE_STEP = 15 * MINUTE  # every offset from UTC is a multiple of it


class Selection:
    """`reports` are of the jobs that the bundle is for, and `schedules` all that the hosts have."""

    def __init__(self, typed: Sequence[str], reports: Sequence[Report], schedules: Sequence[Schedule]) -> None:
        jobs = [job for report in reports for job in report.jobs]
        names = {*typed, *(name for job in jobs for name in (job.job, *job.job.split()[:1]))}
        searches = [*map(Search, names), *(Search(job.job, job.schedules) for job in jobs)]
        self.words = sorted({word for search in searches for word in search.words})
        self.collected = Search(schedules=[found for job in jobs for found in job.schedules if found.citation.quote])
        self.collected.names |= {*map(folded, names)}
        self.everyone = Search(schedules=schedules)
        self.names_job = _any_of(self.words).search
        cited = [found for report in reports for found in citations(report)]
        self._cited = {(found.source, mark) for found in cited for mark in (found.line, found.quote)}
        self._silent: set[tuple[str, str]] = set()
        self._ids = {run.id for job in jobs for run in job.runs} - {""}
        self._ends = {_in_any_zone(run.ended) for job in jobs for run in job.runs if run.ended is not None}
        repeated = [run for job in jobs if job.omits_runs for run in job.runs]
        self._repeated = {(cited.source, cited.line or cited.quote) for run in repeated for cited in run.citations}

    def shows_a_repeated_run(self, source: str, line: int | None, text: str, entry: Entry) -> bool:
        """For a line that is needed: whether it stands for its likes in the hours whose runs were only counted."""
        if (source, line or text) in self._repeated:
            return True
        return bool(self._repeated) and entry.event is not None and entry.event.kind in _OF_EACH_RUN

    def is_cited(self, source: str, line: int | None, text: str) -> bool:
        """A report may cite any line, as the last before an outage or the first after a step."""
        return (source, line or text) in self._cited

    def meaning(self, entry: Entry) -> LogEvent | None:
        """Most of a job's own lines say nothing, and differ only in their numbers."""
        if self.is_silent(entry):
            return None
        event = interpret(entry, self.collected.is_job)
        is_all_message = entry.tag not in SYSTEM and not entry.fields
        if event is None and is_all_message and len(self._silent) < _SILENT_SHAPES:
            self._silent.add(_without_digits(entry))
        return event

    def is_silent(self, entry: Entry) -> bool:
        """Whether lines like it are known to say nothing."""
        return _without_digits(entry) in self._silent

    def is_needed(self, entry: Entry, event: LogEvent | None) -> bool:
        """Whether a line that is not cited tells of a scheduler, a clock or a collected job's runs."""
        if event and event.kind is EventKind.COMMAND:
            return bool(_STEERS_SCHEDULERS.fullmatch(event.name))
        if entry.tag in SYSTEM:
            is_output = "CMDOUT" in entry.message
            return not is_output and (event is not None or (entry.tag == "systemd" and self.is_own(entry)))
        if event is None:
            return False
        is_ours = event.id in self._ids or self.collected.is_job(event.name) or bool(self.names_job(event.name))
        if event.kind in _EVERYDAY and not event.scheduler and event.id not in self._ids:
            return event.kind in ENDS and _in_any_zone(entry.stamp.wall) in self._ends and (is_ours or not event.name)
        return is_ours or not event.name

    def is_a_bystanders(self, entry: Entry) -> bool:
        """Whether a program on the host wrote it that is no daemon of note, and it names no collected job."""
        return bool(entry.tag) and entry.tag not in SYSTEM and not self.is_own(entry)

    def is_own(self, entry: Entry) -> bool:
        """Whether a collected job wrote the line, or is named in it."""
        return any(map(self.names_job, (entry.text, entry.message, entry.tag, entry.unit)))


def _without_digits(entry: Entry) -> tuple[str, str]:
    return entry.tag, entry.message.translate(_NO_DIGITS)


def _in_any_zone(at: float) -> float:
    """Equal for an instant and for its stamp, whatever the zone of the log."""
    return round(at % _ZONE_STEP, 3)


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(set(words)))) or "(?!)")
