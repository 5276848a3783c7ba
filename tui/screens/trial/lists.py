"""The rows of the Findings and Notes tabs."""

from collections.abc import Sequence

from rich.text import Text

from parsers.files.text import one_line
from review.finding import Finding
from review.review import PlacedNote
from review.text.english import capital, cited
from review.text.times import took
from tui.render import cell
from tui.widgets.row_list import ItemRows

_STATES = {"confirmed": Text("✓", "good"), "dismissed": Text("✗", "quiet"), "": Text(" ")}


class FindingRows(ItemRows[Finding]):
    empty = "No rule found anything."

    def update(self, findings: Sequence[Finding]) -> None:
        """When more arrive, the cursor stays on its finding, or at the top."""
        was, known, self.items = self.selected, len(self.items), findings
        same = (i for i, each in enumerate(findings) if was and (each.rule, each.anchors) == (was.rule, was.anchors))
        self.cursor = next(same, 0) if self.cursor or len(findings) == known else 0

    def header(self, width: int) -> Text:
        return Text.assemble(
            "  severity  ", cell("finding", self._room(width)), cell("cost", 8, right=True), "  evidence"
        )

    def line(self, index: int, width: int) -> Text:
        finding = self.items[index]
        gone = finding.state == "dismissed"
        evidence = cited(finding.numbers) if finding.calls else ", ".join(finding.files)
        return Text.assemble(
            _STATES.get(finding.state, _STATES[""]),
            " ",
            cell("dismissed" if gone else finding.severity, 10, "quiet" if gone else finding.severity),
            cell(capital(finding.title), self._room(width), "quiet" if gone else ""),
            cell("" if finding.cost.seconds is None else took(finding.cost), 8, right=True),
            "  ",
            cell(evidence, width - self._room(width) - 22, "quiet"),
        )

    def _room(self, width: int) -> int:
        return min(max(width - 42, 16), 44)


class NoteRows(ItemRows[PlacedNote]):
    empty = "No notes yet."

    def header(self, width: int) -> Text:
        return Text(" on                note")

    def line(self, index: int, width: int) -> Text:
        placed = self.items[index]
        tags = one_line("".join(f"#{tag} " for tag in placed.note.tags), 60)
        words = Text.assemble((f"{tags} " if tags else "", "string"), one_line(placed.note.text))
        words.truncate(width - 19, overflow="ellipsis")
        return Text.assemble(" ", cell(placed.place, 17, "accent"), " ", words)
