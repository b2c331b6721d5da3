"""Sets aside the ids and addresses in a log's lines, so that two hours whose runs have other ids can be compared."""

import re
from collections import defaultdict
from collections.abc import Sequence, Set
from typing import NamedTuple

from cronforensics.collectors.logs.hour_pattern import Parse, gist_of, order_of
from cronforensics.collectors.logs.hour_text import HourText, as_bytes, minute_of

_ADDRESS = r"[a-z\d_.+-]*+[@/][a-z\d_.@/+-]++"  # of a mailbox or a file; capitals might spell an error
_TOKEN = re.compile(rf"(?<![\w-])(?:{_ADDRESS}|[\w-]*\d[\w-]*+)", re.ASCII)
_KEY = re.compile(r"""[A-Za-z_]{2,20}["']?(?:=|": ?)["']?$""")
_WORDS_BEFORE = re.compile(r"[^\d]{1,8}$")
_GLANCE = 30  # characters before a token, in which its key is looked for
_SHORTEST = 8  # characters of a token without a key; a shorter one may be a word
_SAMPLES = 6
_USES_OF_A_NAME = 3
_DIGITS_AS_LETTER = str.maketrans("0123456789", "a" * 10)
_WORDS_THAT_MATTER = ("failed", "error", "ERROR", "false")


class _Use(NamedTuple):
    token: str
    line: str


class _Place(NamedTuple):
    """Where in a line a token stands."""

    pattern: re.Pattern[bytes]  # of the text before it, and the token
    stand_in: bytes  # for both
    holds_ids: bool  # of runs or messages


class Tokens(NamedTuple):
    places: Sequence[_Place] = ()

    def blanked(self, hour: HourText) -> tuple[HourText, list[bytes]]:
        """With one and the same token in each place, and the ids that were taken out."""
        body, ids = hour.body, []
        for place in self.places:
            pieces = place.pattern.split(body)
            body = place.stand_in.join(pieces[::2])
            if place.holds_ids:
                ids += pieces[1::2]
        return hour.with_body(body), ids


def loose_order_of(ids: Sequence[bytes], lines: HourText) -> list[int]:
    """Like `order_of`, whichever of a minute's like lines is first. Each of the lines must have one of the ids."""
    if len(ids) != lines.count:
        return order_of(ids)
    in_order = sorted(zip(map(minute_of, lines.rows), lines.line_shapes, ids, strict=True))
    return order_of([line_id for _, _, line_id in in_order])


def learn_tokens(prefix_length: int, texts: Sequence[str], parse: Parse) -> Tokens:
    """Those that change from line to line in more than their digits, or that are ids."""
    found: dict[str, list[_Use]] = defaultdict(list)  # by the text before them
    for text in texts:
        for token in _TOKEN.finditer(text, prefix_length):
            nearby = text[max(token.start() - _GLANCE, prefix_length) : token.start()]
            if before := _KEY.search(nearby) or _WORDS_BEFORE.search(nearby):
                found[before[0]].append(_Use(token[0], text))
    return Tokens([place for before, uses in found.items() if (place := _place(before, uses, parse))])


def _place(before: str, uses: Sequence[_Use], parse: Parse) -> _Place | None:
    tokens = {use.token for use in uses}
    form = _form(before, tokens) if len(tokens) > 1 else None
    samples = [(use, entry) for use in uses[:_SAMPLES] if form and (entry := parse(use.line))]
    if not samples:
        return None
    (token, line), entry = next((sample for sample in samples if sample[1].event), samples[0])
    holds_ids = entry.event is not None and entry.event.id == token
    if not holds_ids:
        differ_in_letters = len({re.sub(r"\d", "", token) for token in tokens}) > 1
        # A few tokens that come again and again may be the names of jobs, unless the line shows otherwise.
        may_be_names = len(tokens) * _USES_OF_A_NAME <= len(uses) and (entry.event is None or form == _ADDRESS)
        probes = (parse(line.replace(before + token, before + word)) for word in _like(token, before))
        if not differ_in_letters or may_be_names:
            return None
        if any(probe is None or gist_of(probe) != gist_of(entry) for probe in probes):
            return None
    stand_in = token if token.isdigit() else token[:-1].translate(_DIGITS_AS_LETTER) + "1"
    pattern = re.compile(as_bytes(rf"{re.escape(before)}({form})(?![\w@/-])"))
    return _Place(pattern, as_bytes(before + stand_in), holds_ids)


def _form(before: str, tokens: Set[str]) -> str | None:
    """A pattern for such tokens that no word of a sentence fits."""
    lengths = set(map(len, tokens))
    if all(map(str.isdigit, tokens)):
        return r"\d+"
    if all(re.fullmatch(_ADDRESS, token) for token in tokens):
        return _ADDRESS
    if _KEY.fullmatch(before):
        return r"[\w-]+"
    if len(lengths) == 1 and min(lengths) >= _SHORTEST:
        return rf"(?=[\w-]*?\d)[\w-]{{{min(lengths)}}}"
    return None


def _like(token: str, before: str) -> list[str]:
    """What the same form would also fit, and might mean something."""
    if re.fullmatch(_ADDRESS, token):
        return [form.format(word.lower()) for word in _WORDS_THAT_MATTER for form in ("{}@example.com", "/srv/{}")]
    return list(_WORDS_THAT_MATTER) if _KEY.fullmatch(before) else []
