"""Logs fold to the same answer though their runs have ids, and differ in length and in their number of lines."""

import json
import os
import random
import uuid
from datetime import UTC, datetime

import pytest

from cronforensics.collectors.messages.plain import read_plain
from tests.investigate.asking import instant
from tests.investigate.folded import answers, assert_same, let_small_logs_fold

HOUR, DAY = 3600, 86400
START = int(instant("2026-06-10T00:00Z"))
FAULTS = ["lost", "twice", "late", "error", "died", "slow", "stopped", "again", "old id", "old id", "remark", "idle"]


@pytest.fixture(autouse=True)
def _small_logs_fold_too(monkeypatch):
    let_small_logs_fold(monkeypatch)


def stamp(at, form):
    return f"{datetime.fromtimestamp(at, UTC):{form}}"


class Celery:
    name = "worker.log"

    def __init__(self, dice, every):
        self.dice, self.every = dice, every
        self.slots = {}

    def new_id(self):
        return str(uuid.UUID(int=self.dice.getrandbits(128)))

    def line(self, at, part, run_id, length):
        task = f"Task shop.poll_queue[{run_id}]"
        worker = f"ForkPoolWorker-{self.dice.randint(1, 4)}"
        level, process, message = {
            "start": ("INFO", "MainProcess", f"{task} received"),
            "item": ("INFO", worker, f"shop.poll_queue[{run_id}]: order {self.dice.randint(1, 999)}"),
            "end": ("INFO", worker, f"{task} succeeded in {length:.6f}s: None"),
            "error": ("ERROR", worker, f"{task} raised unexpected: KeyError('total')"),
            "remark": ("WARNING", worker, "shop.poll_queue finds the cache cold"),
        }[part]
        return f"[{stamp(at, '%Y-%m-%d %H:%M:%S,%f')[:-3]}: {level}/{process}] {message}"


class Sidekiq(Celery):
    name = "sidekiq.log"

    def new_id(self):
        return self.dice.randbytes(12).hex()

    def line(self, at, part, run_id, length):
        message = {
            "start": "INFO: start",
            "item": f"INFO: order {self.dice.randint(1, 999)}",
            "end": f"elapsed={length:.3f} INFO: done",
            "error": f"elapsed={length:.3f} INFO: fail",
            "remark": "WARN: the cache is cold",
        }[part]
        thread = ["1k3f", "ox9", "2rb7"][int(run_id[0], 16) % 3]
        return f"{stamp(at, '%Y-%m-%dT%H:%M:%S.%f')[:-3]}Z pid=7 tid={thread} class=poll_queue jid={run_id} {message}"


class JsonLines(Sidekiq):
    name, key = "app.log", "trace_id"

    def line(self, at, part, run_id, length):
        messages = {"start": "job started", "item": "one order", "end": "job finished", "error": "job failed"}
        record = {"time": stamp(at, "%Y-%m-%dT%H:%M:%S.%fZ"), "level": "error" if part == "error" else "info"}
        return json.dumps(record | {"job": "poll_queue", self.key: run_id, "msg": messages.get(part, "cache is cold")})


class Numbered(JsonLines):
    key, last = "job_id", 900

    def new_id(self):
        self.last += 1
        return str(self.last)


class Pino(Celery):
    name = "api.log"

    def line(self, at, part, run_id, length):
        mailbox = "".join(self.dice.choices("bcdfghklmn", k=6))
        messages = {"start": "job started", "item": f"mail to {mailbox}@example.com", "end": "job finished"}
        record = {"level": 50 if part == "error" else 30, "time": int(at * 1000), "pid": 7, "job": "poll_queue"}
        return json.dumps(record | {"msg": messages.get(part, "job failed" if part == "error" else "cache is cold")})


class Ruby(Celery):
    name = "production.log"

    def line(self, at, part, run_id, length):
        level, message = {
            "start": ("INFO", "started"),
            "item": ("DEBUG", f"reads /srv/in/{''.join(self.dice.choices('bcdfghklmn', k=6))}.csv"),
            "end": ("INFO", "finished"),
            "error": ("ERROR", "failed"),
            "remark": ("WARN", "finds the cache cold"),
        }[part]
        return f"{level[0]}, [{stamp(at, '%Y-%m-%dT%H:%M:%S.%f')} #77] {level:>5} -- : poll_queue {message}"


class Unworded(Celery):
    name = "poll_queue.log"

    def line(self, at, part, run_id, length):
        messages = {"start": "Abgleich mit dem Lager", "item": f"Auftrag {self.dice.randint(1, 999)}"}
        messages |= {"end": "Bestand ist aktuell", "error": "ERROR Lager antwortet nicht", "remark": "Cache ist leer"}
        return f"{stamp(at, '%Y-%m-%d %H:%M:%S')} {messages[part]}"


class APScheduler(Celery):
    """Its stamps are in UTC, and its slots two hours ahead."""

    name = "scheduler.log"

    def line(self, at, part, run_id, length):
        slot = at // (60 * self.every) * 60 * self.every + 2 * HOUR
        slot = self.slots.setdefault(run_id, slot)  # an old id stands for an old slot
        trigger = "cron[minute='0']" if self.every == 60 else f"cron[minute='*/{self.every}']"
        following = stamp(slot + 60 * self.every, "%Y-%m-%d %H:%M:%S")
        job = f'"poll_queue (trigger: {trigger}, next run at: {following} CEST)"'
        level, message = {
            "start": ("INFO", f"Running job {job} (scheduled at {stamp(slot, '%Y-%m-%d %H:%M:%S')}+02:00)"),
            "item": ("INFO", f"poll_queue order {self.dice.randint(1, 999)}"),
            "end": ("INFO", f"Job {job} executed successfully"),
            "error": ("ERROR", f"Job {job} raised an exception"),
            "remark": ("WARNING", f"Run time of job {job} was missed by 0:00:31.2"),
        }[part]
        return f"{stamp(at, '%Y-%m-%d %H:%M:%S,%f')[:-3]} {level} {message}"


class Timer(Celery):
    name = "syslog"

    def line(self, at, part, run_id, length):
        message = {
            "start": "systemd[1]: Starting poll_queue.service - Poll the queue...",
            "item": f"poll_queue[{int(run_id[:3], 16)}]: order {self.dice.randint(1, 999)}",
            "end": "systemd[1]: Finished poll_queue.service - Poll the queue.",
            "error": "systemd[1]: poll_queue.service: Failed with result 'exit-code'.",
            "remark": "sudo:  ops : PWD=/ ; USER=root ; COMMAND=/usr/sbin/smartctl -H",
        }[part]
        return f"{stamp(at, '%Y-%m-%dT%H:%M:%S.%f')}+00:00 web-1 {message}"


class Mailer(Celery):
    """Each line of work ends in a subject, and the last line in a list."""

    name = "mailer.log"
    words = (
        "your",
        "order",
        "is",
        "on",
        "its",
        "way",
        "Größe",
        "invoice",
        "for",
        "May",
        "7",
        "new",
        "terms",
        "of",
        "use",
    )

    def subject(self):
        return " ".join(self.dice.sample(self.words, self.dice.randint(1, 4)))

    def message(self, part):
        orders = [self.dice.randrange(999) for _ in range(self.dice.randint(0, 3))]
        return {
            "start": "started",
            "item": f"mails {self.subject()}",
            "end": f"finished with orders {orders}",
            "error": "finished with orders [] and exit code 3",
            "remark": "mails nothing since another instance holds the lock",
        }[part]

    def line(self, at, part, run_id, length):
        return f"{stamp(at, '%Y-%m-%d %H:%M:%S,%f')[:-3]} INFO poll_queue {self.message(part)}"


class JsonMailer(Mailer):
    def line(self, at, part, run_id, length):
        return json.dumps({"msg": self.message(part), "time": int(at * 1000), "job": "poll_queue", "level": 30})


PROGRAMS = [Celery, Sidekiq, JsonLines, Numbered, Pino, Ruby, Unworded, APScheduler, Timer, Mailer, JsonMailer]


def write_log(folder, program, faults, *, longest, most_items):
    """Two days of runs, each of up to `longest` seconds and with up to `most_items` lines of work."""
    dice, every = program.dice, program.every
    slots = range(START, START + 2 * DAY, every * 60)
    fault_at = dict(zip(dice.sample(slots[1:-1], len(faults)), faults, strict=True))
    lines, ids, stopped_until = [], [program.new_id()], 0
    for slot in slots:
        fault = fault_at.get(slot)
        stopped_until = slot + dice.choice([1, 5]) * HOUR if fault == "stopped" else stopped_until
        if fault == "lost" or slot < stopped_until:
            continue
        ids.append(dice.choice(ids) if fault == "old id" else program.new_id())
        runs = [(slot + dice.uniform(0, 1) + 70 * (fault == "late"), ids[-1])]
        runs += [(slot + 1.5, program.new_id())] * (fault == "twice") + [(slot + 40, dice.choice(ids))] * (
            fault == "again"
        )
        for at, run_id in runs:
            length = every * 60 + 30 if fault == "slow" else dice.uniform(longest / 4, longest)
            items = 0 if fault == "idle" or not most_items else dice.randint(1, most_items)
            parts = [(0, "start"), *((dice.uniform(0.1, length), "item") for _ in range(items))]
            parts += [(length / 2, "remark")] * (fault == "remark")
            parts += [] if fault == "died" else [(length, "error" if fault == "error" else "end")]
            lines += [(at + delay, program.line(at + delay, part, run_id, length)) for delay, part in parts]
    log = folder / "var/log" / program.name
    log.parent.mkdir(parents=True)
    (folder / "etc").mkdir()
    (folder / "etc/hostname").write_text("web-1\n")
    log.write_text("".join(f"{text}\n" for _, text in sorted(lines)))
    os.utime(log, (START + 2 * DAY,) * 2)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOLDING_SEEDS", "24"))))
def test_folding_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    every = dice.choice([5, 5, 15, 60])
    program = PROGRAMS[seed % len(PROGRAMS)](dice, every)
    faults = dice.choices(FAULTS, k=dice.choice([0, 1, 1, 2, 4]))
    write_log(tmp_path, program, faults, longest=dice.choice([4, 200]), most_items=dice.choice([0, 4]))
    is_a_scan = dice.random() < 0.25 and not isinstance(program, Timer)  # which passes over a unit without a timer
    job = "" if is_a_scan else "poll_queue"
    schedule = dice.choice([None, "0 * * * *" if every == 60 else f"*/{every} * * * *"])

    assert_same(*answers(tmp_path, job, schedule=schedule))


TELLING_ENDS = [
    *("exit code 3", "rc=1", "status=error", "ok: false", "HTTP/1.1 503", "✗", "ERROR", "KeyError", "S3UploadError"),
    *("poll_queue failed", "poll_queue timed out", "poll_queue was killed", "poll_queue did not complete"),
    *("already running", "another instance", "previous run", "lock held", "not the leader", "dropped, too late"),
    *("manually", "by hand", "attempt 2", "will retry", "poll_queue started", "poll_queue paused", "misfired"),
]


@pytest.mark.parametrize("end", TELLING_ENDS)
def test_free_text_that_tells_of_a_run_is_read_though_each_of_its_words_came_before(end, tmp_path):
    program = Mailer(random.Random(end), 15)
    program.words += tuple(f"{word} offer" for word in end.split() if parses_to_nothing(f"mails {word} offer"))
    write_log(tmp_path, program, [], longest=4, most_items=4)
    log = tmp_path / "var/log" / program.name
    lines = log.read_text().splitlines()
    for words in ("mails", "finished"):
        place = program.dice.choice([at for at in range(300, len(lines) - 100) if words in lines[at]])
        lines[place] += f"; {end}"
    log.write_text("\n".join(lines) + "\n")
    os.utime(log, (START + 2 * DAY,) * 2)

    assert_same(*answers(tmp_path, "poll_queue", schedule="*/15 * * * *"))


def parses_to_nothing(message):
    return read_plain(f"INFO poll_queue {message}", None, "poll_queue".__eq__) is None


# Celery logs no start, so one of its long runs may have begun at any time since its delivery.
@pytest.mark.parametrize(
    ("program", "longest", "most_items"),
    [*((program, 4, 0) for program in PROGRAMS), (Celery, 4, 4), *((program, 200, 4) for program in PROGRAMS[1:])],
)
def test_most_runs_around_one_lost_slot_are_only_counted(program, longest, most_items, tmp_path):
    write_log(tmp_path, program(random.Random(5), 5), ["lost"], longest=longest, most_items=most_items)

    folded = next(answers(tmp_path, "poll_queue", schedule="*/5 * * * *"))

    [job] = folded.jobs
    assert job.run_count == 2 * 24 * 12 - 1
    assert len(job.runs) < job.run_count / 2
    assert [(finding.symptom, len(finding.slots)) for finding in job.findings] == [("missing", 1)]
