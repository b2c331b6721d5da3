"""Hosts with a great deal of one thing: empty slots, clock steps, crontab lines, findings, or the job's own name."""

import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from benchmarks.inputs.host import Host, Job

MINUTE, HOUR, DAY = 60, 3600, 86400
START = int(datetime(2026, 6, 8, tzinfo=UTC).timestamp())
POLL = Job("poll-queue", "* * * * *", range(60))
HOURLY = Job("fetch-rates", "30 * * * *", [30])
Logged = tuple[float, str]  # when, and the line after the host's name

# Lines in which the word is no job.
BYSTANDERS = {
    "sync": [
        "mysqld[812]: [Note] InnoDB: page_cleaner: sync flush of {n} pages took {m} ms",
        "rsyncd[{n}]: rsync on data/ from mirror-{m}.example.com (10.0.3.{m})",
        "app[977]: INFO async worker {m} acknowledged message {n}",
    ],
    "php": [
        'nginx[701]: 10.0.3.{m} - - "GET /index.php?id={n} HTTP/1.1" 200 {n} "-" "Mozilla/5.0"',
        "php-fpm[640]: NOTICE: [pool www] child {n} started",
        "php[{n}]: PHP Warning:  Undefined array key {m} in /var/www/shop/cart.php on line {m}",
    ],
    "root": [
        "sshd[{n}]: Failed password for root from 203.0.113.{m} port {n} ssh2",
        "sshd[{n}]: pam_unix(sshd:auth): authentication failure; tty=ssh rhost=203.0.113.{m}  user=root",
        "sshd[{n}]: Disconnected from authenticating user root 203.0.113.{m} port {n} [preauth]",
    ],
}
BYSTANDER_BYTES = 108


def write_host(root: Path, jobs: list[Job], lines: Iterable[Logged], zone: str = "Etc/UTC") -> None:
    Host("web-1", ZoneInfo(zone), START, START, jobs).write_settings(root)
    with (root / "var/log/syslog").open("w") as log:
        for at, text in lines:
            log.write(f"{datetime.fromtimestamp(at, UTC).isoformat(timespec='microseconds')} web-1 {text}\n")


def launch(at: float, command: str) -> Logged:
    return at + 1, f"CRON[{_pid(at)}]: (root) CMD ({command})"


def refusal(at: float) -> Logged:
    return at + 1, f"CRON[{_pid(at)}]: Authentication token is no longer valid; new one required"


def death(at: float, command: str) -> Iterator[Logged]:
    """A launch, and cron's line for its exit."""
    yield launch(at, command)
    yield at + 1.2, f"CRON[{_pid(at) - 1}]: (CRON) error (grandchild #{_pid(at)} failed with exit status 2)"


def _pid(at: float) -> int:
    return 2000 + int(at * 2) % 29989


def three_days_of_polls() -> Iterator[Logged]:
    return (launch(minute, POLL.command) for minute in range(START, START + 3 * DAY, MINUTE))


def cron_stopped(at: float, days: int) -> Iterator[Logged]:
    """The host logs on without it."""
    yield at, "systemd[1]: Stopped cron.service - Regular background program processing daemon."
    for later in range(MINUTE, days * DAY, HOUR):
        yield at + later, "rsyslogd: -- MARK --"


def hours_with_steps(steps: int) -> Iterator[Logged]:
    """A clock that is set back 5 s in every hour, to no effect, and once by 11 minutes across the job's slot."""
    for number in range(steps):
        hour = START + number * HOUR
        yield hour + 10 * MINUTE, "chronyd[611]: System clock was stepped by -5.000214 seconds"
        yield launch(hour + 30 * MINUTE, HOURLY.command)
        if number == steps // 2:
            yield hour + 26 * MINUTE, "chronyd[611]: System clock was stepped by -660.000214 seconds"
            yield launch(hour + 30 * MINUTE + 0.5, HOURLY.command)


def steps_that_double_runs(count: int) -> Iterator[Logged]:
    """In every other hour the clock is set back across the job's slot, so each step is a finding."""
    for number in range(2 * count + 1):
        hour = START + number * HOUR
        yield launch(hour + 30 * MINUTE, HOURLY.command)
        if number % 2:
            yield hour + 26 * MINUTE, "chronyd[611]: System clock was stepped by -660.000214 seconds"
            yield launch(hour + 30 * MINUTE + 0.5, HOURLY.command)


def nights_switched_off(count: int) -> Iterator[Logged]:
    """A host that is up from 08:00 to 18:00."""
    for day in range(START, START + (count + 1) * DAY, DAY):
        yield day + 8 * HOUR, "kernel: [    0.000000] Linux version 6.1.0-18-amd64"
        yield day + 8 * HOUR + 5, "cron[512]: (CRON) INFO (pidfile fd = 3)"
        yield from (launch(day + hour * HOUR + 30 * MINUTE, HOURLY.command) for hour in range(8, 18))
        yield day + 18 * HOUR, "systemd-logind[480]: System is powering down."


def hours_with_runs_by_hand(count: int) -> Iterator[Logged]:
    """In every other hour someone starts the job again, so each is a finding of its own."""
    for number in range(2 * count + 1):
        hour = START + number * HOUR
        yield launch(hour + 30 * MINUTE, HOURLY.command)
        if number % 2:
            yield hour + 47 * MINUTE, f"sudo:   deploy : TTY=pts/0 ; PWD=/srv ; USER=root ; COMMAND={HOURLY.command}"


def write_tenants(root: Path, count: int) -> None:
    """One crontab that runs one program for each tenant once a day, with two days of log. Tenant 7 is in it twice."""
    tenants = [*range(count), 7]
    entries = sorted((number % 1440, f"/usr/local/bin/bill-tenant --tenant {number}") for number in tenants)
    starts = [(day + minute * MINUTE + 1, command) for day in (START, START + DAY) for minute, command in entries]
    write_host(root, [], ((at, f"CRON[{pid}]: (root) CMD ({command})") for pid, (at, command) in enumerate(starts, 99)))
    crontab = root / "etc/cron.d/tenants"
    crontab.write_text("".join(f"{minute % 60} {minute // 60} * * * root {command}\n" for minute, command in entries))
    crontab.chmod(0o644)


def named_job(word: str) -> Job:
    return Job(word, "30 * * * *", [30])


def week_full_of(word: str, size: int) -> Iterator[Logged]:
    """The job runs every hour, and once more by hand. Every other line has its name too."""
    dice, command = random.Random(word), named_job(word).command
    minutes = range(START, START + 7 * DAY, MINUTE)
    per_minute = max(1, size // BYSTANDER_BYTES // len(minutes))
    for minute in minutes:
        if minute % HOUR == 30 * MINUTE:
            yield launch(minute, command)
        if minute == START + 3 * DAY + 47 * MINUTE:
            yield minute + 1, f"sudo:   deploy : TTY=pts/0 ; PWD=/srv ; USER=root ; COMMAND={command}"
        for second in sorted(dice.uniform(1.1, 60) for _ in range(per_minute)):
            text = dice.choice(BYSTANDERS[word])
            yield minute + second, text.format(n=dice.randrange(1000, 60000), m=dice.randrange(255))
