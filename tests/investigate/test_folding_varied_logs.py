"""Logs fold to the same answer though their runs have ids, and differ in length and in their number of lines."""

import os
import random

import pytest

from cronforensics.collectors.messages.plain import read_plain
from cronforensics.history import steady
from tests.investigate.folded import answers, assert_same, let_small_logs_fold
from tests.investigate.programs import (
    DAY,
    FAULTS,
    PROGRAMS,
    START,
    APScheduler,
    Celery,
    JsonLines,
    Mailer,
    Sidekiq,
    Timer,
    WebServer,
    write_log,
)


@pytest.fixture(autouse=True)
def _small_logs_fold_too(monkeypatch):
    let_small_logs_fold(monkeypatch)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOLDING_SEEDS", "24"))))
def test_folding_changes_no_answer(seed, tmp_path):
    dice = random.Random(seed)
    every = dice.choice([5, 5, 15, 60])
    program = PROGRAMS[seed % len(PROGRAMS)](dice, every)
    faults = dice.choices(FAULTS, k=dice.choice([0, 1, 1, 2, 4]))
    write_log(tmp_path, program, faults, longest=dice.choice([4, 200]), most_items=dice.choice([0, 4]))
    is_a_scan = dice.random() < 0.25 and not isinstance(program, Timer | WebServer)  # it finds no job in theirs
    job = "" if is_a_scan else "poll_queue"
    schedule = dice.choice([None, "0 * * * *" if every == 60 else f"*/{every} * * * *"])

    assert_same(*answers(tmp_path, job, schedule=schedule))


def write_shared_log(folder, kind, dice, faults):
    """Three jobs that start together, and end in any order."""
    lines = []
    for name, every in (("poll_queue", 5), ("send_mail", 10), ("prune", 60)):
        own_faults = dice.sample(faults, dice.randint(0, len(faults))) if name != "poll_queue" else faults
        write_log(folder / name, kind(dice, every), own_faults, longest=4, most_items=0)
        lines += (folder / name / "var/log" / kind.name).read_text().replace("poll_queue", name).splitlines()
    log = folder / "poll_queue/var/log" / kind.name
    log.write_text("".join(f"{line}\n" for line in sorted(lines, key=lambda line: line[line.index("2026") :])))
    os.utime(log, (START + 2 * DAY,) * 2)
    return folder / "poll_queue"


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOLDING_SEEDS", "24")) // 2))
def test_folding_several_jobs_in_one_log_changes_no_answer(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(steady, "CHEAP_TO_READ", 0)
    dice = random.Random(seed)
    kind = [Celery, Sidekiq, JsonLines, APScheduler][seed % 4]
    root = write_shared_log(tmp_path, kind, dice, dice.choices(FAULTS, k=dice.choice([0, 1, 2])))

    assert_same(*answers(root, ""))


@pytest.mark.parametrize("kind", [Celery, Sidekiq, JsonLines, APScheduler])
def test_a_scan_only_counts_most_runs_of_jobs_whose_lines_come_in_any_order(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(steady, "CHEAP_TO_READ", 0)

    folded = next(answers(write_shared_log(tmp_path, kind, random.Random(5), []), ""))

    assert sorted(job.run_count for job in folded.jobs) == [2 * 24, 2 * 24 * 6, 2 * 24 * 12]
    assert all(len(job.runs) < job.run_count / 2 for job in folded.jobs)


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


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("HTTP/1.1 200", "HTTP/1.1 503"),
        ("exit code 0", "exit code 3"),
        ("ok: true, dry: false", "ok: false, dry: true"),
        ("0 fehlgeschlagen", "fehlgeschlagen"),
    ],
)
def test_an_outcome_in_free_text_is_read_though_its_words_come_with_every_run(usual, odd, tmp_path):
    write_log(tmp_path, Mailer(random.Random(usual), 15), [], longest=4, most_items=4)
    log = tmp_path / "var/log" / Mailer.name
    before, _, after = log.read_text().replace("]\n", f"] {usual}\n").partition("2026-06-18 01:15")
    log.write_text(f"{before}2026-06-18 01:15{after.replace(usual, odd, 1)}")
    os.utime(log, (START + 2 * DAY,) * 2)

    folded = next(answers(tmp_path, "poll_queue", schedule="*/15 * * * *"))

    [job] = folded.jobs
    assert [(finding.symptom, finding.slots[0].at) for finding in job.findings] == [("failed", START + DAY + 4500)]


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
