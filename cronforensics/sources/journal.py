"""The one record that every reader of a journal gives, and the question that they answer."""

from collections.abc import Mapping, Sequence
from operator import sub
from typing import Any, NamedTuple

from cronforensics.sources.evidence import JournalEntry
from cronforensics.sources.limits import LINE_BYTES

JOURNAL_SIGNATURE = b"LPKSHHRH"
UNIT_FIELDS = ("UNIT", "USER_UNIT", "_SYSTEMD_USER_UNIT", "_SYSTEMD_UNIT")
FIELDS = ("MESSAGE", "SYSLOG_IDENTIFIER", "_COMM", "_PID", "SYSLOG_PID", "_HOSTNAME", *UNIT_FIELDS)
_A_STEP = 1  # second

Fields = Mapping[str, Any]


class JournalQuery(NamedTuple):
    identifiers: Sequence[str]
    units: Sequence[str]
    words: Sequence[str]

    def matches(self) -> list[str]:
        """As `FIELD=value`, of which any one is enough."""
        programs = [f"SYSLOG_IDENTIFIER={name}" for name in self.identifiers]
        return programs + [f"{field}={unit}" for field in UNIT_FIELDS for unit in self.units]

    def selects(self, entry: JournalEntry) -> bool:
        return (
            entry.identifier in self.identifiers
            or entry.unit in self.units
            or any(word in entry.message for word in self.words)
        )


def is_journal(head: bytes) -> bool:
    return head.startswith(JOURNAL_SIGNATURE)


def clocks_part(one: JournalEntry, other: JournalEntry) -> bool:
    """Whether a boot, a step or a sleep lies between them."""
    return one.boot != other.boot or abs(other.realtime - other.monotonic - one.realtime + one.monotonic) > _A_STEP


def clocks_agree(realtimes: Sequence[float], monotonics: Sequence[float], boots: Sequence[str]) -> bool:
    """A quick test of many entries. Where it holds, the clocks part between none of them."""
    leads = list(map(sub, realtimes, monotonics))
    return boots.count(boots[0]) == len(boots) and max(leads) - min(leads) < _A_STEP / 2


def journal_entry(fields: Fields, line: int | None = None) -> JournalEntry:
    """From fields as `journalctl -o json` or `-o export` gives them. Raises ValueError without a readable stamp."""
    realtime = int(_text(fields.get("__REALTIME_TIMESTAMP")))
    monotonic = int(_text(fields.get("__MONOTONIC_TIMESTAMP")) or 0)
    return stamped_entry(realtime, monotonic, _text(fields.get("_BOOT_ID")), fields, line)


def stamped_entry(realtime: int, monotonic: int, boot: str, fields: Fields, line: int | None = None) -> JournalEntry:
    """The times are in microseconds."""
    get = fields.get
    parts = (
        realtime / 1e6,
        monotonic / 1e6,
        boot,
        _text(get("_HOSTNAME")),
        _text(get("SYSLOG_IDENTIFIER") or get("_COMM")),
        _text(get("_PID") or get("SYSLOG_PID")),
        _text(get("UNIT") or get("USER_UNIT") or get("_SYSTEMD_USER_UNIT") or get("_SYSTEMD_UNIT")),
        _text(get("MESSAGE"))[:LINE_BYTES],
        line,
    )
    return tuple.__new__(JournalEntry, parts)  # in a third of the time that its own constructor takes


def _text(value: object) -> str:
    """JSON has a list of numbers for a value with control bytes, and a list of values for a repeated field."""
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return _text(bytes(value) if all(isinstance(item, int) for item in value) else value[0])
    return "" if value is None else str(value)
