"""`diagnose` of a large syslog on one core, and on another host."""

import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.answers import checked
from benchmarks.harness import CRONFORENSICS, Bench, Benchmark, BenchmarkError, Row, faster, require, within
from benchmarks.inputs.host import Planted
from benchmarks.logs import HOST, JOB, syslog_root
from tests.services.ssh.fleet import SSHD, Fleet

PLANTED = {Planted(JOB.name, "duplicate", "clock-step")}
DIAGNOSE = [CRONFORENSICS, "diagnose", JOB.name, "--format", "json"]


def greps(log: Path | str) -> list[str]:
    quoted = shlex.quote(str(log))
    return [f"grep {JOB.name} {quoted}", f"grep -iE 'step|jump|slew' {quoted}"]


def one_core(bench: Bench) -> Iterator[Row]:
    root = syslog_root(bench)
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    ours = checked(bench.time([*pinned, *DIAGNOSE, root]), PLANTED)
    theirs = bench.time([*pinned, "sh", "-c", "; ".join(greps(root / "var/log/syslog"))])
    yield faster("`diagnose`, 1 GB syslog, on one core", "the two greps", ours, theirs, 2)


def over_ssh(bench: Bench) -> Iterator[Row]:
    """The host is a root folder with GNU tools behind an sshd on loopback. Entering it needs root, or sudo."""
    require("ssh", SSHD, "busybox")
    if not Path("/run/sshd").is_dir():
        raise BenchmarkError("run tests/services/ssh/install.sh first")
    source = syslog_root(bench)
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        fleet = Fleet(Path(folder))
        try:
            program = JOB.command.lstrip("/")  # a live host is also checked for the job's program
            root = fleet.add_host(HOST.name, {program: "#!/usr/bin/sh\n"}, "gnu")
            (root / program).chmod(0o755)
            bench.time(["cp", "-al", f"{source}/.", root])
            with_fleet = ["env", f"PATH={folder}/bin:{os.environ['PATH']}"]
            window = ["--since", "2026-10-01", "--until", "2026-10-30"]
            ours = checked(bench.time([*with_fleet, *DIAGNOSE, "--ssh", HOST.name, *window]), PLANTED)
            remote = [shlex.join(["ssh", HOST.name, grep]) for grep in greps("/var/log/syslog")]
            theirs = bench.time([*with_fleet, "sh", "-c", "; ".join(remote)])
        finally:
            fleet.stop()
    yield within("`diagnose --ssh`, 1 GB syslog", "the two greps over ssh", ours, theirs, 1.5)


BENCHMARKS = [Benchmark("one-core", one_core), Benchmark("ssh", over_ssh)]
