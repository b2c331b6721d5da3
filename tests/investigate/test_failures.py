"""Jobs that were launched and died, as logs, mail and pastes show them."""

import os
import re

import pytest

from cronforensics.render.html import render_html
from cronforensics.render.markdown import render_markdown
from cronforensics.render.postmortem import postmortem
from cronforensics.render.prometheus import render_prometheus
from cronforensics.render.text import render_text
from tests.investigate.asking import ask, instant, report, runs, verdicts
from tests.sources.trees import write_tree


def log(*lines, day="2026-03-02"):
    """Each line is a time and a message."""
    return "".join(f"{day}T{line[:8]}+00:00 db-1 {line[9:]}\n" for line in lines)


def only_finding(answer):
    [finding] = answer["findings"]
    return finding


LAUNCH = "04:00:01 CRON[501]: (root) CMD (/opt/export)"


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("failed with exit status 3", "failed job-error likely"),
        ("failed with exit status 126", "failed environment confirmed"),
        ("failed with exit status 127", "failed environment confirmed"),
        ("failed with exit status 137", "failed killed confirmed"),
        ("terminated by signal 15", "failed killed confirmed"),
        ("terminated by signal 11, dumped core", "failed job-error confirmed"),
    ],
)
def test_debians_line_for_a_failure(ending, verdict):
    text = log(LAUNCH, f"04:00:09 CRON[500]: (CRON) error (grandchild #501 {ending})")
    assert verdicts(ask("export", {"syslog": text})) == [verdict]


def test_another_jobs_failure_is_not_this_ones():
    other = "04:00:01 CRON[503]: (root) CMD (/opt/other)"
    text = log(LAUNCH, other, "04:00:02 CRON[502]: (CRON) error (grandchild #503 failed with exit status 1)")
    assert verdicts(ask("export", {"syslog": text})) == []


def test_a_pid_that_has_come_round_is_another_jobs():
    text = log(
        "04:00:01 CRON[31501]: (root) CMD (/opt/export)",
        "09:00:01 CRON[700]: (CRON) error (grandchild #701 failed with exit status 127)",
        "22:00:01 CRON[31500]: (CRON) error (grandchild #31501 failed with exit status 127)",
    )
    assert verdicts(ask("export", {"syslog": text})) == []


def hourly_launches(*pids):
    return [f"{hour:02}:00:01 CRON[{pid}]: (root) CMD (/opt/export)" for hour, pid in enumerate(pids)]


@pytest.mark.parametrize(
    ("pids", "is_its_own"),
    [
        ((9000, 21000, 32000, 8000, 15000), False),
        ((350, 12000, 24000, 32700, 11000), False),
        ((9000, 9500, 10000, 10500, 11000), True),
        ((30000, 32000, 1500, 3500, 5500), True),  # they have begun anew, but are far from 30,000
    ],
)
def test_the_launches_since_show_whether_a_pid_has_come_round(pids, is_its_own):
    exited = f"03:05:01 CRON[{pids[0] - 1}]: (CRON) error (grandchild #{pids[0]} failed with exit status 3)"
    text = log(*sorted([*hourly_launches(*pids), exited]))
    assert verdicts(ask("export", {"syslog": text})) == ["failed job-error likely"] * is_its_own


def test_an_exit_is_that_of_the_last_job_launched_with_its_pid():
    other = "19:00:01 CRON[501]: (root) CMD (/opt/other)"
    text = log(LAUNCH, other, "19:00:02 CRON[500]: (CRON) error (grandchild #501 failed with exit status 1)")
    assert verdicts(ask("export", {"syslog": text})) == []


def test_no_mailer_is_no_failure():
    answer = ask(
        "export", {"syslog": log(LAUNCH, "04:00:02 CRON[500]: (CRON) info (No MTA installed, discarding output)")}
    )
    assert verdicts(answer) == []
    assert "That alone is no failure" in " ".join(answer["jobs"][0]["notes"])


def test_cronies_output_goes_to_the_launch_that_its_end_line_names():
    text = log(
        "04:00:01 CROND[503]: (root) CMD (/opt/export)",
        "04:00:01 CROND[504]: (root) CMD (/opt/other)",
        "04:00:01 CROND[502]: (root) CMDOUT (/bin/sh: line 1: pg_dump: command not found)",
        "04:00:01 CROND[502]: (root) CMDEND (/opt/export)",
        "04:00:01 CROND[501]: (root) CMDEND (/opt/other)",
    )
    assert verdicts(ask("export", {"cron": text})) == ["failed environment likely"]  # it may have got over that
    assert verdicts(ask("other", {"cron": text})) == []


def test_a_warning_in_the_output_is_no_failure():
    text = log(
        "04:00:01 CROND[503]: (root) CMD (/opt/export)",
        "04:00:01 CROND[502]: (root) CMDOUT (find: '/srv/lost+found': Permission denied)",
        "04:00:05 CROND[502]: (root) CMDEND (/opt/export)",
    )
    assert verdicts(ask("export", {"cron": text})) == []


def test_errors_alone_do_not_make_the_slots_between_them_missing():
    error = "(root) CMDOUT (/opt/export: line 4: jq: command not found)"
    answer = ask(
        "export",
        {"grep.txt": log(f"04:00:01 CROND[502]: {error}", f"07:00:01 CROND[911]: {error}")},
        schedule="0 * * * *",
        tz="UTC",
    )
    assert {finding["symptom"] for finding in answer["findings"]} == {"failed"}
    assert len(runs(answer)) == 2


def test_the_kernel_names_the_killer():
    text = log(
        LAUNCH,
        "04:20:00 kernel: Out of memory: Killed process 509 (python3) total-vm:912000kB",
        "04:20:00 CRON[500]: (CRON) error (grandchild #501 failed with exit status 137)",
    )
    assert "lack of memory" in only_finding(ask("export", {"syslog": text}))["mechanism"]


def unit(*endings):
    lines = [
        f"04:00:30 {line}" if "[" in line[:24] else f"04:00:30 systemd[1]: export.service: {line}" for line in endings
    ]
    return {"journal.txt": log("04:00:00 systemd[1]: Starting export.service - Export...", *lines)}


EXIT_1 = ("Main process exited, code=exited, status=1/FAILURE", "Failed with result 'exit-code'.")
KILLED = "Main process exited, code=killed, status=9/KILL"


@pytest.mark.parametrize(
    ("endings", "verdict", "words"),
    [
        (EXIT_1, "job-error likely", "exit status was 1"),
        (("python3[77]: KeyError: 'total'", *EXIT_1), "job-error confirmed", "KeyError: 'total'"),
        (("python3[77]: ModuleNotFoundError: No module named 'yaml'", *EXIT_1), "environment confirmed", "yaml"),
        (("Main process exited, code=exited, status=217/USER",), "environment confirmed", "user or group"),
        (("Main process exited, code=exited, status=200/CHDIR",), "environment confirmed", "working folder"),
        (("Main process exited, code=exited, status=226/NAMESPACE",), "environment confirmed", "NAMESPACE"),
        (("start operation timed out. Terminating.", KILLED), "killed confirmed", "time limit"),
        (("A process of this unit has been killed by the OOM killer.", KILLED), "killed confirmed", "memory"),
        ((KILLED, "Failed with result 'oom-kill'."), "killed confirmed", "memory"),
        (("Main process exited, code=dumped, status=11/SEGV",), "job-error confirmed", "SIGSEGV"),
    ],
)
def test_systemds_endings(endings, verdict, words):
    answer = ask("export", unit(*endings))
    assert verdicts(answer) == [f"failed {verdict}"]
    assert words in only_finding(answer)["mechanism"]


def test_a_status_that_the_unit_allows_is_no_failure():
    assert verdicts(ask("export", unit(EXIT_1[0], "Deactivated successfully."))) == []


def test_a_failure_that_a_restart_made_good_is_a_duplicate():
    again = (
        "Scheduled restart job, restart counter is at 1.",
        "systemd[1]: Starting export.service - Export...",
        "Deactivated successfully.",
    )
    assert verdicts(ask("export", unit(*EXIT_1, *again))) == ["duplicate retry confirmed"]


MAIL = """\
From root@db-1  Mon Mar  2 04:00:02 2026
Date: Mon, 2 Mar 2026 04:00:02 +0100
From: root@db-1 (Cron Daemon)
Subject: Cron <deploy@db-1> /opt/export
 --all
X-Cron-Env: <PATH=/usr/bin:/bin>

/bin/sh: 1: /opt/export: Permission denied

From ana@example.org  Mon Mar  2 09:00:00 2026
Date: Mon, 2 Mar 2026 09:00:00 +0100
Subject: Re: Cron <deploy@db-1> /opt/export --all

Fixed it.
"""


@pytest.mark.parametrize(
    "saved",
    [MAIL, MAIL.replace("\n", "\r\n"), "\ufeff" + MAIL, "$ cat /var/mail/deploy\n" + MAIL, MAIL.replace("\n", "\n> ")],
    ids=["mailbox", "crlf", "bom", "prompt", "quoted"],
)
def test_crons_mail_is_a_run(saved):
    answer = ask("export", {"mail": saved})
    assert verdicts(answer) == ["failed environment confirmed"]
    assert runs(answer, "host") == [("2026-03-02T03:00:02Z", "db-1")]
    assert only_finding(answer)["fixes"][0]["paste"].startswith("chmod +x /opt/export")


def test_a_mail_and_its_launch_are_one_run():
    answer = ask("export", {"mail": MAIL, "syslog": log("03:00:01 CRON[501]: (deploy) CMD (/opt/export --all)")})
    assert (verdicts(answer), runs(answer)) == (["failed environment confirmed"], ["2026-03-02T03:00:01Z"])


def test_anacrons_mail_names_the_script():
    mail = (
        "Date: Mon, 2 Mar 2026 07:35:02 +0000\nSubject: Anacron job 'cron.daily' on db-1\n\n"
        "/etc/cron.daily/export:\nerror: no rows\nrun-parts: /etc/cron.daily/export exited with return code 1\n"
    )
    assert "error: no rows" in only_finding(ask("export", {"mail.txt": mail}))["mechanism"]


def test_a_pasted_error_counts_for_the_last_run_alone():
    text = log(LAUNCH) + log(LAUNCH, day="2026-03-03") + "$ tail export.log\n/bin/sh: 1: /opt/export: not found\n"
    finding = only_finding(ask("export", {"paste.txt": text}))
    assert (finding["confidence"], [run["at"] for run in finding["runs"]]) == ("likely", ["2026-03-03T04:00:01Z"])


def test_a_secret_in_an_error_is_masked_everywhere():
    text = log(
        "04:00:01 CROND[503]: (root) CMD (/opt/export)",
        "04:00:01 CROND[502]: (root) CMDOUT (/bin/sh: postgres://app:Zk3pQ9vLw2@db/shop: No such file or directory)",
        "04:00:01 CROND[502]: (root) CMDOUT (OperationalError: postgres://app:Zk3pQ9vLw2@db/shop refused)",
        "04:00:01 CROND[502]: (root) CMDEND (/opt/export)",
    )
    answer = ask("export", {"cron": text})
    assert answer["findings"]
    assert "Zk3pQ9vLw2" not in str(answer)


def test_two_launches_under_one_lock_confirm_no_duplicate():
    crontab = "$ crontab -l\n0 4 * * * flock -n /run/x /opt/export\n0 4 * * * flock -n /run/x /opt/export\n"
    launches = [f"04:00:01 CRON[{pid}]: (root) CMD (flock -n /run/x /opt/export)" for pid in (501, 502)]
    answer = ask("export", {"paste.txt": crontab + log(*launches)})
    assert [finding["confidence"] for finding in answer["findings"]] == ["likely"]
    assert "may have been turned away" in " ".join(answer["jobs"][0]["notes"])


def test_a_line_and_its_error_are_enough():
    paste = (
        "$ crontab -l\n0 4 * * * bundle exec rake export >> x.log 2>&1\n$ tail x.log\n/bin/sh: 1: bundle: not found\n"
    )
    answer = ask("export", {"paste.txt": paste})
    assert verdicts(answer) == ["failed environment likely"]
    assert only_finding(answer)["fixes"][0]["paste"] == "command -v bundle"


def test_an_error_at_somebodys_terminal_is_not_the_jobs():
    paste = "$ crontab -l\n0 4 * * * bundle exec rake export\n$ bundle\n-bash: bundle: command not found\n"
    assert verdicts(ask("export", {"paste.txt": paste})) == []


def host_with_output(folder, written, syslog=""):
    files = {
        "etc/hostname": "db-1\n",
        "etc/timezone": "UTC\n",
        "etc/cron.d/export": "0 4 * * * root cd /srv && export-all >> log/out 2>&1\n",
        "srv/log/out": "/bin/sh: 1: export-all: not found\n",
        "var/log/syslog": syslog,
    }
    write_tree(folder, files)
    os.utime(folder / "srv/log/out", (instant(written),) * 2)
    return folder


def test_without_a_log_the_outputs_mtime_dates_the_launch(tmp_path):
    answer = ask("export-all", host_with_output(tmp_path, "2026-03-02T04:00:01Z"))
    assert (verdicts(answer), runs(answer)) == (["failed environment likely"], ["2026-03-02T04:00:01Z"])


@pytest.mark.parametrize(
    ("written", "expected"), [("2026-03-02T04:00:01Z", ["failed environment confirmed"]), ("2026-04-02T04:00:01Z", [])]
)
def test_output_counts_only_for_the_launch_that_wrote_it(tmp_path, written, expected):
    launch = log("04:00:01 CRON[501]: (root) CMD (cd /srv && export-all >> log/out 2>&1)")
    assert verdicts(ask("export-all", host_with_output(tmp_path, written, launch))) == expected


def test_an_error_in_a_shared_log_is_not_every_jobs(tmp_path):
    launch = log("04:00:01 CRON[501]: (root) CMD (cd /srv && export-all >> log/out 2>&1)")
    root = host_with_output(tmp_path, "2026-03-02T04:00:01Z", launch)
    write_tree(root, {"etc/cron.d/other": "0 4 * * * root /opt/other >> /srv/log/out 2>&1\n"})
    write_tree(root, {"srv/log/out": "ValueError: no rows\n"})
    os.utime(root / "srv/log/out", (instant("2026-03-02T04:00:01Z"),) * 2)
    assert verdicts(ask("export-all", root)) == []


def test_a_start_that_once_gave_up_has_failed():
    text = log(
        "04:00:01 CRON[501]: (root) CMD (cronforensics once export --per day -- /opt/export)",
        "04:00:02 cronforensics[502]: export: not run: cannot use the ledger /etc/ledger.db",
    )
    assert "cannot use the ledger" in only_finding(ask("export", {"syslog": text}))["mechanism"]


def test_a_launch_alone_is_not_called_a_run():
    text = "".join(log(LAUNCH, day=f"2026-03-0{day}") for day in (1, 2, 3))
    headline = " ".join(render_text(report("export", {"syslog": text})).split())
    assert headline.startswith("export was launched once in each of 3 slots. Nothing shows how it ended.")


def as_document(render):
    return lambda found: render(postmortem(found))


@pytest.mark.parametrize(
    "render", [render_text, render_prometheus, as_document(render_markdown), as_document(render_html)]
)
@pytest.mark.parametrize("paste", [MAIL, "$ crontab -l\n0 4 * * * /opt/export\n/bin/sh: 1: /opt/export: not found\n"])
def test_every_format_tells_of_a_failure(render, paste):
    assert re.search("failed|fails", render(report("export", {"paste.txt": paste})))
