"""What the English words of a line say of a run: that it starts, ends, is turned away, or is only spoken of."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from cronforensics.collectors.logs.entry import EventKind

# Pieces of the words below, in the spellings that programs use. A line without one says nothing.
VERB_NEEDLES = (
    *("tart", "TART", "egin", "EGIN", "unning", "xecut", "erform", "aunch", "ired", "rigger", "nvok", "rocess"),
    *("ctive", "inish", "INISH", "omplete", "OMPLETE", "done", "Done", "DONE", "ucce", "UCCE", "nded", "END "),
    *("fail", "Fail", "FAIL", "bort", "rash", "kipp", "lready", "ueue", "Sending", "ublish", "ispatch", "etry"),
    *("talled", "eceived", "still", "missed", "raised", "andl", "egan", "egun", "xited", "ommenc", "iring"),
    *("icking", "isabled", "aused", "esumed"),
)
_VERBS = {
    EventKind.START: "start starting started starts begin begins began begun beginning running executing performing "
    "launching launched fired triggered invoking invoked processing active handling commencing firing kicking",
    EventKind.SUCCEEDED: "succeeded success successful successfully completed complete done performed executed "
    "processed handled",
    EventKind.FINISHED: "finished finish ended end exited",
    EventKind.FAILED: "failed fail failure aborted crashed errored raised threw",
    EventKind.SKIPPED: "skipping skipped",
    EventKind.SENT: "enqueued enqueuing enqueueing queued queueing queuing published dispatched dispatching sent "
    "scheduling deferred deferring submitted submitting",
    EventKind.RECEIVED: "received",
    EventKind.RETRY: "retry retrying",
    EventKind.REQUEUED: "requeued requeuing requeueing redelivered",
    EventKind.STALLED: "stalled",
    EventKind.PAUSED: "paused pausing suspended disabled",
    EventKind.RESUMED: "resumed resuming unpaused",
}
KIND_OF_VERB = {verb: kind for kind, verbs in _VERBS.items() for verb in verbs.split()}
GOOD_ENDS = (EventKind.SUCCEEDED, EventKind.FINISHED)
ENDS = (*GOOD_ENDS, EventKind.FAILED)

_NOUNS = {"job", "task", "run", "command", "cronjob", "cron", "script", "execution", "message", "batch", "actor"}
_NOUNS |= {"invocation"}
_FILLERS = _NOUNS | {"the", "of", "a", "is", "has", "was", "been", "now", "all", "ran", "off", "up", "manual"}
_FILLERS |= {"scheduled", "nightly", "manually", "recurring", "periodic"}
_AFTER_A_VERB = {"at", "for", "with", "on", "in", "by", "after", "from", "as", "to", "successfully", "attempt", "pid"}
_BREAKS = ("", ";", ",", "(")
_TOKEN = r"[A-Za-z][\w./:-]*\w|[A-Za-z]|\d[\w.:-]*|[;,(]"

_NOT_NOW = r"\b(?:next|will|would|last|not|never|cannot|can't|status|health\w*|freshness|GET|POST|registered|if)\b"
_ONLY_SPOKEN_OF = (
    r"\b(?:next|will|upcoming|health\w*|heartbeat|GET|POST|PUT|regist\w+|(?:re)?scheduled (?:for|to|with)|sleeping"
    r"|(?:add|load|creat|configur|initiali[sz]|discover)(?:ed|ing)\b(?! \d)|waiting|not (?:yet )?due)\b"
)
# `failed: false` and `3 failed` count things, and do not say how the run ended.
_TALLIES = (
    r"(?i)\b(?:failed|skipped|errors?|failures?)[\"']?: ?(?:false|none|null|nil|\d+)\b"
    r"|(?:, |with |\()\d+ (?:failed|skipped|errors?)\b"
)
_BEFORE_AN_OUTCOME = r"\bstat(?:us|e)(?::| ->| changed to) ?(?=[\"']?(?:succe|fail|complete|done|finished))"
_FAILED_TO_RUN = r"(?i)failed to (?:run|execute|start|complete|finish)\b"
_OTHER_WORDS_FOR_FAILED = (
    r"(?<!\S)(?P<subject>\S+) (?:was |got |has been )?"
    r"(?:timed out|killed|interrupted|terminated (?:unexpectedly|abnormally)|did not (?:complete|finish|succeed)\b.*)",
    r"\b(?:[Ee]rror|[Ee]xception) (?:occurred )?(?:while |when )?(?:running|executing) (?:job |task )?(?P<subject>\S+)",
)
_DROPS = r"(?:skip|drop|discard|ignor|not (?:run|execut|start))"
_NO_WORK = (
    r"\b(?:nothing (?:to|new|changed)|no (?:new|pending|changes?|updates?|work|\w+s to \w+)"
    r"|unchanged|not changed|up.to.date|(?:queue|list) (?:is )?empty)\b"
)
_TOO_OLD = r"(?:older than|too (?:late|old)|expired|past (?:its|the) deadline)"

# Whole phrases, which say more than their verbs. The first that is found counts.
_PHRASES = (
    (
        EventKind.OVERLAPPED,
        r"(?:already|still) (?:running|in progress|active|going|executing|being)|(?:is|'s) locked|locked by"
        r"|lock ?file\b.{0,80} exists|\bnot (?:the )?leader\b"
        r"|previous (?:run|instance|execution|invocation|job|task)|another (?:instance|process|run|node|worker)"
        r"|lock (?:is )?(?:already )?(?:held|busy|taken|exists|not acquired)|overlap(?:ping|s)?\b.*(?:skip|prevent)"
        r"|(?:not|n't|unable to|failed to) (?:acquire|get|obtain|take) (?:\w+ )?lock|skip.*overlap",
    ),
    (EventKind.MAYBE_START, r"\b(?:acquired|obtained|got) (?:\w+ )?lock\b|\block (?:acquired|obtained|will be held)"),
    (EventKind.SENT, r"\bcreat(?:ed|ing) (?:a |new )+(?:task|job|run)\b.*schedul"),
    (EventKind.SKIPPED, r"already (?:r[au]n|sent|done|processed|completed|executed|finished)"),
    (EventKind.SUCCEEDED, rf"skip.*{_NO_WORK}|{_NO_WORK}.*skip"),
    (
        EventKind.DISCARDED,
        rf"{_DROPS}\w*\b(?! \d+ ).*{_TOO_OLD}|{_TOO_OLD}.*{_DROPS}|(?:job|task|message)\b.* expired$",
    ),
    (EventKind.PAUSED, rf"{_DROPS}.*\b(?:paused|disabled|suspended)\b|\b(?:paused|disabled|suspended)\b.*{_DROPS}"),
    (
        EventKind.RETRY,
        r"\b(?:will (?:be )?retr(?:y|ied)|retry(?:ing)? (?:\S+ ){0,3}(?:in|after|at) \d|to retry\b|for retry)"
        r"|\bfailed\W+retrying\b",
    ),
    (
        EventKind.MISFIRED,
        r"\bmisfired?\b|\bmissed (?:its|the|a|scheduled|run|execution|schedule|deadline)\b|\bwas missed\b",
    ),
)
# Pieces of the other words that those phrases, and the signs of an error, rest on.
_TELLING = (
    "|".join(sorted({needle.lower().strip() for needle in VERB_NEEDLES} | set(KIND_OF_VERB)))
    + r"|lock|another|previous|overlap|leader|expired|older|late$|deadline|misfire|timed|kill|interrupt"
    r"|terminat|manu|hand$|err|fatal|critical|severe|exception|traceback|panic|uncaught|true|^not$"
)


class Reading(NamedTuple):
    kind: EventKind | None
    name: str  # of the job, if the line gives one


class _Neighbour(NamedTuple):
    """The nearest word to a verb that is more than filler."""

    word: str
    is_called_a_job: bool  # a word such as `job` stands beside it


def may_tell_of_a_run(word: str) -> bool:
    """Whether it might do so in some sentence. Most words never do."""
    return re.search(_TELLING, word.lower()) is not None


@lru_cache(maxsize=4096)
def read_verbs(text: str, name: str, is_job: Callable[[str], bool]) -> Reading:
    """`name` is the job's, where a field gives it. `is_job` picks out the names that were asked for."""
    text = re.sub(f"{_TALLIES}|{_BEFORE_AN_OUTCOME}", " ; ", text)
    text = _with_failures_put_plainly(text, is_job)
    tokens = [part for token in re.findall(_TOKEN, text) for part in _split_off_verb(token)]
    spellings = [*filter(is_job, tokens)]  # a line may name the job twice: as its logger, and in its message
    name = name or min(spellings, key=len, default="")
    tokens = [name if token in spellings and is_job(name) else token for token in tokens]
    for kind, pattern in _PHRASES:
        if re.search(pattern, text, re.IGNORECASE):
            return Reading(kind, name)
    reading = _by_first_verb(text, tokens, name)
    if reading.kind is None and re.search(_ONLY_SPOKEN_OF, text, re.IGNORECASE):
        return Reading(EventKind.MENTIONED, "")
    return reading


def _with_failures_put_plainly(text: str, is_job: Callable[[str], bool]) -> str:
    """Only where they befall the job, and not one of its requests."""
    for pattern in _OTHER_WORDS_FOR_FAILED:
        found = re.search(pattern, text)
        subject = found["subject"].strip("'\"`:,") if found else ""
        if found and (is_job(subject) or subject.lower() in _NOUNS):
            return f"{text[: found.start()]}{found['subject'].rstrip(':')} failed{text[found.end() :]}"
    return text


def _split_off_verb(token: str) -> Sequence[str]:
    """As in `INFO:jobs:Begin` and `job.started`."""
    found = re.fullmatch(r"(.+)[:.](\w+)", token)
    return found.groups() if found and found[2].lower() in KIND_OF_VERB else (token,)


def _by_first_verb(text: str, tokens: list[str], name: str) -> Reading:
    """The first verb that is about a job decides. One that may be about something else gives a weaker reading."""
    weak: EventKind | None = None
    for at, verb in enumerate(tokens):
        kind = KIND_OF_VERB.get(verb.lower())
        if kind is None:
            continue
        if re.search(_NOT_NOW, " ".join(tokens[: at + 2]), re.IGNORECASE):
            return Reading(EventKind.MENTIONED, "")
        before, after = _neighbour(tokens[:at][::-1]), _neighbour(tokens[at + 1 :])
        if kind is EventKind.FAILED and after.word == "to" and not re.search(_FAILED_TO_RUN, text):
            return Reading(EventKind.TROUBLE, name)  # one step failed, which need not end the run
        gives_a_reason = kind is EventKind.FAILED and f"{verb}: " in text and not _is_identifier(after.word)
        has_no_object = after.word in _BREAKS or after.word.lower() in _AFTER_A_VERB or gives_a_reason
        subject = _subject(before, after, name, has_no_object=has_no_object)
        if subject is not None:
            return Reading(kind, subject)
        if kind is EventKind.START and verb.lower().startswith(("start", "begin")):
            weak = EventKind.MAYBE_START
        elif kind in ENDS and has_no_object:
            weak = weak or kind
    return Reading(weak, name)


def _subject(before: _Neighbour, after: _Neighbour, name: str, *, has_no_object: bool) -> str | None:
    """The job that a verb is about: empty if the line leaves it unnamed, and None if it is about no job."""
    if name and (after.word == name or (after.is_called_a_job and after.word[:1].isdigit())):
        return name
    if has_no_object and (before.word in ("", ";", name) or _is_prefix(before.word, name)):
        return name
    if name:
        return name if has_no_object and before.is_called_a_job else None
    other = before if has_no_object else after
    looks_like_a_job = other.is_called_a_job or _is_identifier(other.word)
    return other.word if looks_like_a_job and other.word[:1].isalpha() else None


def _neighbour(tokens: list[str]) -> _Neighbour:
    for at, token in enumerate(tokens):
        if token.lower() not in _FILLERS:
            beside = {word.lower() for word in tokens[: at + 2]}
            return _Neighbour(token, not beside.isdisjoint(_NOUNS))
    return _Neighbour("", False)


def _is_identifier(token: str) -> bool:
    return bool(re.fullmatch(r"[\w.]*[a-z](?:[-_:][a-z]|[A-Z]|::)[\w.:-]*", token))


def _is_prefix(token: str, name: str) -> bool:
    """Whether the word before a verb belongs to the line's prefix: a pid, a logger or a thread."""
    if not token[0].isalpha():
        return True
    return bool(name) and ("." in token or "/" in token or token in ("main", "scheduler"))
