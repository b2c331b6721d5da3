"""Logs fold to the same answer though their runs keep to an interval, drift, or come several times a minute."""

import os
import random
from datetime import UTC, datetime
from itertools import accumulate, takewhile

import pytest

from tests.investigate.folded import answers, assert_same, let_small_logs_fold
from tests.investigate.programs import (
    DAY,
    FAULTS,
    START,
    Celery,
    JsonLines,
    Mailer,
    Pino,
    Ruby,
    Sidekiq,
    Timer,
    Unworded,
    write_log,
)

SEEDS = int(os.environ.get("FOLDING_SEEDS", "24"))


@pytest.fixture(autouse=True)
def _small_logs_fold_too(monkeypatch):
    let_small_logs_fold(monkeypatch)


class IntervalScheduler(Celery):
    """APScheduler, whose slots are in UTC."""

    name = "scheduler.log"

    def line(self, at, part, run_id, length):
        slot = self.slots.setdefault(run_id, (at - 37) // 300 * 300 + 37)
        slot, following = (f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S}" for at in (slot, slot + 300))
        job = f'"poll_queue (trigger: interval[0:05:00], next run at: {following} UTC)"'
        message = {
            "start": f"INFO Running job {job} (scheduled at {slot}+00:00)",
            "end": f"INFO Job {job} executed successfully",
            "error": f"ERROR Job {job} raised an exception",
        }.get(part, "INFO poll_queue has work")
        return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S,%f} {message}"


def paced(dice, gap, *, drift=0, first=37, days=2):
    """Each start comes `gap` seconds after the last, and up to `drift` more."""
    gaps = (gap + dice.uniform(drift / 2, drift) for _ in range(days * DAY))
    return list(takewhile(lambda at: at < START + days * DAY, accumulate(gaps, initial=START + first)))


def write_timer(folder, trigger):
    units = folder / "etc/systemd/system"
    (units / "timers.target.wants").mkdir(parents=True)
    (units / "poll_queue.timer").write_text(f"[Timer]\n{trigger}\nAccuracySec=1s\n[Install]\nWantedBy=timers.target\n")
    (units / "poll_queue.service").write_text("[Unit]\nDescription=Poll the queue\n[Service]\nExecStart=/bin/poll\n")
    (units / "timers.target.wants/poll_queue.timer").symlink_to("../poll_queue.timer")
    for unit in (*units.glob("poll_queue.*"), units / "timers.target.wants/poll_queue.timer"):
        os.utime(unit, (START - 40 * DAY,) * 2, follow_symlinks=False)


def some_faults(dice):
    return dice.choices(FAULTS, k=dice.choice([0, 1, 1, 2, 4]))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_folding_an_interval_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    kinds = [Sidekiq, JsonLines, Pino, Ruby, Unworded, Timer, Mailer, Celery, IntervalScheduler]
    program = kinds[seed % len(kinds)](dice, 5)
    gap, drift = dice.choice([(300, 0), (300, 0.02), (300, 4), (420, 0), (240, 50)])
    slots = paced(dice, 300) if isinstance(program, IntervalScheduler) else paced(dice, gap, drift=drift)
    longest, most_items = dice.choice([4, 100]), dice.choice([0, 0, 4])
    write_log(tmp_path, program, some_faults(dice), longest=longest, most_items=most_items, slots=slots)
    # A scan takes lines of work for those of other jobs, and what is usual for them from the hours that it parses.
    is_a_scan = dice.random() < 0.3 and not most_items and not isinstance(program, Timer | Unworded)
    job = "" if is_a_scan else "poll_queue"
    options = {"schedule": dice.choice([None, None, f"@every {gap}s", "*/5 * * * *"])}
    if dice.random() < 0.2:
        since, until = sorted(dice.sample(range(START, START + 2 * DAY, 420), 2))
        options |= {"since": f"@{since}", "until": f"@{until}"}

    assert_same(*answers(tmp_path, job, **options))


@pytest.mark.parametrize("seed", range(SEEDS // 3))
def test_folding_a_timer_that_counts_from_its_last_run_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    trigger, drift = dice.choice([("OnUnitActiveSec=5min", 1), ("OnUnitInactiveSec=5min", 40)])
    slots = paced(dice, 300, drift=drift)
    write_log(tmp_path, Timer(dice, 5), some_faults(dice), longest=20, most_items=dice.choice([0, 4]), slots=slots)
    write_timer(tmp_path, f"OnBootSec=1min\n{trigger}")

    assert_same(*answers(tmp_path, dice.choice(["poll_queue", ""])))


@pytest.mark.parametrize("seed", [*range(SEEDS // 3), 93])
def test_folding_runs_at_other_seconds_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    gap, first, schedule = dice.choice([(20, 0, "*/20 * * * * *"), (30, 0, "*/30 * * * * *"), (60, 45, "45 * * * * *")])
    slots = paced(dice, gap, first=first, days=1)[:1500]
    for _ in range(dice.choice([0, 1, 3])):  # too little for another minute, and perhaps enough for another slot
        slots[dice.randrange(len(slots))] += dice.choice([-9, -3, 4, 11, 17])
    program = dice.choice([Sidekiq, Pino, Ruby, Unworded])(dice, gap / 60)
    write_log(tmp_path, program, some_faults(dice), longest=2, most_items=0, slots=slots)

    assert_same(*answers(tmp_path, "poll_queue", schedule=dice.choice([None, schedule])))


@pytest.mark.parametrize(
    ("program", "gap", "drift", "longest", "given"),
    [
        (IntervalScheduler, 300, 0, 4, None),
        (Pino, 300, 0, 4, "@every 300s"),
        (Ruby, 300, 4, 4, None),
        (Mailer, 420, 0, 60, None),
        (Unworded, 300, 4, 4, None),
        (Timer, 300, 1, 20, "OnUnitActiveSec=5min"),
        (Timer, 300, 20, 20, "OnUnitInactiveSec=5min"),
        (Ruby, 30, 0, 2, "7,37 * * * * *"),
    ],
)
def test_most_runs_around_one_lost_slot_are_only_counted(program, gap, drift, longest, given, tmp_path):
    dice = random.Random(5)
    slots = paced(dice, gap, drift=drift)
    write_log(tmp_path, program(dice, 5), ["lost"], longest=longest, most_items=0, slots=slots)
    if program is Timer:
        write_timer(tmp_path, given)

    folded = next(answers(tmp_path, "poll_queue", schedule=None if program is Timer else given))

    [job] = folded.jobs
    assert job.run_count == len(slots) - 1
    assert len(job.runs) < job.run_count / 2
    assert [(finding.symptom, len(finding.slots)) for finding in job.findings] == [("missing", 1)]
