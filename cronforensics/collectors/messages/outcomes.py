"""Lines that tell how a run went by a value, a mark or a tone, and not by a verb that is about the job."""

import re

from cronforensics.collectors.messages.errors import is_error

SHOWN_TO_FAIL = "failed"
"""The `detail` of a line in which no verb tells of the failure. It may open a run, or be about one step of it."""
PRINTED_BY_A_PROGRAM = "printed"
"""That of an error without a stamp. The script that called the program may say `done` without having noticed."""

_BAD = r"(?:error|fail(?:ed|ure)?|timeout|timed[_ ]out|cancell?ed|aborted|ko)\b"
_IS = r"[\"']?(?:=|: ?)[\"']?"
_STATED_FAILURE = (
    rf"(?i)\b(?:status|state|result|outcome){_IS}{_BAD}|\b(?:ok|success|succeeded){_IS}false\b"
    r"|(?:\bexit(?:ed)?(?: with)?[ _]?(?:code|status)|\breturn[ _]?code|\brc)[\"']?[ =:]+-?0*[1-9]"
    r"|HTTP/[\d.]+\"? [45]\d\d\b|\bstatus(?: ?code)?\W{1,3}5\d\d\b|[❌✖✗✘]"
    rf"|(?:\.\.\.|…)[^:=]{{0,20}} \[?{_BAD}[]!.]?$"  # the verdict at the end of `Running it ... FAIL`
)
_FAILED_ABROAD = (
    r"(?i)fehlgeschlagen|\b(?:a échoué|échec|falló|fallid[oa]|falhou|fallit[oa]|mislukt|не удалось)\b"
    r"|(?<![\d条个件])(?:失败|失敗|실패)(?!\w{0,2}[:：= ]*\d)"  # without a count
)
_SIGNS = r"error|fal|fail|time|cancel|abort|ko|exit|return|rc|http/|status|fehl|mislukt"  # quicker than those two
_COUNTED = r"(?:fail(?:ed|ures?)|errors?|err|exceptions?|warnings?|fehlgeschlagen|échec|fallid[oa]|mislukt)"
_NONE_AT_ALL = (
    rf"(?i)\b(?:0|no|zero|without(?: any)?) {_COUNTED}\b"
    rf"|{_COUNTED}\w*[\"']? ?[:=] ?(?:0\b|false|none|null|<?nil|\"\"|\[\])"
)
_NAMES = r"(?<![\w./-])[\w.]*+(?:[-/][\w.]++)++|\bfailed [a-z]+s\b"  # `purge-error-logs`, `resends failed mails`
_UNEASY = (
    r"(?i)\b(?:warn(?:ing)?|wrn|fail|cancell?ed|interrupted|killed|giving up|couldn't|unreachable|unavailable"
    r"|not (?:run|started|executed)|skipped\W+true|[1-9]\d* (?:errors|failures))\b"
    r"|\b(?:errors|failures)[\"']?[:=] ?[1-9]"
)
_KLOG_LEVEL = r"[WEF]\d{4} \d\d:"


def may_state_failure(text: str) -> bool:
    return not text.isascii() or re.search(_SIGNS, text.lower()) is not None


def states_failure(text: str) -> bool:
    """As `exit code 2`, `status=error`, an HTTP status of 500 and a red cross do."""
    if not may_state_failure(text):
        return False
    return bool(re.search(_STATED_FAILURE, text) or re.search(_FAILED_ABROAD, re.sub(_NONE_AT_ALL, "", text)))


def picks_by_status(text: str) -> bool:
    """As `deleting orders with status=failed` does, which tells nothing of its own run."""
    return "stat" in text and re.search(r"(?i)\b(?:with|where|and|or|by|in) (?:status|state) ?[=:]", text) is not None


def sounds_wrong(line: str) -> bool:
    """Too little to call a run failed, and too much to call it well."""
    words = re.sub(f"{_NONE_AT_ALL}|{_NAMES}", "", line)
    return is_error(words) or states_failure(line) or bool(re.search(_UNEASY, words) or re.match(_KLOG_LEVEL, line))


def says_it_is_done(skip: str) -> bool:
    """Whether a skip gives that for its reason. It may have any other."""
    return re.search(r"(?i)already|duplicate|up.to.date", skip) is not None
