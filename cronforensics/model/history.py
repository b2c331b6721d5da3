"""What happened to hosts and jobs. Hosts, clusters, queues and ledgers all end in these records."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from cronforensics.model.conditions import Condition, Link, Notice, Obstacle, ScheduleEdit
from cronforensics.model.facts import Basis, Citation, Gap, Outcome
from cronforensics.model.failures import Failure, Killed
from cronforensics.model.instants import HOUR, Instant, Span
from cronforensics.model.schedule import Schedule
from cronforensics.model.zones import Zone


class Starter(NamedTuple):
    """Who started a run. Two runs with different starters have two schedulers behind them."""

    scheduler: str  # `cron`, `anacron`, `systemd` or `kubernetes`; empty for an application
    host: str
    process: str = ""  # the daemon's pid, the unit, the CronJob or the application's log
    user: str = ""
    command: str = ""

    @property
    def logs_every_start(self) -> bool:
        """Whether the line that shows the start is one that only a slot can bring about."""
        return self.scheduler in ("cron", "anacron")


class Process(NamedTuple):
    """An application's process, as far as a log tells one from another."""

    host: str
    log: str
    pid: str  # empty where the log gives none


@dataclass(eq=False, slots=True)
class Run:
    """One start of the work, assembled from its sightings. The first citation shows the start."""

    at: Instant
    host: str
    citations: tuple[Citation, ...]
    ended: Instant | None = None
    outcome: Outcome | None = None
    schedule: Schedule | None = None  # the entry that launched it, where the evidence tells
    starter: Starter | None = None  # where the evidence tells
    id: str = ""  # of its message or Job: runs that share one are attempts at one firing
    slot: Instant | None = None  # where the evidence names the slot that it serves
    link: Link | None = None  # what began it, where that was not simply its slot
    echoes: tuple[Citation, ...] = ()  # the same start again in one log
    echoed_by_syslog: bool = False  # the doubled line is the scheduler's, not the job's own
    exact: bool = True  # False where it is only probably the same work
    sent: Citation | None = None  # the scheduler's line that queued it
    process: Process | None = None  # in an application, what fired it
    failures: tuple[Failure, ...] = ()  # what is known of its bad end
    pid: int | None = None  # of cron's launch line
    began: bool = False  # the job's own log shows its start
    is_only_delivered: bool = False  # a worker received its message, and nothing shows that it began
    by_its_output: bool = False  # only what it printed at its end is seen, so its stamp is that of the end
    lost_output: Citation | None = None  # cron's line that it printed something which could not be mailed

    @property
    def is_firing(self) -> bool:
        """Whether its slot began it, on time or late."""
        return self.link is None or self.link.is_firing

    @property
    def has_failed(self) -> bool:
        return self.outcome is Outcome.FAILED or self.outcome is Outcome.KILLED

    @property
    def is_only_launched(self) -> bool:
        """Whether cron's line for its launch is all that is known of it."""
        by_cron = self.starter is not None and self.starter.scheduler == "cron"
        return by_cron and not self.began and self.outcome in (None, Outcome.FINISHED)

    def fail(self, failure: Failure) -> None:
        """Adds an account of its bad end, and sets its outcome."""
        self.failures += (failure,)
        if isinstance(failure.kind, Killed):
            self.outcome = Outcome.KILLED
        elif self.outcome is not Outcome.KILLED:
            self.outcome = Outcome.FAILED


BY_HAND = "by hand"
SMALLEST_STEP = 1  # second


class Step(NamedTuple):
    """The clock was set from `before` to `after`. Unless `exact`, these are only the nearest readings."""

    before: Instant
    after: Instant
    citations: tuple[Citation, ...]
    basis: Basis  # inferred where disorder in a log could look the same
    exact: bool = True
    at_boot: bool = False
    slack: float = 0  # it may have happened up to this much later
    setter: str = ""  # the program that logged the step, or `BY_HAND`

    @property
    def size(self) -> float:
        return self.after - self.before

    @property
    def span(self) -> Span:
        """The readings that it may have crossed."""
        return Span(min(self.before, self.after), max(self.before, self.after) + self.slack)


class Moment(NamedTuple):
    """An entry of the timeline other than a run."""

    at: Instant
    host: str
    kind: Literal["boot", "shutdown", "start", "stop", "step", "dst", "zone", "edit"]
    text: str
    citation: Citation | None = None
    shift: float = 0  # how far the wall clock moved; `at` is the reading before a step


@dataclass(eq=False, slots=True)
class HostHistory:
    name: str
    zone: Zone | None = None  # its wall clock, through any change of zone
    zone_citation: Citation | None = None
    zone_changes: list[tuple[Moment, Zone, Zone]] = field(default_factory=list)  # with the zones before and after
    current_rules: Zone | None = None  # current tzdata's rules, where the host's own differ
    read_as_utc: set[str] = field(default_factory=set)  # its logs whose zone nothing names
    systemd_releases: set[int] = field(default_factory=set)  # that its logs name; several after an upgrade
    steps: list[Step] = field(default_factory=list)
    steps_watched: list[Span] = field(default_factory=list)  # when any step would have shown
    people_watched: list[Span] = field(default_factory=list)  # when a start through sudo would have shown
    moments: list[Moment] = field(default_factory=list)


class LooseEnd(NamedTuple):
    """A line of an application's log that is out of the ordinary, though it proves no fault."""

    kind: Literal[
        "error",
        "no end",
        "second end",
        "repeated line",
        "odd line",
        "stop",
        "only spoken of",
        "not begun",
        "queued again",
    ]
    at: Instant
    citation: Citation


class SteadyRuns(Protocol):
    """The runs of a span, each period of which is like the one before the span.

    Their times take a while to read, and are None where no line is stamped with them.
    """

    @property
    def period(self) -> int:
        """In seconds: an hour, or a few minutes."""

    @property
    def keep_their_minutes(self) -> bool:
        """So that each period has as many."""

    @property
    def starts(self) -> Sequence[Instant] | None: ...
    @property
    def ends(self) -> Sequence[Instant] | None: ...


@dataclass(eq=False, slots=True)
class JobHistory:
    """Everything known of one piece of work. Runs are in the order in which they happened."""

    name: str
    schedules: list[Schedule] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    coverage: list[Span] = field(default_factory=list)  # when a run would have left a trace
    attempts_watched: list[Span] | None = None  # when all of an application's logs of its runs were kept
    scheduler_watched: list[Span] = field(default_factory=list)  # when the scheduler's own complaints would have
    conditions: list[Condition] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    edits: list[ScheduleEdit] = field(default_factory=list)
    absorbed: list[Run] = field(default_factory=list)  # firings that a guard turned away
    hosts: dict[str, HostHistory] = field(default_factory=dict)  # by `Schedule.host` and `Run.host`
    zones: dict[str, Zone] = field(default_factory=dict)  # rules that the evidence ships, by name
    scheduler: str = ""  # where logs show the scheduler but no schedule
    allowance: float = 0  # further seconds by which a run's stamp may trail its slot
    loose_ends: list[LooseEnd] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)  # commands that would settle an unknown cause
    undated_failure: Failure | None = None  # of a job with no run to put it to
    is_wordless: bool = False  # no line says that it starts or ends; only their rhythm shows its runs
    host_is_live: bool = False  # so its logs, its journal and its processes have been looked at
    steady: dict[Span, SteadyRuns] = field(default_factory=dict)  # in order; `runs` omits theirs

    @property
    def shortest_period(self) -> int:
        """Of its steady spans. So many seconds on either side of a fault have their runs on record."""
        return min((runs.period for runs in self.steady.values()), default=HOUR)

    @property
    def obstacles(self) -> list[Obstacle]:
        return [*(condition for condition in self.conditions if condition.blocks), *self.notices]

    @property
    def in_sight(self) -> list[Span]:
        """When a run would have left a trace, or is known not to have come."""
        return [*self.coverage, *(obstacle.span for obstacle in self.obstacles if obstacle.proves_absence)]

    def add(self, facts: Iterable[Condition | Notice]) -> None:
        for fact in facts:
            if isinstance(fact, Notice):
                self.notices.append(fact)
            else:
                self.conditions.append(fact)
