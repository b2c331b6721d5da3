"""A job's lines, log by log, and which logs were written by the same program."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from cronforensics.collectors.logs.entry import Entry, EventKind, Log, LogEvent, kind_of
from cronforensics.collectors.logs.folds import Fold
from cronforensics.collectors.search import log_family
from cronforensics.collectors.shapes import signs_of
from cronforensics.history.coverage import by_family, family_of
from cronforensics.history.hosts.host import Host
from cronforensics.history.jobs import Job
from cronforensics.model.history import Process

Logged = tuple[Entry, LogEvent]
_LINES_COMPARED = 200


@dataclass(eq=False)
class Stream:
    """One log of one host, with its rotations."""

    host: Host
    logs: list[Log]
    lines: list[Entry]  # those that concern the job, in the order written
    is_output: bool  # the job's command writes to it
    is_named_for_job: bool

    @property
    def name(self) -> str:
        return log_family(self.logs[0].file.source)

    @cached_property
    def entries(self) -> list[Entry]:
        """All that the job's program wrote. In a syslog, that leaves out other programs."""
        tags = {entry.tag for entry in self.lines[:_LINES_COMPARED]}
        return [entry for log in self.logs for entry in log.entries if entry.tag in tags]

    @property
    def folds(self) -> list[Fold]:
        return [fold for log in self.logs for fold in log.folds]

    @cached_property
    def logged(self) -> list[Logged]:
        return _with_events(self.lines)

    @property
    def is_about_the_job(self) -> bool:
        """As the job's own log is, and the output of a grep for it."""
        return self.is_output or self.is_named_for_job or 2 * len(self.lines) >= len(self.entries)

    def replace_lines(self, lines: list[Entry]) -> None:
        self.lines = lines
        self.logged = _with_events(lines)

    def process_of(self, entry: Entry) -> Process:
        return Process(self.host.name, self.name, entry.pid)


def _with_events(lines: Sequence[Entry]) -> list[Logged]:
    return [(entry, entry.event) for entry in lines if entry.event]


def is_known(entry: Entry) -> bool:
    """Whether it is a phrase of a known program's, as against read by its words or not at all."""
    return entry.event is not None and not entry.event.is_guess


def streams_of(job: Job) -> Iterator[Stream]:
    for host, family in dict.fromkeys((host, family_of(log)) for host, log in job.lines):
        logs = by_family(host.logs)[family]
        yield Stream(
            host,
            logs,
            [entry for log in logs for entry in _with_nameless_lines(job.lines.get((host, log), []), log)],
            is_output=any(log in job.output_logs for log in logs),
            is_named_for_job=any(log in job.named_logs for log in logs),
        )


def _with_nameless_lines(named: list[Entry], log: Log) -> list[Entry]:
    """Adds the lines that give only the id of one of the job's runs, or the job's number."""
    keys = {key for entry in named if entry.event for key in (entry.event.id, entry.event.job_number) if key}
    if not keys:
        return named
    mine = set(named)
    for entry in log.entries:
        event = entry.event
        if event and not event.name and (event.id in keys or event.job_number in keys):
            mine.add(entry)
    return [entry for entry in log.entries if entry in mine]


def by_program(streams: Sequence[Stream]) -> list[list[Stream]]:
    """Logs that share a usual shape of line are those of copies of one program, such as two replicas."""
    if len(streams) == 1:
        return [list(streams)]
    programs: list[tuple[set[object], list[Stream]]] = []
    for stream in streams:
        shapes, members = _usual_shapes(stream), [stream]
        alike = [(theirs, copies) for theirs, copies in programs if theirs & shapes]
        for theirs, copies in alike:
            programs.remove((theirs, copies))
            shapes, members = shapes | theirs, [*copies, *members]
        programs.append((shapes, members))
    return [members for _, members in programs]


def _usual_shapes(stream: Stream) -> set[object]:
    lines = [entry for entry in stream.lines[-_LINES_COMPARED:] if kind_of(entry) is not EventKind.MENTIONED]
    counts = Counter(map(_likeness, lines))
    fewest = min(2, max(counts.values(), default=0))
    return {shape for shape, count in counts.items() if count >= fewest}


def _likeness(entry: Entry) -> object:
    """A known phrase is the same whatever the format around it."""
    event = entry.event
    return (event.kind, event.scheduler) if event and not event.is_guess else signs_of(entry.message)
