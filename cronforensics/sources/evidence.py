"""The one read-only interface under all collectors."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from posixpath import dirname, join, normpath
from typing import Any, BinaryIO, NamedTuple, Protocol, TypeVar

from cronforensics.model.facts import Gap
from cronforensics.model.instants import Instant, Span
from cronforensics.sources.activity import ACTIVITY
from cronforensics.sources.limits import DOCUMENT_BYTES, KB, LINK_HOPS, size_text

NUL_BYTES = "it holds NUL bytes, as after a power cut; lines may be lost there"
_PIECE_BYTES = 64 * KB
Seen = TypeVar("Seen")


class Line(NamedTuple):
    number: int
    offset: int  # of its first byte, after decompression
    text: str  # without its line ending
    hit: bool  # it holds a needle; other lines are landmarks, read for their stamps


class JournalEntry(NamedTuple):
    realtime: Instant
    monotonic: float
    boot: str
    host: str
    identifier: str
    pid: str
    unit: str  # the unit that it is about (UNIT, USER_UNIT), else the one that wrote it
    message: str
    line: int | None = None  # in saved output


@dataclass(eq=False)
class EvidenceFile:
    """A file or link. A link is empty: `Evidence.resolve` gives its target.

    `open` and `text` raise OSError on a file that cannot be read. The other methods give what can be read and add
    a gap for the rest.
    """

    source: str  # its path inside the evidence, as findings cite it
    root: str | None  # the root file system that it belongs to; None for a loose file
    path: str  # inside that root, as in `etc/crontab`; for a loose file, its source
    size: int = 0
    mode: int | None = None  # permission bits; None where the source does not keep them
    uid: int | None = None
    owner: str = ""
    mtime: Instant | None = None
    link: str | None = None
    gaps: list[Gap] = field(default_factory=list, repr=False)  # its evidence's own list
    disk_path: str | None = None  # on this machine
    is_live: bool = False  # read on its own host at `Evidence.read_at`, so that a quiet log reaches up to then
    is_partial: bool = False  # after a sweep: lines may be absent anywhere in it, so its silence proves nothing

    def open(self) -> BinaryIO:
        """Its bytes, decompressed."""
        raise NotImplementedError

    def head(self) -> bytes:
        """Its first few kilobytes, decompressed, by which its kind is recognised."""
        raise NotImplementedError

    def text(self) -> str:
        """All of it, with line endings and any BOM as they are. Refuses a file past the limit for documents."""
        data = bytearray()
        with self.open() as stream:  # piece by piece, since one read would set aside memory for the whole limit
            while len(data) <= DOCUMENT_BYTES and (piece := stream.read(_PIECE_BYTES)):
                data += piece
        if len(data) > DOCUMENT_BYTES:
            raise OSError(f"it is larger than {size_text(DOCUMENT_BYTES)}, the limit for a file that is read whole")
        return data.decode(errors="replace")

    def sweep(self, needles: Sequence[str] | None) -> Iterator[Line]:
        """In file order: each line that holds a needle, and landmarks. None makes every line a hit.

        Landmarks are the first and last lines and an even sample between; in a small file, every line.
        """
        raise NotImplementedError

    def prefetch(self, needles: Sequence[str] | None) -> None:
        """Starts the work of a later `sweep` for the same needles, where that saves time."""

    def between(self, start: int, end: int) -> Iterator[Line]:
        """The closer look: the lines that begin at `start` or later, and before `end`.

        `start` is 0 or the offset of a line that was given before.
        """
        raise NotImplementedError

    def journal(self, identifiers: Sequence[str], units: Sequence[str], words: Sequence[str]) -> Iterator[JournalEntry]:
        """A binary journal file's entries in the order written: those of these programs or units, those whose
        message holds one of the words, and the file's first and last."""
        raise NotImplementedError

    def prefetch_journal(self, identifiers: Sequence[str], units: Sequence[str], words: Sequence[str]) -> None:
        """Starts the work of a later `journal` with the same arguments, where that saves time."""

    def sha256(self) -> str:
        """Of the file as it is stored, as `sha256sum` gives it. Empty where only a part of it was read."""
        return ""

    def add_gap(self, why: str, span: Span | None = None, *, unreadable: bool = False) -> None:
        if why == NUL_BYTES and b"__REALTIME_TIMESTAMP=" in self.head():
            return  # `journalctl -o export` writes lengths in binary
        start, end = span or (None, None)
        add_gap(self.gaps, Gap(self.source, why, start, end, unreadable))

    @property
    def damage(self) -> list[Gap]:
        """What reading it has found to be wrong with it."""
        return [gap for gap in self.gaps if gap.source == self.source]

    @contextmanager
    def naming_failure(self) -> Iterator[None]:
        ACTIVITY.doing = self.source
        try:
            yield
        except OSError as error:
            self.add_gap(failure_text(error), unreadable=True)


class FileSystem(Protocol):
    """One root, for the files that were not listed from the start."""

    def find(self, pattern: str) -> list[EvidenceFile]: ...

    def target(self, path: str) -> EvidenceFile | None: ...


@dataclass(eq=False)
class Evidence:
    files: list[EvidenceFile] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    read_at: Instant | None = None  # set where it was read from a live source, whose logs reach up to then
    roots: dict[str, FileSystem] = field(default_factory=dict)
    # What looks at a host or a file found, by its source and the kind of look. A bundle keeps these, not the files.
    seen: dict[tuple[str, str], list[Any]] = field(default_factory=dict)
    seen_earlier: dict[tuple[str, str], list[Any]] = field(default_factory=dict)  # from a bundle, as JSON

    def __post_init__(self) -> None:
        self._disk_paths: set[str | None] = set()
        self._by_root: dict[str | None, list[EvidenceFile]] = {}
        self._files_sorted = 0
        for file in self.files:
            file.gaps = self.gaps

    def add(self, files: Iterable[EvidenceFile]) -> None:
        """Passes over a file that two paths lead to, since it would show every run twice."""
        for file in files:
            if file.disk_path is None or file.disk_path not in self._disk_paths:
                self._disk_paths.add(file.disk_path)
                file.gaps = self.gaps
                self.files.append(file)

    def files_in(self, root: str | None) -> Sequence[EvidenceFile]:
        """Without going through a whole fleet's files for each host."""
        if self._files_sorted != len(self.files):
            self._by_root, self._files_sorted = {}, len(self.files)
            for file in self.files:
                self._by_root.setdefault(file.root, []).append(file)
        return self._by_root.get(root, ())

    def recall(
        self, source: str, kind: str, look: Callable[[], list[Seen]], parse: Callable[[Any], Seen]
    ) -> list[Seen]:
        """What `look` finds, or found when the bundle was made. Its items are tuples of plain values."""
        earlier = self.seen_earlier.get((source, kind))
        try:
            found = look() if earlier is None else [parse(item) for item in earlier]
        except (TypeError, ValueError):
            if earlier is None:
                raise
            add_gap(self.gaps, Gap(source, "the bundle's record of a look at it is damaged"))
            return []
        if found:
            self.seen[source, kind] = list(dict.fromkeys([*self.seen.get((source, kind), ()), *found]))
        return found

    def resolve(self, file: EvidenceFile) -> EvidenceFile | None:
        """What a link leads to inside its own root, never on this machine. A plain file is itself."""
        if file.link is None:
            return file
        if file.root in self.roots:
            return self.roots[file.root].target(file.path)
        listed = {other.path.lstrip("/"): other for other in self.files_in(file.root)}
        found: EvidenceFile | None = file
        for _ in range(LINK_HOPS):
            if found is None or found.link is None:
                return found
            found = listed.get(normpath(join("/", dirname(found.path), found.link)).lstrip("/"))
        return None

    def fetch(self, root: str, pattern: str) -> list[EvidenceFile]:
        """A root's files that match a glob such as `/srv/app/log/job.log*`, which join `files` if they are new."""
        found = self.roots[root].find(pattern) if root in self.roots else []
        listed = set(self.files_in(root))
        self.add(file for file in found if file not in listed)
        return found


def add_gap(gaps: list[Gap], gap: Gap) -> None:
    if gap not in gaps:
        gaps.append(gap)


def failure_text(error: OSError) -> str:
    """Why something could not be read, and the next step."""
    if isinstance(error, PermissionError):
        return "permission denied; run as root, or with --sudo over ssh"
    return error.strerror or str(error)
