"""The rules, and the choice among what they propose."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from cronforensics.model.causes import Cause, Confidence
from cronforensics.model.facts import Symptom
from cronforensics.rules import (
    catch_up,
    clock_step,
    dependency,
    disabled,
    double_logging,
    downtime,
    dst,
    duplicate_scheduler,
    environment,
    expression,
    job_error,
    killed,
    manual,
    overlap,
    redelivery,
    rejected,
    retry,
    schedule_change,
    scheduler_fault,
    timezone,
    unknown,
)
from cronforensics.rules.case import Case
from cronforensics.rules.grade import Support, grade, support_for
from cronforensics.rules.notices import candidates_of
from cronforensics.rules.rule import Hypothesis, Rule, RuledOut
from cronforensics.slots.tally import Anomaly

# Root causes come first: where several explain an anomaly equally well, the later ones only contribute.
RULES = (
    double_logging.RULE,
    disabled.RULE,
    rejected.RULE,
    redelivery.RULE,
    retry.RULE,
    manual.RULE,
    dependency.RULE,
    schedule_change.RULE,
    timezone.RULE,
    clock_step.RULE,
    dst.RULE,
    scheduler_fault.RULE,
    duplicate_scheduler.RULE,
    expression.RULE,
    overlap.RULE,
    catch_up.RULE,
    downtime.RULE,
    killed.RULE,
    environment.RULE,
    job_error.RULE,
)
RULE_FOR = {rule.cause: rule for rule in (*RULES, unknown.RULE)}
# A run that these began stands in for a slot that something else had lost.
_STAND_INS = (Cause.CATCH_UP, Cause.MANUAL, Cause.RETRY, Cause.REDELIVERY, Cause.DEPENDENCY)


class Proposal(NamedTuple):
    rule: Rule
    hypothesis: Hypothesis
    support: Support


class Explanation(NamedTuple):
    case: Case
    best: Proposal
    confidence: Confidence
    contributing: list[Proposal]

    @property
    def cause(self) -> Cause:
        return self.best.rule.cause

    @property
    def verdict(self) -> Hashable:
        """Equal for two anomalies that a finding would tell of as one."""
        contributing = frozenset(other.rule.cause for other in self.contributing)
        headline = self.best.hypothesis.words.headline
        return self.case.symptom, self.cause, headline, self.best.support, self.confidence, contributing

    @property
    def is_witnessed(self) -> bool:
        return self.best.support >= Support.WITNESSED


def rules_for(case: Case) -> list[Rule]:
    if case.anomaly.is_echo:
        return [double_logging.RULE]
    if obstacles := case.anomaly.obstacles:
        return [rule for rule in RULES if any(obstacle.kind in rule.wordings for obstacle in obstacles)]
    return [rule for rule in RULES if case.symptom in rule.symptoms]


def explain(case: Case) -> Explanation:
    """The best supported cause, with the others that would each have sufficed."""
    proposals = sorted(_proposals(case), key=_precedence)
    if not proposals:
        [hypothesis] = unknown.RULE.propose(case)
        return Explanation(case, Proposal(unknown.RULE, hypothesis, Support.REPORTED), Confidence.UNDETERMINED, [])
    best = proposals[0]
    contributing = [other for other in proposals if other.support is Support.REPLAYED and other.rule is not best.rule]
    if case.symptom is Symptom.SHIFTED and best.rule.cause in _STAND_INS:
        lost = explain(Case(Anomaly(Symptom.MISSING, case.record, []), case.tally, case.prediction.replays))
        if lost.best.support > Support.REPORTED:
            contributing.append(lost.best)

    def is_settled(rival: Cause) -> bool:
        if any(other.rule.cause is rival for other in contributing):
            return True
        return isinstance(RULE_FOR[rival].exclude(case), RuledOut)

    confidence = grade(best.rule.cause, best.hypothesis, best.support, case, is_settled)
    return Explanation(case, best, confidence, contributing)


def _proposals(case: Case) -> Iterator[Proposal]:
    for rule in rules_for(case):
        for hypothesis in rule.propose(case):
            support = support_for(hypothesis, case)
            if support > Support.REPORTED or not isinstance(rule.exclude(case), RuledOut):
                yield Proposal(rule, hypothesis, support)


def _precedence(proposal: Proposal) -> tuple[int, int]:
    """The best supported first. A notice orders its own candidates, and a tie goes to the order of `RULES`."""
    cause = proposal.rule.cause
    candidates = candidates_of(proposal.hypothesis.rests_on[0]) if proposal.support is Support.REPORTED else ()
    return -proposal.support, candidates.index(cause) if cause in candidates else 0
