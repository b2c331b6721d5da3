"""Dates the logs, finds the jobs in them and judges each, under the zone rules that fit the evidence best."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from cronforensics.history.clock.host_zones import Dating, date_hosts
from cronforensics.history.clock.zone_guesses import earlier_rules
from cronforensics.history.hosts.fleet import Fleet
from cronforensics.history.steady import unfold_around_events, unfold_shared_ids
from cronforensics.investigate.gathering import Gathered
from cronforensics.investigate.mentions import is_undecided
from cronforensics.investigate.question import Question
from cronforensics.investigate.selection import asked_histories
from cronforensics.investigate.unfolding import Rounds
from cronforensics.investigate.verdict import judge
from cronforensics.model.causes import Cause
from cronforensics.model.facts import Gap
from cronforensics.model.instants import FOREVER, Span, as_datetime
from cronforensics.model.report import JobReport
from cronforensics.model.zones import TZDATA_VERSION, Zone


@dataclass
class Interpretation:
    jobs: list[JobReport] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    routine_assumptions: list[str] = field(default_factory=list)  # those of them that are no guesses
    names: set[str] = field(default_factory=set)  # of every job met, asked for or not
    zones: set[Zone] = field(default_factory=set)
    worth_a_closer_look: list[Span] = field(default_factory=list)
    unexplained: int = 0  # how much it leaves strange


def best_interpretation(gathered: Gathered, question: Question) -> Interpretation:
    """Where a zone's rules have lately changed, the hosts may still have had the old ones. The stamps decide."""
    current = _interpret(gathered, question, {})
    span = reported_window(question.window, current.jobs)
    earlier = {}
    for zone in current.zones:
        if current.unexplained and (old := earlier_rules(zone, span)):
            earlier[zone] = old
    if not earlier:
        return current
    dated = _interpret(gathered, question, earlier)
    if dated.unexplained >= current.unexplained:
        return _interpret(gathered, question, {})  # the entries are dated anew
    # Rules of the last year or two may still be disputed or withdrawn, so a host is not faulted for lacking them.
    if as_datetime(span.end).year < int(TZDATA_VERSION[:4]) - 1:
        dated = _interpret(gathered, question, earlier, settled=True)
    for zone in earlier:
        dated.assumptions.append(
            f"The stamps fit earlier rules for {zone.name} than those of tzdata {TZDATA_VERSION}, so those are used. "
            "The host's tzdata is probably out of date."
        )
    return dated


def _interpret(
    gathered: Gathered, question: Question, substitutes: dict[Zone, Zone], settled: bool = False
) -> Interpretation:
    """Anew for as long as it calls for more of the folded lines."""
    rounds = Rounds(gathered, lists_runs=bool(question.job))
    zones: set[Zone] = set()
    while True:
        interpretation = _interpret_once(gathered, question, substitutes, settled, rounds)
        zones |= interpretation.zones
        if not rounds.read_unfolded():
            return replace(interpretation, zones=zones)
        del interpretation  # which would hold its runs in memory all through the next round


def _interpret_once(
    gathered: Gathered, question: Question, substitutes: dict[Zone, Zone], settled: bool, rounds: Rounds
) -> Interpretation:
    interpretation = Interpretation()

    def rules(zone: Zone) -> Zone:
        interpretation.zones.add(zone)
        return substitutes.get(zone, zone)

    judge_one = partial(judge, question=question, rules=(lambda zone: zone) if settled else rules)
    edges = [at for at in question.window if abs(at) < FOREVER]
    dating = Dating(
        question.intent.zone, question.intent.log_zone, edges[-1] if edges else None, question.now, rules, settled
    )
    hosts = gathered.hosts()
    date_hosts(hosts, dating)
    fleet = Fleet(hosts, dating, gathered.evidence.read_at)
    for host in hosts:
        unfold_around_events(host)
    unfold_shared_ids(hosts)
    if rounds.should_read_first:
        return interpretation
    histories = asked_histories(gathered, fleet, question, interpretation.names, rounds.history_of)
    for history, (report, gaps, open_spans, _) in rounds.judged(histories, hosts, judge_one):
        if question.job or report.runs or report.schedules or report.findings:
            interpretation.jobs.append(report)
            interpretation.worth_a_closer_look += open_spans
            interpretation.gaps += gaps if question.job else history.gaps
    if question.job and all(map(is_undecided, interpretation.jobs)):
        rounds.unfold_all(hosts)  # the lines that name it are to be counted
    interpretation.assumptions = list(dating.assumptions)
    interpretation.routine_assumptions = [text for text, is_routine in dating.assumptions.items() if is_routine]
    vague_steps = sum(not step.exact for host in hosts for step in host.history.steps)
    other_findings = sum(found.cause is not Cause.DST for job in interpretation.jobs for found in job.findings)
    interpretation.unexplained = dating.contradictions + vague_steps + other_findings
    return interpretation


def reported_window(asked: Span, jobs: Sequence[JobReport]) -> Span:
    ends = [found.slot.at for job in jobs for found in (*job.slots[:1], *job.slots[-1:])]
    ends += [run.at for job in jobs for run in (*job.runs[:1], *job.runs[-1:])]
    return Span(
        asked.start if asked.start > -FOREVER else min(ends, default=-FOREVER),
        asked.end if asked.end < FOREVER else max(ends, default=FOREVER),
    )
