"""The answer from logs whose steady hours are folded is the answer from all of their lines."""

import json
import os
import random
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from cronforensics.sources.evidence import JournalEntry
from tests.bundling.bundles import collect
from tests.investigate.asking import instant
from tests.investigate.folded import answers, assert_same, let_small_logs_fold

HOUR, DAY = 3600, 86400
COMMAND = "/usr/local/bin/poll-queue.sh"
LINE = f"{COMMAND} >> /var/log/poll-queue.log 2>&1"
CRON = "cron.service - Regular background program processing daemon"
FIRST_DAYS = ["2026-06-10", "2026-03-28", "2026-10-24", "2026-12-30", "2024-02-28"]
ZONES = ["Europe/Berlin", "Etc/UTC", "Asia/Kolkata", "America/New_York"]
FAULTS = ["lost", "twice", "echo", "late", "step", "stopped", "manual", "exit", "error", "silent", "slow", "other"]
FAULTS += ["printed", "reboot", "chore", "chore", "sudo in the job", "asked for"]
OF_DAEMONS = [
    "dies",
    "dies",
    "complains",
    "dies later",
    "another dies",
    "another complains",
    "may print",
    "reload",
    "own reload",
    "synchronised",
    "logout",
    "nudged",
]
SUDO_COMMANDS = {"chore": "/usr/sbin/smartctl -H", "sudo in the job": COMMAND, "asked for": "/bin/rake poll-queue"}


@pytest.fixture(autouse=True)
def _small_logs_fold_too(monkeypatch):
    let_small_logs_fold(monkeypatch)


class Story:
    """Three days of one job on one host. Each log is a list of (instant, program, message), in the order written."""

    def __init__(self, dice, faults, every=None, zone=None, lasting=None):
        self.dice, self.zone = dice, ZoneInfo(zone or dice.choice(ZONES))
        self.start = int(instant(f"{dice.choice(FIRST_DAYS)}T00:00Z"))
        self.end = self.start + 3 * DAY
        self.every = every or dice.choice([5, 5, 10, 15, 60])
        self.expression = "0 * * * *" if self.every == 60 else f"*/{self.every} * * * *"
        self.logs = {"syslog": [], "auth.log": [], "poll-queue.log": []}
        self.has_neighbours = dice.random() < 0.5
        self.always_prints = dice.random() < 0.2
        self.pid = 900
        slots = [at for at in range(self.start, self.end, 60) if self.local(at).minute % self.every == 0]
        self.faults = lasting(slots) if lasting else {}
        self.faults |= dict(zip(dice.sample(slots[1:-1], len(faults)), faults, strict=True))
        self.stopped_until = self.silent_until = 0
        self.to_be_said = []
        self.time_to_die = 0
        if "dies later" in self.faults.values():
            self.time_to_die = dice.choice([70, 1000, 9000])
        for at in slots:
            while self.to_be_said and self.to_be_said[0][0] < at:
                self.say(*self.to_be_said.pop(0))
            self.slot(at, self.faults.get(at))

    def local(self, at):
        return datetime.fromtimestamp(at, self.zone)

    def say(self, at, program, message, log="syslog"):
        self.logs[log].append((at, program, message))

    def launch(self, at, command):
        self.pid += self.dice.randint(2, 40)
        self.say(at, f"CRON[{self.pid}]", f"(root) CMD ({LINE if command == COMMAND else command})")

    def work(self, at, fault=None):
        length = 130.5 if fault == "slow" else self.dice.uniform(3, 6)
        lines = [(0.2, "INFO poll-queue started"), (1, f"INFO poll-queue read {self.dice.randint(2, 900)} messages")]
        lines.append((length, f"INFO poll-queue finished in {length:.1f}s, exit code 0"))
        if fault == "error":
            lines[-1] = (length, "ERROR poll-queue failed with exit code 3")
        for delay, message in lines if at > self.silent_until else ():
            self.say(at + delay, "", message, "poll-queue.log")

    def slot(self, slot, fault):
        at, gap = slot + self.dice.uniform(1, 2.5), self.every * 60
        if fault == "stopped":
            self.stopped_until = slot + self.dice.choice([1, 3, 40]) * gap
            self.say(slot - 20, "systemd[1]", f"Stopping {CRON}...")
        if slot == self.stopped_until:
            self.say(slot - 30, "cron[77]", "(CRON) INFO (pidfile fd = 3)")
        if slot < self.stopped_until:
            return
        if fault == "silent":
            self.silent_until = slot + self.dice.choice([60, HOUR, 5 * HOUR, 9 * DAY])
        at += self.dice.choice([20, 57, 70]) if fault == "late" else 0
        commands = [] if fault == "lost" else [COMMAND] * (1 + (fault == "twice"))
        commands += self.neighbours(slot) + ["/opt/poll-queue-report"] * (fault == "other")
        for number, command in enumerate(self.dice.sample(commands, len(commands))):
            self.launch(at + number / 100, command)
            if command == COMMAND:
                self.own_pid = self.pid
                self.work(at, fault)
        if fault == "printed" or self.always_prints:
            self.say(at + 7, f"CRON[{self.pid - 1}]", "(CRON) info (No MTA installed, discarding output)")
        if fault in OF_DAEMONS:
            self.daemons_say(at, fault)
        elif fault == "reboot":
            self.say(at + 30, "kernel[0]", "[    0.000000] Linux version 6.1.0-18-amd64", "auth.log")
        elif fault == "echo":
            self.logs["syslog"].append(self.logs["syslog"][-1])
        elif fault == "exit":
            failed = f"(CRON) error (grandchild #{self.pid} failed with exit status 2)"
            self.say(at + self.dice.choice([8, 3 * HOUR]), f"CRON[{self.pid - 1}]", failed, "auth.log")
        elif fault == "manual":
            self.say(at + 100, "sudo", f"  deploy : TTY=pts/0 ; PWD=/srv ; USER=root ; COMMAND={COMMAND}", "auth.log")
            self.work(at + 100)
        elif fault in SUDO_COMMANDS:
            self.say(
                at + self.dice.choice([0.5, 20]), "sudo", f"  ops : PWD=/ ; USER=root ; COMMAND={SUDO_COMMANDS[fault]}"
            )
        elif fault == "step":
            self.say(slot - 200, "chronyd[611]", "System clock was stepped by -240.000214 seconds")
            self.slot(slot, None)

    def daemons_say(self, at, fault):
        parent, exited = f"CRON[{self.own_pid - 1}]", "(CRON) error (grandchild #{} failed with exit status 2)"
        lines = {
            "dies": [(parent, exited.format(self.own_pid))],
            "another dies": [(f"CRON[{self.own_pid + 41}]", exited.format(self.own_pid + 50_000))],
            "dies later": [(parent, exited.format(self.own_pid))],
            "another complains": [(f"CRON[{self.own_pid + 41}]", "(root) CMDOUT (/bin/sh: /opt/warm: not found)")],
            "complains": [
                (parent, f"(root) CMDOUT (/bin/sh: line 1: {COMMAND}: Permission denied)"),
                (parent, f"(root) CMDEND ({LINE})"),
            ],
            "may print": [(parent, "(CRON) info (No MTA installed, discarding output)")] * self.dice.randint(0, 1),
            "reload": [("cron[77]", "(*system*puppet) RELOAD (/etc/cron.d/puppet)")],
            "own reload": [("cron[77]", "(*system*jobs) RELOAD (/etc/cron.d/jobs)")],
            "synchronised": [("systemd-timesyncd[41]", "Initial synchronization to time server 10.0.0.1:123.")],
            "nudged": [("ntpdate[41]", f"step time server 10.0.0.1 offset {self.dice.uniform(-0.3, 0.3):.6f} sec")],
            "logout": [(f"systemd[{self.own_pid + 1}]", "Reached target Shutdown.")],
        }
        for program, message in lines[fault]:
            if fault == "dies later":
                self.to_be_said.append((at + self.time_to_die, program, message))
            else:
                self.say(at + 0.4, program, message)

    def neighbours(self, slot):
        """The other jobs that are due: one hourly and one daily."""
        local = self.local(slot)
        is_due = self.has_neighbours and local.minute == 0
        return ["/opt/prune-cache"] * is_due + ["/opt/close-books"] * (is_due and local.hour == 11)

    def journal(self):
        """What syslog has, with a session around each launch."""
        stepped = 0
        for at, writer, message in self.logs["syslog"]:
            program, _, pid = writer.rstrip("]").partition("[")
            stepped += 240 * ("stepped" in message)
            session = [f"pam_unix(cron:session): session {verb} for user root" for verb in ("opened", "closed")]
            for text in [session[0], message, session[1]] if program == "CRON" else [message]:
                monotonic = round(at - self.start + stepped + DAY, 6)
                yield JournalEntry(round(at, 6), monotonic, "b0", "web-1", program, pid, "cron.service", text)

    def write(self, root, *, logs, has_crontab=True, host="web-1"):
        stamp = self.dice.choice(["%b %e %H:%M:%S", "iso"])
        own_zone = self.dice.choice([self.zone, self.zone, UTC])
        files = {"etc/hostname": f"{host}\n", "etc/timezone": f"{self.zone.key}\n", "etc/os-release": "ID=debian\n"}
        if has_crontab:
            lines = [f"{self.expression} root {LINE}"]
            lines += ["0 * * * * root /opt/prune-cache", "0 11 * * * root /opt/close-books"] * self.has_neighbours
            files["etc/cron.d/jobs"] = "\n".join(lines) + "\n"
        for name in logs:
            rows = []
            for at, program, message in self.logs[name]:
                if not program:
                    rows.append(f"{datetime.fromtimestamp(at, own_zone):%Y-%m-%d %H:%M:%S,%f} {message}\n")
                    continue
                when = self.local(at).isoformat("T", "microseconds") if stamp == "iso" else f"{self.local(at):{stamp}}"
                rows.append(f"{when} {host} {program}: {message}\n")
            files[f"var/log/{name}"] = "".join(rows)
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
            (root / name).chmod(0o644)
            written = self.logs[name[8:]][-1][0] if text and name.startswith("var") else self.start - 40 * DAY
            os.utime(root / name, (written, written))


@pytest.mark.parametrize("seed", [*range(int(os.environ.get("FOLDING_SEEDS", "24"))), 2000, 2015])
def test_folding_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    story = Story(dice, dice.choices(FAULTS, k=dice.choice([0, 1, 1, 2, 4])))
    logs = dice.choice([["syslog", "auth.log"], ["syslog", "auth.log", "poll-queue.log"], ["poll-queue.log"]])
    story.write(tmp_path, logs=logs, has_crontab=dice.random() < 0.8)
    options = {}
    if dice.random() < 0.3:
        since, until = sorted(dice.sample(range(story.start - DAY, story.end + DAY, 420), 2))
        options |= {"since": story.local(since).isoformat(), "until": story.local(until).isoformat()}
    job = dice.choice(["poll-queue", "poll-queue", ""])
    if job and dice.random() < 0.2:
        options["schedule"] = dice.choice([story.expression, "*/5 * * * 1-5", "*/30 * * * *", "*/5 6-20 * * *"])

    assert_same(*answers(tmp_path, job, **options))


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOLDING_SEEDS", "24")) // 3))
def test_folding_a_journal_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    story = Story(dice, dice.choices(FAULTS, k=dice.choice([1, 2, 4])), every=dice.choice([10, 15]))
    story.write(tmp_path, logs=["auth.log"])

    folded, whole = answers(tmp_path, dice.choice(["poll-queue", ""]), journal=list(story.journal()))

    assert_same(folded, whole)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOLDING_SEEDS", "24")) // 3))
def test_folding_a_saved_journal_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    story = Story(dice, dice.choices(FAULTS, k=dice.choice([1, 2, 4])), every=dice.choice([10, 15]))
    story.write(tmp_path, logs=["auth.log"])
    saved = dice.choice([as_json, as_export])
    (tmp_path / "var/log/saved-journal").write_text("".join(saved(fields_of(entry)) for entry in story.journal()))

    folded, whole = answers(tmp_path, dice.choice(["poll-queue", ""]))

    assert sum(len(job.runs) for job in folded.jobs) < sum(len(job.runs) for job in whole.jobs)
    assert_same(folded, whole)


def fields_of(entry):
    return {
        "__REALTIME_TIMESTAMP": str(round(entry.realtime * 1e6)),
        "__MONOTONIC_TIMESTAMP": str(round(entry.monotonic * 1e6)),
        "_BOOT_ID": entry.boot,
        "_HOSTNAME": entry.host,
        "SYSLOG_IDENTIFIER": entry.identifier,
        "_PID": entry.pid,
        "_SYSTEMD_UNIT": entry.unit,
        "MESSAGE": entry.message,
    }


def as_json(fields):
    return json.dumps(fields, separators=(",", ":")) + "\n"


def as_export(fields):
    return "".join(f"{name}={value}\n" for name, value in fields.items()) + "\n"


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOLDING_SEEDS", "24")) // 2))
def test_one_other_digit_counts_as_much_as_without_folding(seed, tmp_path):
    dice = random.Random(seed)
    name = dice.choice(["syslog", "poll-queue.log"])
    Story(dice, [], every=15).write(tmp_path, logs=[name])
    log = tmp_path / "var/log" / name
    text, written = log.read_text(), log.stat().st_mtime
    for _ in range(3):
        at = dice.choice([found.start() for found in re.finditer(r"\d(?!\d\d)", text)])
        text = text[:at] + dice.choice("012359") + text[at + 1 :]
    log.write_text(text)
    os.utime(log, (written, written))

    assert_same(*answers(tmp_path, "poll-queue"))


@pytest.mark.parametrize("logs", [["syslog"], ["poll-queue.log"], ["syslog", "poll-queue.log"]])
def test_most_runs_around_one_lost_slot_are_only_counted(logs, tmp_path):
    Story(random.Random(5), ["lost"], every=5, zone="Etc/UTC").write(tmp_path, logs=logs)

    folded, _ = answers(tmp_path, "poll-queue")

    [job] = folded.jobs
    assert job.run_count == 3 * 24 * 12 - 1
    assert len(job.runs) < job.run_count / 3
    assert [(finding.symptom, len(finding.slots)) for finding in job.findings] == [("missing", 1)]


@pytest.mark.parametrize("logs", [["syslog"], ["syslog", "poll-queue.log"]])
def test_a_bundle_holds_the_runs_that_were_only_counted(logs, tmp_path):
    Story(random.Random(5), ["lost"], every=15, zone="Etc/UTC").write(tmp_path / "web-1", logs=logs)

    bundle = collect(["poll-queue"], tmp_path / "web-1", tmp_path / "bundle.tar.gz")

    folded, whole = answers(bundle, "poll-queue")
    assert_same(folded, whole)
    assert [len(run.citations) for run in whole.jobs[0].runs] == [len(logs)] * (3 * 24 * 4 - 1)
