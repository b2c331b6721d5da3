"""The list of message families, by the program that writes them."""

import re
from collections.abc import Callable, Collection

from cronforensics.collectors.logs.entry import Entry, EventKind, LogEvent
from cronforensics.collectors.messages import applications, cron, failures, platforms, queues, ruby, systemd
from cronforensics.collectors.messages.clocks import CLOCKS
from cronforensics.collectors.messages.cron import ANACRON, CRON
from cronforensics.collectors.messages.people import SUDO
from cronforensics.collectors.messages.phrases import Phrase, needles_of, read_phrase
from cronforensics.collectors.messages.plain import read_plain
from cronforensics.collectors.messages.systemd import LIFECYCLE, MANAGER
from cronforensics.identity.commands import work_of

CRON_TAGS = ("CRON", "cron", "CROND", "crond")
ONCE_TAG = "cronforensics"
MAIL_TAG = "cron-mail"  # of the entries that stand for cron's mail
_CLOCK_TAGS = ("chronyd", "ntpd", "ntpdate", "systemd-timesyncd", "systemd-timedated", "systemd-journald")
_LIFECYCLE_TAGS = ("kernel", "rsyslogd", "syslogd", "systemd-logind", "systemd-sleep")

SYSTEM: dict[str, tuple[Phrase, ...]] = {
    **dict.fromkeys((*CRON_TAGS, "crontab"), failures.CRON_FAILURES + CRON),
    **dict.fromkeys(_CLOCK_TAGS, CLOCKS),
    **dict.fromkeys(_LIFECYCLE_TAGS, LIFECYCLE),
    "kernel": failures.KERNEL_FAILURES + LIFECYCLE,
    "anacron": ANACRON + failures.RUN_PARTS,
    "systemd": failures.UNIT_FAILURES + failures.SPAWN_FAILURES + MANAGER + CLOCKS,
    MAIL_TAG: (),
    ONCE_TAG: failures.ONCE,
    "sudo": SUDO,
}
APPLICATION = (
    *queues.CELERY,
    *ruby.SIDEKIQ,
    *ruby.SIDEKIQ_CRON,
    *ruby.SOLID_QUEUE,
    *ruby.ACTIVE_JOB,
    *platforms.LAMBDA,
    *platforms.AZURE_FUNCTIONS,
    *applications.APSCHEDULER,
    *applications.QUARTZ,
    *applications.PG_CRON,
    *applications.LARAVEL,
    *applications.NODE_CRON,
    *applications.ANY_SCHEDULER,
)

APPLICATION_NEEDLES = tuple(dict.fromkeys(row.needle for row in APPLICATION if row.swept))


LAUNCH_NEEDLES = needles_of(cron.LAUNCHES)
SESSION_NEEDLES = needles_of(cron.SESSIONS)


def system_needles(schedulers: Collection[str]) -> list[str]:
    """Those of the swept phrases that may bear on jobs under these schedulers, or under any if one is not known."""
    is_any = not schedulers or "" in schedulers
    phrases = [phrase for table in SYSTEM.values() for phrase in table if phrase.swept]
    if not is_any:
        has_a_crontab = any(scheduler != "systemd" for scheduler in schedulers)
        idle = [
            phrase
            for phrase in (*cron.REFUSALS, *failures.CRON_FAILURES)
            if not has_a_crontab or phrase.scheduler not in ("", *schedulers)
        ]
        phrases = [phrase for phrase in phrases if phrase not in idle]
    return list(needles_of(phrases))


def meaning_of(message: str) -> str:
    """What to make of a daemon's message that is set aside. Empty for any other."""
    asides = (*cron.SET_ASIDE, *systemd.SET_ASIDE)
    return next((aside.meaning for aside in asides if re.search(aside.pattern, message)), "")


def interpret(entry: Entry, is_job: Callable[[str], bool]) -> LogEvent | None:
    if phrases := SYSTEM.get(entry.tag):
        event = read_phrase(phrases, entry.message)
        is_a_logout = event and event.kind is EventKind.SHUTDOWN and entry.is_by_a_users_manager
        return LogEvent(EventKind.LOGOUT) if is_a_logout else event
    if entry.tag and (event := read_phrase(failures.UNDER_ANY_TAG, entry.message)):
        return event
    fields = entry.fields
    if fields and fields.get("type", "").startswith("platform."):
        return platforms.lambda_event(fields["type"], fields)
    if fields and "jobschedule" in fields:
        event = read_phrase(applications.SUPERCRONIC, entry.message)
        return event and event._replace(
            name=work_of(fields.get("jobcommand", "")).name, expression=fields["jobschedule"]
        )
    return read_phrase(APPLICATION, entry.message) or read_plain(entry.message, fields, is_job)
