"""Bundles of logs whose steady hours are folded, and whose lines are dealt with many at a time."""

import os
import random

import pytest

from tests.bundling.bundles import collect, text_of
from tests.investigate.folded import answers, let_small_logs_fold
from tests.investigate.programs import DAY, FAULTS, PROGRAMS, START, stamp, write_log

EVERY_FIVE_MINUTES = "*/5 * * * *"


@pytest.fixture(autouse=True)
def _small_logs_fold_too(monkeypatch):
    let_small_logs_fold(monkeypatch)


def runs_in(root):
    _, whole = answers(root, "poll_queue", schedule=EVERY_FIVE_MINUTES)
    return [(run.at, run.ended, run.outcome, run.citations[0].line) for run in whole.jobs[0].runs]


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOLDING_SEEDS", "24"))))
def test_a_bundle_has_every_run_of_its_log(seed, tmp_path):
    dice = random.Random(seed)
    program, faults = PROGRAMS[seed % len(PROGRAMS)](dice, 5), dice.choices(FAULTS, k=dice.choice([0, 1, 3]))
    write_log(tmp_path / "web-1", program, faults, longest=dice.choice([4, 200]), most_items=dice.choice([0, 4]))

    bundle = collect(["poll_queue"], tmp_path / "web-1", tmp_path / "bundle.tar.gz", schedule=EVERY_FIVE_MINUTES)

    assert runs_in(bundle) == runs_in(tmp_path / "web-1")


def test_the_lines_of_other_work_stay_out(tmp_path):
    lines = []
    for slot in range(START, START + DAY, 60):
        lines += [f"{stamp(slot, '%F %T')} INFO poll_queue started\n"]
        lines += [f"{stamp(slot + 1, '%F %T')} INFO checkout started for basket {slot % 977}\n"]
        lines += [f"{stamp(slot + 2, '%F %T')} INFO poll_queue finished\n"]
    (tmp_path / "app.log").write_text("".join(lines))

    text = text_of(collect(["poll_queue"], tmp_path / "app.log", tmp_path / "bundle.tar.gz"))

    assert (text.count("poll_queue finished"), text.count("basket")) == (24 * 60, 0)


@pytest.mark.parametrize(("usual", "secret"), [("20260617", "73519046"), ("admin456", "admin123")])
def test_a_secret_is_masked_though_it_differs_from_harmless_words_only_in_its_digits(usual, secret, tmp_path):
    lines = []
    for slot in range(START, START + DAY, 60):
        word = secret if slot == START + DAY // 2 + 420 else usual
        lines += [f"{stamp(slot, '%F %T')} INFO poll_queue started for {word}\n"]
        lines += [f"{stamp(slot + 2, '%F %T')} INFO poll_queue finished\n"]
    (tmp_path / "app.log").write_text("".join(lines))

    text = text_of(collect(["poll_queue"], tmp_path / "app.log", tmp_path / "bundle.tar.gz"))

    assert (text.count(f"for {usual}"), text.count("for ")) == (24 * 60 - 1, 24 * 60)
    assert secret not in text
