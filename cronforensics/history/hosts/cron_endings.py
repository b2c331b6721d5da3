"""How cron's launches ended: their exit statuses, what they printed, and their mail.

These lines do not name the job, so each is led back to its launch by a pid.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from cronforensics.collectors.logs.entry import Entry, EventKind, Log, LogEvent
from cronforensics.collectors.messages.errors import (
    OutputLine,
    failure_in_output,
    failure_of_signal,
    failure_of_status,
)
from cronforensics.collectors.messages.families import CRON_TAGS, MAIL_TAG
from cronforensics.history.hosts.host import Host
from cronforensics.history.hosts.pids import Pids, may_be_a_launch
from cronforensics.history.hosts.timing import AT_ONCE, by_time, latest_before
from cronforensics.identity.commands import work_of
from cronforensics.model.facts import Outcome
from cronforensics.model.failures import Lacked
from cronforensics.model.history import Run, Starter
from cronforensics.model.instants import FOREVER, HOUR, MINUTE, Instant

CronLaunches = dict[tuple[str, str], list[Run]]
"""By command and user. Each run's `id` is the pid of its launch line."""

_LONGEST_RUN = 23 * HOUR  # a mail after this is the next day's
_SESSION_SECONDS = 10  # a session opens in the same stretch of this length as its launch
_ITS_OWN_PATH = (Lacked.PROGRAM, Lacked.RIGHT_TO_EXECUTE)


def add_cron_endings(host: Host, launches: CronLaunches) -> None:
    """Adds the runs of which only the output is seen, too."""
    kinds = (EventKind.EXITED, EventKind.SIGNALLED, EventKind.PRINTED, EventKind.OUTPUT_LOST, EventKind.MAILED)
    tags = (*CRON_TAGS, MAIL_TAG)
    lines = [(log, entry, event) for log, entry, event in host.events_by_log(*kinds) if entry.tag in tags]
    if lines:
        _note_successes(host, launches, [entry.at for _, entry, event in lines if event.kind is EventKind.EXITED])
        _Endings(host, launches).read(lines)


def _note_successes(host: Host, launches: CronLaunches, exits: list[Instant]) -> None:
    """A daemon that has logged one job's failure would log any. With it, an end is a success until one is found."""
    starts = [entry.at for entry, _ in host.events(EventKind.SCHEDULER_START)]
    daemons = {bisect_left(starts, at) for at in exits}
    ends = {entry.at for _, entry, _ in host.events_by_log(EventKind.LAUNCH_END)} if exits else set()
    for run in (run for runs in launches.values() for run in runs):
        if run.outcome is Outcome.FINISHED and run.ended in ends and bisect_left(starts, run.at) in daemons:
            run.outcome = Outcome.SUCCEEDED


class _Endings:
    def __init__(self, host: Host, launches: CronLaunches) -> None:
        self.host, self.launches = host, launches
        self._by_pid: dict[str, list[Run]] = defaultdict(list)
        self._by_work: dict[tuple[str, ...], list[Run]] = defaultdict(list)
        self._by_user: dict[str, list[Run]] = defaultdict(list)
        self._all = by_time([run for runs in launches.values() for run in runs])
        for run in self._all:
            assert run.starter
            self._by_pid[run.id].append(run)
            self._by_work[work_of(run.starter.command).key].append(run)
            self._by_user[run.starter.user].append(run)
        self._end_lines: dict[str, list[tuple[Entry, LogEvent]]] = defaultdict(list)
        for _, entry, event in host.events_by_log(EventKind.LAUNCH_END):
            self._end_lines[entry.pid].append((entry, event))
        last_lines = (entry.at for log in host.system_logs for entry in log.entries[-1:] if entry.tag != MAIL_TAG)
        self._logged_until = max(last_lines, default=-FOREVER)
        self._pids = Pids(host)
        self._mailed: dict[tuple[str, str], Run] = {}  # by the mail's file and number

    def read(self, lines: Sequence[tuple[Log, Entry, LogEvent]]) -> None:
        printed: dict[Run, list[OutputLine]] = defaultdict(list)
        for log, entry, event in sorted(lines, key=lambda line: line[2].kind is EventKind.PRINTED):
            if event.kind is EventKind.MAILED:
                self._mail(entry, event)
            elif event.kind in (EventKind.EXITED, EventKind.SIGNALLED):
                self._exit(entry, event)
            elif run := self._printer_of(log, entry, event):
                if event.kind is EventKind.PRINTED:
                    printed[run].append(OutputLine(event.detail, entry.cite()))
                else:
                    run.lost_output = entry.cite("it printed something, which cron could not mail")
        for run, output in printed.items():
            command = run.starter.command if run.starter else ""
            failure = failure_in_output(output, has_failed=run.has_failed, command=command)
            if failure and run.outcome is not Outcome.SUCCEEDED:
                run.fail(failure)

    def _exit(self, entry: Entry, event: LogEvent) -> None:
        """The launch is logged under the job's own pid or, with -L 8, under that of its parent."""
        run = self._with_pid(event.pid, entry.at) or self._with_pid(entry.pid, entry.at)
        if run is None or any(known.status or known.detail for known in run.failures):
            return  # a second log may hold the same line
        describe = failure_of_status if event.kind is EventKind.EXITED else failure_of_signal
        run.ended = entry.at
        run.fail(describe(int(event.value or 0), entry.cite("how it ended")))

    def _with_pid(self, pid: str, at: Instant) -> Run | None:
        run = latest_before(self._by_pid.get(pid, ()), at) if pid.isdecimal() else None
        if run is None or (run.ended is not None and run.ended < at - MINUTE):
            return None
        return None if self._pids.has_come_round(int(pid), run.at, at) else run

    def _mail(self, entry: Entry, event: LogEvent) -> None:
        if not event.name:
            return
        same_work = self._by_work[work_of(event.name).key]
        run = latest_before(same_work, entry.at, _LONGEST_RUN)
        is_taken = run is not None and run.citations[-1].source == entry.source and run.id.startswith("mail")
        if run is None or is_taken or (run.ended is not None and run.ended < entry.at - HOUR):
            run = self._unlaunched(event.name, event.user, entry)
        elif not run.id.startswith("mail"):
            run.id = entry.pid  # so that the next mail is another run's
            run.citations += (entry.cite("its mail"),)
            # Past the end of the log, it may be the mail of a later launch.
            run.exact &= entry.at - run.at < MINUTE or entry.at <= self._logged_until
        self._mailed[entry.source, entry.pid] = run

    def _unlaunched(self, command: str, user: str, entry: Entry) -> Run:
        starter = Starter("cron", self.host.name, "", user, command)
        run = Run(entry.at, self.host.name, (entry.cite(),), starter=starter, id=entry.pid, by_its_output=True)
        self.launches.setdefault((command, user), []).append(run)
        self._by_pid[run.id].append(run)
        return run

    def _printer_of(self, log: Log, entry: Entry, event: LogEvent) -> Run | None:
        """cron's own child logs the output. Its pid is that of the line for the launch's end, and not of the launch."""
        if entry.tag == MAIL_TAG:
            return self._mailed.get((entry.source, entry.pid))
        return (
            self._with_pid(entry.pid, entry.at)
            or self._by_its_end_line(entry)
            or self._named_in(entry, event)
            or self._only_launch(log, entry)
            or self._script_named_in(entry, event)
        )

    def _by_its_end_line(self, entry: Entry) -> Run | None:
        for end, event in self._end_lines.get(entry.pid, ()) if entry.pid else ():
            run = latest_before(self._by_work[work_of(event.name).key], entry.at)
            if run and run.ended is not None and end.at >= entry.at - 1 and abs(run.ended - end.at) <= AT_ONCE:
                return run
        return None

    def _named_in(self, entry: Entry, event: LogEvent) -> Run | None:
        """The one job of this user, lately launched, whose program the message names."""
        runs = self._by_user.get(event.user, [])
        first, last = (bisect_left(runs, at, key=lambda run: run.at) for at in (entry.at - HOUR, entry.at + AT_ONCE))
        words = set(re.split(r"[\s:'\"]+", event.detail))
        named = {run.starter: run for run in runs[first:last] if run.starter and _is_named(run.starter.command, words)}
        return next(iter(named.values())) if len(named) == 1 else None

    def _only_launch(self, log: Log, entry: Entry) -> Run | None:
        """The launch just before, where the log shows every line of cron's and none of another job."""
        run = latest_before(self._all, entry.at, MINUTE) if log.whole else None
        if run is None or run.citations[0].source != entry.source:
            return None
        index = bisect_left(log.entries, entry.position, key=lambda other: other.position)
        earlier = (log.entries[at] for at in range(index - 1, -1, -1))
        for other in takewhile(lambda other: other.at > run.at - AT_ONCE, earlier):
            if other.tag in CRON_TAGS and other.line != run.citations[0].line and may_be_a_launch(other):
                return None
        return run

    def _script_named_in(self, entry: Entry, event: LogEvent) -> Run | None:
        """Where the launches were filtered out, an error still shows a run of the script that it begins with."""
        failure = failure_in_output([OutputLine(event.detail, entry.cite())], has_failed=False)
        if failure is None or latest_before(self._by_user.get(event.user, ()), entry.at, HOUR):
            return None
        script = re.match(r"(/[^\s:]+): (?:line )?\d+: ", event.detail)
        leading_path = script[1] if script else ""
        path = failure.subject if failure.kind in _ITS_OWN_PATH else leading_path
        is_of_run_parts = re.match(r"/etc/(?:cron\.|periodic/)", path) and self._has_script_exits
        if not path.startswith("/") or path.endswith(("/sh", "/bash")) or is_of_run_parts:
            return None
        return self._unlaunched(path, event.user, entry)

    @property
    def _has_script_exits(self) -> bool:
        return any(self.host.events_by_log(EventKind.SCRIPT_EXITED, EventKind.SCRIPT_SIGNALLED))


def _is_named(command: str, words: set[str]) -> bool:
    program = work_of(command).program
    return bool(program) and program in words


def end_by_sessions(host: Host, runs: list[Run]) -> None:
    """PAM logs the session of the process that forks the job, whose pid is the nearest below the job's."""
    opened: dict[int, list[Entry]] = defaultdict(list)
    closed: dict[str, list[Entry]] = defaultdict(list)
    for _, entry, event in host.events_by_log(EventKind.SESSION_OPEN, EventKind.SESSION_CLOSE):
        if entry.pid and event.kind is EventKind.SESSION_OPEN:
            opened[int(entry.at // _SESSION_SECONDS)].append(entry)
        elif entry.pid:
            closed[entry.pid].append(entry)
    for run in runs:
        if run.ended is not None or not run.id.isdecimal():
            continue
        parents = {entry.pid for entry in opened[int(run.at // _SESSION_SECONDS)] if int(entry.pid) < int(run.id)}
        if len(parents) != 1:  # among several jobs of one minute, it cannot be told
            continue
        if end := next((entry for entry in closed[parents.pop()] if entry.at >= run.at - 1), None):
            run.ended, run.outcome = end.at, run.outcome or Outcome.FINISHED
