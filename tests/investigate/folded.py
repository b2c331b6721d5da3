"""Answers with and without folding."""

import json

from cronforensics.bundling import outline
from cronforensics.cli.options import question_of
from cronforensics.collectors.logs import folding, reading, steady_hours
from cronforensics.history.apps import fair_sample, markers, own_rhythm
from cronforensics.investigate import unfolding
from cronforensics.investigate.story import investigate
from cronforensics.render import impact, json_report
from cronforensics.render.html import render_html
from cronforensics.render.postmortem import postmortem
from cronforensics.render.text import render_text
from cronforensics.rules import aftermath, findings
from cronforensics.sources.evidence import EvidenceFile
from cronforensics.sources.journal import JOURNAL_SIGNATURE
from cronforensics.sources.opening import open_evidence
from tests.investigate.asking import NOW, instant


def let_small_logs_fold(monkeypatch):
    monkeypatch.setattr(reading, "FEWEST_TO_FOLD", 30)
    for module in (folding, unfolding, json_report, outline):
        monkeypatch.setattr(module, "LISTED_RUNS", 20)
    monkeypatch.setattr(folding, "_COSTLY_RUNS", 200)
    monkeypatch.setattr(steady_hours, "_IDS_AT_ONCE", 200)
    monkeypatch.setattr(impact, "_MOST_ROWS", 10)
    monkeypatch.setattr(aftermath, "_MOST_LOOKED_AT", 10)
    monkeypatch.setattr(findings, "_MOST_READ", 10)
    for module in (fair_sample, markers, own_rhythm):
        monkeypatch.setattr(module, "SAMPLE", 150)


class Journal(EvidenceFile):
    def __init__(self, entries):
        super().__init__("var/log/journal/m/system.journal", "", "var/log/journal/m/system.journal")
        self.entries = entries

    def head(self):
        return JOURNAL_SIGNATURE

    def journal(self, identifiers, units, words):
        return iter(self.entries)


def answers(root, job, journal=(), **options):
    """With and without folding."""
    question = question_of(job, options.pop("since", None), options.pop("until", None), **options)
    for needs_every_run in (False, True):
        with open_evidence([str(root)]) as evidence:
            evidence.add([Journal(journal)] if journal else [])
            yield investigate(evidence, question._replace(now=instant(NOW), needs_every_run=needs_every_run))


def assert_same(folded, whole):
    assert json.loads(json_report.render_json(folded)) == json.loads(json_report.render_json(whole))
    assert render_text(folded, verbose=True).splitlines() == render_text(whole, verbose=True).splitlines()
    assert render_html(postmortem(folded)).splitlines() == render_html(postmortem(whole)).splitlines()
