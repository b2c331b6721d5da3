"""Passwords that only the program gives away: after a short option, or as a certain operand."""

from collections.abc import Iterator
from typing import NamedTuple

from cronforensics.masking.values import QUOTE, THEN, Range, compiled, end_of, has_hint, rest_of_string, word_at


class _Program(NamedTuple):
    hints: tuple[str, ...]  # one of which is in the text, in lower case
    name: str
    lead: str  # what stands before the password; its group `open` is a quote that the password is inside


def _option(letters: str) -> str:
    return rf"-[{letters}]{THEN}?"


def _user_and(separator: str) -> str:
    return rf"""(?P<open>{QUOTE})?[^\s{separator}"']*+{separator}"""


def _operands(count: int) -> str:
    return rf"(?:[^\s-]\S*+ ++){{{count}}}"


_LOGINS = r"(?:docker|podman|buildah|skopeo|az|oc|cf|registry) login"
_PROGRAMS = (
    _Program(
        ("mysql", "maria", "backup"),
        r"mysql\w*|mariadb[\w-]*|(?:maria|xtra)backup|innobackupex",
        r"-p(?!r(?:int|une)|ath|erm)(?!\s)",
    ),
    _Program(("mysqladmin", "nmcli"), r"mysqladmin|nmcli", r"password ++"),
    _Program(("7z", "rar"), r"7z[arz]?|(?:un)?rar", r"-h?p(?!\s)"),
    _Program(
        ("mongo", "login", "sql", "cypher", "couchbase", "cbbackup", "rabbit", "ncftp", "dumper", "loader"),
        rf"mongo\w*|{_LOGINS}|cqlsh|hdbsql|cypher-shell|couchbase-cli|cbbackup\w*|rabbitmqadmin|ncftp\w*|my(?:dump|load)er",
        rf"(?!-pw\s){_option('p')}",
    ),
    _Program(("sshpass",), r"sshpass(?=(?: -v)?[\s\"',\\-]++p)", _option("p")),
    _Program(("-cli",), r"(?:redis|valkey|keydb)-cli", rf"(?:-a|(?i:auth|requirepass)){THEN}"),
    _Program(
        ("zip", "sql", "bcp", "ipmi", "mosquitto"),
        r"(?:un)?zip|sqlcmd|[iot]sql|bcp|ipmitool|mosquitto_\w+",
        _option("P"),
    ),
    _Program(("ldap",), r"ldap[a-z]+", _option("w")),
    _Program(("snmp",), r"(?:check_)?snmp[a-z]*", rf"-[cCAX]{THEN}"),
    _Program(("openssl",), r"openssl", rf"(?:-(?:[kK]|hmac){THEN}|pass:)"),
    _Program(("ssh-keygen",), r"ssh-keygen", _option("NP")),
    _Program(("swaks", "sendemail"), r"swaks|send[eE]mail", rf"-[ax]p{THEN}"),
    _Program(("runitor",), r"runitor", rf"--?uuid(?:=|{THEN})"),
    _Program(("curl",), r"curl", rf"(?:-[a-zA-Z]*[uU]{THEN}?|--(?:proxy-)?user(?:=|{THEN})){_user_and(':')}"),
    _Program(("etcdctl", "http"), r"etcdctl|https?(?= )", rf"(?:-a|--user)(?:=|{THEN}){_user_and(':')}"),
    _Program(("curl",), r"curl", rf"(?:-E|--(?:proxy-)?cert){THEN}{_user_and(':')}"),
    _Program(("transmission",), r"transmission-remote", rf"-n{THEN}{_user_and(':')}"),
    _Program(("crypt", "swift"), r"swift|ccrypt|cc(?:en|de)crypt|mcrypt", _option("Kk")),
    _Program(("ftp",), r"l?ftp", rf"user ++{_operands(1)}"),
    _Program(("lftp",), r"lftp", rf"-u ?{_user_and(',')}"),
    _Program(
        ("smb", "rpcclient", "net ", "winexe"), r"smb[a-z]+|rpcclient|net|winexe", rf"(?:-U ?|--user=){_user_and('%')}"
    ),
    _Program(("db2",), r"db2", r"(?i:using) ++"),
    _Program(("htpasswd",), r"htpasswd", rf"-[a-zA-Z]*b[a-zA-Z]* ++{_operands(2)}"),
    _Program(("rabbitmqctl",), r"rabbitmqctl", rf"(?:add_user|change_password|authenticate_user) ++{_operands(1)}"),
    _Program(("alias set", "host add"), r"mc", rf"(?:alias set|host add) ++{_operands(3)}"),
    _Program(("vault",), r"vault", r"(?:login|unseal) ++(?![\w.]++=)"),
)
_TAKES_NO_PASSWORD = (
    r"(?<![\w.-])(?:mkdir|cp|scp|ssh|sftp|rsync|tar|install|mktemp|ps|pgrep|lsof|nice|renice|ionice|chrt|taskset|logger"
    r"|journalctl|systemctl|systemd-\w+|timedatectl|loginctl|kubectl|compose|docker-compose|podman-compose|cargo|conda"
    r"|pytest|su|sudo|perl|node|nc|iptables|tsc|mysql\w*|mariadb[\w-]*|crond?|rake)"
    r"(?!\S)(?!.*\s\S*(?:bin/|opt/|\.(?:sh|py|pl|php|rb)\b))"  # and starts no other program
)
_NO_PASSWORD = (
    r"""[-<>|&;(]|["']?(?:[/.~${\[]|[\d:.,-]{1,21}(?:/\w+)?(?![^\s"')])|(?:prod|stag|dev|test|default)[a-z]*\b)"""
)
_GLANCE = 200
_REST_OF_COMMAND = r"""(?:'[^'\n]*+'|"[^"\n]*+"|\\\r?\n|\\.|,\s*+|\n[ \t]*+- |[^|;&\n])*+"""
_ALL_HINTS = tuple({hint for program in _PROGRAMS for hint in program.hints})  # most texts have none


def secrets(text: str, lower: str) -> Iterator[Range]:
    for program in _PROGRAMS if has_hint(lower, _ALL_HINTS) else ():
        if has_hint(lower, program.hints):
            yield from _passwords(text, program)
    if " -p " in lower:
        yield from _after_p(text)


def _after_p(text: str) -> Iterator[Range]:
    """So many programs take a password after -p that it is masked unless it is known to be something else."""
    done = 0
    while found := compiled(rf" -[pP] ++(?!{_NO_PASSWORD})").search(text, done):
        done = found.end()
        command = compiled(r"[;&|\n] ").split(text[max(found.start() - _GLANCE, 0) : found.start()])[-1]
        if not compiled(_TAKES_NO_PASSWORD).search(command):
            start, done = word_at(text, done)
            yield start, done


def _passwords(text: str, program: _Program) -> Iterator[Range]:
    name = compiled(rf"(?<![\w.-])(?:{program.name})(?![\w/-])")
    lead = compiled(rf"""(?<![^\s"']){program.lead}(?!-)""")
    done = command_end = 0
    while called := name.search(text, done):
        if called.start() >= command_end:  # a quoted script may call it several times
            command_end = end_of(_REST_OF_COMMAND, text, called.end())
        done = command_end
        if found := lead.search(text, called.end(), command_end):
            opened = found.groupdict().get("open")
            start, done = rest_of_string(text, found.end(), opened) if opened else word_at(text, found.end())
            yield start, done
