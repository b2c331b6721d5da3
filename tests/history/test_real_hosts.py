"""What real hosts' logs are like: renamed, copied, damaged, switched off, and stamped by wrong clocks."""

import gzip
import os
import shutil
import struct
import tarfile
from datetime import datetime, timedelta

import pytest

from cronforensics.collectors.logs.entry import Entry, Log, Stamp
from cronforensics.history.clock.step_witnesses import journal_order
from cronforensics.sources.memory import MemoryFile
from tests.investigate.asking import ask, instant, runs, verdicts
from tests.investigate.incidents import INCIDENTS

START = datetime.fromisoformat("2026-06-10T00:00Z")
SWEEP = "CRON[{pid}]: (root) CMD (/opt/sweep.sh)"
BOOT = "kernel: [    0.000000] Linux version 6.1.0"


def line(minutes, text, host="oak", start=START, stamp="%Y-%m-%dT%H:%M:%S+00:00"):
    return (
        f"{start + timedelta(minutes=minutes, seconds=1):{stamp}} {host} {text.format(pid=int(1000 + abs(minutes)))}\n"
    )


def hourly(hours, text=SWEEP, **options):
    return "".join(line(60 * hour, text, **options) for hour in hours)


def root(folder, syslog, crontab="0 * * * * root /opt/sweep.sh\n", written="2026-01-01T00:00Z", **files):
    files = {"etc/hostname": "oak\n", "etc/timezone": "UTC\n", "var/log/syslog": syslog, "etc/crontab": crontab} | files
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode() if isinstance(text, str) else text)
    os.utime(folder / "etc/crontab", (0, instant(written)))
    return folder


def summary(answer):
    return verdicts(answer), len(runs(answer))


@pytest.mark.parametrize("host", ["src@oak", "oak/oak", "oak/10.0.0.7"])
def test_a_relay_may_add_to_the_hosts_name(host):
    answer = ask("sweep", {"messages": hourly(range(5), host=host)})
    assert [host for _, host in runs(answer, "host")] == ["oak"] * 5


def test_a_renamed_host_is_one_host(tmp_path):
    syslog = hourly(range(4), host="vps-17") + line(200, BOOT) + hourly(range(4, 8))
    assert summary(ask("sweep", root(tmp_path, syslog))) == ([], 8)


def test_hosts_that_take_turns_in_a_log_are_two():
    log = "".join(hourly([hour], host=host) for hour in range(4) for host in ("oak", "elm"))
    assert verdicts(ask("sweep", {"syslog": log}, schedule="0 * * * *")) == ["duplicate duplicate-scheduler confirmed"]


def test_a_tab_is_logged_as_a_caret(tmp_path):
    syslog = hourly(range(4), "CRON[{pid}]: (root) CMD (/opt/sweep.sh^I--all)")
    assert summary(ask("sweep", root(tmp_path, syslog, "0 * * * * root /opt/sweep.sh\t--all\n"))) == ([], 4)


def test_a_summary_of_repeats_stands_for_each():
    log = line(0, "sweep[7]: starting sweep") + line(240, "sweep[7]: message repeated 4 times: [ starting sweep]")
    assert summary(ask("sweep", {"syslog": log}, schedule="0 * * * *")) == ([], 5)


def test_a_timer_that_starts_under_its_description_is_counted():
    words = ("Starting Expire old carts...", "sweep.service: Succeeded.", "Started Expire old carts.")
    log = "".join(line(60 * hour, f"systemd[1]: {text}") for hour in range(6) for text in words)
    assert summary(ask("sweep", {"syslog": log})) == ([], 6)


def test_a_line_that_was_added_later_missed_nothing_before(tmp_path):
    other, reload = "CRON[{pid}]: (root) CMD (/opt/ping.sh)", "cron[9]: (*system*) RELOAD (/etc/crontab)"
    syslog = line(-30, reload) + hourly(range(4), other) + line(200, reload) + hourly(range(4, 8))
    assert summary(ask("sweep", root(tmp_path, syslog, written="2026-06-10T03:19:30Z"))) == ([], 4)


def test_a_host_that_is_mostly_off_has_a_rhythm():
    log = ""
    for day in (0, 4, 9):
        log += line(day * 1440 + 530, BOOT) + hourly(range(day * 24 + 9, day * 24 + 13))
        log += line(day * 1440 + 750, "systemd[1]: Stopped target Timers.")
    found = ask("sweep", {"syslog": log})["findings"]
    # From 13:00 to 08:00, four and five days later.
    assert [(each["cause"], len(each["slots"])) for each in found] == [("downtime", 92), ("downtime", 116)]


def test_29_february_dates_a_log_without_years(tmp_path):
    start = datetime.fromisoformat("2024-02-28T00:00Z")
    (tmp_path / "syslog").write_text(hourly(range(72), start=start, stamp="%b %d %H:%M:%S"))
    os.utime(tmp_path / "syslog", (0, instant("2025-08-01T00:00Z")))
    answer = ask("sweep", tmp_path / "syslog")
    assert (verdicts(answer), runs(answer)[24]) == ([], "2024-02-29T00:00:01Z")


def test_a_copys_mode_is_no_evidence_against_the_log(tmp_path):
    spool = {"var/spool/cron/crontabs/root": "0 * * * * /opt/sweep.sh\n"}
    folder = root(tmp_path, hourly(range(4)) + line(400, BOOT), "", **spool)
    (folder / "var/spool/cron/crontabs/root").chmod(0o644)
    assert verdicts(ask("sweep", folder)) == ["missing downtime confirmed"]


def test_sudo_in_the_line_is_no_person(tmp_path):
    launch = "CRON[{pid}]: (root) CMD (sudo -u app /opt/sweep.sh)"
    sudo = "sudo:     root : {tty}PWD=/root ; USER=app ; COMMAND=/opt/sweep.sh"
    syslog = "".join(hourly([hour], text) for hour in range(3) for text in (launch, sudo.replace("{tty}", "")))
    crontab = "0 * * * * root sudo -u app /opt/sweep.sh\n"
    assert summary(ask("sweep", root(tmp_path, syslog, crontab))) == ([], 3)
    typed = syslog + line(150, sudo.replace("{tty}", "TTY=pts/0 ; "))
    assert verdicts(ask("sweep", root(tmp_path, typed, crontab))) == ["duplicate manual confirmed"]


@pytest.mark.parametrize(("user", "cause"), [("root", "rejected confirmed"), ("guest", "unknown undetermined")])
def test_a_refusal_is_only_its_own_users(tmp_path, user, cause):
    refusal = line(120, f"CRON[77]: pam_unix(cron:account): expired password for user {user} (root enforced)")
    refusal += line(120, "CRON[77]: Authentication token is no longer valid; new one required")
    syslog = hourly(range(2)) + refusal + hourly(range(3, 5))
    assert verdicts(ask("sweep", root(tmp_path, syslog))) == [f"missing {cause}"]


@pytest.mark.parametrize("folder", ["/srv/deploy", "/srv/releases", "/home/deploy/shop"])
def test_two_scripts_in_one_folder_are_two_jobs(tmp_path, folder):
    crontab = f"0 * * * * root {folder}/sweep.sh\n0 * * * * root {folder}/backup.sh\n"
    names = ("sweep", "backup")
    syslog = "".join(
        line(60 * hour, f"CRON[{hour}{at}]: (root) CMD ({folder}/{name}.sh)")
        for hour in range(3)
        for at, name in enumerate(names)
    )
    answer = ask("", root(tmp_path, syslog, crontab))
    assert (verdicts(answer), len(answer["jobs"])) == ([], 2)


def test_when_every_job_stops_at_once_cron_was_down(tmp_path):
    syslog = ""
    for hour in range(30):
        if not 14 <= hour < 22:
            syslog += hourly([hour]) + line(60 * hour + 30, "CRON[{pid}]: (root) CMD (/opt/ping.sh)")
        syslog += line(60 * hour + 45, "sshd[5]: Connection closed by 192.0.2.4")
    assert verdicts(ask("sweep", root(tmp_path, syslog))) == ["missing downtime likely"]


def test_of_two_starts_the_second_daemon_is_the_one_after_which_runs_double(tmp_path):
    start = "cron[{pid}]: (CRON) INFO (pidfile fd = 3)"
    doubled = "".join(hourly([hour]) + line(60 * hour, SWEEP.replace("{pid}", "9{pid}")) for hour in (4, 5))
    syslog = hourly(range(2)) + line(70, start) + hourly(range(2, 4)) + line(190, start) + doubled
    [found] = ask("sweep", root(tmp_path, syslog))["findings"]
    assert found["cause"] == "duplicate-scheduler"
    assert [item["quote"][11:16] for item in found["evidence"] if "pidfile" in item["quote"]] == ["03:10"]


@pytest.mark.parametrize("hours", [(12, 36, 60), (12, 36, 51, 75, 99)])
def test_runs_that_are_off_by_the_zones_offset_are_its_doing(tmp_path, hours):
    # 03:00 UTC is noon in Tokyo. In the second case the host's cron was restarted on the second day.
    crontab = "0 3 * * * root /opt/sweep.sh\n"
    syslog = hourly(hours, stamp="%Y-%m-%dT%H:%M:%S+09:00")
    answer = ask("sweep", root(tmp_path, syslog, crontab, **{"etc/timezone": "Asia/Tokyo\n"}))
    assert set(verdicts(answer)) == {"shifted timezone likely"}


def test_a_timer_that_was_armed_under_a_wrong_clock_is_not_disabled(tmp_path):
    units = {
        "etc/systemd/system/sweep.timer": "[Timer]\nOnCalendar=hourly\n[Install]\nWantedBy=timers.target\n",
        "etc/systemd/system/sweep.service": "[Service]\nExecStart=/opt/sweep.sh\n",
    }
    chatter = "systemd[1]: Started session-{pid}.scope - Session {pid} of User root."
    syslog = line(-5, chatter) + line(5_000_000, "systemd[1]: Started sweep.timer - Sweep.") + hourly(range(6), chatter)
    folder = root(tmp_path, syslog, "", **units)
    for path in units:
        os.utime(folder / path, (0, instant("2026-01-01T00:00Z")))
    [found] = ask("sweep", folder)["findings"]
    assert (found["symptom"], found["cause"], len(found["slots"])) == ("missing", "clock-step", 5)


def test_one_stale_boot_stamp_makes_no_missed_slots(tmp_path):
    syslog = line(-500_000, BOOT) + line(-500_000, "systemd[1]: Reached target Basic System.") + hourly(range(6))
    assert summary(ask("sweep", root(tmp_path, syslog, written="2020-01-01T00:00Z"))) == ([], 6)


def test_what_a_cut_archive_lost_is_unseen(tmp_path):
    packed = gzip.compress(hourly(range(400)).encode())
    folder = root(tmp_path, hourly(range(400, 410)), **{"var/log/syslog.1.gz": packed[: len(packed) // 2]})
    answer = ask("sweep", folder)
    assert (verdicts(answer), answer["jobs"][0]["verdict"]) == ([], "partly-seen")


def test_what_a_zeroed_block_held_is_unseen(tmp_path):
    syslog = hourly(range(200)).encode()
    answer = ask("sweep", root(tmp_path, syslog[:4096] + bytes(4096) + syslog[8192:]))
    assert (verdicts(answer), answer["jobs"][0]["verdict"]) == ([], "partly-seen")


@pytest.mark.parametrize("tenth", range(1, 10))
def test_a_zeroed_block_in_a_journal_makes_no_missing_runs(tmp_path, tenth):
    if not shutil.which("journalctl"):
        pytest.skip("nothing here reads a binary journal")
    incident = INCIDENTS["host-timer-stopped"]
    with tarfile.open(incident.tarball) as archive:
        archive.extractall(tmp_path, filter="tar")
    [journal] = tmp_path.glob("*/var/log/journal/*/system.journal")
    data = bytearray(journal.read_bytes())
    table_at, table_size, _, _, last_object = struct.unpack_from("<5Q", data, 104)
    first_object = table_at + table_size
    at = (first_object + (last_object - first_object) * tenth // 10) // 4096 * 4096
    was_empty = not any(data[at : at + 4096])
    data[at : at + 4096] = bytes(4096)
    journal.write_bytes(data)
    answer, whole = incident.ask(tmp_path), incident.answer
    missed = {slot for found in whole["findings"] for slot in found["slots"]}
    assert {slot for found in answer["findings"] for slot in found["slots"]} <= missed
    assert was_empty or any("zeroed" in gap["why"] for gap in answer["gaps"])


def test_a_stop_lasts_only_until_cron_is_heard_of_again(tmp_path):
    stop, start = "systemd[1]: Unit cron.service entered failed state.", "cron[9]: (CRON) INFO (pidfile fd = 3)"
    syslog = hourly([0]) + line(10, stop) + hourly([1, 2, 4]) + line(250, stop) + line(251, start) + hourly([5])
    assert verdicts(ask("sweep", root(tmp_path, syslog))) == ["missing unknown undetermined"]


def test_one_start_on_both_sides_of_a_step_is_no_echo():
    start, step = "systemd[1]: Started sweep.service - Sweep.", "chronyd[5]: System clock was stepped by -660.0 seconds"
    log = line(0, start) + line(-6, step) + line(0, start)
    assert len(runs(ask("sweep", {"syslog": log}))) == 2


def test_the_package_managers_log_is_no_syslog(tmp_path):
    installs = (
        "2026-06-10 01:20:00 install sweep:amd64 <none> 1.0\n2026-06-10 01:20:09 configure sweep:amd64 1.0 <none>\n"
    )
    assert summary(ask("sweep", root(tmp_path, hourly(range(4)), **{"var/log/dpkg.log": installs}))) == ([], 4)


def test_a_scan_takes_neither_a_daemons_chatter_nor_a_burst_for_a_job(tmp_path):
    syslog = "".join(hourly([hour]) + line(60 * hour + 7, "leases[5]: starting renew-lease") for hour in range(6))
    setup = "".join(f"2026-06-10 00:0{minute}:00,100 INFO running config-users\n" for minute in (1, 1, 2, 3, 4))
    answer = ask("", root(tmp_path, syslog, **{"var/log/setup.log": setup}))
    assert [job["job"] for job in answer["jobs"]] == ["sweep"]


def test_a_copied_log_folder_is_dated_like_one_in_its_place(tmp_path):
    """rsyslog stamped the early lines in the old zone. Only `journalctl` prints them in the new one."""
    bare = {"stamp": "%b %e %H:%M:%S"}
    days = [line(24 * 60 * day + 385, SWEEP, **bare) for day in range(6)]
    changed = line(6 * 24 * 60, "systemd-timedated[9]: Changed time zone to 'Asia/Tokyo'.", **bare)
    (tmp_path / "syslog").write_text("".join(days) + changed)
    os.utime(tmp_path / "syslog", (0, instant("2026-06-17T00:00Z")))
    (tmp_path / "lastlog").write_bytes(b"tty1\n" + bytes(4096))
    answer = ask("sweep", tmp_path)
    assert runs(answer)[0] == "2026-06-10T06:25:01Z"
    assert not answer["gaps"]


def test_a_start_hours_after_a_launch_that_gives_up_at_a_lock_is_not_that_launchs(tmp_path):
    """cron's log ends at 02:00, where the lock was held. The job's own log goes on."""
    command = "flock -n /run/sweep.lock /opt/sweep.sh >> /var/log/sweep.log"
    own = (
        "2026-06-10T00:00:01Z sweep started\n2026-06-10T04:00:01Z sweep started\n2026-06-10T04:00:09Z sweep finished\n"
    )
    syslog = hourly([0, 2], f"CRON[{{pid}}]: (root) CMD ({command})")
    answer = ask("sweep", root(tmp_path, syslog, f"0 */2 * * * root {command}\n", **{"var/log/sweep.log": own}))
    assert runs(answer) == ["2026-06-10T00:00:01Z", "2026-06-10T04:00:01Z"]


def test_rotations_are_dated_in_their_order_however_long_the_host_was_off(tmp_path):
    """April is nearer to the November before it than to the one after it."""
    bare = {"stamp": "%b %e %H:%M:%S"}
    april = hourly(range(3), start=datetime.fromisoformat("2026-04-20T00:00Z"), **bare)
    november = hourly(range(9), start=datetime.fromisoformat("2026-11-09T00:00Z"), **bare)
    host = root(tmp_path, november, **{"var/log/syslog.1": april})
    for name in ("syslog", "syslog.1"):
        os.utime(host / "var/log" / name, (0, instant("2026-11-09T08:00Z")))
    assert {at[:7] for at in runs(ask("sweep", host))} == {"2026-04", "2026-11"}


def test_a_name_that_was_given_up_again_makes_no_second_host(tmp_path):
    """A quiet log ends under the name that the host had for an hour."""
    renamed = line(90, BOOT, host="elm") + hourly([2], host="elm")
    syslog = hourly([0, 1]) + renamed + line(150, BOOT) + hourly([3, 4])
    quiet = line(10, "dbus[4]: ready") + line(90, BOOT, host="elm")
    answer = ask("sweep", root(tmp_path, syslog, **{"var/log/daemon.log": quiet}))
    assert {host for _, host in runs(answer, "host")} == {"oak"}
    assert summary(answer) == ([], 5)


def test_a_timer_that_starts_under_its_services_description_is_no_run(tmp_path):
    starting, started = "systemd[1]: Starting Sweep the yard...", "systemd[1]: Started Sweep the yard."
    ended = "systemd[1]: sweep.service: Succeeded."
    run = [starting, ended, started]
    syslog = "".join(
        line(minutes, text) for minutes, texts in ((0, run), (60, [BOOT, started, *run])) for text in texts
    )
    answer = ask("sweep", root(tmp_path, syslog, crontab=""))
    assert summary(answer) == ([], 2)


def test_a_scan_passes_over_a_file_that_was_set_aside_but_not_one_that_is_misnamed(tmp_path):
    files = {f"etc/cron.d/{name}": f"0 * * * * root /opt/{name[:4]}.sh\n" for name in ("mail.dpkg-old", "rake.cron")}
    host = root(tmp_path, hourly(range(4)), **files)
    for path in files:
        os.utime(host / path, (0, instant("2026-01-01T00:00Z")))
    assert [finding["job"] for finding in ask("", host)["findings"]] == ["rake"]
    assert [finding["cause"] for finding in ask("mail", host)["findings"]] == ["rejected"]


def test_an_end_after_a_boot_is_not_that_of_a_launch_before_it(tmp_path):
    command = "/opt/sweep.sh >> /var/log/sweep.log"
    syslog = hourly([0, 2], f"CRON[{{pid}}]: (root) CMD ({command})") + line(150, BOOT)
    own = "2026-06-10T00:00:09Z sweep finished\n2026-06-10T04:00:09Z sweep finished\n"
    answer = ask("sweep", root(tmp_path, syslog, f"0 */2 * * * root {command}\n", **{"var/log/sweep.log": own}))
    assert ("2026-06-10T02:00:01Z", None) in runs(answer, "ended")


def scan(folder):
    return ask("", folder)


def test_a_line_that_now_leaves_its_work_to_systemd_is_not_missed():
    guarded = "CRON[{pid}]: (root) CMD (if [ ! -d /run/systemd/system ]; then /opt/sweep.sh; fi)"
    syslog = line(-5, "systemd[1]: Reached target Timers.") + hourly(range(5)) + hourly(range(5, 12), guarded)
    assert summary(scan({"syslog": syslog})) == ([], 5)


def spooled(folder, syslog, mode=0o600):
    """A user's crontab whose mtime is that of a copy."""
    root(folder, syslog, crontab="", **{"var/spool/cron/crontabs/root": "0 * * * * /opt/sweep.sh\n"})
    (folder / "var/spool/cron/crontabs/root").chmod(mode)
    os.utime(folder / "var/spool/cron/crontabs/root", (0, instant("2026-12-01T00:00Z")))
    return folder


OTHER_JOB = "CRON[{pid}]: (root) CMD (/opt/other.sh)"
CRON_STARTS = "cron[300]: (CRON) INFO (pidfile fd = 3)"


def test_a_mode_of_which_cron_did_not_complain_as_it_started_is_the_copys(tmp_path):
    others = hourly(range(5), OTHER_JOB)
    unread = ask("sweep", spooled(tmp_path / "unread", others, 0o644))
    read = ask("sweep", spooled(tmp_path / "read", line(-5, CRON_STARTS) + others, 0o644))
    assert {found["cause"] for found in unread["findings"]} == {"rejected"}
    assert "rejected" not in {found["cause"] for found in read["findings"]}


def test_a_scan_does_not_miss_a_line_before_anything_shows_that_it_was_there(tmp_path):
    syslog = hourly(range(2), OTHER_JOB) + line(290, BOOT) + hourly(range(5, 9))
    assert verdicts(scan(spooled(tmp_path, syslog))) == []
    os.utime(tmp_path / "var/spool/cron/crontabs/root", (0, instant("2026-01-01T00:00Z")))
    assert "missing downtime confirmed" in verdicts(scan(tmp_path))


def test_a_launch_in_the_second_of_a_reload_serves_its_slot(tmp_path):
    reload = "cron[300]: (*system*) RELOAD (/etc/crontab)"
    others = hourly(range(4, 8), OTHER_JOB)
    before, after = ("".join(line(minute, SWEEP) for minute in range(start, start + 180, 30)) for start in (0, 480))
    syslog = before + line(180, reload) + hourly([3]) + others + line(470, reload) + after
    assert verdicts(ask("sweep", root(tmp_path, syslog, "*/30 * * * * root /opt/sweep.sh\n"))) == []


def test_runs_between_later_edits_are_no_repeats_of_todays_slot(tmp_path):
    reload = "cron[300]: (*system*) RELOAD (/etc/crontab)"
    tried_out = "".join(line(minute, SWEEP) for minute in (301, 302, 303))
    syslog = line(0, OTHER_JOB) + line(300, reload) + tried_out + line(304, reload) + line(1500, SWEEP)
    assert verdicts(ask("sweep", root(tmp_path, syslog, "0 1 * * * root /opt/sweep.sh\n"))) == []


def test_the_first_cron_of_a_slow_boot_is_no_second_daemon(tmp_path):
    doubled = "".join(line(minute, SWEEP) + line(minute, SWEEP.replace("{pid}", "7{pid}")) for minute in (180, 240))
    syslog = hourly(range(3)) + line(150, BOOT) + line(155, CRON_STARTS) + doubled
    assert "two cron daemons" not in str(ask("sweep", root(tmp_path, syslog))["findings"])


def test_a_silence_between_two_files_may_be_lines_that_were_cut():
    before, after = hourly(range(3)), line(290, BOOT) + hourly(range(5, 8))
    whole, parts = (
        ask("sweep", logs, schedule="0 * * * *")
        for logs in ({"syslog": before + after}, {"syslog.1": before, "syslog": after})
    )
    assert verdicts(whole) + verdicts(parts) == ["missing downtime confirmed", "missing downtime likely"]


YEARLESS = {"stamp": "%b %d %H:%M:%S"}


def test_a_rotated_files_name_gives_the_year():
    logs = {"cron-20160611": hourly(range(3), **YEARLESS), "cron": hourly(range(24, 27), **YEARLESS)}
    assert {at[:4] for at in runs(ask("sweep", logs))} == {"2016"}


def test_the_day_of_a_copy_does_not_date_a_rotated_file_that_ends_on_that_day(tmp_path):
    logs = {
        "var/log/syslog.1": hourly(range(3), **YEARLESS),
        "var/log/dpkg.log": "2012-06-20 10:00:00 status installed sweep 1.0\n",
    }
    root(tmp_path, hourly(range(240, 243), **YEARLESS), **logs)
    for log in (tmp_path / "var/log").iterdir():
        os.utime(log, (0, instant("2026-06-10T12:00Z")))
    assert {at[:4] for at in runs(ask("sweep", tmp_path))} == {"2012"}


def test_boots_that_all_begin_at_one_stamp_make_no_years_of_outages():
    def boot(start):
        options = {"start": datetime.fromisoformat(start), **YEARLESS}
        return line(0, BOOT, **options) + hourly(range(1, 5), **options)

    unset, august, september = map(boot, ("2026-01-01T00:00Z", "2026-08-08T00:00Z", "2026-09-20T00:00Z"))
    answer = ask("sweep", {"syslog": unset + august + unset + september}, schedule="0 * * * *")
    assert summary(answer) == ([], 4)
    assert any("cannot be dated" in gap["why"] for gap in answer["gaps"])


def test_a_rhythm_moves_with_its_hosts_zone():
    def launch(day):
        return line(day * 1440 + 385, SWEEP, **YEARLESS)

    moved = line(5 * 1440 + 60, "systemd-timedated[9]: Changed time zone to 'Asia/Tokyo'.", **YEARLESS)
    answer = ask("sweep", {"syslog": "".join(map(launch, range(5))) + moved + launch(5)})
    assert "shifted timezone likely" in verdicts(answer)


def test_a_bad_line_in_roots_crontab_is_not_anacrons(tmp_path):
    syslog = hourly(range(2), OTHER_JOB) + line(70, "crond[9]: (CRON) bad minute (/var/spool/cron/root)")
    root(tmp_path, syslog, crontab="", **{"etc/anacrontab": "30 5 monthly /opt/sweep.sh\n"})
    assert verdicts(ask("sweep", tmp_path)) == []


def test_a_journal_entry_that_was_cut_off_is_of_no_boot():
    whole, cut = (Entry(Stamp(0, 0, "", True), "", boot=boot) for boot in ("d4" * 16, "0" * 32))
    assert journal_order([Log(MemoryFile("system.journal", b""), [whole, cut], journal=True)]) == [whole]


TIMER_FILES = {
    "etc/systemd/system/sweep.timer": "[Timer]\nOnCalendar=hourly\n[Install]\nWantedBy=timers.target\n",
    "etc/systemd/system/timers.target.wants/sweep.timer": "",
    "etc/systemd/system/sweep.service": "[Service]\nType=oneshot\nExecStart=/opt/sweep.sh\n",
}
LOGOUT = "systemd[4711]: Reached target shutdown.target - Shutdown."


def timers_runs(hours):
    return "".join(
        line(60 * hour, f"systemd[1]: {text}")
        for hour in hours
        for text in ("Starting sweep.service...", "Finished sweep.service.")
    )


def test_a_timer_is_stopped_though_the_person_logs_out_just_after(tmp_path):
    stop, start = (f"systemd[1]: {verb} sweep.timer." for verb in ("Stopped", "Started"))
    syslog = timers_runs(range(4)) + line(200, stop) + line(201, LOGOUT) + line(330, start) + timers_runs(range(6, 9))
    assert verdicts(ask("sweep", root(tmp_path, syslog, "", **TIMER_FILES))) == ["missing disabled confirmed"]


@pytest.mark.parametrize(("manager", "is_a_shutdown"), [("systemd[1]", True), ("systemd[4711]", False)])
def test_only_the_hosts_own_manager_shuts_it_down(manager, is_a_shutdown):
    log = timers_runs(range(3)) + line(180, "systemd[1]: Starting sweep.service...")
    log += line(185, "systemd[1]: sweep.service: Main process exited, code=killed, status=15/TERM")
    log += line(185, f"{manager}: Reached target shutdown.target - Shutdown.")
    [finding] = ask("sweep", {"syslog": log})["findings"]
    assert finding["cause"] == "killed"
    assert any("shutdown.target" in cited["quote"] for cited in finding["evidence"]) is is_a_shutdown
