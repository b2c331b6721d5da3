"""The lines of one hour as one piece of text, so that they can be compared with no step in Python for each."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import add, itemgetter

from cronforensics.model.instants import MINUTE

_CLOCK = re.compile(rb"\n:(\d\d):(\d\d(?:\.\d*)?)")
_MINUTES_AS_SECONDS = {b"%02d" % minute: minute * MINUTE for minute in range(100)}
_DIGITS = b"0123456789"
_ONLY_DIGITS = bytes(byte if byte in _DIGITS else ord(" ") for byte in range(256))
_clock_of = itemgetter(slice(len(":00:00")))

minute_of = itemgetter(slice(len(":00")))


class HourText:
    """Lines that all begin with one `prefix`, which ends with the hour of their stamps. A *row* is the rest of one."""

    def __init__(self, prefix: str, body: bytes, count: int) -> None:
        """The `body` is the rows, with a newline between them."""
        self.prefix, self.body, self.count = prefix, body, count

    @classmethod
    def of_lines(cls, prefix: str, texts: Sequence[str]) -> "HourText":
        whole = "\n".join(texts)
        body = whole.removeprefix(prefix).replace(f"\n{prefix}", "\n")
        if len(body) + len(texts) * len(prefix) != len(whole):  # some line lacks the prefix
            body = "\n".join(_rows_with_clocks(prefix, texts))
        return cls(prefix, as_bytes(body), len(texts))

    def with_body(self, body: bytes) -> "HourText":
        return self if body is self.body else HourText(self.prefix, body, self.count)

    def only(self, places: Sequence[int]) -> "HourText":
        part = HourText(self.prefix, b"\n".join(map(self.rows.__getitem__, places)), len(places))
        if "line_shapes" in vars(self):  # quicker than taking the digits out again
            part.shape = b"\n".join(map(self.line_shapes.__getitem__, places))
        return part

    def line(self, row: bytes) -> str:
        return self.prefix + row.decode(errors="replace")

    @property
    def first_line(self) -> str:
        return self.line(self.body.partition(b"\n")[0])

    @property
    def lines(self) -> list[str]:
        return list(map(self.line, self.rows))

    @cached_property
    def rows(self) -> list[bytes]:
        return self.body.split(b"\n") if self.count else []

    @property
    def has_line_breaks(self) -> bool:
        """Inside a line, as a journal's message may. Its rows are then not its lines."""
        return len(self.rows) != self.count

    @cached_property
    def shape(self) -> bytes:
        return self.body.translate(None, _DIGITS)

    @cached_property
    def line_shapes(self) -> list[bytes]:
        return self.shape.split(b"\n")

    @cached_property
    def examples(self) -> dict[bytes, bytes]:
        """The last row of each shape."""
        return dict(zip(self.line_shapes, self.rows, strict=True))

    def numbers(self) -> list[bytes]:
        return self.body.translate(_ONLY_DIGITS).split()

    @cached_property
    def keys(self) -> list[bytes]:
        """Each line's minute and message."""
        return [row[: len(":00")] + row.partition(b"]: ")[2] for row in self.rows]

    @property
    def times(self) -> list[float]:
        """Each line's seconds into the hour. A line whose stamp has another form is left out."""
        pieces = _CLOCK.split(b"\n" + self.body.replace(b",", b".").replace(b"..", b"."))
        return list(map(add, map(_MINUTES_AS_SECONDS.__getitem__, pieces[1::3]), map(float, pieces[2::3])))

    @property
    def is_in_order(self) -> bool:
        clocks = list(map(_clock_of, self.rows))
        return clocks == sorted(clocks)


def _rows_with_clocks(prefix: str, texts: Sequence[str]) -> Iterator[str]:
    """A line without a stamp, as in a stack trace, has the time of the line above it."""
    clock = ":00:00"
    for text in texts:
        if text.startswith(prefix):
            clock = text[len(prefix) : len(prefix) + len(clock)]
            yield text[len(prefix) :]
        else:
            yield f"{clock} {text}"


def as_bytes(text: str) -> bytes:
    return text.encode(errors="replace")
