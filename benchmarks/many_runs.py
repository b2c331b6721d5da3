"""A job that runs every minute, for a year: in syslog, in a journal and in a log of its own."""

import os
import random
import shlex
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from benchmarks.answers import checked
from benchmarks.harness import Bench, Benchmark, BenchmarkError, Row, Timing, in_little_memory, require, within
from benchmarks.inputs import formats
from benchmarks.inputs.host import OUTAGE_SECONDS, STEP_SECONDS, Host, Job, Planted

DAY = 86400
START = int(datetime(2026, 1, 1, tzinfo=UTC).timestamp())
JOB = Job("poll-queue", "* * * * *", range(60))
PIPELINE = "grep JOB f | awk '{print substr($1, 1, 16), $2}' | sort | uniq -c"
STEPS = ["connected to broker", "holds lease", "fetched messages:", "decoded messages:", "wrote rows:", "acked:"]


def host_of(bench: Bench) -> Host:
    """A third of the way in its clock is stepped back, and at two thirds cron is stopped."""
    days = max(6, bench.scaled(364))
    stepped, stopped = START + days // 3 * DAY + 37 * 60, START + 2 * days // 3 * DAY + 5 * 60
    return Host("web-1", ZoneInfo("Europe/Berlin"), START, START + days * DAY, [JOB], stepped, stopped)


def diagnose(bench: Bench, path: Path, planted: set[Planted], runs: int, *options: str) -> Timing:
    timing = checked(bench.ours("diagnose", JOB.name, path, *options, "--format", "json"), planted)
    if (counted := timing.json()["jobs"][0]["runs"]) != runs:
        raise BenchmarkError(f"wrong answer: {counted} runs, not {runs}")
    return timing


def diagnose_host(bench: Bench, path: Path) -> Timing:
    host = host_of(bench)
    return diagnose(bench, path, host.planted(), (host.end - host.start + STEP_SECONDS - OUTAGE_SECONDS) // 60)


def pipeline(bench: Bench, log: Path, word: str = JOB.name) -> Timing:
    return bench.time(PIPELINE.replace("JOB f", f"{word} {shlex.quote(str(log))}"))


def syslog_root(bench: Bench) -> Path:
    return bench.cached("year", lambda root: formats.write_syslog(host_of(bench), root, 0))


def year(bench: Bench) -> Iterator[Row]:
    root = syslog_root(bench)
    ours, theirs = diagnose_host(bench, root), pipeline(bench, root / "var/log/syslog")
    yield in_little_memory(within("`diagnose`, every minute for a year", f"`{PIPELINE}`", ours, theirs, 3))


def year_journal(bench: Bench) -> Iterator[Row]:
    require("journalctl")
    root = bench.cached("year-journal", lambda root: formats.write_journal(host_of(bench), root, 0))
    theirs = bench.time(f"journalctl -D {shlex.quote(str(root / 'var/log/journal'))} | grep {JOB.name}")
    row = within("`diagnose`, that year in a journal", "`journalctl | grep JOB`", diagnose_host(bench, root), theirs, 2)
    yield in_little_memory(row)


def write_own_log(path: Path, minutes: range, lost: int, failed: int) -> None:
    """Ten lines a run, each with the job's name."""
    dice = random.Random(0)
    with path.open("w") as log:
        for minute in minutes:
            head, length = f"{datetime.fromtimestamp(minute, UTC):%Y-%m-%dT%H:%M}", dice.uniform(4, 7)
            work = [f"INFO {JOB.name} {step} {dice.randint(2, 900)}" for step in STEPS]
            work += [f"INFO {JOB.name} releases its lease", f"INFO {JOB.name} closes the connection"]
            end = f"INFO {JOB.name} finished in {length:.1f}s"
            if minute == failed:
                end = f"ERROR {JOB.name} failed with exit code 3"
            for number, text in enumerate([f"INFO {JOB.name} started", *work, end] if minute != lost else ()):
                log.write(f"{head}:{1 + length * number / 9:09.6f}+00:00 web-1 {text}\n")
    os.utime(path, (minutes[-1] + 60,) * 2)


def year_own_log(bench: Bench) -> Iterator[Row]:
    host = host_of(bench)
    minutes, name = range(host.start, host.end, 60), f"{JOB.name}.log"
    lost, failed = minutes[len(minutes) // 3 + 17], minutes[2 * len(minutes) // 3 + 41]
    log = bench.cached("year-own-log", lambda folder: write_own_log(folder / name, minutes, lost, failed)) / name
    planted = {Planted(JOB.name, "missing", "unknown"), Planted(JOB.name, "failed", "job-error")}
    ours = diagnose(bench, log, planted, len(minutes) - 1, "--schedule", JOB.expression)
    row = within("`diagnose`, that year in its own log, ten lines a run", "the pipeline", ours, pipeline(bench, log), 3)
    yield in_little_memory(row)


def collected(bench: Bench, work: str, path: Path, check: Callable[[Bench, Path], Timing], *options: str) -> Row:
    """`check` diagnoses the bundle, and then the evidence itself."""
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        bundle = Path(folder, "year.tar.gz")
        ours = bench.ours("collect", JOB.name, path, *options, "-o", bundle)
        check(replace(bench, repeats=1), bundle)
    return within(f"`collect` of {work}", "our `diagnose`", ours, check(bench, path), 3)


def year_collect(bench: Bench) -> Iterator[Row]:
    yield collected(bench, "that year", syslog_root(bench), diagnose_host)


BENCHMARKS = [
    Benchmark("year", year),
    Benchmark("year-journal", year_journal),
    Benchmark("year-own-log", year_own_log),
    Benchmark("year-collect", year_collect),
]
