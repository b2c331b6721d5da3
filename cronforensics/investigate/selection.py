"""The histories of the jobs that were asked for, from hosts, clusters and ledgers alike."""

from collections import Counter
from collections.abc import Callable, Sequence

from cronforensics.collectors.search import NO_MATCH, WHOLE_NAME, closeness, schedule_closeness
from cronforensics.history.hosts.cron_conditions import listed_daemons
from cronforensics.history.hosts.fleet import Fleet
from cronforensics.history.hosts.implied import names_spoken_of
from cronforensics.history.jobs import Job
from cronforensics.history.sorting.finding import find_jobs
from cronforensics.identity.commands import work_of
from cronforensics.investigate.fleet_policy import by_host_where_meant
from cronforensics.investigate.gathering import Gathered
from cronforensics.investigate.mentions import is_named
from cronforensics.investigate.merging import with_clusters, with_ledgers, with_records
from cronforensics.investigate.question import Question
from cronforensics.masking import mask
from cronforensics.model.errors import InputError
from cronforensics.model.history import JobHistory
from cronforensics.sources.evidence import failure_text

_LONGEST_ARGUMENTS = 60  # characters that are added to a name
_HOSTS_NAMED = 3


def asked_histories(
    gathered: Gathered,
    fleet: Fleet,
    question: Question,
    names: set[str],
    history_of: Callable[[Job, Fleet], JobHistory],
) -> list[JobHistory]:
    """A whole name beats a part of one. `names` receives that of every job met, asked for or not."""
    jobs = find_jobs(fleet.hosts, gathered.search)
    clusters, ledgers = _in_clusters(gathered, question, names), _in_ledgers(gathered, question)
    recorded = _in_records(gathered, fleet, [*jobs, *clusters, *ledgers])
    met: list[Job | JobHistory] = [*jobs, *clusters, *ledgers, *recorded]
    if not met and not any(names):
        clusters = _in_clusters(gathered, question, names, unnamed=question.job)
    if all(_closeness(question.job, found) == NO_MATCH for found in (*met, *clusters)):
        jobs += _only_spoken_of(gathered, fleet, question.job)
    everything: list[Job | JobHistory] = [*jobs, *clusters, *ledgers, *recorded]
    names.update(found.name for found in everything)
    ranks = {found: _closeness(question.job, found) for found in everything}
    best = min(ranks.values(), default=NO_MATCH)
    chosen = {found for found, rank in ranks.items() if rank == best != NO_MATCH}
    # The crontab line that a CronJob replaced may go by another name.
    programs = {program for found in clusters if found in chosen for program in _programs(found)}
    chosen.update(job for job in jobs if programs & _programs(job))
    if not question.job:
        chosen -= {job for job in jobs if _is_set_aside(job)}
    on_hosts = by_host_where_meant([job for job in jobs if job in chosen], fleet.hosts, question)
    histories = [history_of(job, fleet) for job in on_hosts]
    histories = with_clusters(histories, [found for found in clusters if found in chosen])
    histories = with_records(histories, [found for found in recorded if found in chosen])
    histories = with_ledgers(histories, [found for found in ledgers if found in chosen])
    if gathered.declared:
        histories = gathered.declared.complete(histories, question.job)
        names.update(gathered.declared.names)
    return _uniquely_named(histories)


def _only_spoken_of(gathered: Gathered, fleet: Fleet, typed: str) -> list[Job]:
    """Jobs with neither a schedule nor a run: a daemon's complaint names them, or was pasted with their name."""
    names = names_spoken_of(fleet.hosts)
    is_unknown = all(closeness(typed, [name]) == NO_MATCH for name in names)
    has_two_crons = any(any(listed_daemons(host)) for host in fleet.hosts)  # which bears on every job
    if typed and is_unknown and not gathered.declared and (has_two_crons or is_named(gathered)):
        names.add(typed)
    return [Job(name, names={name}, hosts=dict.fromkeys(fleet.hosts)) for name in sorted(names)]


def _is_set_aside(job: Job) -> bool:
    """Whether it is only in files such as `backup.dpkg-old`, which nobody expects to run."""
    are_aside = (any(defect.is_on_purpose for defect in schedule.defects) for schedule in job.schedules)
    return bool(job.schedules) and not job.launches and all(are_aside)


def _programs(found: Job | JobHistory) -> set[str]:
    return {work_of(schedule.command).stem for schedule in found.schedules if schedule.command}


def _closeness(typed: str, found: Job | JobHistory) -> int:
    if not typed:
        return WHOLE_NAME
    by_name = closeness(typed, found.names, found.command) if isinstance(found, Job) else closeness(typed, [found.name])
    return min([by_name, *(schedule_closeness(typed, schedule) for schedule in found.schedules)])


def _in_clusters(gathered: Gathered, question: Question, names: set[str], unnamed: str = "") -> list[JobHistory]:
    if not gathered.clusters:
        return []
    from cronforensics.history.kubernetes.history import cluster_histories

    def wanted(words: Sequence[str]) -> bool:
        names.add(words[0])
        return not question.job or closeness(question.job, words[:1], " ".join(words[1:])) < NO_MATCH

    log_zone = question.intent.log_zone
    return cluster_histories(
        gathered.clusters, gathered.evidence, wanted, window=question.window, log_zone=log_zone, unnamed=unnamed
    )


def _in_records(gathered: Gathered, fleet: Fleet, others: Sequence[Job | JobHistory]) -> list[JobHistory]:
    if not gathered.recorded:
        return []
    from cronforensics.history.records.histories import recorded_histories

    is_found = any(_closeness(gathered.search.typed, found) < NO_MATCH for found in others)
    return recorded_histories(gathered.recorded, gathered.search, fleet.dating, is_found_elsewhere=is_found)


def _in_ledgers(gathered: Gathered, question: Question) -> list[JobHistory]:
    if not gathered.ledgers and not question.ledgers:
        return []
    from cronforensics.guard.evidence import ledger_histories, live_ledger_histories

    histories = [found for address in question.ledgers for found in live_ledger_histories(address, question.now)]
    for file in gathered.ledgers:
        try:
            histories += ledger_histories(file, gathered.evidence.read_at)
        except (InputError, OSError) as error:
            file.add_gap(failure_text(error) if isinstance(error, OSError) else str(error), unreadable=True)
    return histories


def _arguments(name: str, command: str) -> str:
    """Masked before they are split and cut, which could leave a secret that no longer looks like one."""
    return " ".join(word for word in work_of(mask(command)).arguments if word != name)[:_LONGEST_ARGUMENTS]


def _uniquely_named(histories: list[JobHistory]) -> list[JobHistory]:
    """Adds the first of these that tells namesakes apart: the arguments, the program's path, the hosts."""

    def command(history: JobHistory) -> str:
        return history.schedules[0].command if history.schedules else ""

    qualifiers: tuple[Callable[[JobHistory], str], ...] = (
        lambda history: _arguments(history.name, command(history)),
        lambda history: f"({work_of(command(history)).program or history.scheduler})",
        lambda history: f"on {', '.join(list(history.hosts)[:_HOSTS_NAMED])}",
    )
    for qualify in qualifiers:
        shared = Counter(history.name for history in histories)
        labels = {history: qualify(history) for history in histories if shared[history.name] > 1}
        distinct = {(history.name, label) for history, label in labels.items()}
        differing = Counter(name for name, _ in distinct)
        for history, label in labels.items():
            if differing[history.name] > 1:
                history.name = f"{history.name} {label}".strip()
    seen: Counter[str] = Counter()
    for history in histories:
        seen[history.name] += 1
        if seen[history.name] > 1:
            history.name += f" #{seen[history.name]}"
    return histories
