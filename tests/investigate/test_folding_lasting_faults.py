"""Hours in which every run fails, or comes twice, fold to the same answer too."""

import os
import random

import pytest

from tests.bundling.bundles import collect
from tests.investigate import programs
from tests.investigate.asking import instant
from tests.investigate.folded import answers, assert_same, let_small_logs_fold
from tests.investigate.programs import DAY, PROGRAMS, START, Celery, Ruby, Sidekiq, Timer, write_log
from tests.investigate.test_folding import FAULTS, OF_DAEMONS, Story

SEEDS = range(int(os.environ.get("FOLDING_SEEDS", "24")))
EVERY_FIVE_MINUTES = range(START, START + 2 * DAY, 300)


@pytest.fixture(autouse=True)
def _small_logs_fold_too(monkeypatch):
    let_small_logs_fold(monkeypatch)


def in_stretches(dice, faults):
    """Gives each fault to a stretch of the slots, which may reach either end."""

    def lasting(slots):
        found = {}
        for fault in faults:
            first, last = sorted(dice.sample(range(-len(slots) // 3, len(slots) * 4 // 3), 2))
            found |= dict.fromkeys(slots[max(first, 0) : max(last, 0)], fault)
        return found

    return lasting


@pytest.mark.parametrize("seed", SEEDS)
def test_folding_an_applications_lasting_faults_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    every = dice.choice([5, 5, 15])
    slots = range(START + dice.randrange(4) * 900, START + 2 * DAY, every * 60)
    lasting = in_stretches(dice, dice.choices(["error", "error", "twice", "died"], k=dice.choice([1, 1, 2])))(slots)
    faults = dice.choices(programs.FAULTS, k=dice.choice([0, 0, 1, 3]))
    program = PROGRAMS[seed % len(PROGRAMS)](dice, every)
    write_log(tmp_path, program, faults, longest=4, most_items=dice.choice([0, 4]), slots=slots, lasting=lasting)

    assert_same(*answers(tmp_path, "poll_queue", schedule=dice.choice([None, *[f"*/{every} * * * *"] * 2])))


@pytest.mark.parametrize("seed", SEEDS)
def test_folding_a_cron_jobs_lasting_faults_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    lasting = in_stretches(dice, dice.choices(["twice", "echo", "error", "exit", "printed"], k=dice.choice([1, 1, 2])))
    story = Story(dice, dice.choices(FAULTS, k=dice.choice([0, 0, 1, 3])), dice.choice([10, 15]), lasting=lasting)
    is_a_journal = dice.random() < 0.2
    logs = dice.choice([["syslog", "auth.log"], ["syslog", "auth.log", "poll-queue.log"], ["poll-queue.log"]])
    story.write(tmp_path, logs=["auth.log"] if is_a_journal else logs, has_crontab=dice.random() < 0.8)
    options = {"journal": list(story.journal())} if is_a_journal else {}
    if dice.random() < 0.3:
        since, until = sorted(dice.sample(range(story.start - DAY, story.end + DAY, 420), 2))
        options |= {"since": story.local(since).isoformat(), "until": story.local(until).isoformat()}

    assert_same(*answers(tmp_path, dice.choice(["poll-queue", "poll-queue", ""]), **options))


@pytest.mark.parametrize("seed", SEEDS)
def test_folding_what_daemons_say_at_each_run_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    lasting = in_stretches(dice, [OF_DAEMONS[seed % len(OF_DAEMONS)], *dice.choices(OF_DAEMONS, k=dice.randint(0, 1))])
    once = dice.choices([*FAULTS, *OF_DAEMONS * 3], k=dice.choice([0, 1, 3]))
    story = Story(dice, once, dice.choice([5, 10, 15]), lasting=lasting)
    logs = dice.choice([["syslog"], ["syslog", "auth.log"], ["syslog", "poll-queue.log"]])
    story.write(tmp_path, logs=logs, has_crontab=dice.random() < 0.8)

    assert_same(*answers(tmp_path, dice.choice(["poll-queue", "poll-queue", ""])))


@pytest.mark.parametrize("fault", ["dies", "complains"])
def test_most_runs_of_a_cron_job_that_dies_each_time_are_only_counted(fault, tmp_path):
    story = Story(random.Random(5), [], 5, "Etc/UTC", lasting=lambda slots: dict.fromkeys(slots[100:], fault))
    story.write(tmp_path, logs=["syslog"])

    [job] = next(answers(tmp_path, "poll-queue")).jobs

    assert [(found.symptom, found.run_count) for found in job.findings] == [("failed", 3 * 24 * 12 - 100)]
    assert len(job.runs) < job.run_count / 3


@pytest.mark.parametrize("fault", ["dies", "complains"])
def test_a_bundle_holds_each_death_of_a_cron_job(fault, tmp_path):
    story = Story(random.Random(5), [], 5, "Etc/UTC", lasting=lambda slots: dict.fromkeys(slots[100:], fault))
    story.write(tmp_path / "web-1", logs=["syslog"])

    bundle = collect(["poll-queue"], tmp_path / "web-1", tmp_path / "bundle.tar.gz")

    _, whole = answers(bundle, "poll-queue")
    assert sum(run.has_failed for run in whole.jobs[0].runs) == 3 * 24 * 12 - 100


def test_another_jobs_exit_among_those_of_a_failing_job_is_not_counted_for_it(tmp_path):
    def lasting(slots):
        return dict.fromkeys(slots, "dies") | {slots[400]: "another dies"}

    Story(random.Random(5), [], 5, "Etc/UTC", lasting=lasting).write(tmp_path, logs=["syslog"])

    [job] = next(answers(tmp_path, "poll-queue")).jobs

    assert [found.run_count for found in job.findings] == [400, 3 * 24 * 12 - 401]


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_folding_the_logs_of_two_hosts_that_run_one_job_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    for name in ("web-1", "web-2"):
        idle = in_stretches(dice, ["lost"] * (name == "web-2"))
        story = Story(random.Random(seed), dice.choices(FAULTS, k=dice.choice([0, 1])), 15, lasting=idle)
        story.write(tmp_path / name, logs=["syslog"], host=name)

    assert_same(*answers(tmp_path, dice.choice(["poll-queue", ""])))


@pytest.mark.parametrize("kind", [Celery, Sidekiq, Timer])
def test_most_runs_of_a_job_that_keeps_failing_are_only_counted(kind, tmp_path):
    failing = dict.fromkeys(EVERY_FIVE_MINUTES[100:], "error")
    write_log(tmp_path, kind(random.Random(1), 5), [], longest=4, most_items=0, lasting=failing)

    [job] = next(answers(tmp_path, "poll_queue", schedule="*/5 * * * *")).jobs

    assert [(found.symptom, len(found.slots), found.run_count) for found in job.findings] == [("failed", 476, 476)]
    assert len(job.runs) < job.run_count / 3


def test_a_bundle_holds_the_failures_that_were_only_counted(tmp_path):
    failing = dict.fromkeys(EVERY_FIVE_MINUTES[100:], "error")
    write_log(tmp_path / "web-1", Ruby(random.Random(1), 5), [], longest=4, most_items=0, lasting=failing)

    bundle = collect(["poll_queue"], tmp_path / "web-1", tmp_path / "bundle.tar.gz")

    _, whole = answers(bundle, "poll_queue", schedule="*/5 * * * *")
    assert sum(run.has_failed for run in whole.jobs[0].runs) == 476


def test_slots_that_are_doubled_for_days_are_not_put_down_to_some_zones_daylight_saving(tmp_path):
    start = int(instant("2026-04-04T00:00Z"))  # Sydney's clocks go back the next night
    slots = range(start, start + 2 * DAY, 900)
    twice = dict.fromkeys(slots[8:], "twice")
    write_log(tmp_path, Celery(random.Random(1), 15), [], longest=4, most_items=0, slots=slots, lasting=twice)

    _, whole = answers(tmp_path, "poll_queue", schedule="*/15 * * * *")

    assert [(found.cause, len(found.slots)) for found in whole.jobs[0].findings] == [("duplicate-scheduler", 184)]
