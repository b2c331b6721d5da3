"""One finding on the terminal: what happened, why, the proof, what to do, and when it comes back."""

import posixpath
from collections.abc import Sequence

from cronforensics.masking import MASK, mask
from cronforensics.model.causes import Cause
from cronforensics.model.facts import Citation, Fix, Symptom
from cronforensics.model.instants import as_datetime, day_text
from cronforensics.model.report import Finding, JobReport
from cronforensics.model.sequences import ends
from cronforensics.model.zones import Zone
from cronforensics.render import wording
from cronforensics.render.excerpts import some
from cronforensics.render.terminal import MARGIN, WIDTH, Page, aligned, one_line
from cronforensics.render.text_detail import Detail
from cronforensics.render.text_pictures import timeline_lines
from cronforensics.render.timeline import timeline_of

_SEE_THE_GUARD = Fix("Have it run at most once per slot, with `cronforensics once`. -v has the lines to paste.")


class FindingWriter:
    """Writes one job's findings to a page. It does not repeat a quote or a fix that it has given."""

    def __init__(self, page: Page, job: JobReport, detail: Detail) -> None:
        self._page, self._job, self._detail = page, job, detail
        self._told: set[Fix | Citation] = set()

    def write(self, group: Sequence[Finding]) -> None:
        """The first finding stands for the group."""
        page, finding = self._page, group[0]
        page.blank()
        page.say(wording.headline_text(finding), 0, "bad")
        page.say(wording.repeats_text(group, self._job.zone), 0)
        page.blank()
        self._what_happened(finding, group[-1])
        page.section("Why", [finding.mechanism] if finding.mechanism else [])
        self._proof(finding)
        self._fixes(finding)
        if finding.recurrence:
            page.section("Next", [finding.recurrence.text])
        self._open_questions(finding)
        if self._detail.is_verbose:
            self._background(finding)

    def _what_happened(self, finding: Finding, latest: Finding) -> None:
        page, zone = self._page, self._job.zone
        if finding.runs:
            page.label("Runs" if len(finding.runs) > 1 else "Run")
            page.lines(_run_lines(finding, zone, self._detail.runs))
        elif finding.slots:
            page.section("Due", [_due_text(finding, zone)])
        left_undone = finding.symptom in (Symptom.MISSING, Symptom.FAILED)
        if left_undone and latest.aftermath and self._detail.has_aftermath:
            which = "" if latest is finding else "After the last of these: "
            page.section("Since", [which + latest.aftermath])

    def _proof(self, finding: Finding) -> None:
        page, detail = self._page, self._detail
        citations = finding.evidence if detail.is_verbose else finding.proof or finding.evidence
        if citations:
            page.label("Proof")
        for citation in citations[: detail.quotes]:
            if citation in self._told:
                write_citation(page, citation._replace(quote=None, note="as above"), detail)
            else:
                write_citation(page, citation, detail)
            self._told.add(citation)
        if detail.is_verbose and len(citations) > detail.quotes:
            page.say(f"{len(citations) - detail.quotes:,} more lines are in --format json.")

    def _fixes(self, finding: Finding) -> None:
        self._advise("Fix", finding.fixes[: self._detail.listed])
        guard = finding.guard
        if guard and self._detail.is_verbose:
            is_new = guard not in self._told
            self._advise("Guard", [guard])
            if is_new:
                self._page.say(wording.lock_text(finding))
        elif guard and not finding.fixes:
            is_short = len(guard.paste.splitlines()) <= self._detail.listed
            self._advise("Fix", [guard if is_short else _SEE_THE_GUARD])

    def _advise(self, label: str, fixes: Sequence[Fix]) -> None:
        if not fixes:
            return
        self._page.label(label)
        fresh = [fix for fix in fixes if fix not in self._told]
        if not fresh:
            self._page.say("As above.")
        for fix in fresh:
            write_fix(self._page, fix)
        self._told.update(fresh)

    def _open_questions(self, finding: Finding) -> None:
        page, detail = self._page, self._detail
        label = "Maybe" if finding.cause is Cause.UNKNOWN else "Open"
        rivals = [remark for remark in finding.not_checked if remark.could_decide]
        if detail.is_verbose:
            page.section(label, [wording.remark_text(remark) for remark in finding.not_checked])
        elif len(rivals) == 1:
            page.section(label, [wording.remark_text(rivals[0])])
        elif rivals:
            page.section(label, [", ".join(remark.title for remark in rivals)])
        checks_only_asides = finding.not_checked and not rivals and finding.fixes
        if finding.checks and (detail.is_verbose or not checks_only_asides):
            page.label("Check")
            for check in finding.checks[: detail.listed]:
                page.paste(check, MARGIN)

    def _background(self, finding: Finding) -> None:
        page = self._page
        page.section(
            "Also", some([wording.remark_text(remark) for remark in finding.contributing], self._detail.listed)
        )
        page.section("Not", [wording.remark_text(remark) for remark in finding.ruled_out])
        if finding.runs or (finding.slots and self._job.slots):
            page.blank()
            page.picture(timeline_lines(timeline_of(self._job, finding)))


def write_fix(page: Page, fix: Fix) -> None:
    page.say(fix.advice)
    page.paste(fix.paste)
    if MASK in mask(fix.paste):
        page.say(wording.MASKED_PASTE)


def write_citation(page: Page, citation: Citation, detail: Detail) -> None:
    if citation.quote is None and citation.source in citation.note:
        page.say(citation.note, hang=2)
        return
    if citation.at is not None and not detail.is_verbose:
        citation = citation._replace(source=_journal_folder(citation.source))
    place = one_line(citation.place)
    noted = f"{place} ({one_line(citation.note)})" if citation.note else place
    is_about_the_file = citation.line is None and citation.source.endswith(citation.quote or "")
    is_note_needed = detail.is_verbose or is_about_the_file or not citation.quote
    page.say(noted if is_note_needed or len(noted) <= WIDTH - MARGIN else place, style="dim", hang=4)
    if citation.quote and not is_about_the_file:
        page.quote(citation.quote, detail.quote_rows)


def _journal_folder(source: str) -> str:
    """What `journalctl -D` takes, without the machine's id and the file's name, which would fill two lines."""
    above = posixpath.dirname(posixpath.dirname(source))
    return above if above.endswith("log/journal") else source


def _due_text(finding: Finding, zone: Zone) -> str:
    first = finding.slots[0]
    text = wording.slots_text(finding.slots, zone)
    if len(finding.slots) > 1:
        return text
    if not first.passes:
        return f"{text}, a time that the clocks skipped"
    return f"{text} ({wording.clock(first.at)} UTC)" if zone.offset(first.at) else text


def _run_lines(finding: Finding, zone: Zone, most: int) -> list[str]:
    """The first and the last runs, on the local clock and in UTC."""
    runs = finding.runs
    shown = ends(runs, most)
    # The headline has the date on which the finding began, so only a run on another day calls for dates.
    has_dates = len({day_text(zone.wall(at)) for at in (wording.began(finding), *(run.at for run in shown))}) > 1
    has_utc = any(zone.offset(run.at) for run in shown)
    rows = []
    for run in shown:
        day = as_datetime(zone.wall(run.at))
        date = f"{day.day} {day:%b}" if has_dates else ""
        utc = f"{wording.clock(run.at)} UTC" if has_utc else ""
        rows.append([date, wording.local_clock(run.at, zone), utc, run.host, wording.outcome_text(run)])
    filled_columns = [column for column in zip(*rows, strict=True) if any(column)]
    lines = aligned(list(zip(*filled_columns, strict=True)), WIDTH - MARGIN)
    if len(shown) < len(runs):
        lines.insert(most - most // 2, f"… {finding.run_count - len(shown):,} more")
    return lines
