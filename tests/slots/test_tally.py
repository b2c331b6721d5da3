"""Which slot each run serves, and what is then wrong with each slot."""

import random

import pytest

from cronforensics.model.conditions import ByHand, Down, Effect, Retried
from cronforensics.model.instants import FOREVER, Span, iso
from cronforensics.model.zones import UTC_ZONE
from cronforensics.slots.cron_guess import likeliest_cron
from tests.slots.histories import at, condition, notice, run, short, tally


def anomalies(tallied):
    return [(found.symptom, short(found.record.slot.at), len(found.runs)) for found in tallied.anomalies]


def states(tallied):
    return [record.state for record in tallied.records if tallied.window.holds(record.slot.at)]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (["11 03:00:01"], []),
        (["11 03:01:00"], []),
        (["11 02:59:10"], []),
        (["11 03:02:00"], [("shifted", "11 03:00", 1)]),
        ([], [("missing", "11 03:00", 0)]),
        (["11 03:00:01", "11 09:00"], [("duplicate", "11 03:00", 2)]),
    ],
)
def test_a_slot_wants_one_run_within_a_minute(second, expected):
    assert anomalies(tally("0 3 * * *", ["10 03:00:01", *second])) == expected


@pytest.mark.parametrize("allowance", [0, 60], ids=["punctual", "lax"])
def test_an_extra_run_of_an_every_minute_job_is_not_taken_for_hours_of_late_ones(allowance):
    runs = [f"10 {hour:02}:{minute:02}:01" for hour in (3, 4) for minute in range(60)]

    tallied = tally("* * * * *", sorted([*runs, "10 04:30:40"]), seen=("10 03:00", "10 04:59:30"), allowance=allowance)

    assert anomalies(tallied) == [("duplicate", "10 04:30", 2)]


def test_a_slot_that_no_log_covers_is_unseen():
    tallied = tally("0 3 * * *", ["10 03:00:01"], coverage=[("09 12:00", "11 02:00")])
    assert (states(tallied), tallied.anomalies) == (["ok", "unseen"], [])


def test_a_notice_proves_a_slot_empty_where_no_log_covers_it():
    tallied = tally("0 3 * * *", [], notice(Effect.TURNED_AWAY, "11 02:59", "11 03:00:01"), coverage=[])
    assert states(tallied) == ["unseen", "missing"]


def test_a_slot_that_may_yet_be_made_up_is_unseen():
    down = condition(Down.HOST_SHUT_DOWN, "11 02:00", "11 11:59:50")
    tallied = tally("*-*-* 03:00", ["10 03:00:01"], down, scheduler="systemd", catch_up=True)
    assert states(tallied) == ["ok", "unseen"]


def test_each_sort_of_extra_run_is_an_anomaly_of_its_own():
    runs = ["10 03:00:01", run("10 03:05", Retried.AFTER_FAILURE), run("10 09:00", ByHand.COMMAND), "11 03:00:01"]
    found = [[short(each.at) for each in anomaly.runs] for anomaly in tally("0 3 * * *", runs).anomalies]
    assert found == [["10 03:00", "10 03:05"], ["10 03:00", "10 09:00"]]


def test_a_run_that_names_its_slot_serves_it_however_late():
    late = run("11 03:00:30", slot=at("10 03:00"))
    assert anomalies(tally("0 3 * * *", [late, "11 03:00:01"])) == [("shifted", "10 03:00", 1)]


def test_both_passes_of_a_repeated_hour_are_one_slot_unless_the_job_runs_every_hour():
    # Berlin's 02:30 came at 00:30 and 01:30 UTC.
    runs, night = ["2026-10-25T00:30", "2026-10-25T01:30"], ("2026-10-25T00:00", "2026-10-25T02:00")
    assert states(tally("30 2 * * *", runs, zone="Europe/Berlin", seen=night)) == ["duplicate"]
    assert states(tally("30 * * * *", runs, zone="Europe/Berlin", seen=night)) == ["ok", "ok"]


@pytest.mark.parametrize("seed", range(20))
def test_exactly_the_slots_that_were_spoilt_are_anomalies(seed):
    chance = random.Random(seed)
    step = chance.choice([5, 10, 20])
    slots = [at("10 00:00") + 60 * minute for minute in range(0, 600, step)]
    counts = [chance.choice([0, 1, 1, 1, 2]) for _ in slots]
    starts = sorted(
        slot + chance.randrange(50) for slot, count in zip(slots, counts, strict=True) for _ in range(count)
    )
    tallied = tally(f"*/{step} * * * *", [iso(start)[:-1] for start in starts], seen=("09 23:59", "10 09:58"))
    assert states(tallied) == [("missing", "ok", "duplicate")[count] for count in counts]


def test_an_outage_whose_start_is_not_known_does_not_hide_a_rhythm():
    starts = [1_800_000_000 + 3600 * hour for hour in range(4)]  # 08:00 to 11:00 UTC
    assert likeliest_cron(starts, [UTC_ZONE], [Span(-FOREVER, starts[0] - 60)]) == ("0 * * * *", UTC_ZONE)
