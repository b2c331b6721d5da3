"""A year of every-minute runs whose lines are not alike: they have ids or free text, or keep no minute."""

import json
import os
import random
import uuid
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.answers import checked
from benchmarks.harness import Bench, Benchmark, BenchmarkError, Row, Timing, in_little_memory, within
from benchmarks.inputs.host import NOUNS, VERBS, Planted
from benchmarks.many_runs import JOB, START, collected, diagnose, host_of, pipeline

Writer = Callable[[int, random.Random], Iterator[str]]
LOST = Planted(JOB.name, "missing", "unknown")
FAILED = Planted(JOB.name, "failed", "job-error")
MEANT = ("--schedule", JOB.expression)
ONE_FAILURE_IN = 307  # runs; a prime, so that they come in every minute of the hour


def stamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="microseconds")


def celery_worker(slot: int, dice: random.Random) -> Iterator[str]:
    task = f"Task {JOB.name}[{uuid.UUID(int=dice.getrandbits(128))}]"
    taken, length = slot + dice.random() / 10, dice.uniform(1, 4)
    yield f"[{stamp(taken)}: INFO/MainProcess] {task} received"
    yield f"[{stamp(taken + length)}: INFO/ForkPoolWorker-{dice.randint(1, 4)}] {task} succeeded in {length:.6f}s: None"


def systemd_timer(slot: int, dice: random.Random) -> Iterator[str]:
    start, unit = slot + dice.uniform(0, 20), f"{JOB.name}.service"
    yield f"{stamp(start)} web-1 systemd[1]: Starting {unit} - Poll the queue..."
    yield f"{stamp(start + 2)} web-1 systemd[1]: {unit}: Deactivated successfully."
    yield f"{stamp(start + 2.1)} web-1 systemd[1]: Finished {unit} - Poll the queue."
    if dice.random() < 1 / 3:
        yield f"{stamp(start + 2.2)} web-1 systemd[1]: {unit}: Consumed {dice.uniform(1, 2):.3f}s CPU time."


def pino_with_items(slot: int, dice: random.Random) -> Iterator[str]:
    items = [f"shipped order {dice.randint(1, 99_999)}" for _ in range(dice.randint(0, 3))]
    for second, message in enumerate(["job started", *items, "job finished"]):
        yield json.dumps({"level": 30, "time": (slot + second) * 1000, "pid": 7, "job": JOB.name, "msg": message})


def interval_trigger(slot: int, dice: random.Random) -> Iterator[str]:
    due = slot + 37.412
    following = f"{datetime.fromtimestamp(due + 60, UTC):%Y-%m-%d %H:%M:%S} UTC"
    job = f'"{JOB.name} (trigger: interval[0:01:00], next run at: {following})"'
    yield f"{stamp(due + dice.random() / 200)} INFO Running job {job} (scheduled at {stamp(due).replace('T', ' ')})"
    yield f"{stamp(due + dice.uniform(1, 3))} INFO Job {job} executed successfully"


def sleeping_loop(slot: int, dice: random.Random) -> Iterator[str]:
    start = START + (slot - START) * 59 / 60 + dice.random() / 2
    yield f"{stamp(start)} INFO {JOB.name} started"
    yield f"{stamp(start + dice.uniform(1, 3))} INFO {JOB.name} finished"


def mailer(slot: int, dice: random.Random) -> Iterator[str]:
    subjects = [" ".join(dice.sample(NOUNS, dice.randint(1, 4))) for _ in range(dice.randint(0, 3))]
    work = [f"mails '{subject}' to {dice.choice(VERBS)}" for subject in subjects]
    for second, message in enumerate(["started", *work, f"finished, {len(work)} mails" if work else "done"]):
        yield f"{stamp(slot + second)} INFO {JOB.name} {message}"


def _run(slot: int, dice: random.Random, *, has_failed: bool) -> Iterator[str]:
    yield f"{stamp(slot + dice.random())} INFO {JOB.name} started"
    yield f"{stamp(slot + 2)} {f'ERROR {JOB.name} failed: no disk' if has_failed else f'INFO {JOB.name} finished'}"


def failing_in_december(slot: int, dice: random.Random) -> Iterator[str]:
    return _run(slot, dice, has_failed=datetime.fromtimestamp(slot, UTC).month == 12)


def is_unlucky(slot: int) -> bool:
    return slot // 60 % ONE_FAILURE_IN == 0


def flaky(slot: int, dice: random.Random) -> Iterator[str]:
    return _run(slot, dice, has_failed=is_unlucky(slot))


def shared_worker(slot: int, dice: random.Random) -> Iterator[str]:
    names = [name for name, seconds in {JOB.name: 60, "send-mail": 300, "prune": 900}.items() if slot % seconds == 0]
    return iter(sorted(line.replace(JOB.name, name) for name in names for line in celery_worker(slot, dice)))


class _Year:
    """One slot of it has no lines."""

    def __init__(self, bench: Bench) -> None:
        self.bench, self.host = bench, host_of(bench)
        self.slots = list(range(self.host.start, self.host.end, 60))
        del self.slots[len(self.slots) // 3 + 17]

    def log_of(self, writer: Writer) -> Path:
        def write(folder: Path) -> None:
            dice = random.Random(0)
            with (folder / "messages").open("w") as log:
                log.writelines(f"{line}\n" for slot in self.slots for line in writer(slot, dice))
            os.utime(folder / "messages", (self.host.end,) * 2)

        return self.bench.cached(writer.__name__, write) / "messages"

    def diagnosed(self, work: str, writer: Writer, *options: str, also: Collection[Planted] = ()) -> Row:
        log = self.log_of(writer)
        ours = diagnose(self.bench, log, {LOST, *also}, len(self.slots), *options)
        return self.row(f"`diagnose`, that year {work}", ours, log)

    def row(self, work: str, ours: Timing, log: Path) -> Row:
        return in_little_memory(within(work, "the pipeline", ours, pipeline(self.bench, log), 3))


def varied_runs(bench: Bench) -> Iterator[Row]:
    year = _Year(bench)
    yield year.diagnosed("in a Celery worker's log, with ids", celery_worker, *MEANT)
    yield year.diagnosed("under a systemd timer", systemd_timer, *MEANT)
    yield year.diagnosed("as JSON with epochs, and a line for each item", pino_with_items, *MEANT)
    yield year.diagnosed("with free text in its lines of work", mailer, *MEANT)
    yield year.diagnosed("under APScheduler's interval", interval_trigger)
    yield year.diagnosed("as a loop that drifts", sleeping_loop)
    has_a_december = datetime.fromtimestamp(year.slots[-1], UTC).month == 12
    failed = [FAILED] * has_a_december
    yield year.diagnosed("with every run of its last month failing", failing_in_december, *MEANT, also=failed)
    log = year.log_of(shared_worker)
    ours = checked(bench.ours("scan", log, "--format", "json", exits=[1]), {LOST})
    yield year.row("`scan`, that year in the log of a worker with three tasks", ours, log)


def flaky_runs(bench: Bench) -> Iterator[Row]:
    year = _Year(bench)
    row = year.diagnosed(f"with one run in {ONE_FAILURE_IN} failing", flaky, *MEANT, also=[FAILED])
    if (counted := row.ours.json()["jobs"][0]["failed"]) != sum(map(is_unlucky, year.slots)):
        raise BenchmarkError(f"wrong answer: {counted} failed slots")
    yield row
    for form in ("text", "html"):
        ours = bench.ours("diagnose", JOB.name, year.log_of(flaky), *MEANT, "--format", form)
        if "no disk" not in ours.output:
            raise BenchmarkError(f"wrong answer: {ours.output[:200]}")
        yield within(f"the same, as {form}", "as JSON", ours, row.ours, 1.5)


def collected_runs(bench: Bench) -> Iterator[Row]:
    year = _Year(bench)

    def check(bench: Bench, path: Path) -> Timing:
        return diagnose(bench, path, {LOST}, len(year.slots), *MEANT)

    yield collected(bench, "that year in a Celery worker's log", year.log_of(celery_worker), check, *MEANT)


BENCHMARKS = [
    Benchmark("varied-runs", varied_runs),
    Benchmark("flaky-runs", flaky_runs),
    Benchmark("collected-runs", collected_runs),
]
