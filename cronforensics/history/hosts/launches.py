"""The starts that cron, anacron and systemd logged on one host, each with its end where that is logged too."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from cronforensics.collectors.logs.entry import Entry, EventKind, Log, LogEvent
from cronforensics.collectors.messages.errors import failure_of_status
from cronforensics.history.coverage import by_family
from cronforensics.history.hosts.cron_endings import add_cron_endings, end_by_sessions
from cronforensics.history.hosts.host import Host
from cronforensics.history.hosts.run_parts import add_unlisted_scripts
from cronforensics.history.hosts.unit_endings import add_unit_endings
from cronforensics.history.sightings import join_sightings
from cronforensics.identity.commands import work_of
from cronforensics.model.conditions import Link, Retried
from cronforensics.model.facts import Basis, Outcome
from cronforensics.model.failures import Failure, Lacked
from cronforensics.model.history import Run, Starter
from cronforensics.model.schedule import Schedule

Launcher = tuple[str, str, str]
"""The scheduler (`cron`, `anacron` or `systemd`), the command, job or unit, and the user or `USER_MANAGER`."""
USER_MANAGER = "user"

_ECHO_SECONDS = 1.0  # between two copies of one line
_ECHO_LINES = 8  # further apart, the copy is a paste's showing the line again
_ECHO_RUNS = 3  # the latest runs, among which a copy is looked for
_SAME_END_SECONDS = 0.01
_OPEN_RUNS = 50  # the latest runs, among which an end may find its own
_REFUSED_WITHIN = 10  # seconds from `Starting` to systemd's giving up
_STARTED_WITHIN = 2  # seconds from the end of a brief run to its `Started`
_SIXTH_FIELD = re.compile(r"[\d*?][\d*?,/-]*[ \t]+(?=[A-Za-z/.~$])")
_UNIT_KINDS = {
    EventKind.UNIT_STARTING,
    EventKind.UNIT_STARTED,
    EventKind.UNIT_SUCCEEDED,
    EventKind.UNIT_FAILED,
    EventKind.UNIT_RESTART,
    EventKind.UNIT_REFUSED,
}
_starter = lru_cache(maxsize=4096)(Starter)  # one object for all of a job's runs


def manager_of(entry: Entry) -> str:
    return USER_MANAGER if entry.is_by_a_users_manager else ""


def manager_for(schedule: Schedule) -> str:
    """Pasted units that do not show their place are taken for the system's."""
    return USER_MANAGER if "systemd/user/" in schedule.setting("file") else ""


def unit_named(entry: Entry, event: LogEvent, unit_of: dict[str, str]) -> str:
    if event.name.endswith((".service", ".timer")):
        return event.name
    return entry.unit if entry.unit.endswith((".service", ".timer")) else unit_of.get(event.name, "")


def launches_of(host: Host, unit_of: dict[str, str]) -> dict[Launcher, list[Run]]:
    """`unit_of` gives the unit for a description, by which alone older versions of systemd name it."""
    launches = _in_all_logs(host, unit_of)
    by_cron = {(name, user): runs for (scheduler, name, user), runs in launches.items() if scheduler == "cron"}
    by_systemd = {(name, user): runs for (scheduler, name, user), runs in launches.items() if scheduler == "systemd"}
    for (command, _), runs in by_cron.items():
        if work_of(command).locked:
            end_by_sessions(host, runs)
    add_cron_endings(host, by_cron)
    add_unlisted_scripts(host, by_cron)
    add_unit_endings(host, by_systemd, manager_of)
    launches |= {("cron", *key): runs for key, runs in by_cron.items()}
    launches |= {("systemd", *key): runs for key, runs in by_systemd.items()}
    for runs in launches.values():
        for run in runs:
            run.pid = int(run.id) if run.id.isdecimal() else None
            run.id = ""  # pids come round again, so they make no two runs attempts at one firing
    return launches


def _in_all_logs(host: Host, unit_of: dict[str, str]) -> dict[Launcher, list[Run]]:
    """Each launch once, however many logs show it. Its `id` is its pid."""
    oneshots = {schedule.unit for schedule in host.facts.schedules if is_oneshot(schedule)}
    announced = {unit_named(entry, event, unit_of) for _, entry, event in host.events_by_log(EventKind.UNIT_STARTING)}
    by_log: dict[Launcher, list[list[Run]]] = defaultdict(list)
    for rotations in by_family(host.system_logs).values():
        reader = _Reader(host.name, unit_of, oneshots, announced)
        reader.read(rotations)
        for launcher, runs in reader.runs.items():
            by_log[launcher].append(runs)
    return {launcher: join_sightings(logs, lambda run, other: run.id == other.id) for launcher, logs in by_log.items()}


def is_oneshot(schedule: Schedule) -> bool:
    return schedule.setting("Service.Type") == "oneshot"


@lru_cache(maxsize=4096)
def _as_meant(user: str, command: str) -> tuple[str, str, Lacked | None]:
    """The user and the command of a launch. Where cron has split the line in the wrong place, also what went wrong."""
    if "/" in user:
        return "", f"{user} {command}".strip(), Lacked.USER_FIELD
    if field := _SIXTH_FIELD.match(command):
        return user, command[field.end() :], Lacked.FIVE_FIELDS
    return user, command, None


class _Reader:
    """Reads one log and its rotations."""

    def __init__(self, host: str, unit_of: dict[str, str], oneshots: set[str], announced: set[str]) -> None:
        self.host, self.unit_of, self.oneshots = host, unit_of, oneshots
        self.runs: dict[Launcher, list[Run]] = defaultdict(list)
        self._restarts: dict[str, Entry] = {}
        self._before_a_step: set[Run] = set()
        # These log `Starting` first, though that line may be in a file that is gone.
        self._announced = announced
        self._awaits_started = set(announced)

    def read(self, logs: Iterable[Log]) -> None:
        for entry in (entry for log in logs for entry in log.entries):
            event = entry.event
            if event is None:
                continue
            if event.kind is EventKind.LAUNCH:
                self._cron_launch(entry, event)
            elif event.kind is EventKind.LAUNCH_END:
                user, command, _ = _as_meant(event.user, event.name)
                self._end(("cron", command, user), entry, Outcome.FINISHED)
            elif event.kind is EventKind.ANACRON_START:
                self._start(("anacron", event.name, ""), entry, "", _starter("anacron", self.host))
            elif event.kind is EventKind.ANACRON_END:
                self._anacron_end(entry, event)
            elif event.kind is EventKind.STEP:
                self._before_a_step.update(run for runs in self.runs.values() for run in runs[-_ECHO_RUNS:])
            elif event.kind in _UNIT_KINDS:
                unit = unit_named(entry, event, self.unit_of)
                if unit.endswith(".service"):
                    self._follow_unit(unit, entry, event.kind)

    def _cron_launch(self, entry: Entry, event: LogEvent) -> None:
        user, command, lack = _as_meant(event.user, event.name)
        daemon = entry.pid if event.pid else ""  # only BusyBox logs under its own pid
        starter = _starter("cron", self.host, daemon, user, command)
        run = self._start(("cron", command, user), entry, event.pid or entry.pid, starter)
        if lack:
            subject = event.user if lack is Lacked.USER_FIELD else event.name
            run.fail(Failure(lack, (entry.cite("what cron launched"),), Basis.STATED, subject=subject))

    def _anacron_end(self, entry: Entry, event: LogEvent) -> None:
        run = self._end(("anacron", event.name, ""), entry, Outcome.SUCCEEDED)
        if run and event.value:
            run.fail(failure_of_status(int(event.value), entry.cite("how it ended")))

    def _start(self, launcher: Launcher, entry: Entry, pid: str, starter: Starter) -> Run:
        """A new run, or the one of which this line is a copy."""
        runs = self.runs[launcher]
        for earlier in reversed(runs[-_ECHO_RUNS:]):
            if earlier in self._before_a_step:
                break  # its stamp may have come round again
            if earlier.id == pid and abs(earlier.at - entry.at) <= _ECHO_SECONDS and (pid or earlier.ended is None):
                if entry.line is None or entry.line - (earlier.citations[0].line or 0) < _ECHO_LINES:
                    earlier.echoes += (entry.cite("the same start again"),)
                    earlier.echoed_by_syslog = True
                return earlier
        runs.append(Run(entry.at, self.host, (entry.cite(),), starter=starter, id=pid))
        return runs[-1]

    def _end(self, launcher: Launcher, entry: Entry, outcome: Outcome) -> Run | None:
        """Ends the latest run that is going. Only cron has several at once."""
        scheduler, _, _ = launcher
        runs = self.runs.get(launcher, [])
        last_end = runs[-1].ended if runs else None
        if last_end is not None and (scheduler != "cron" or abs(last_end - entry.at) < _SAME_END_SECONDS):
            return None
        run = next((run for run in reversed(runs[-_OPEN_RUNS:]) if run.ended is None), None)
        if run:
            run.ended = entry.at
            run.outcome = run.outcome if run.has_failed else outcome
        return run

    def _follow_unit(self, unit: str, entry: Entry, kind: EventKind) -> None:
        launcher = ("systemd", unit, manager_of(entry))
        if kind is EventKind.UNIT_RESTART:
            self._restarts[unit] = entry
        elif kind is EventKind.UNIT_REFUSED:
            self._take_back_start(launcher, entry)
        elif kind is EventKind.UNIT_SUCCEEDED:
            self._end(launcher, entry, Outcome.SUCCEEDED)
        elif kind is EventKind.UNIT_FAILED:
            self._end(launcher, entry, Outcome.FAILED)
        elif kind is EventKind.UNIT_STARTED and unit in self.oneshots:
            self._end(launcher, entry, Outcome.SUCCEEDED)  # as `Finished` was worded before version 245
        elif kind is EventKind.UNIT_STARTED and self._follows_its_starting(launcher, entry):
            self._awaits_started.discard(unit)
        elif kind is EventKind.UNIT_STARTING or unit not in self._announced or unit in entry.message:
            self._unit_start(launcher, entry, kind)
        # Else it is the start of the service's timer, which old versions call by the same description.

    def _unit_start(self, launcher: Launcher, entry: Entry, kind: EventKind) -> None:
        _, unit, _ = launcher
        run = self._start(launcher, entry, "", _starter("systemd", self.host, unit))
        if kind is EventKind.UNIT_STARTING:
            self._awaits_started.add(unit)
        else:
            self._awaits_started.discard(unit)
        if restart := self._restarts.pop(unit, None):
            witnesses = (restart.cite("systemd decides to restart it"),)
            run.link = Link(Retried.UNIT_RESTARTED, witnesses, Basis.STATED, subject=unit)

    def _take_back_start(self, launcher: Launcher, refusal: Entry) -> None:
        _, unit, _ = launcher
        runs = self.runs[launcher]
        if runs and runs[-1].ended is None and refusal.at - runs[-1].at < _REFUSED_WITHIN:
            runs.pop()
            self._awaits_started.discard(unit)

    def _follows_its_starting(self, launcher: Launcher, started: Entry) -> bool:
        """Whether this `Started` is of the run that the last `Starting` began."""
        _, unit, _ = launcher
        if unit not in self._awaits_started:
            return False
        ended = self.runs[launcher][-1].ended if self.runs[launcher] else None
        return ended is None or abs(started.at - ended) < _STARTED_WITHIN
