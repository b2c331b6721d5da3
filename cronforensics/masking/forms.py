"""Secrets that their surroundings give away, even where they are plain words: in URLs, headers, SQL and pipes."""

from collections.abc import Iterator
from typing import NamedTuple

from cronforensics.masking.values import QUOTE, Range, compiled, has_hint, word_at


class _Form(NamedTuple):
    hints: tuple[str, ...]  # one of which is in the text, in lower case
    pattern: str  # its group is the secret; without one, the word after it is


_PATH = r"((?:[\w@:+=~%-]|/(?=\w))++)"
_READS_A_PASSWORD = (
    r"(?:sudo -S|su\b|kinit|(?:sudo )?(?:/\w++/)*+(?:chpasswd|passwd|smbpasswd|cryptsetup|openconnect)"
    r"|[^|\n]{0,200}?(?:--pass\w*-(?:stdin|fd)|--with-token|pass(?:in)? stdin))"
)
_STATE_OF_A_PASSWORD = r"(?:\w+ed|\w+ing|not?|an?|too|the|empty|wrong|in\w+|valid|set|null|due|about|old|still|now)\b"
_LABELS = r"(?i:mailto|from|to|cc|user|email|unit|host|worker|node|job|task|name|sip)"  # before an address
_KEY_PREFIXES = ("ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "k_live_", "k_test_", "xox", "akia")

_LOGIN = rf"""(?<![\w.:-])(?!{_LABELS}:)[A-Za-z][\w.-]*+:(?!//)([^\s:/@"']{{3,80}}+)@(?!sha\d)[A-Za-z\d]"""

_FORMS = (
    # Logins
    _Form(("://",), r"""://[^\s:/"']*+:(?!\d++(?:[/?,]|\s|$))((?:(?!://)[^\s"'@])++(?:@[^\s"'@:?,]*+(?=@))*+)@"""),
    _Form(("://",), r"://([\w-]{20,}+)@"),
    _Form(("u=", "/u:"), r"""(?<![\w-])(?:u|user|login)[=:][^\s,&]{1,80}+(?:[,&]p=| /p:)([^\s,&"')]++)"""),
    _Form(("credentials ",), r"""(?i)credentials [\w.@-]++:([^\s"')]++)"""),
    _Form(("@tcp(", "@unix("), r"(?<![\w.-])[\w.-]++:([^\s:]{1,200}?)@(?:tcp|unix)\("),
    _Form(
        ("sqlplus", "expdp", "impdp", "rman", "sqlldr", "userid", "jdbc:oracle", "exp ", "imp "),
        r"""(?:\b(?:sqlplus|(?:exp|imp)(?:dp)?|sqlldr|target|catalog)(?: -\w++)*+ |userid=|:thin:)"""
        r"""\\?["']?\w++/(?:\\?")?([^\s@)"'\\]++)""",
    ),
    _Form(("user",), r"""\buser(?:name)?=[\w.\\/-]++\\?%(?![\dA-F]{2})([^\s,"']++)"""),  # of a CIFS mount
    # Headers
    _Form(
        ("authorization",),
        r"""(?i)authorization\\?["']?(?:[:=]| =>) ?\[?\\?["']?(?:[a-z-]{3,12}\\? )?+(?:token=\\?"?)?([^\s"'\\)]++)""",
    ),
    _Form(("bearer",), r"(?i)\bbearer[ =](?=[\w.~+/-]{0,40}[\d_.-]\w|\w{16})([\w.~+/=-]{6,}+)"),
    _Form(("cookie",), r"""(?i)cookie\\?["']?(?:[:=] ?| (?=\S{1,80}=))\\?["']?((?:; (?=\S+=)|[^\s"'\\)])++)"""),
    _Form(("curl",), r"""\s-b \\?["']?(?=[\w.-]++=)((?:; (?=\S+=)|[^\s"'\\)])++)"""),
    # Statements and settings without a sign
    _Form(("identified",), r"(?i)\bidentified (?:with \w++ )?by (?:password )?"),
    _Form(("password", "securestring"), rf"(?i)(?:\bpassword |password\(|securestring )(?={QUOTE}\w)"),
    _Form(("pass",), r"(?i)\b(?:(?:with|using|login \S{1,80}) password|requirepass) (?!(?:for|auth\w*|from)\b)"),
    _Form(("password ",), rf"(?i)\bpassword (?:is|was|(?:set|changed|reset) to):? (?!{_STATE_OF_A_PASSWORD})"),
    _Form(("pass ",), r"> PASS "),  # FTP, as curl -v shows it
    _Form(("--from-literal",), r"""--from-literal[ =]["']?[\w.-]++="""),
    _Form(("password>", "token>", "secret>"), r"(?i)<\w{0,40}?(?:password|token|secret)>([^<\s][^<\n]*+)"),
    _Form((" set ",), r"(?i) set [\w.:/-]{0,80}?(?:password|secret|token|access_key|api[_-]?key) ++"),
    # Input
    _Form(
        ("echo", "printf"),
        r"""\b(?:echo|printf)(?: -[ne]++| ["']?\\?%s\S{0,4})? """
        rf"(?=(?:[^|\n]|\|(?=\S)){{1,200}}?\| ?{_READS_A_PASSWORD})",
    ),
    _Form(("echo",), r"""(?i)pass\w{0,10}?[-_]?(?:command|cmd|eval)[ =]["']?echo |-file[ =]<\(echo """),
    _Form(("assword",), r"""(?s)assword.{0,20}?\bsend (?:-- )?\\?["']?([^\s"'\\]++)"""),  # expect(1)
    _Form(("%",), r"(?:sudo -S|kinit|chpasswd|--pass\w*-(?:stdin|fd))\b[^%\n]{0,200}(?<![\\+])%([^\r\n)]++)"),  # cron's
    _Form(("<<<",), r"<<< ?"),
    # Pings and webhooks, whose address is the secret
    _Form(("hc-ping.com", "hchk.io", "nosnch.in"), r"(?i)(?:hc-ping\.com|hchk\.io|nosnch\.in)/([\w-]++)"),
    _Form(("cronitor",), r"(?:cronitor\.(?:link|io)/(?:p/|ping/)?+|cronitor exec (?:--[\w-]++ )*+)(\w[\w-]*+)"),
    _Form(
        ("uptimerobot", "ohdear", "cronhub", "ntfy.sh"),
        r"(?:heartbeat\.uptimerobot\.com|ping\.ohdear\.app|cronhub\.io/\w++|ntfy\.sh)/([\w-]++)",
    ),
    _Form(
        ("/ping/", "/heartbeat", "/push/", "/check_in/", "/token/", "/key/", "/secret/"),
        r"/(?:ping|heartbeats?|api/push|check_in|token|key|secret)/(?=[a-z_-]{0,40}[A-Z\d]|\w{12})([\w-]{6,}+)",
    ),
    _Form(("hook",), rf"(?:hooks\.slack\.com/\w++|/api/webhooks|/webhookb2|office\.com/webhook|/hooks/catch)/{_PATH}"),
    _Form(("/bot",), r"/bot(\d++:[\w-]{20,}+)"),
    # Keys
    _Form(
        _KEY_PREFIXES,
        r"(?<![\w-])((?:gh[posur]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|AKIA)[\w-]{10,}+)",
    ),
    _Form(("'", '"'), r"""["']([a-z]{4} [a-z]{4} [a-z]{4} [a-z]{4})["']"""),  # an app password
    _Form(("eyj",), r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)"),
    _Form(
        ("private key",),
        r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\++n?)*+((?:(?!\s*+(?:\\++n?\s*+)?-----)(?:[\w+/=:,-]|\\++|\s++))++)",
    ),
    _Form(("$",), r"(?<![\w$])(\$(?:[156y]|2[aby]|apr1|argon2\w{1,2})\$[\w./$=,+]{12,}+)"),  # a password's hash
    _Form(("masked-",), r"(masked-[0-9a-f]{12}(?:\\?%masked-[0-9a-f]{12})*+)"),  # a bundle's pseudonym
    # A wrapper that passes MySQL's options on: `-pX` beside `-uUSER`, or where X is plainly no list of flags.
    _Form(
        (" -u", " --user"),
        r"""\s(?:-[uU] ?|--user(?:name)?[ =])[\w.@-]++ -[pP](?!r(?:int|une)|ath|erm|w\s|as\w*\s)"""
        r""" ?+(?![$/-]|\d{1,5}\b|["']?\s)""",
    ),
    _Form(("-p'", '-p"'), r"""(?<!\S)-p(?=["'][^\s,\]"'])"""),
    _Form(
        ("-p",),
        r"""(?<![^\s"'])-p(?!rint|bkdf|kcs)"""
        r"""(?=["']?[\w!@#%^*+]{0,40}?(?:[A-Za-z][\d!@#%^*]|\d[A-Za-z]|[A-Z]{6}|[A-Z][a-z]{4}))(?=\S{6})""",
    ),
)
_ALL_HINTS = tuple({hint for form in _FORMS for hint in form.hints})  # most texts have none


def secrets(text: str, lower: str) -> Iterator[Range]:
    for form in _FORMS if has_hint(lower, _ALL_HINTS) else ():
        if not has_hint(lower, form.hints):
            continue
        done = 0
        while found := compiled(form.pattern).search(text, done):
            secret = found.span(1) if found.lastindex else word_at(text, found.end())
            done = max(found.end(), secret[1])
            yield secret


def likely_secrets(text: str) -> Iterator[Range]:
    """The middle of `user:password@host` without a scheme, which may as well be `module:task@queue`."""
    if "@" in text:
        yield from (found.span(1) for found in compiled(_LOGIN).finditer(text))
