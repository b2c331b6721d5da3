"""The minutes between a frequent job's scattered faults fold to the same answer too."""

import os
import random

import pytest

from tests.investigate import programs
from tests.investigate.folded import answers, assert_same, let_small_logs_fold
from tests.investigate.programs import HOUR, PROGRAMS, START, Celery, Ruby, Sidekiq, Timer, write_log
from tests.investigate.test_folding import FAULTS, Story

SEEDS = range(int(os.environ.get("FOLDING_SEEDS", "24")))


@pytest.fixture(autouse=True)
def _small_logs_fold_too(monkeypatch):
    let_small_logs_fold(monkeypatch)


@pytest.mark.parametrize("seed", SEEDS)
def test_folding_between_an_applications_scattered_faults_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    every = dice.choice([1, 1, 2, 5])
    slots = range(START, START + every * 14 * HOUR, every * 60)
    faults = dice.choices(dice.sample(programs.FAULTS, dice.choice([1, 1, 3])), k=dice.choice([2, 8]))
    program = PROGRAMS[seed % len(PROGRAMS)](dice, every)
    longest, most_items = dice.choice([4, 4, every * 55, every * 70]), dice.choice([0, 0, 4])
    write_log(tmp_path, program, faults, longest=longest, most_items=most_items, slots=slots)

    assert_same(*answers(tmp_path, "poll_queue", schedule=dice.choice([None, *[f"*/{every} * * * *"] * 2])))


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_folding_between_a_cron_jobs_scattered_faults_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    faults = dice.choices(dice.sample(FAULTS, dice.choice([1, 2, 3])), k=dice.choice([3, 12]))
    story = Story(dice, faults, dice.choice([2, 3, 5]))
    is_a_journal = dice.random() < 0.2
    logs = dice.choice([["syslog", "auth.log"], ["syslog", "auth.log", "poll-queue.log"], ["poll-queue.log"]])
    story.write(tmp_path, logs=["auth.log"] if is_a_journal else logs, has_crontab=dice.random() < 0.8)
    options = {"journal": list(story.journal())} if is_a_journal else {}

    assert_same(*answers(tmp_path, dice.choice(["poll-queue", "poll-queue", ""]), **options))


@pytest.mark.parametrize("kind", [Celery, Sidekiq, Ruby, Timer])
def test_most_runs_of_a_job_that_fails_in_every_hour_are_only_counted(kind, tmp_path):
    slots = range(START, START + 24 * HOUR, 60)
    failing = {START + hour * HOUR + hour * 7 % 60 * 60: "error" for hour in range(3, 24)}
    write_log(tmp_path, kind(random.Random(1), 1), [], longest=4, most_items=0, slots=slots, lasting=failing)

    folded, _ = answers(tmp_path, "poll_queue", schedule="* * * * *")

    job = folded.jobs[0]
    assert [slot.at for finding in job.findings for slot in finding.slots] == list(failing)
    assert job.run_count == 24 * 60
    assert len(job.runs) < 24 * 60 / 2
