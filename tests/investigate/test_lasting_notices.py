"""Joining the notices of slot after slot changes no answer."""

import os
import random

import pytest

from cronforensics.slots import lasting_notices
from tests.investigate.folded import answers, assert_same
from tests.investigate.test_folding import FAULTS, LINE, Story

SEEDS = range(int(os.environ.get("FOLDING_SEEDS", "12")))
REFUSALS = {
    "expired": ("CRON[{}]", "Authentication token is no longer valid; new one required"),
    "denied": ("crond[{}]", "(root) FAILED to authorize user with PAM (Permission denied)"),
    "still running": ("crond[77]", f"user root: process already running: {LINE}"),
}


class StoryOfRefusals(Story):
    def slot(self, slot, fault):
        if fault not in REFUSALS:
            super().slot(slot, fault)
            return
        program, message = REFUSALS[fault]
        self.pid += 3
        self.say(slot + 1, program.format(self.pid), message)


@pytest.mark.parametrize("seed", SEEDS)
def test_joining_changes_no_answer(seed, tmp_path, monkeypatch):
    dice = random.Random(seed)

    def lasting(slots):
        return dict.fromkeys(slots[dice.randint(0, 90) : dice.choice([-50, None])], dice.choice(list(REFUSALS)))

    story = StoryOfRefusals(dice, dice.choices([*FAULTS, *REFUSALS], k=dice.choice([0, 1, 2])), 5, lasting=lasting)
    story.write(tmp_path, logs=["syslog"])
    options = {"since": story.local(story.start + 20_000).isoformat()} if dice.random() < 0.3 else {}
    job = dice.choice(["poll-queue", ""])

    joined = next(answers(tmp_path, job, **options))
    monkeypatch.setattr(lasting_notices, "_KEPT_APART", 10_000)

    assert sum(len(found.slots) for each in joined.jobs for found in each.findings) > 600
    assert_same(joined, next(answers(tmp_path, job, **options)))
