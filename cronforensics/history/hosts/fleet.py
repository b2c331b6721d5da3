"""What is worked out once for each host, however many jobs it has."""

from collections.abc import Sequence
from functools import cache, partial

from cronforensics.collectors.logs.entry import Entry, EventKind, Log
from cronforensics.collectors.messages.families import CRON_TAGS
from cronforensics.collectors.search import log_family
from cronforensics.history.clock.host_zones import Dating
from cronforensics.history.clock.steps import find_steps
from cronforensics.history.coverage import Coverage, by_family, coverage_of, extent
from cronforensics.history.hosts.cron_daemon import follow_cron
from cronforensics.history.hosts.host import Host
from cronforensics.history.hosts.uptime import Uptime, signs_of_life, uptime_of
from cronforensics.model.instants import Instant

ABOUT_WORKERS = (
    EventKind.WORKER_START,
    EventKind.WORKER_LOST,
    EventKind.BROKER,
    EventKind.REQUEUED,
    EventKind.STALLED,
    EventKind.MISFIRED,
    EventKind.OVERLAPPED,
)
_OUTPUT = (EventKind.PRINTED, EventKind.SCRIPT_EXITED, EventKind.SCRIPT_SIGNALLED, EventKind.OUTPUT_LOST)
_TOPIC_LENGTH = 24  # characters at the start of a message, which tell one unit's lines from another's
_TOPICS_OF_ONE_UNIT = 8
_TAGS_OF_ONE_UNIT = 4


class Fleet:
    def __init__(self, hosts: Sequence[Host], dating: Dating, read_at: Instant | None) -> None:
        self.hosts, self.dating, self.read_at = hosts, dating, read_at
        for host in hosts:
            find_steps(host)
            banners = host.events_by_log(EventKind.SYSTEMD_RELEASE)
            host.history.systemd_releases = {int(event.value) for _, _, event in banners if event.value}
            host.history.people_watched = [extent(log) for log in host.system_logs if log.entries and _logs_sudo(log)]
        self.uptimes = {host: _uptime(host) for host in hosts}
        # Bound methods would make a cycle, which keeps the logs of each round since no garbage is collected.
        self.coverage = cache(partial(_coverage, read_at))
        self.family_coverage = cache(partial(_family_coverage, read_at))
        logged = (pair for host in hosts for pair in host.events_by_log(*ABOUT_WORKERS))
        self.with_undated_lines = [host for host in hosts if any(log.undated for log in host.logs)]
        self.nameless = [(entry, event) for _, entry, event in logged if not event.name]


def _coverage(read_at: Instant | None, host: Host, launcher: str) -> Coverage:
    families = by_family(host.system_logs).values()
    return coverage_of((parts for parts in families if any(_shows(log, launcher) for log in parts)), read_at)


def _family_coverage(read_at: Instant | None, host: Host, family: str) -> Coverage:
    return coverage_of([by_family(host.logs).get(family, [])], read_at)


def _uptime(host: Host) -> Uptime:
    signs = signs_of_life(host)
    uptime = uptime_of(host, signs)
    follow_cron(host, uptime, signs)
    return uptime


def _logs_sudo(log: Log) -> bool:
    return log.journal or any(entry.tag == "sudo" or "pam_unix(" in entry.message for entry in log.entries)


def _shows(log: Log, launcher: str) -> bool:
    """Whether the starts of `cron`, `anacron` or `systemd` go to this log, going by the other lines in it."""
    if log.journal and ".journal" in log.file.source:
        return "user-" not in log.file.source.rpartition("/")[2]
    if log.is_filtered:
        return False
    if launcher == "systemd":
        return _shows_every_unit(log)
    tags = ("anacron",) if launcher == "anacron" else CRON_TAGS
    return any(
        entry.tag in tags and not entry.message.startswith("pam_") and not _is_output(entry) for entry in log.entries
    )


def _shows_every_unit(log: Log) -> bool:
    """What `journalctl -u` prints has a few lines of systemd's too, and says nothing of other units."""
    by_systemd = (entry for entry in log.entries if entry.tag == "systemd" and not entry.is_by_a_users_manager)
    topics = {entry.message[:_TOPIC_LENGTH] for entry in by_systemd}
    besides_cron = [topic for topic in topics if "cron" not in topic]
    if not besides_cron:
        return False
    is_general = log_family(log.file.path).endswith(("var/log/syslog", "var/log/messages"))
    if is_general or len(besides_cron) > _TOPICS_OF_ONE_UNIT:
        return True
    return len({entry.tag for entry in log.entries}) > _TAGS_OF_ONE_UNIT


def _is_output(entry: Entry) -> bool:
    """A search for a job's errors finds these, and need not have found its launches."""
    return entry.event is not None and entry.event.kind in _OUTPUT
