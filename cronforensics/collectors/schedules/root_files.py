"""The files of one root file system, by path. One that cannot be read becomes a gap."""

import re
from functools import cached_property

from cronforensics.model.facts import Gap
from cronforensics.sources.evidence import Evidence, EvidenceFile, add_gap, failure_text

# Every distribution ships these as root's and writable by nobody else.
_WITNESSES = ("etc/hostname", "etc/passwd", "etc/os-release", "etc/timezone", "etc/machine-id", "etc/localtime")
_FIRST_TO_TAKE_EMPTY_VALUES = {"debian": (13,), "raspbian": (13,), "ubuntu": (24, 10)}
_RUN_BY_PARTS = r"etc/cron\.(?:hourly|daily|weekly|monthly)/[^./]"
_SEVERAL = 3


class RootFiles:
    def __init__(self, evidence: Evidence, root: str):
        self.evidence = evidence
        self.by_path = {file.path: file for file in evidence.files_in(root)}
        self._by_folder: dict[str, list[EvidenceFile]] = {}
        for path in sorted(self.by_path):
            self._by_folder.setdefault(path.rpartition("/")[0], []).append(self.by_path[path])

    def inside(self, folder: str) -> list[EvidenceFile]:
        return self._by_folder.get(folder, [])

    def target(self, file: EvidenceFile) -> EvidenceFile | None:
        return file if file.link is None else self.evidence.resolve(file)

    def text(self, file: EvidenceFile) -> str | None:
        try:
            return file.text()
        except OSError as error:
            add_gap(self.evidence.gaps, Gap(file.source, failure_text(error)))
            return None

    @cached_property
    def keeps_owners(self) -> bool:
        """False for a copy that an ordinary user made, in which everything is that user's."""
        return any(file.uid == 0 for path, file in self.by_path.items() if path.startswith("etc/"))

    @cached_property
    def keeps_modes(self) -> bool:
        """False for a copy whose modes are those of the medium or of a loose umask, or that lost every execute bit."""
        scripts = [file for path, file in self.by_path.items() if re.match(_RUN_BY_PARTS, path) and file.link is None]
        if len(scripts) >= _SEVERAL and not any((file.mode or 0) & 0o111 for file in scripts):
            return False
        plain = [file for path in _WITNESSES if (file := self.by_path.get(path)) and file.link is None]
        return not any(file.mode is None or file.mode & 0o133 for file in plain)

    @cached_property
    def cron_refuses_empty_values(self) -> bool | None:
        """Debian's cron takes a bare `MAILTO=` since 3.0pl1-187. None where the system's release does not tell."""
        named = self.by_path.get("etc/os-release") or self.by_path.get("usr/lib/os-release")
        file = named and self.target(named)
        text = (self.text(file) or "") if file else ""
        fields = dict(re.findall(r"(?m)^\W?(ID|VERSION_ID)=\W?([\w.]+)", text))
        first_taking = _FIRST_TO_TAKE_EMPTY_VALUES.get(fields.get("ID", ""))
        version = tuple(map(int, re.findall(r"[0-9]{1,4}", fields.get("VERSION_ID", ""))))
        return version < first_taking if first_taking and version else None

    @cached_property
    def accounts(self) -> frozenset[str] | None:
        """Every user, where the root shows that no directory service adds more."""
        passwd, switch = (self.by_path.get(path) for path in ("etc/passwd", "etc/nsswitch.conf"))
        if not passwd or not switch:
            return None
        lookups = [row.split()[1:] for row in (self.text(switch) or "").split("\n") if row.startswith("passwd:")]
        if not lookups or set(lookups[0]) - {"files", "systemd"}:
            return None
        return frozenset(row.partition(":")[0] for row in (self.text(passwd) or "").split()) or None
