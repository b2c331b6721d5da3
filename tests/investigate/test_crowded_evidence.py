"""Evidence with a great deal of one thing still gives the answer that was planted in it."""

import pytest

from benchmarks.inputs import shapes
from cronforensics.investigate.question import Question
from cronforensics.investigate.story import investigate
from cronforensics.sources.opening import open_evidence

LARGE = 6_000_000


def diagnose(root, name):
    with open_evidence([str(root)]) as evidence:
        return investigate(evidence, Question(shapes.START + 400 * shapes.DAY, name))


def causes(report):
    return [(finding.symptom, finding.cause) for job in report.jobs for finding in job.findings]


@pytest.mark.parametrize("word", ["sync", "php", "root"])
def test_a_job_named_by_a_common_word_keeps_its_runs_and_its_start_by_hand(tmp_path, word):
    shapes.write_host(tmp_path, [shapes.named_job(word)], shapes.week_full_of(word, LARGE))
    report = diagnose(tmp_path, word)
    assert causes(report) == [("duplicate", "manual")]
    assert report.jobs[0].slots.counts()["ok"] == 7 * 24 - 1


def test_such_a_job_keeps_the_lines_under_its_own_tag(tmp_path):
    complaint = shapes.START + shapes.DAY + 30 * 60 + 3, "sync.sh[77]: rsync failed with exit code 23"
    shapes.write_host(tmp_path, [shapes.named_job("sync")], sorted([*shapes.week_full_of("sync", LARGE), complaint]))
    assert [symptom for symptom, _ in causes(diagnose(tmp_path, "sync"))] == ["failed", "duplicate"]


def test_each_of_many_steps_explains_its_own_repeat(tmp_path):
    shapes.write_host(tmp_path, [shapes.HOURLY], shapes.steps_that_double_runs(40))
    assert causes(diagnose(tmp_path, shapes.HOURLY.name)) == [("duplicate", "clock-step")] * 40


def test_many_lines_of_one_program_are_as_many_jobs(tmp_path):
    shapes.write_tenants(tmp_path, 60)
    report = diagnose(tmp_path, "bill-tenant")
    assert len(report.jobs) == 60
    assert causes(report) == [("duplicate", "duplicate-scheduler")]


@pytest.mark.parametrize(
    "words",
    [
        'nginx[812]: open() "/srv/shop/cart" failed (13: Permission denied)',
        "systemd[4711]: Reached target shutdown.target - Shutdown.",
    ],
)
def test_other_programs_may_use_a_daemons_words_all_day(tmp_path, words):
    chatter = [(at + 0.5, words) for at in range(shapes.START, shapes.START + 3 * shapes.DAY, 13)]
    refused = shapes.START + shapes.DAY + 30 * 60
    launches = [
        shapes.launch(at, shapes.HOURLY.command) for at in range(refused - shapes.DAY, refused + shapes.DAY, 3600)
    ]
    launches[24] = refused + 1, "CRON[2001]: Permission denied"
    shapes.write_host(tmp_path, [shapes.HOURLY], sorted([*chatter, *launches]))

    # The host goes on logging for a day after the last launch.
    assert causes(diagnose(tmp_path, shapes.HOURLY.name)) == [("missing", "rejected"), ("missing", "unknown")]


@pytest.mark.parametrize(("skipped", "cause"), [(0, "unknown"), (10 * 60, "clock-step")])
def test_a_step_of_unknown_size_is_no_longer_than_the_silence_before_it(tmp_path, skipped, cause):
    lost = shapes.START + shapes.DAY + 30 * 60
    hours = range(lost - shapes.DAY, lost + shapes.DAY, 3600)
    launches = [shapes.launch(at, shapes.HOURLY.command) for at in hours if at != lost]
    beats = (at for at in range(hours[0], hours[-1], 5) if not lost + 30 - skipped < at < lost + 30)
    chatter = [(at + 0.5, "app[977]: INFO a worker has acknowledged a message") for at in beats]
    step = lost + 30, "systemd[1]: Time has been changed"
    shapes.write_host(tmp_path, [shapes.HOURLY], sorted([*chatter, *launches, step]))

    assert causes(diagnose(tmp_path, shapes.HOURLY.name)) == [("missing", cause)]


def test_each_minute_that_cron_refuses_counts_and_no_other(tmp_path):
    minutes = range(shapes.START, shapes.START + 3 * shapes.DAY, 60)
    lines = [shapes.launch(at, shapes.POLL.command) for at in (*minutes[:100], *minutes[4000:])]
    lines += [shapes.refusal(at) for at in (*minutes[100:1500], *minutes[1501:4000])]
    shapes.write_host(tmp_path, [shapes.POLL], sorted(lines))

    [job] = diagnose(tmp_path, shapes.POLL.name).jobs

    assert [(found.cause, len(found.slots)) for found in job.findings] == [
        ("rejected", 1400),
        ("unknown", 1),
        ("rejected", 2499),
    ]


def test_a_late_line_does_not_part_a_refusal_from_the_launch_that_shows_it_to_be_anothers(tmp_path):
    lost = shapes.START + 5 * 3600 + 30 * 60
    before, after = (range(lost + hours * 3600, lost + (hours + 4) * 3600, 3600) for hours in (-4, 1))
    lines = [shapes.launch(at, shapes.HOURLY.command) for at in before]
    lines += [shapes.launch(lost, "/opt/other"), (lost - 40, "app[977]: delivered late"), shapes.refusal(lost)]
    lines += [shapes.launch(at, shapes.HOURLY.command) for at in after]
    shapes.write_host(tmp_path, [shapes.HOURLY], lines)

    assert "rejected" not in [cause for _, cause in causes(diagnose(tmp_path, shapes.HOURLY.name))]
