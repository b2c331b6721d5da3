"""A line's shape: its words, with all that changes from one run to the next set aside."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

MAX_TEXT = 300  # characters of a line that count
VARIES = "#"

_LONGEST_PAUSE, _SHORTEST_PAUSE = 45, 0.5  # seconds, inside one burst of lines
_MAIN_THREAD = {"main", "MainThread", "MainProcess"}  # other threads have numbers, and so drop out
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")  # several times quicker than for a string
_CALENDAR = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_VARIABLE = (
    r"(?<![\w-])[\w-]*?\d[\w-]*+(?:[.,:/+]\d[\w-]*+)*+"  # a number, a stamp, an id, a numbered thread
    rf"|\b{_CALENDAR}\b|\b(?:[AP]M|[A-Z]{{1,3}}[SDE]T|UTC|GMT)\b"
)


def with_zeroes(text: str) -> bytes:
    """A quick key for lines that differ only in their digits."""
    return text.encode(errors="replace").translate(_DIGITS_AS_ZERO)


def without_digits(text: str) -> bytes:
    """A quicker and rougher key than a shape, for lines that differ in numbers of any length."""
    return text.encode(errors="replace").translate(None, b"0123456789")


def without_ids(text: str) -> bytes:
    """The same, for lines that differ in hexadecimal ids too."""
    return text.encode(errors="replace").translate(None, b"0123456789abcdef")


def shape_of(text: str) -> str:
    """`Sent 412 mails in 3.1s` and `Sent 7 mails in 80ms` both give `Sent # mails in #`."""
    return _shape_of(with_zeroes(text[:MAX_TEXT]))


@lru_cache(maxsize=4096)
def _shape_of(text: bytes) -> str:
    marked = re.sub(_VARIABLE, VARIES, text.decode())
    return " ".join(re.sub(r"#(?:[ ,]+#)+", VARIES, marked).split())


def signs_of(text: str) -> frozenset[str]:
    """The words and symbols of its shape, so that a longer list or another order of fields makes no difference."""
    return _signs_of(with_zeroes(text[:MAX_TEXT]))


@lru_cache(maxsize=4096)
def _signs_of(text: bytes) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W\d_]+|[^\x00-\x7f]|[!<>]", _shape_of(text))) - _MAIN_THREAD


def burst_gap(times: Sequence[float]) -> float:
    """The silence that parts two bursts of lines, for times in order. Only a job that is quicker shortens it."""
    gaps = sorted(later - at for at, later in pairwise(times))
    half, passed = sum(gaps) / 2, 0.0
    for gap in gaps:
        passed += gap
        if passed >= half:  # half of all the time lies in gaps at least this long
            return min(_LONGEST_PAUSE, max(gap / 2, _SHORTEST_PAUSE)) if len(gaps) > 2 else _LONGEST_PAUSE
    return _LONGEST_PAUSE
