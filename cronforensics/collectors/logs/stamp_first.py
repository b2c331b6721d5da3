"""Rewrites lines so that each begins with its hour, as folding needs, and back again."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from cronforensics.model.instants import HOUR, MINUTE

_SIXTY = [f"{number:02}" for number in range(MINUTE)]
WITHIN_AN_HOUR = [f" 00:{minute}:{second}." for minute in _SIXTY for second in _SIXTY]
"""What follows the number of an hour since 1970, to make a stamp of it. A fraction of the second may follow."""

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
_FIRST_EPOCH = 10 ** (_EPOCH_DIGITS - 1)
_LEAD = 200  # characters before a stamp


class Rewriting(NamedTuple):
    """A NUL, which no line holds, stands where a rewritten line was cut."""

    forth: Callable[[Sequence[str]], list[str]]
    back: Callable[[str], str]


def rewriting_for(texts: Sequence[str]) -> Rewriting | None:
    """None if these lines can stay as they are."""
    if all(map(_BEGINS_WITH_A_STAMP.match, texts)):
        return None
    found = [[match for text in texts if (match := re.search(date + _TIME, text[:_LEAD]))] for date in _DATES]
    dated = max(found, key=len)
    keys = [key[0] for text in texts if (key := _KEY_OF_AN_EPOCH.search(text, 0, _LEAD))]
    if len(keys) > len(dated):
        return Rewriting(partial(_with_epoch_first, keys[-1]), partial(_with_epoch_in_place, keys[-1]))
    leads = {match.string[: match.start()] for match in dated}
    if len(leads) < 2 or any(re.search(r"\d:\d\d", lead) for lead in leads):  # which would be their stamps
        return None
    return Rewriting(partial(_with_date_first, dated[0].re), _with_date_in_place)


def _with_date_first(stamp: re.Pattern[str], texts: Sequence[str]) -> list[str]:
    return [
        f"{text[found.start() :]}\0{text[: found.start()]}" if (found := stamp.search(text, 0, _LEAD)) else text
        for text in texts
    ]


def _with_date_in_place(text: str) -> str:
    rest, _, lead = text.partition("\0")
    return lead + rest


def _with_epoch_first(key: str, texts: Sequence[str]) -> list[str]:
    rewritten = []
    for text in texts:
        lead, _, rest = text.partition(key)
        digits = rest[:_EPOCH_DIGITS]
        if digits.isdigit() and digits.isascii() and (seconds := int(digits)) >= _FIRST_EPOCH:
            text = f"{seconds // HOUR}{WITHIN_AN_HOUR[seconds % HOUR]}{rest[_EPOCH_DIGITS:]}\0{lead}"
        rewritten.append(text)
    return rewritten


def _with_epoch_in_place(key: str, text: str) -> str:
    rest, is_rewritten, lead = text.partition("\0")
    if not is_rewritten:
        return text
    stamp, _, rest = rest.partition(".")
    return f"{lead}{key}{seconds_of(stamp)}{rest}"


def seconds_of(stamp: str) -> int:
    """Since 1970, for a stamp that was made with `WITHIN_AN_HOUR`."""
    hour, minute, second = map(int, stamp.replace(" 00", "").split(":"))
    return hour * HOUR + minute * MINUTE + second
