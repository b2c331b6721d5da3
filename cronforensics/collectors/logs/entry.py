"""A log's entries, and what they say."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from cronforensics.model.facts import Citation
from cronforensics.model.instants import Instant, Wall
from cronforensics.sources.evidence import EvidenceFile

if TYPE_CHECKING:
    from cronforensics.collectors.logs.folds import Fold


class EventKind(Enum):
    BOOT = auto()
    SHUTDOWN = auto()
    LOGOUT = auto()  # a user's service manager ends, in the words of a shutdown
    SLEEP = auto()
    WAKE = auto()
    LOGGER_START = auto()
    SYSTEMD_RELEASE = auto()  # `value` is its number
    SCHEDULER_START = auto()
    SCHEDULER_STOP = auto()
    STEP = auto()  # `value` is the new time minus the old, where the line gives it
    STEP_NOTICED = auto()  # by a program that slept through it; `value` in minutes, its sleep included
    ZONE_CHANGE = auto()
    COMMAND = auto()  # that a person ran
    COMMAND_END = auto()

    LAUNCH = auto()  # of a crontab line
    LAUNCH_END = auto()
    SESSION_OPEN = auto()
    SESSION_CLOSE = auto()
    STILL_RUNNING = auto()
    RELOAD = auto()
    FILE_REFUSED = auto()
    LINE_REFUSED = auto()  # one line of a crontab, which is not named
    USER_REFUSED = auto()
    USER_UNKNOWN = auto()
    SESSION_REFUSED = auto()
    ANACRON_START = auto()
    ANACRON_END = auto()

    EXITED = auto()  # `value` is the status, here and for a script
    SIGNALLED = auto()  # `value` is the signal, here and for a script
    SCRIPT_EXITED = auto()  # one that run-parts started
    SCRIPT_SIGNALLED = auto()
    TIMED_OUT = auto()
    OUT_OF_MEMORY = auto()
    NOT_SPAWNED = auto()
    PRINTED = auto()  # `detail` is an error in a job's output
    OUTPUT_LOST = auto()
    MAILED = auto()

    UNIT_STARTING = auto()
    UNIT_STARTED = auto()
    UNIT_SUCCEEDED = auto()
    UNIT_FAILED = auto()
    UNIT_STOPPED = auto()
    UNIT_RESTART = auto()
    UNIT_SKIPPED = auto()
    UNIT_REFUSED = auto()
    TRIGGER_IGNORED = auto()  # of a timer, which may have others

    SENT = auto()
    RECEIVED = auto()
    START = auto()
    MAYBE_START = auto()  # of a run, or of a part of one
    SUCCEEDED = auto()  # here and in the next two, `value` is the run's length in seconds
    FAILED = auto()
    FINISHED = auto()
    RETRY = auto()
    REQUEUED = auto()
    STALLED = auto()
    SKIPPED = auto()  # by the job's own guard
    OVERLAPPED = auto()
    MISFIRED = auto()  # `value` is how late the scheduler came to the slot
    DISCARDED = auto()
    PAUSED = auto()  # the job's schedule or, without a name, the whole scheduler
    RESUMED = auto()
    MENTIONED = auto()  # it is listed, planned or asked about, and does not run
    TROUBLE = auto()  # an error, which the run may yet outlive
    WORKER_START = auto()
    WORKER_LOST = auto()
    BROKER = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python, and kinds are looked up for every line


ROUTINE = (
    EventKind.LAUNCH,
    EventKind.LAUNCH_END,
    EventKind.OUTPUT_LOST,
    EventKind.SESSION_OPEN,
    EventKind.SESSION_CLOSE,
    EventKind.LOGOUT,
    EventKind.UNIT_STARTING,
    EventKind.UNIT_STARTED,
    EventKind.UNIT_SUCCEEDED,
    EventKind.SENT,
    EventKind.RECEIVED,
    EventKind.START,
    EventKind.MAYBE_START,
    EventKind.SUCCEEDED,
    EventKind.FINISHED,
    EventKind.MENTIONED,
)
"""What a run that goes well may log."""

FAILING = (EventKind.FAILED, EventKind.RETRY, EventKind.TROUBLE, EventKind.UNIT_FAILED, EventKind.NOT_SPAWNED)
"""What a run may log each time, for as long as it goes badly."""

OF_A_LAUNCH = (EventKind.LAUNCH, EventKind.LAUNCH_END)
ENDS_BADLY = (EventKind.EXITED, EventKind.SIGNALLED, EventKind.TIMED_OUT, EventKind.PRINTED)


class Stamp(NamedTuple):
    wall: Wall  # in `YEARLESS` where the line gives no year
    offset: int | None = None
    abbreviation: str = ""
    has_year: bool = True


class Doubt(Enum):
    """What a stamp leaves open, until the rest of its log is read."""

    NO_DATE = auto()  # its wall time is the time of day
    DAY_OR_MONTH = auto()  # it is read with the month first, for now


class Trait(Enum):
    """What sets one phrase apart from the others of its kind."""

    FORKED = auto()  # a start at which cron goes into the background
    WRITTEN_BEFORE = auto()  # a step that is announced; every other is logged once it is made
    HELD_FOR_LATER = auto()  # a message that is received before its time
    UNKNOWN_TASK = auto()  # why a message is discarded
    NOT_ACKNOWLEDGED = auto()  # why a broker gives up on a worker


class LogEvent(NamedTuple):
    kind: EventKind
    name: str = ""  # the command, unit, task, file or zone that it is about
    id: str = ""  # of the message or run; its attempts share it
    detail: str = ""
    value: float | None = None
    scheduler: str = ""
    user: str = ""
    slot: Stamp | None = None  # the slot that the line is about, as written
    delivery: int = 0  # counted from 1, where the line gives it
    attempt: int = 0  # likewise
    by_hand: bool = False  # it says that a person asked for the run
    made_up: bool = False  # it says that the run makes up for a missed slot
    job_number: str = ""  # by which lines that lack the job's name refer to it
    expression: str = ""  # the job's schedule, as the scheduler prints it
    pid: str = ""  # of the job's process, where another writes the line
    terminal: str = ""  # at which a command was typed
    folder: str = ""  # in which it was
    is_guess: bool = False  # read by its words alone, in a format that is not known
    subject: str = ""  # the script, program or job whose end it tells of; unlike `name`, it is no sign of a job
    trait: Trait | None = None


YEARLESS = 2000  # a leap year, so that 29 February fits


@dataclass(eq=False, slots=True)
class Entry:
    stamp: Stamp
    message: str
    host: str = ""
    tag: str = ""  # empty outside syslog and the journal
    pid: str = ""
    fields: Mapping[str, str] | None = None  # of a structured line, by lower-case key without punctuation
    source: str = ""
    line: int | None = None
    position: int = 0
    text: str = ""
    event: LogEvent | None = None
    at: Instant = 0  # set once the zone and the year are known
    other_pass: Instant | None = None  # what else a stamp in a repeated hour could mean
    boot: str = ""
    monotonic: float = 0
    doubt: Doubt | None = None
    repeats: int = 1  # how many equal messages the line stands for
    unit: str = ""
    is_habitual: bool = False  # hour after hour has its like; set only in a log that tells of failures

    @property
    def is_by_a_users_manager(self) -> bool:
        return self.tag == "systemd" and self.pid not in ("1", "")

    @property
    def slot(self) -> Instant | None:
        """The slot that its event names."""
        return self.instant_of(self.event.slot) if self.event and self.event.slot else None

    def instant_of(self, named: Stamp) -> Instant | None:
        """For a time in its message. One without an offset is on the same clock as the line's own stamp."""
        if named.offset is not None and named.has_year:
            return named.wall - named.offset
        return self.at - (self.stamp.wall - named.wall) if named.has_year == self.stamp.has_year else None

    def cite(self, note: str = "") -> Citation:
        return Citation(self.source, self.line, self.text, note, None if self.line else self.at)


def kind_of(entry: Entry) -> EventKind | None:
    return entry.event.kind if entry.event else None


def tells_of_failure(entry: Entry) -> bool:
    return entry.event is not None and (entry.event.kind in FAILING or entry.event.kind in ENDS_BADLY)


def ends_a_process(event: LogEvent) -> bool:
    """Whether it tells of a bad end that only a pid ties to a run, and that may be any job's."""
    return event.kind in ENDS_BADLY and not event.name


@dataclass(eq=False, slots=True)
class Log:
    """The entries that were kept of one file, in the order written."""

    file: EvidenceFile
    entries: list[Entry] = field(default_factory=list)
    whole: bool = True  # False where only hits and landmarks were read
    journal: bool = False  # its entries carry boot ids and monotonic time
    typed: bool = False  # a shell history
    section: str = ""  # one of several logs that were pasted into the file
    is_filtered: bool = False  # by grep, so that it covers only the jobs whose lines are in it
    is_tail: bool = False  # only its last lines were pasted
    omissions: list[int] = field(default_factory=list)  # the lines at which a person left others out
    quiet_for: float = 0  # seconds from its last line to when it is known to have been read
    unstamped: list[Entry] = field(default_factory=list)  # a daemon's lines that have no stamp
    assumptions: list[str] = field(default_factory=list)  # about its dates, in words for the report
    renamed: dict[str, str] = field(default_factory=dict)  # the host names that its entries no longer bear
    descriptions: dict[str, str] = field(default_factory=dict)  # units, by the words under which they start
    folds: list["Fold"] = field(default_factory=list)
    undated: list[tuple[LogEvent, Citation]] = field(default_factory=list)
