"""Evidence with a great deal of one thing: empty slots, clock steps, crontab lines, findings, or the job's name."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path

from benchmarks.harness import MB, Bench, Benchmark, BenchmarkError, Row, Timing, in_little_memory, linear, within
from benchmarks.inputs import shapes
from benchmarks.inputs.host import Job
from benchmarks.inputs.shapes import DAY, HOURLY, MINUTE, POLL, START, Logged
from benchmarks.many_runs import pipeline

YEAR_2000 = datetime(2000, 1, 1, tzinfo=UTC).timestamp()
BY_HAND, BY_A_STEP, HOST_DOWN = ("duplicate", "manual"), ("duplicate", "clock-step"), ("missing", "downtime")


def host_with(bench: Bench, name: str, job: Job, lines: Iterable[Logged], zone: str = "Etc/UTC") -> Path:
    return bench.cached(name, lambda root: shapes.write_host(root, [job], lines, zone))


def expect(found: object, planted: object) -> None:
    if found != planted:
        raise BenchmarkError(f"wrong answer: {found}, where {planted} was planted")


def with_findings(timing: Timing, fault: tuple[str, str], count: int) -> Timing:
    found = Counter((finding["symptom"], finding["cause"]) for finding in timing.json()["findings"])
    expect(found, {fault: count})
    return timing


def saying(timing: Timing, words: str) -> Timing:
    if words not in " ".join(timing.output.split()):
        raise BenchmarkError(f"wrong answer: {words!r} is not in {timing.output[:200]!r}")
    return timing


def wide_window(bench: Bench) -> Iterator[Row]:
    root = host_with(bench, "polls", POLL, shapes.three_days_of_polls(), "Europe/Berlin")
    unseen = round(START - YEAR_2000) // MINUTE
    wide = ("diagnose", POLL.name, root, "--since", "2000-01-01T00:00Z")
    ours = bench.ours(*wide, "--format", "json")
    [job] = ours.json()["jobs"]
    expect((job["ok"], job["unseen"]), (3 * DAY // MINUTE, unseen))
    plain = bench.ours("diagnose", POLL.name, root, "--format", "json")
    work, against = "`--since 2000-01-01`, three days of an every-minute job", "no `--since`"
    yield within(work, against, ours, plain, 2)
    page = saying(bench.ours(*wide, "--format", "html"), "each of 4,320 slots")
    yield within("the same, as HTML", against, page, bench.ours("diagnose", POLL.name, root, "--format", "html"), 2)

    lines = [*shapes.three_days_of_polls(), *shapes.cron_stopped(START + 3 * DAY - 20, 365)]
    stopped = bench.ours("diagnose", POLL.name, host_with(bench, "polls-stopped", POLL, lines), "--format", "json")
    last_line = lines[-1][0]  # the time of the slot just before it is not up
    expect(stopped.json()["jobs"][0]["missing"], (last_line - START - 3 * DAY) // MINUTE)
    yield within(
        "the same job, then a year without cron", "its three days", with_findings(stopped, HOST_DOWN, 1), plain, 3
    )


def hourly(bench: Bench, lines: Callable[[int], Iterable[Logged]], count: int, format: str = "json") -> Timing:
    root = host_with(bench, f"{lines.__name__}-{count}", HOURLY, lines(count))
    return bench.ours("diagnose", HOURLY.name, root, "--format", format)


def steps(bench: Bench) -> Iterator[Row]:
    def timed(count: int) -> Timing:
        return with_findings(hourly(bench, shapes.hours_with_steps, bench.scaled(count)), BY_A_STEP, 1)

    def each_a_finding(count: int) -> Timing:
        count = bench.scaled(count)
        return with_findings(hourly(bench, shapes.steps_that_double_runs, count), BY_A_STEP, count)

    yield linear("`diagnose`, 10,000 logged clock steps", "1,000", timed(10_000), timed(1000))
    yield linear("`diagnose`, 2,000 steps that each double a run", "200", each_a_finding(2000), each_a_finding(200))


def outages(bench: Bench) -> Iterator[Row]:
    def timed(nights: int) -> Timing:
        nights = bench.scaled(nights)
        return with_findings(hourly(bench, shapes.nights_switched_off, nights), HOST_DOWN, nights)

    yield linear("`diagnose`, a host that is off for 1,000 nights", "100", timed(1000), timed(100))


def findings(bench: Bench) -> Iterator[Row]:
    def timed(count: int, format: str) -> Timing:
        count = max(3, bench.scaled(count))
        timing = hourly(bench, shapes.hours_with_runs_by_hand, count, format)
        if format == "json":
            return with_findings(timing, BY_HAND, count)
        return saying(timing, f"The same happened {count - 1:,} more times")

    for format in ("text", "json", "html"):
        yield linear(f"`diagnose`, 10,000 findings, as {format}", "1,000", timed(10_000, format), timed(1000, format))


def crontab_lines(bench: Bench) -> Iterator[Row]:
    def root_of(count: int) -> Path:
        return bench.cached(f"tenants-{count}", partial(shapes.write_tenants, count=max(10, bench.scaled(count))))

    def diagnosed(count: int) -> Timing:
        timing = bench.ours("diagnose", "bill-tenant", root_of(count), "--format", "json")
        expect(len(timing.json()["jobs"]), max(10, bench.scaled(count)))
        return with_findings(timing, ("duplicate", "duplicate-scheduler"), 1)

    def linted(count: int) -> Timing:
        timing = bench.ours("lint", root_of(count), "--format", "json", exits=[1])
        expect(
            [hazard["rule"] for hazard in timing.json()["findings"] if hazard["severity"] == "error"], ["duplicate-job"]
        )
        return timing

    yield linear("`diagnose`, 5,000 crontab lines of one program", "500", diagnosed(5000), diagnosed(500))
    yield linear("`lint`, the same", "500", linted(5000), linted(500))


def lasting_faults_of_cron(bench: Bench) -> Iterator[Row]:
    minutes = range(START, START + max(3, bench.scaled(90)) * DAY, MINUTE)
    good, bad = minutes[:1000], minutes[1000:]

    def timed(work: str, name: str, lines: Iterable[Logged], fault: tuple[str, str]) -> Row:
        root = host_with(bench, name, POLL, chain((shapes.launch(at, POLL.command) for at in good), lines))
        ours = with_findings(bench.ours("diagnose", POLL.name, root, "--format", "json"), fault, 1)
        expect(ours.json()["jobs"][0][fault[0]], len(bad))
        theirs = pipeline(bench, root / "var/log/syslog", "CRON")
        return in_little_memory(within(f"`diagnose`, 90 days in which {work}", "the pipeline", ours, theirs, 3))

    deaths = (line for at in bad for line in shapes.death(at, POLL.command))
    yield timed("cron logs an exit status each minute", "deaths", deaths, ("failed", "job-error"))
    yield timed("PAM refuses the job each minute", "refusals", map(shapes.refusal, bad), ("missing", "rejected"))


def common_words(bench: Bench) -> Iterator[Row]:
    for word in shapes.BYSTANDERS:
        root = host_with(
            bench, f"word-{word}", shapes.named_job(word), shapes.week_full_of(word, bench.scaled(90 * MB))
        )
        ours = with_findings(bench.ours("diagnose", word, root, "--format", "json"), BY_HAND, 1)
        theirs = pipeline(bench, root / "var/log/syslog", word)
        row = within(f"a job called `{word}`, in 90 MB full of that word", "the pipeline", ours, theirs, 3)
        yield in_little_memory(row)


BENCHMARKS = [
    Benchmark("wide-window", wide_window),
    Benchmark("steps", steps),
    Benchmark("outages", outages),
    Benchmark("findings", findings),
    Benchmark("crontab-lines", crontab_lines),
    Benchmark("lasting-faults", lasting_faults_of_cron),
    Benchmark("common-words", common_words),
]
