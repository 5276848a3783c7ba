"""The Findings tab."""

from collections.abc import Sequence
from functools import partial

from rich.text import Text

from parsers.model import Call
from review.finding import Finding
from review.report.document import Bullets, Document, Mono, Para, Table, Words, section
from review.report.findings import coverage, finding_words, what_went_right
from review.review import Review
from review.text.english import capital, cited
from review.text.steps import what
from review.text.times import clock, took
from tui.render import cell
from tui.screens.trial.open_trial import OpenTrial, TrialPane
from tui.screens.trial.panes.verifier import VerifierPane
from tui.widgets.pager import Detail
from tui.widgets.row_list import ItemRows

_STATE_MARKS = {"confirmed": Text("✓", "good"), "dismissed": Text("✗", "quiet")}
_MOST_CITED = 50


class FindingRows(ItemRows[Finding]):
    empty = "No rule found anything."

    def update(self, findings: Sequence[Finding]) -> None:
        """When more arrive, the cursor stays on its finding, or at the top."""
        was = self.selected
        stays_on_top = self.cursor == 0 and len(findings) != len(self.items)
        self.items = findings
        if not stays_on_top:
            self.select(lambda each: was and (each.rule, each.anchors) == (was.rule, was.anchors), otherwise=0)

    def header(self, width: int) -> Text:
        title = cell("finding", _title_width(width))
        return Text.assemble("  severity  ", title, cell("cost", 8, right=True), "  evidence")

    def line(self, index: int, width: int) -> Text:
        finding = self.items[index]
        room = _title_width(width)
        if finding.state == "dismissed":
            words = cell("dismissed", 10, "quiet"), cell(capital(finding.title), room, "quiet")
        else:
            words = cell(finding.severity, 10, finding.severity), cell(capital(finding.title), room)
        cost = "" if finding.cost.seconds is None else took(finding.cost)
        evidence = cited(finding.numbers) if finding.calls else ", ".join(finding.files)
        mark = _STATE_MARKS.get(finding.state, " ")
        return Text.assemble(
            mark, " ", *words, cell(cost, 8, right=True), "  ", cell(evidence, width - room - 22, "quiet")
        )


def _title_width(width: int) -> int:
    return min(max(width - 42, 16), 44)


class FindingsPane(TrialPane):
    id = "findings"
    hints = ("open", "confirm", "dismiss", "note", "overrule", "export", "undo", "reviewed", "back")
    rows: FindingRows

    def __init__(self, trial: OpenTrial) -> None:
        super().__init__(trial)
        self.rows = FindingRows()

    def update(self) -> None:
        self.rows.update(self.trial.review.findings)

    def count(self) -> int:
        return len(self.trial.review.standing)

    def detail(self) -> Detail:
        build = partial(self._document, self.trial.review, self.rows.selected)
        return Detail(self.rows.cursor, build, self.trial.is_large)

    def open(self) -> None:
        finding = self.rows.selected
        steps = self.trial.review.timeline.steps
        if finding is None:
            super().open()
        elif finding.calls:
            self.trial.go_to_call(finding.flagged[0].n)
        elif finding.step is not None:
            self.trial.go_to(finding.step)
        elif finding.section == "verifier" or not steps:
            self.screen.show_tab(VerifierPane.id)
        elif finding.quote:
            self.trial.go_to(0)
        else:
            self.trial.go_to(len(steps) - 1)

    def copyable(self) -> str:
        finding = self.rows.selected
        return finding.message if finding else ""

    def selected_calls(self) -> list[Call]:
        finding = self.rows.selected
        return list(finding.flagged) if finding else []

    def selected_finding(self) -> Finding | None:
        return self.rows.selected

    def _document(self, review: Review, selected: Finding | None) -> Document:
        document: Document = []
        if selected:
            document += _finding_document(selected, self.trial.neighbours(review).occurrence(selected))
        document += section("What was checked", Bullets(what_went_right(review)), *coverage(review))
        document += section("Warnings", Bullets(review.warnings))
        return document


def _finding_document(finding: Finding, recurs: str) -> Document:
    document: Document = [Para(finding_words(finding, recurs))]
    if finding.state == "dismissed":
        document.append(Para("Dismissed: it is left out of the export.", quiet=True))
    rows: list[list[Words]] = []
    for call in finding.calls[:_MOST_CITED]:
        rows.append([call.n, clock(call.started_at), took(call.duration), Mono(what(call, 120))])
    if rows:
        document += section("Evidence", Table(("#", "UTC", "took", "what"), rows, frozenset({0, 2})))
    return document
