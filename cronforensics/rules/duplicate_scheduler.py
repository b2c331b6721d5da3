"""Two hosts, entries, daemons, replicas or kinds of scheduler start the same job."""

from collections.abc import Iterator

from cronforensics.fixes.duplicates import keep_one
from cronforensics.model.causes import Cause
from cronforensics.model.conditions import (
    Condition,
    FactKind,
    SecondScheduler,
)
from cronforensics.model.facts import Basis, Fix, Symptom
from cronforensics.model.history import Starter
from cronforensics.model.instants import MINUTE, Instant, duration_text
from cronforensics.model.report import Recurrence
from cronforensics.model.schedule import Schedule
from cronforensics.rules.case import Case
from cronforensics.rules.one_process import interval_of_doubling, registered_twice, tick_of
from cronforensics.rules.recurrence import next_slot
from cronforensics.rules.rule import (
    Exclusion,
    Hypothesis,
    Rule,
    RuledOut,
    Unchecked,
    from_facts,
)
from cronforensics.rules.wording import Wording, Words
from cronforensics.schedulers.words import joined
from cronforensics.slots.plans import ON_TIME, Plan
from cronforensics.slots.prediction import RivalSchedule

_MOST_NAMED = 4
_FIND_THE_OTHER_TRIGGER = Fix("Find where the application gives it a second trigger, and keep one.")
_FIND_THE_OTHER_ENTRY = Fix(
    "Look for a timer or another crontab that starts it, as a package may install, and keep one.",
    "systemctl list-timers --all; sudo grep -r . /etc/cron.d /etc/crontab /var/spool/cron",
)
_ONE_SCHEDULER = (
    Fix("Run the scheduler in exactly one process, apart from the workers, or give all copies one lock."),
)
_LOOKS_LIKE = "for one slot. That is how a second copy of the scheduler looks."
_TWO_COPIES = "the scheduler runs in more than one process"

WORDINGS: dict[FactKind, Wording] = {
    SecondScheduler.CRON_DAEMON: Wording(
        "two cron daemons are running",
        ("A second cron daemon was started on {subject} on {start} and the first never stopped. Each runs every job.",),
        (Fix("List the daemons, and end the one that the service manager did not start.", "pgrep -ax 'crond?'"),),
    ),
    SecondScheduler.DAEMONS_LISTED: Wording(
        "two cron daemons are running",
        ("`ps` lists more than one cron daemon, and each runs every job.",),
        (Fix("List the daemons, and end the one that the service manager did not start.", "pgrep -ax 'crond?'"),),
    ),
    SecondScheduler.PROCESSES: Wording(
        _TWO_COPIES,
        ("Several processes on {subject} each started their own scheduler, and each runs every job.",),
        _ONE_SCHEDULER,
    ),
    SecondScheduler.STARTERS: Wording(
        "more than one scheduler starts it", ("Each of these started it: {subject}.",), _ONE_SCHEDULER
    ),
    SecondScheduler.MESSAGES_TOGETHER: Wording(
        _TWO_COPIES, (f"Two messages with different ids were sent {_LOOKS_LIKE}",), _ONE_SCHEDULER
    ),
    SecondScheduler.REGISTERED_TWICE: Wording(
        "one process has registered it twice",
        ("One process starts it more than once in every slot, so it holds more than one timer for it.",),
        (
            Fix(
                "Find where the job or its module is loaded a second time, and register it once. "
                "Where the scheduler takes an id for a job, give it a fixed one, so that adding it again replaces it."
            ),
        ),
    ),
    SecondScheduler.HELD_BY_A_LOCK: Wording(
        "a second scheduler has it too, and only its lock stops that",
        ("In slot after slot two new processes begin together. One finds the other's lock, and gives up.",),
        (_FIND_THE_OTHER_ENTRY,),
    ),
    SecondScheduler.RUNS_TOGETHER: Wording(_TWO_COPIES, (f"Two runs began together {_LOOKS_LIKE}",), _ONE_SCHEDULER),
}


def propose(case: Case) -> Iterator[Hypothesis]:
    if not case.runs:
        yield from from_facts(case, WORDINGS, case.obstacles)
    elif all(run.is_firing for run in case.runs) and tick_of(case) is None:
        yield from _two_schedules(case)
        yield from _an_unseen_schedule(case)
        signs = case.extra_starters
        if not _look_like_two_schedulers(case):
            signs = [sign for sign in signs if sign.kind is not SecondScheduler.RUNS_TOGETHER]
        yield from from_facts(case, WORDINGS, [*_two_starters(case), *registered_twice(case), *signs])


def _look_like_two_schedulers(case: Case) -> bool:
    """Two schedulers both fire when the job is due, and so give no run that stands apart from the others."""
    first, *others = case.runs
    plans = case.tally.plans.configured
    is_due = case.record is None or case.record.is_on_time(first.at) or any(plan.is_due(first.at) for plan in plans)
    return is_due and all(case.tally.extra_starters(run.at) for run in others)


def _firing_plans(case: Case) -> list[Plan]:
    """Those that a run names, and those on its host that were due when a run that names none began."""
    named = {run.schedule for run in case.runs}
    unnamed = [run for run in case.runs if run.schedule is None]
    return [
        plan
        for plan in case.tally.plans.configured
        if plan.schedule in named or any(plan.schedule.host == run.host and plan.is_due(run.at) for run in unnamed)
    ]


def _two_schedules(case: Case) -> Iterator[Hypothesis]:
    plans = _firing_plans(case)
    schedules = [plan.schedule for plan in plans]
    is_one_timer = all(schedule.unit for schedule in schedules) and len({found.home for found in schedules}) == 1
    if len(schedules) < 2 or is_one_timer:
        return
    hosts = list(dict.fromkeys(schedule.host for schedule in schedules))
    kinds = list(dict.fromkeys(plan.title for plan in plans if plan.scheduler))
    if len(kinds) > 1:
        headline = f"both {joined(kinds)} run it"
        why = f"The same work is scheduled under both {joined(kinds)}, and neither knows of the other."
    elif len(hosts) > 1:
        headline = f"{joined(hosts)} both run it" if len(hosts) == 2 else f"it is scheduled in {len(hosts)} places"
        named = joined(hosts) if len(hosts) <= _MOST_NAMED else f"among them {joined(hosts[:_MOST_NAMED])}"
        why = f"The same work is scheduled in {len(hosts)} places, {named}, and each runs it."
    else:
        headline = _on_one_host(schedules)
        why = f"The same work has {len(schedules)} entries on {hosts[0]}, and each runs it."
    numbered = enumerate(schedules[:_MOST_NAMED], 1)
    cited = tuple(schedule.citation.noted(f"schedule {number}") for number, schedule in numbered)
    rivals = tuple(RivalSchedule(plan, Basis.STATED) for plan in plans)
    yield Hypothesis(rivals, Words(headline, why, (keep_one(schedules),)), cited)


def _an_unseen_schedule(case: Case) -> Iterator[Hypothesis]:
    if interval := interval_of_doubling(case):
        every = duration_text(interval)
        why = f"It runs twice every {every}, and once in the slots between. That is how a second schedule looks."
        is_a_command = any(schedule.command or schedule.unit for schedule in case.history.schedules)
        fix = _FIND_THE_OTHER_ENTRY if is_a_command or not case.runs[0].process else _FIND_THE_OTHER_TRIGGER
        cited = tuple(run.citations[0] for run in case.runs[:2])
        yield Hypothesis((), Words(f"something else starts it too, every {every}", why, (fix,)), cited)


def _on_one_host(schedules: list[Schedule]) -> str:
    """The headline for several schedules of one scheduler."""
    count = "two" if len(schedules) == 2 else f"{len(schedules)}"
    if schedules[0].scheduler == "kubernetes":
        return f"{count} CronJobs do the same work"
    if schedules[0].unit:
        return f"{count} timers start it"
    if not schedules[0].command:
        return f"it has {count} schedules"
    if len({schedule.citation.source for schedule in schedules}) < len(schedules):
        return f"{count} crontab lines run it"
    is_one_line = len({(schedule.expression, schedule.command) for schedule in schedules}) == 1
    return f"the same {'line' if is_one_line else 'job'} is in {count} crontabs"


def _two_starters(case: Case) -> Iterator[Condition]:
    """Where the schedules are not in the evidence, but the logs show who started each run."""
    if not all(run.starter for run in case.runs):
        return
    starters = list(dict.fromkeys(run.starter for run in case.runs if run.starter))
    is_one_message = all(run.id and run.id == case.runs[0].id for run in case.runs)
    if len(starters) < 2 or is_one_message:
        return
    sent = [run.sent for run in case.runs if run.sent]
    were_all_sent = len(sent) == len(case.runs)
    began_together = case.is_all_on_time if case.record else case.length < MINUTE
    are_schedulers = all(starter.scheduler == "cron" for starter in starters)
    are_regular = all(case.tally.runs_by_starter[starter] > 1 for starter in starters)
    if not (were_all_sent or began_together or are_schedulers or are_regular):
        return
    hosts = list(dict.fromkeys(starter.host for starter in starters))
    names = hosts if len(hosts) == len(starters) else [_starter_text(starter) for starter in starters]
    yield Condition(
        SecondScheduler.STARTERS,
        case.span,
        tuple(sent[:_MOST_NAMED]),
        # Where only ends are logged, runs count as on time although they lie far apart.
        Basis.stated_if(were_all_sent or (began_together and case.length <= ON_TIME)),
        count=len(starters),
        subject=joined(names[:_MOST_NAMED]),
    )


def _starter_text(starter: Starter) -> str:
    if starter.scheduler != "cron":
        return f"{starter.process or starter.scheduler} on {starter.host}"
    daemon = f"crond[{starter.process}]" if starter.process else "cron"
    return f"{daemon} for {starter.user} on {starter.host} ({starter.command})"


def exclude(case: Case) -> Exclusion:
    if case.links:
        return None
    if len(case.history.schedules) == 1 and all(run.schedule for run in case.runs) and case.is_scheduler_watched:
        one_daemon = all(run.starter and run.starter.scheduler != "cron" for run in case.runs) or case.length >= MINUTE
        if one_daemon and not case.extra_starters:
            return RuledOut("the evidence has one entry for it, and one scheduler")
    check = "grep -r JOB /etc/cron* /var/spool/cron /etc/systemd/system; pgrep -ax 'crond?'"
    return Unchecked("another entry or daemon may be out of the evidence's sight", check)


def recurrence(case: Case, after: Instant) -> Recurrence | None:
    if not case.runs or interval_of_doubling(case):
        return None  # not at every slot
    last = next((record for record in reversed(case.tally.records) if record.runs), None)
    return next_slot(case, after, "it will run more than once") if last and len(last.runs) > 1 else None


RULE = Rule(
    Cause.DUPLICATE_SCHEDULER,
    (Symptom.DUPLICATE,),
    "a second scheduler",
    "The same work is scheduled in more than one place, and each place started it.",
    WORDINGS,
    propose,
    exclude,
    recurrence,
)
