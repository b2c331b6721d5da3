"""Programs that log their runs in different ways, and two days of their logs with faults in them."""

import json
import os
import uuid
from datetime import UTC, datetime

from tests.investigate.asking import instant

HOUR, DAY = 3600, 86400
START = int(instant("2026-06-17T00:00Z"))
FAULTS = ["lost", "twice", "late", "error", "died", "slow", "stopped", "again", "old id", "old id", "remark", "idle"]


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


class Zap(Pino):
    def line(self, at, part, run_id, length):
        return json.dumps(json.loads(super().line(at, part, run_id, length)) | {"time": round(at, 6)})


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


class Idler(Celery):
    """It seldom has work, and ends in other words when it has none. Its queries go on for a line without a stamp."""

    name = "idler.log"

    def stamped(self, at, level, message):
        return f"{stamp(at, '%Y-%m-%d %H:%M:%S')} {level} poll_queue {message}"

    def line(self, at, part, run_id, length):
        has_work = int(run_id[:2], 16) < 60
        level, message = {
            "start": ("INFO", "started"),
            "item": ("INFO", f"finds order {self.dice.randint(1, 999)}"),
            "end": ("INFO", f"finished, {self.dice.randint(1, 9)} orders" if has_work else "done, nothing to do"),
            "error": ("ERROR", "failed"),
            "remark": ("INFO", "finds the cache cold"),
        }[part]
        is_left_out = part == "item" and int(run_id[:2], 16) >= 12
        return "    SELECT 1" if is_left_out else self.stamped(at, level, message)


class Nest(Idler):
    def stamped(self, at, level, message):
        return f"[Nest] 27  - {stamp(at, '%m/%d/%Y, %-I:%M:%S %p')} {level} [Tasks] poll_queue {message}"


class DateAtTheEnd(Idler):
    def stamped(self, at, level, message):
        return f"{level} poll_queue {message} at {stamp(at, '%a %b %e %H:%M:%S UTC %Y')}"


class WebServer(Celery):
    """The job is a request, among those of other clients."""

    name = "access.log"

    def line(self, at, part, run_id, length):
        is_the_job = part in ("start", "error")
        client, path = ("7", "cron/poll_queue") if is_the_job else (self.dice.randint(8, 254), "index.html")
        agent = "curl/8.5.0" if is_the_job else "Mozilla/5.0 " * 40  # so that the log is too large to be read whole
        answer = f'{500 if part == "error" else 200} {self.dice.randint(20, 900)} "-" "{agent}"'
        return f'10.0.0.{client} - - [{stamp(at, "%d/%b/%Y:%H:%M:%S +0000")}] "GET /{path} HTTP/1.1" {answer}'


PROGRAMS = [Celery, Sidekiq, JsonLines, Numbered, Pino, Ruby, Unworded, APScheduler, Timer, Mailer, JsonMailer]
PROGRAMS += [Idler, Nest, DateAtTheEnd, WebServer, Zap]


def write_log(folder, program, faults, *, longest, most_items, slots=None, lasting=None):
    """Two days of runs, each of up to `longest` seconds and with up to `most_items` lines of work.

    The `lasting` faults are given by their slots, and yield to the others.
    """
    dice, every = program.dice, program.every
    slots = slots or range(START, START + 2 * DAY, every * 60)
    fault_at = (lasting or {}) | dict(zip(dice.sample(slots[1:-1], len(faults)), faults, strict=True))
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
    os.utime(log, (max(START + 2 * DAY, max(lines)[0]),) * 2)
