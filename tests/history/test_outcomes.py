"""A run's bad end is noticed however the line tells of it, and talk of errors that did not happen is no fault."""

import pytest

from tests.investigate.asking import ask, report, runs, verdicts

HOURLY = {"schedule": "0 * * * *", "tz": "UTC"}


def log_of(*runs_lines):
    """One run an hour from 04:00, whose lines are a few seconds apart."""
    return "".join(
        f"2026-04-07 {4 + hour:02}:00:{3 * second:02} {line}\n"
        for hour, lines in enumerate(runs_lines)
        for second, line in enumerate([lines] if isinstance(lines, str) else lines)
    )


def failed_at(text, job="payroll"):
    answer = ask(job, {"paste.txt": text}, **HOURLY)
    assert {found["symptom"] for found in answer["findings"]} <= {"failed"}
    return [at[11:16] for at, outcome in runs(answer, "outcome") if outcome in ("failed", "killed")]


def doubt_about(text):
    [job] = report("payroll", {"paste.txt": text}, **HOURLY).jobs
    assert job.verdict == ("partly-seen" if job.reservation else "healthy")
    return job.reservation


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("job=payroll status=ok paid=4", "job=payroll status=error paid=0"),
        ("payroll tick success=true", "payroll tick success=false"),
        ('"GET /hooks/payroll HTTP/1.1" 200 31', '"GET /hooks/payroll HTTP/1.1" 500 31'),
        ("payroll called, status 200", "payroll called, status 500"),
        ("✅ payroll", "❌ payroll"),
        ("payroll: Lauf erfolgreich", "payroll: Lauf fehlgeschlagen"),
        ("payroll 成功", "payroll 失败"),
        ("Running payroll ... ok", "Running payroll ... FAILED"),
        ("Running ['artisan' payroll] ..... 910ms DONE", "Running ['artisan' payroll] ...... 12ms FAIL"),
        (["payroll start", "payroll exit code 0"], ["payroll start", "payroll exit code 3"]),
        (["payroll started", "payroll finished"], ["payroll started", "payroll timed out after 3s"]),
    ],
)
def test_a_failure_that_a_value_or_a_mark_shows(good, bad):
    assert failed_at(log_of(good, good, bad, good)) == ["06:00"]
    assert doubt_about(log_of(good, good, good, good)) == ""


@pytest.mark.parametrize("failure", ["06:01:33", "06:09:33"])
def test_a_failure_in_place_of_a_runs_only_and_last_line_is_not_the_run_befores(failure):
    ends = {"04:04:11": "slips uploaded", "05:04:45": "slips uploaded", failure: "failed", "07:04:29": "slips uploaded"}
    assert failed_at("".join(f"2026-04-07 {at} payroll {end}\n" for at, end in ends.items())) == [failure[:5]]


def test_the_bad_status_of_one_item_is_not_its_runs():
    good = ["payroll started", "payroll slip 1 status=ok", "payroll slip 2 status=ok"]
    mixed = ["payroll started", "payroll slip 1 status=error", "payroll slip 2 status=ok"]
    assert doubt_about(log_of(good, mixed, good)).startswith("paste.txt:5 ")


@pytest.mark.parametrize(
    "lines",
    [
        "payroll: could not reach the bank",
        "WARN payroll not run: the books are closed",
        ["payroll starting", "payroll: /srv/out/slips.csv: Permission denied"],
        "payroll finished: 0 paid, 14 failed",
        "payroll begins\npg_dump: error: connection to server was refused",
        ["payroll started\nscp: /out/slips.csv: No space left on device", "payroll done"],
    ],
)
def test_runs_that_all_go_wrong_alike_are_not_called_healthy(lines):
    assert doubt_about(log_of(lines, lines, lines)).endswith("has an error that may be its own")


@pytest.mark.parametrize(
    "line",
    [
        "payroll finished, 0 errors",
        "payroll finished without errors",
        "payroll finished: 14 paid, 0 failed",
        'payroll finished, failed: false, error: none, "errors": []',
        "payroll resends failed payments",
        "payroll wrote /srv/error-reports/today.csv",
        "payroll: Lauf beendet, 0 fehlgeschlagen",
    ],
)
def test_talk_of_errors_that_did_not_happen(line):
    assert doubt_about(log_of(line, line, line)) == ""


@pytest.mark.parametrize(
    "lines",
    [
        "payroll drops slips with status=failed",
        ["payroll started", "payroll: 3 sessions timed out"],
        ["payroll started", "payroll: request timed out", "payroll finished"],
        ["payroll started", "payroll bank=1 status=error", "payroll bank=2 status=error", "payroll finished"],
        "payroll 成功 9 条，0 条失败",
    ],
)
def test_what_goes_wrong_with_its_items_does_not_fail_a_run(lines):
    assert failed_at(log_of(lines, lines, lines)) == []


def test_a_run_whose_only_line_is_unlike_the_others_is_pointed_out():
    text = log_of("payroll valmis", "payroll valmis", "payroll keskeytyi", "payroll valmis")
    assert doubt_about(text) == "paste.txt:3 says something that its other runs do not"


def test_runs_that_stop_logging_their_ends_are_pointed_out():
    text = log_of(["payroll started", "payroll finished"], *["payroll started"] * 4)
    assert doubt_about(text).startswith("paste.txt:3 begins a run that logs no end")


def test_the_instances_of_pm2_are_told_apart():
    text = "".join(f"{copy}|web    | 2026-04-07T0{hour}:00:00: payroll tick\n" for hour in (4, 5, 6) for copy in (0, 1))
    answer = ask("payroll", {"paste.txt": text}, **HOURLY)
    assert [found["cause"] for found in answer["findings"]] == ["duplicate-scheduler"]
    assert {host for _, host in runs(answer, "host")} == {"0|web", "1|web"}


def test_the_id_of_a_row_without_a_header_is_no_host():
    ends = {4: "succeeded", 5: "failed", 6: "succeeded"}
    text = "".join(f" 1{hour} | payroll | 2026-04-07 0{hour}:00:00 | {end}\n" for hour, end in ends.items())
    assert failed_at(text) == ["05:00"]


def test_line_numbers_come_off_before_any_stamp():
    lines = [
        f"27/04/2026 0{hour}:00:00.013 payroll {verb}" for hour in (4, 5) for verb in ["started"] * 2 + ["done"] * 2
    ]
    numbered = "".join(f"{number}:{line}\n" for number, line in enumerate(lines, 8))
    assert "double-logging" in verdicts(ask("payroll", {"paste.txt": numbered}, **HOURLY))[0]


def test_a_tail_that_is_shorter_than_asked_for_is_the_whole_log():
    def asked(count):
        one = f"me@a:~$ tail -n 3 app.log\n{log_of(*['payroll started'] * 2)}2026-04-07 07:00:00 payroll started\n"
        other = f"me@b:~$ tail -n {count} app.log\n2026-04-07 07:00:01 payroll started\n"
        return [found["symptom"] for found in ask("payroll", {"paste.txt": one + other}, **HOURLY)["findings"]]

    assert asked(50) == ["missing", "duplicate"]
    assert asked(1) == ["duplicate"]


ROWS = "job,created_at,scheduled_at,executed_at,status\n" + "".join(
    f"payroll,2026-04-07 0{hour - 1}:40:00,2026-04-07 0{hour}:00:00,2026-04-07 0{hour}:00:02,success\n"
    for hour in (4, 5, 6)
)


def test_a_row_that_is_written_ahead_begins_when_it_is_executed():
    answer = ask("payroll", {"runs.csv": ROWS}, **HOURLY)
    assert (verdicts(answer), runs(answer)[0]) == ([], "2026-04-07T04:00:02Z")


def test_a_last_row_that_says_missed_is_a_missed_slot():
    answer = ask("payroll", {"runs.csv": f"{ROWS}payroll,2026-04-07 06:40:00,2026-04-07 07:00:00,,missed\n"}, **HOURLY)
    assert [(found["symptom"], found["slots"]) for found in answer["findings"]] == [
        ("missing", ["2026-04-07T07:00:00Z"])
    ]


def test_an_abandoned_row_is_no_good_run():
    assert failed_at(ROWS.replace("05:00:02,success", "05:00:02,ABANDONED")) == ["05:00"]


def test_a_piece_of_a_pods_description_does_not_hide_the_restarts_in_its_row():
    text = (
        "cronjob.batch/payroll   55 8 * * *   Etc/UTC   False   0   9m   20m\n"
        "job.batch/payroll-29981335   Complete   1/1   50s   9m\n"
        "pod/payroll-29981335-k2v7d   0/1   Completed   1 (8m30s ago)   9m\n"
        "Name:             payroll-29981335-k2v7d\n"
        "Controlled By:    Job/payroll-29981335\n"
    )
    assert [found["cause"] for found in ask("payroll", {"paste.txt": text})["findings"]] == ["retry"]


@pytest.mark.parametrize(
    ("columns", "good", "bad"),
    [
        ("finished_at,error", ",N/A", ",the bank hung up"),
        ("success", "1", "0"),
        ("failed_at", "", "2026-04-07 05:00:09"),
        ("status,exit_code", "finished,0", "finished,4"),
        ("status", "complete", "incomplete"),
    ],
)
def test_the_columns_in_which_a_table_keeps_a_failure(columns, good, bad):
    rows = "".join(f"payroll,2026-04-07 0{hour}:00:00,{cells}\n" for hour, cells in enumerate((good, bad, good), 4))
    assert failed_at(f"job,started_at,{columns}\n{rows}") == ["05:00"]


def test_the_same_items_twice_in_one_slot_are_two_runs():
    once = ["payroll for branch 7", "payroll for branch 9"]
    answer = ask("payroll", {"paste.txt": log_of(once, sorted(once * 2), once)}, **HOURLY)
    assert [(found["symptom"], found["slots"]) for found in answer["findings"]] == [
        ("duplicate", ["2026-04-07T05:00:00Z"])
    ]


def test_a_start_that_comes_again_under_another_name_is_pointed_out():
    both = ["payroll started on oak", "payroll started on elm"]
    assert doubt_about(log_of(both, both, both)).startswith("paste.txt:2 repeats a line")


def test_a_retry_that_is_announced_without_the_jobs_name():
    good = ["payroll started", "payroll finished"]
    text = log_of(good, ["payroll started", "WARN retrying in 3s", *good], good)
    assert [found["cause"] for found in ask("payroll", {"paste.txt": text}, **HOURLY)["findings"]] == ["retry"]


def test_a_replica_that_is_not_the_leader_has_not_run():
    answer = ask("payroll", {"paste.txt": log_of(*["payroll: not the leader, standing by"] * 3)}, **HOURLY)
    assert (runs(answer), verdicts(answer)) == ([], ["missing overlap likely"])


QUEUED_IN_AIRFLOW = (
    "dag_id | run_id | state | start_date | end_date\n=======+========+=======+============+=========\n"
    + "".join(
        f"payroll | scheduled__2026-04-07T0{hour - 1}:00:00+00:00 | "
        + (
            f"success | 2026-04-07T0{hour}:00:01+00:00 | 2026-04-07T0{hour}:00:09+00:00\n"
            if hour < 7
            else "queued | | \n"
        )
        for hour in (8, 7, 6, 5, 4)
    )
)


def test_airflows_queued_rows_are_no_runs():
    answer = ask("payroll", {"paste.txt": QUEUED_IN_AIRFLOW}, **HOURLY)
    assert [at[11:16] for at in runs(answer)] == ["04:00", "05:00", "06:00"]
    assert doubt_about(QUEUED_IN_AIRFLOW).startswith("paste.txt:3 is still waiting")


@pytest.mark.parametrize(
    ("statuses", "doubt"),
    [
        (("ok", "running", "ok", "ok"), "paste.txt:3 begins a run that logs no end"),
        (("7", "9", "7", "7"), "paste.txt:3 says something"),
        (("ok", "ok", "ok", "running"), ""),
        (("ok", "ok", "ok", "pending"), ""),
    ],
)
def test_the_loose_ends_of_a_table(statuses, doubt):
    rows = "".join(f"payroll,2026-04-07 0{hour}:00:00,{status}\n" for hour, status in enumerate(statuses, 4))
    [job] = report("payroll", {"paste.txt": f"job,started_at,status\n{rows}"}, **HOURLY).jobs
    assert job.reservation.startswith(doubt)
    assert bool(job.reservation) == bool(doubt)


def test_rows_that_pile_up_after_the_last_run():
    waiting = "".join(f"payroll,2026-04-07 06:40:00,2026-04-07 0{hour}:00:00,,pending\n" for hour in (7, 8))
    assert doubt_about(ROWS + waiting).startswith("paste.txt:5 is still waiting")


def test_tasks_that_a_worker_receives_and_never_finishes():
    def task(number):
        return f"Task books.payroll[00000000-0000-0000-0000-00000000000{number}]"

    text = log_of(
        [f"{task(1)} received", f"{task(1)} succeeded in 3.0s: None"], *(f"{task(n)} received" for n in (2, 3))
    )
    assert doubt_about(text).startswith("paste.txt:3 begins a run that logs no end")


@pytest.mark.parametrize(
    ("reason", "confidence"), [("already done today", "confirmed"), ("the disk is full", "likely")]
)
def test_a_skip_is_the_jobs_own_check_for_certain_only_if_it_says_so(reason, confidence):
    text = log_of("payroll started", f"Skipping payroll: {reason}", "payroll started")
    assert verdicts(ask("payroll", {"paste.txt": text}, **HOURLY)) == [f"missing disabled {confidence}"]


def test_a_lock_that_turns_a_new_process_away_in_every_slot_shows_a_second_entry():
    def pasted(pids):
        lines = [
            [f"[{one}] payroll: another process holds the books", f"[{other}] payroll: nobody to pay"]
            for one, other in pids
        ]
        return verdicts(ask("payroll", {"paste.txt": log_of(*lines)}))

    assert pasted([(51, 52), (63, 64), (77, 79)]) == ["duplicate duplicate-scheduler likely"]
    assert pasted([(51, 52)] * 3) == []


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("  71 root  0:03 crond\n 904 root  0:01 crond\n", ["duplicate duplicate-scheduler likely"]),
        (
            "  71 root  1200 S    /usr/sbin/crond -f\n 904 root  1200 S    crond\n",
            ["duplicate duplicate-scheduler likely"],
        ),
        ("root   71    1  0 Apr01 ?  00:00:03 crond -n\nroot  904   71  0 04:00 ?  00:00:00 crond -n\n", []),
    ],
)
def test_two_cron_daemons_are_a_finding_without_any_run(rows, expected):
    text = f"$ ps -ef | grep crond\n{rows}$ crontab -l\n0 4 * * * /srv/payroll.sh\n"
    assert verdicts(ask("payroll", {"paste.txt": text})) == expected


@pytest.mark.parametrize(("now", "missed"), [("08:30:00 UTC", 2), ("08:30:00 JST", 0)])
def test_a_date_below_an_applications_log_shows_that_it_has_fallen_silent(now, missed):
    text = f"$ tail app.log\n{log_of(*['payroll started'] * 3)}$ date\nTue Apr  7 {now} 2026\n"
    answer = ask("payroll", {"paste.txt": text}, schedule="0 * * * *")
    assert sum(len(found["slots"]) for found in answer["findings"]) == missed


@pytest.mark.parametrize("day", ["2026/4/7 ", "2026年04月07日 ", "2026年4月7日"])
def test_dates_as_china_and_japan_write_them(day):
    assert runs(ask("payroll", {"paste.txt": f"{day}04:00:00 payroll started\n"})) == ["2026-04-07T04:00:00Z"]


@pytest.mark.parametrize("good_runs", [0, 2, 3])
def test_runs_that_mostly_fail_are_not_ended_by_the_last_line_of_their_work(good_runs):
    work = ["payroll started", "payroll read 5 slips"]
    text = log_of(*[[*work, "payroll finished"]] * good_runs, *[[*work, "payroll failed with exit code 3"]] * 3)
    assert failed_at(text) == [f"{4 + good_runs + hour:02}:00" for hour in range(3)]


def test_two_runs_that_end_in_the_same_second_have_both_ended():
    lines = {":00:00": ["started"], ":00:02": ["started"], ":00:09": ["finished"] * 2}
    text = "".join(f"2026-04-07 0{hour}{at} payroll {word}\n" for hour in "456" for at in lines for word in lines[at])
    assert [outcome for _, outcome in runs(ask("payroll", {"paste.txt": text}, **HOURLY), "outcome")] == [
        "finished"
    ] * 6
