"""What every benchmark shares: cached inputs, timed processes and result rows."""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

MB = 1_000_000
GB = 1_000 * MB
MEMORY_LIMIT = 150 * MB
CRONFORENSICS = str(Path(sys.executable).with_name("cronforensics"))
REPEAT_WITHIN_SECONDS = 12  # so that a run of five seconds has three tries

Command = Sequence[str | Path] | str


class BenchmarkError(Exception):
    """A program is absent, failed or gave a wrong answer, so its time would mean nothing."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int
    output: str

    def json(self) -> Any:
        return json.loads(self.output)


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    ours: Timing
    theirs: Timing
    result: str
    target: str
    met: bool


def faster(work: str, against: str, ours: Timing, theirs: Timing, at_least: float | None = None) -> Row:
    ratio = theirs.seconds / ours.seconds
    target = f"{at_least:g}x as fast" if at_least else ""
    return Row(work, against, ours, theirs, f"{ratio:.2f}x as fast", target, ratio >= (at_least or 0))


def within(work: str, against: str, ours: Timing, theirs: Timing, at_most: float) -> Row:
    ratio = ours.seconds / theirs.seconds
    return Row(work, against, ours, theirs, f"{ratio:.2f}x the time", f"within {at_most:g}x", ratio <= at_most)


def linear(work: str, against: str, large: Timing, tenth: Timing) -> Row:
    """Ten times the input may take twelve times as long: the rest is noise."""
    return within(work, against, large, tenth, 12)


def in_little_memory(row: Row, limit: int = MEMORY_LIMIT) -> Row:
    return replace(row, target=f"{row.target}, {limit // MB} MB", met=row.met and row.ours.peak_bytes < limit)


def require(*programs: str) -> None:
    if absent := [program for program in programs if not shutil.which(program)]:
        raise BenchmarkError(f"install {', '.join(absent)} first")


@dataclass(frozen=True)
class Bench:
    scratch: Path
    scale: float
    repeats: int
    by_cpu: bool = False  # processor time counts, and not the wall clock

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def cached(self, name: str, build: Callable[[Path], object]) -> Path:
        """The folder that `build` fills, built once for each scale. An interrupted build is never reused."""
        folder = self.scratch / f"{name}-x{self.scale:g}"
        if not folder.exists():
            print(f"generating {folder}", file=sys.stderr)
            partial = folder.with_name(f"{folder.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            build(partial)
            partial.rename(folder)
        return folder

    def time(self, command: Command, *, exits: Sequence[int] = (0,)) -> Timing:
        """The best of several runs, so with a warm page cache. A string is a shell command."""
        runs = [_run(command, exits, by_cpu=self.by_cpu)]
        while len(runs) < self.repeats and sum(run.seconds for run in runs) < REPEAT_WITHIN_SECONDS:
            runs.append(_run(command, exits, by_cpu=self.by_cpu))
        return Timing(min(run.seconds for run in runs), max(run.peak_bytes for run in runs), runs[-1].output)

    def ours(self, *arguments: str | Path, exits: Sequence[int] = (0,)) -> Timing:
        return self.time([CRONFORENSICS, *arguments], exits=exits)


@dataclass(frozen=True)
class Benchmark:
    name: str
    run: Callable[[Bench], Iterable[Row]]


def _run(command: Command, exits: Sequence[int], *, by_cpu: bool) -> Timing:
    words = ["sh", "-c", command] if isinstance(command, str) else [str(word) for word in command]
    require("time", words[0])
    # GNU time, because a direct child's peak would start from this process's own.
    # Output goes to a pipe, because grep stops at its first match when it writes to /dev/null.
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-q", "-f", "%M %U %S", "-o", usage.name, *words], stdin=subprocess.DEVNULL, capture_output=True
        )
        seconds = time.perf_counter() - start
        if done.returncode not in exits:
            complaint = done.stderr.decode(errors="replace").strip()[-400:]
            raise BenchmarkError(f"{shlex.join(words)} exited {done.returncode}: {complaint}")
        kilobytes, user, system = usage.read().split()
        if by_cpu:
            seconds = float(user) + float(system)
        return Timing(seconds, int(kilobytes) * 1024, done.stdout.decode(errors="replace"))
