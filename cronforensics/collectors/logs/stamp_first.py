"""Rewrites lines so that each begins with its hour, as folding needs, and back again."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from cronforensics.model.instants import HOUR, MINUTE

WITHIN_AN_HOUR = [f":{second // MINUTE:02}:{second % MINUTE:02}" for second in range(HOUR)]

_DATES = (
    r"20\d\d[-/]\d\d[-/]\d\d[T ]",
    r"\d\d/[A-Z][a-z]{2}/20\d\d:",  # access logs
    r"(?:[A-Z][a-z]{2} )?[A-Z][a-z]{2} +\d\d? ",  # date
    r"\d\d?[./]\d\d?[./]20\d\d,? ",
)
_TIME = r"\d?\d:\d\d:\d\d"
_BEGINS_WITH_A_STAMP = re.compile(rf"(?:{'|'.join(_DATES)}){_TIME}")
_KEY_OF_AN_EPOCH = re.compile(r'\w+(?:":|=) ?(?=1\d{9})')
_EPOCH_DIGITS = 10  # of its whole seconds
_LEAD = 200  # characters before a stamp


class Rewriting(NamedTuple):
    """A NUL, which no line holds, stands where a rewritten line was cut."""

    forth: Callable[[str], str]
    back: Callable[[str], str]


def rewriting_for(texts: Sequence[str]) -> Rewriting | None:
    """None if these lines can stay as they are."""
    if all(map(_BEGINS_WITH_A_STAMP.match, texts)):
        return None
    found = [[match for text in texts if (match := re.search(date + _TIME, text[:_LEAD]))] for date in _DATES]
    dated = max(found, key=len)
    keys = [key[0] for text in texts if (key := _KEY_OF_AN_EPOCH.search(text, 0, _LEAD))]
    if len(keys) > len(dated):
        return Rewriting(partial(_with_epoch_first, keys[-1]), _with_epoch_in_place)
    leads = {match.string[: match.start()] for match in dated}
    if len(leads) < 2 or any(re.search(r"\d:\d\d", lead) for lead in leads):  # which would be their stamps
        return None
    return Rewriting(partial(_with_date_first, dated[0].re), _with_date_in_place)


def _with_date_first(stamp: re.Pattern[str], text: str) -> str:
    found = stamp.search(text, 0, _LEAD)
    return f"{text[found.start() :]}\0{text[: found.start()]}" if found else text


def _with_date_in_place(text: str) -> str:
    rest, _, lead = text.partition("\0")
    return lead + rest


def _with_epoch_first(key: str, text: str) -> str:
    lead, _, rest = text.partition(key)
    digits = rest[:_EPOCH_DIGITS]
    if not (len(digits) == _EPOCH_DIGITS and digits[0] == "1" and digits.isascii() and digits.isdigit()):
        return text
    seconds = int(digits)
    return f"{seconds // HOUR} 00{WITHIN_AN_HOUR[seconds % HOUR]},{rest[_EPOCH_DIGITS:]}\0{lead}{key}"


def _with_epoch_in_place(text: str) -> str:
    rest, is_rewritten, lead = text.partition("\0")
    if not is_rewritten:
        return text
    stamp, _, rest = rest.partition(",")
    hour, minute, second = map(int, stamp.replace(" 00", "").split(":"))
    return f"{lead}{hour * HOUR + minute * MINUTE + second}{rest}"
