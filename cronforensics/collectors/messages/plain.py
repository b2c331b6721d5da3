"""What a line in an unknown format says, going by its words and fields. Its rhythm may yet overrule that."""

import re
from collections.abc import Callable, Mapping

from cronforensics.collectors.logs.application import first_of, json_fields
from cronforensics.collectors.logs.entry import EventKind, LogEvent, Stamp
from cronforensics.collectors.messages.lengths import LENGTH, seconds_in
from cronforensics.collectors.messages.outcomes import SHOWN_TO_FAIL, picks_by_status, states_failure
from cronforensics.collectors.messages.verbs import ENDS, KIND_OF_VERB, read_verbs

Fields = Mapping[str, str]

_NAME_KEYS = ("job", "jobname", "task", "taskname", "class", "jobclass", "cronjob", "command", "cmd", "function")
_ID_KEYS = ("messageid", "msgid", "jid", "jobid", "taskid", "runid", "executionid")
_TRIGGER_KEYS = ("trigger", "triggeredby", "triggertype", "source", "reason", "origin")
_STATE_KEYS = ("event", "status", "state", "action", "phase")
_LEVEL_KEYS = ("level", "levelname", "severity", "loglevel", "lvl", "l")
_DELIVERY_KEYS = ("approximatereceivecount", "receivecount", "deliverycount", "deliveryattempt", "attemptsstarted")
_SUCCESS_KEYS = ("ok", "success", "succeeded", "successful")
_EXIT_KEYS = ("exitcode", "exitstatus", "returncode", "rc")
_OUTCOME_KEYS = ("status", "state", "result", "outcome")
_BAD_OUTCOMES = ("error", "fail", "failed", "failure", "timeout")
_LENGTH_KEYS = ("duration", "elapsed", "seconds", "took")

_MAX_TEXT = 600
_LEVEL = (
    r"\b(?:INFO|WARN(?:ING)?|ERROR|DEBUG|NOTICE|TRACE|LOG|CRITICAL|INF|WRN|ERR|SEVERE)\b|\[(?:info|warn|error|debug)\]"
)
_NO_PROSE = re.compile(rf'(?<![\w.-])[\w.-]++=(?:"[^"]*"|\S*)|\{{.*?\}}+|{_LEVEL}')
_MAILBOX = r"(?<![\w.+-])([\w.+-]++)@[\w-]++\.(?!service|timer)[\w.-]++"
_NUMBERS = re.compile(r"(?<![\w.:/-])(?:[\da-f]{8}[\da-f-]*+|\d[\d.:-]*+)")
_ERROR = re.compile(
    r"\b(?:ERROR|ERR|FATAL|CRITICAL|SEVERE|Traceback|[A-Z]\w*(?:Error|Exception)|[Uu]nhandled|[Uu]ncaught)\b"
    r"|\[error\]|\b[Ee]rror(?:: (?!none|null|nil)| (?:in|while|running|executing|occurred)\b)|\bpanic:"
)
_CRON_EXPRESSION = re.compile(r"[\d*] +[\d*/,-]+ +[*?] +[\d*?]|\* +\* +\*")
_ERROR_LEVELS = ("error", "err", "fatal", "critical", "severe", "50", "60")
_ID = re.compile(
    r"(?i:\b(?:message|msg|job|task)(?:[ _-]?id)?[:=]? #?([\da-f][\da-f-]{11,})\b)"
    r"|\[([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\]"
)
_REPEAT_ID = r"repeat:(.+):(\d{10})\d{3}"  # BullMQ's, which holds the name and the slot
_TOOK = re.compile(rf"(?:\b(?:in|took|after|[Dd]uration|[Ee]lapsed|lasted):? \"?|[(,] ?(?={LENGTH}[,)]))({LENGTH})")
_ATTEMPT = re.compile(
    r"(?i)\b(attempts?|try|tries|retry|retries)(?:[ _]?(?:number|count|no))?[\"']?[ :=#]{1,3}"
    r"(\d{1,3})\b(?![.:]\d| ?m?s)"
)
_BY_HAND = re.compile(r"(?i)\bmanu(?:al(?:ly)?|ell)\b|\bby (?:user|admin|operator|hand)\b|\bad.?hoc\b|\bon.demand\b")
_MADE_UP = re.compile(
    r"(?i)\b(?:catch(?:ing)?[ -]?up|backfill(?:ing|ed)?|past due|overdue (?:run|job|task))\b(?![\"']?[:=] ?[fF])"
)

# These verbs have everyday meanings too, so they count only for a message with an id.
_OF_A_MESSAGE = (EventKind.RECEIVED, EventKind.REQUEUED, EventKind.STALLED)
_QUEUES = re.compile(r"(?i)queu|schedul|defer|dispatch|submit")
_WEAK = (None, EventKind.MENTIONED, EventKind.MAYBE_START)
_MAY_OPEN = (EventKind.START, EventKind.MAYBE_START, EventKind.MENTIONED)


def read_plain(message: str, fields: Fields | None, is_job: Callable[[str], bool]) -> LogEvent | None:
    """`is_job` picks out names that were asked for. `LogEvent.name` stays empty where the line names no job."""
    fields = _with_context(message, fields or {})
    message = message[:_MAX_TEXT] or fields.get("mt", "")
    message_id = first_of(fields, _ID_KEYS) or _id_in(message)
    name, slot = first_of(fields, _NAME_KEYS), None
    if repeat := re.fullmatch(_REPEAT_ID, message_id):
        name, slot = name or repeat[1], Stamp(float(repeat[2]), 0)

    is_a_selection = picks_by_status(message)
    prose = _prose(message, "" if is_a_selection else first_of(fields, _STATE_KEYS), is_job)
    kind, name = read_verbs(prose, name, is_job)
    if not message_id and (kind in _OF_A_MESSAGE or (kind is EventKind.SENT and not _QUEUES.search(prose))):
        kind = None
    may_be_a_listing = (kind in _WEAK or kind is EventKind.SENT) and not message_id
    if may_be_a_listing and "*" in message and _CRON_EXPRESSION.search(message):
        kind = EventKind.MENTIONED
    elif kind in _WEAK and is_error(message, fields):
        kind = EventKind.TROUBLE
    may_have_failed = kind in ENDS or (kind in (None, *_MAY_OPEN) and not is_a_selection)
    has_failed = may_have_failed and (_fields_tell_of_failure(fields) or states_failure(message))
    detail = SHOWN_TO_FAIL if has_failed and kind not in ENDS else ""
    if has_failed and kind not in _MAY_OPEN:
        kind = EventKind.FAILED
    by_hand = bool(_BY_HAND.search(f"{prose} {first_of(fields, _TRIGGER_KEYS)}"))
    if kind is None and not by_hand:
        return None
    return LogEvent(
        _by_status(message) if kind is EventKind.FINISHED else kind or EventKind.MENTIONED,
        name,
        message_id,
        detail=detail,
        value=_length(message, fields) if kind in ENDS else None,
        slot=slot,
        delivery=_delivery(fields),
        attempt=attempt_in(message, fields),
        by_hand=by_hand,
        made_up=kind is EventKind.START and bool(_MADE_UP.search(prose.replace(name, "") if name else prose)),
        is_guess=True,
    )


def is_no_job(token: str) -> bool:
    """For `read_plain`, where no name is asked for."""
    return False


def is_error(message: str, fields: Fields | None = None) -> bool:
    """By its level or its words."""
    return bool(_ERROR.search(message)) or first_of(fields or {}, _LEVEL_KEYS).lower() in _ERROR_LEVELS


def attempt_in(message: str, fields: Fields | None = None) -> int:
    """The number that the line gives its attempt, where a first retry is the second attempt. 0 if it gives none."""
    pairs = [f"{key}={value}" for key, value in (fields or {}).items() if key.startswith(("attempt", "try", "retr"))]
    text = " ".join([message, *pairs])
    found = _ATTEMPT.search(text) if re.search("attempt|tr[yi]", text.lower()) else None  # which is far quicker
    if found is None:
        return 0
    return int(found[2]) + found[1].lower().startswith("retr")


def _with_context(message: str, fields: Fields) -> Fields:
    """zap and Monolog append their fields to the message, as JSON."""
    if message.endswith(("}", "},")) and '{"' in message:
        return {**(json_fields(message[message.index('{"') :]) or {}), **fields}
    return fields


def _prose(message: str, state: str, is_job: Callable[[str], bool]) -> str:
    """The words of a line, with `;` for each field and level, and `0` for each number, so that lines repeat."""
    text = re.sub(r'\b(?:msg|message)=(?:"([^"]*)"|(\S*))', r" ; \1\2 ; ", message) if "=" in message else message
    text = _NO_PROSE.sub(" ; ", text).strip()
    if "@" in text:
        text = re.sub(_MAILBOX, lambda found: found[0] if is_job(found[0]) or is_job(found[1]) else "someone", text)
    text = _NUMBERS.sub(lambda number: number[0] if is_job(number[0]) else "0", text)
    if state.lower() in KIND_OF_VERB:
        text = f"{state} ; {text}"
    if text in ("", ";") or re.fullmatch(r"[a-z]+(?:[._][a-z]+)+", text):
        text = re.sub(r"[._]", " ", f"{text} {state}")  # as in job.started
    return re.sub(r"(?:\w+\\)+", "", text) if "\\" in text else text  # a PHP namespace


def _id_in(message: str) -> str:
    found = _ID.search(message)
    return (found[1] or found[2]) if found else ""


def _fields_tell_of_failure(fields: Fields) -> bool:
    exit_status = first_of(fields, _EXIT_KEYS)
    return (
        first_of(fields, _SUCCESS_KEYS).lower() == "false"
        or (exit_status.isdecimal() and int(exit_status) != 0)
        or any(fields.get(key, "").lower() in _BAD_OUTCOMES for key in _OUTCOME_KEYS)
    )


def _by_status(message: str) -> EventKind:
    """How a run ended whose line says only that it did."""
    if re.search(
        r"(?i)\bfailed\W{1,3}true|with (?:an )?(?:error|exception|failure)\b|stat(?:e|us)\W+(?:fail|error)", message
    ):
        return EventKind.FAILED
    if re.search(r"(?i)\bstat(?:e|us)\W+(?:success|ok\b)", message):
        return EventKind.SUCCEEDED
    status = re.search(r"\b(?:status|code|rc)[ =:]+(\d+)\b", message)
    if status is None:
        return EventKind.FINISHED
    return EventKind.SUCCEEDED if status[1] in ("0", "200") else EventKind.FAILED


def _delivery(fields: Fields) -> int:
    count = first_of(fields, _DELIVERY_KEYS)
    if count.isdecimal():
        return int(count)
    return 2 if fields.get("redelivered", "").lower() == "true" else 0


def _length(message: str, fields: Fields) -> float | None:
    for key, value in fields.items():
        if key.startswith(_LENGTH_KEYS) and re.fullmatch(rf"{LENGTH}|\d+(?:\.\d+)?", value):
            in_milliseconds = key.endswith(("ms", "millis")) and value[-1].isdigit()
            return seconds_in(f"{value}ms" if in_milliseconds else value)
    found = _TOOK.search(message)
    return seconds_in(found[1]) if found else None
