"""Syslog lines: traditional, ISO, RFC 5424, BusyBox, and `journalctl`'s short forms."""

import re

from cronforensics.collectors.logs.entry import YEARLESS, Entry, Stamp
from cronforensics.collectors.logs.repeats import take_summary
from cronforensics.collectors.logs.stamps import make_stamp, midnight
from cronforensics.collectors.tidying import strip_terminal_noise

_LINE = re.compile(
    r"(?:[^\s:]{1,200}+:){0,2}?"  # what grep puts before a line
    r"(?:<\d+>1? ?)?(?:(?:[A-Z][a-z]{2} )?(?:(\d{4})-(\d\d)-(\d\d)[T ]"
    r"|(?:(\d{4}) )?([^\W\d]{3,5})\.? +(\d?\d) (?:(\d{4}) )?)"
    r"([01]\d|2[0-3]):([0-5]\d):([0-6]\d(?:\.\d+)?)(Z| ?[+-][01]\d(?::?[0-5]\d)?| [A-Z]{3,4}(?<=[TC]))?"
    r"(?(5)(?: (20\d\d))?)|(1\d{9}\.\d{6}))[ \t]+"
    # BusyBox adds a priority, and may leave the host out. syslog-ng may add its source, or the relays.
    r"(?:(?!(?:auth|authpriv|cron|daemon|kern|syslog|user)\.[a-z]+ )"
    r"(?:\w[\w.-]*+@)?(\w[\w.-]*+)(?:/[\w.:-]++)*+[ \t]+|(?(5)|(?!)))"
    r"([a-z\d]+\.[a-z]+ +)?"
    r"(?:([^\s\[:]*+)(?:\[(\d+)\]:[ \t]?|:(?:[ \t]|$))|(\S++) (\d+|-) \S++ (?:-|(?:\[[^]]*+\])++) \ufeff?|(syslogd) )"
)
_YEARLESS = str(YEARLESS)
# `Starting rollup: day 3` and `shop.jobs INFO: done` have the shape of a host and a tag.
_LEVELS = "info warn warning error debug notice critical fatal trace log"
_VERBS = "start starting started begin running executing processing finished completed done end failed skipping"
_NO_HOSTS = frozenset(f"{_LEVELS} {_VERBS}".split())
_NO_TAGS = frozenset(f"{_LEVELS} job task command requestid".split())

# `journalctl -o with-unit` prints the unit where the program's name would be.
PROGRAM_OF_UNIT = {
    "init.scope": "systemd",
    "cron.service": "CRON",
    "crond.service": "CROND",
    "cronie.service": "CROND",
    "chrony.service": "chronyd",
    "ntpsec.service": "ntpd",
}


def syslog_entry(text: str) -> Entry | None:
    if "\x1b" in text or not text.isascii() or text[:1] in "> \t":
        text = strip_terminal_noise(text)
    found = _LINE.match(text)
    if found is None:
        return None
    parts = found.groups()
    year, month, day, year_first, month_name, short_day, year_second, hour, minute, second, zone = parts[:11]
    year_last, epoch, host, priority, tag, pid, app, app_pid, own = parts[11:]
    if host is None:
        if not pid and not priority:
            return None
    elif host.lower() in _NO_HOSTS or (not pid and tag and tag.lower() in _NO_TAGS):
        return None
    if epoch:
        stamp: Stamp | None = Stamp(float(epoch), 0)
    else:
        year = year or year_first or year_second or year_last
        date = midnight(year or _YEARLESS, month or month_name, day or short_day)
        seconds = int(hour) * 3600 + int(minute) * 60 + float(second)
        stamp = make_stamp(date, seconds, zone and zone.lstrip(), year is not None)
    if stamp is None:
        return None
    program = (tag or app or own or "-").rpartition("/")[2]
    if "." in program:
        program = PROGRAM_OF_UNIT.get(program) or program.removesuffix(".service")
    message = text[found.end() :]
    if "^I" in message or "#011" in message:  # a tab, as Debian cron and rsyslog escape it
        message = message.replace("^I", "\t").replace("#011", "\t")
    entry = Entry(stamp, message, host or "", program, pid or app_pid or "")
    if message.startswith("message repeated"):
        take_summary(entry)
    return entry
