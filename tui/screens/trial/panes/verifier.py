"""The Verifier tab: the failures, each leading to a call, above the tests and the output."""

from collections.abc import Sequence
from functools import partial

from rich.text import Text

from parsers.model import Call
from review.facts.failure_words import link_words
from review.facts.failures import Failure
from review.facts.trail import Trail
from review.facts.trail.lead import TELLING
from review.report.document import Document, Heading
from review.report.ending import verifier_document
from review.report.failures import failure_document
from review.review import Review
from review.text.english import capital
from review.text.quoting import plain
from tui.render import cell
from tui.screens.trial.open_trial import OpenTrial, TrialPane
from tui.widgets.pager import HEAVY, Detail
from tui.widgets.row_list import ItemRows

_CALL_WIDTH = 6


class FailureRows(ItemRows[Failure]):
    trail: Trail

    def call_behind(self, failure: Failure) -> Call | None:
        best = self.trail.best(failure)
        return best.call if best and best.weight > TELLING else failure.link.call or failure.seen_in

    def header(self, width: int) -> Text:
        return Text.assemble(
            " ", cell("failing test", _name_width(width)), cell("call", _CALL_WIDTH, right=True), "  error"
        )

    def line(self, index: int, width: int) -> Text:
        failure, room = self.items[index], _name_width(width)
        name = failure.tests[0].name.rpartition(" › ")[2] if failure.tests else "(outside the tests)"
        more = f" +{len(failure.tests) - 1}" if len(failure.tests) > 1 else ""
        call = self.call_behind(failure)
        return Text.assemble(
            " ",
            cell(name, room - len(more), "high"),
            more,
            cell(call.n if call else "", _CALL_WIDTH, "accent" if call else "quiet", right=True),
            "  ",
            cell(failure.symptom.error, width - room - _CALL_WIDTH - 3),
        )


def _name_width(width: int) -> int:
    return min(width * 2 // 5, 44)


class VerifierPane(TrialPane):
    id = "verifier"
    hints = ("down", "search", "overrule", "copy", "export", "back")
    searches_its_detail = True

    def __init__(self, trial: OpenTrial) -> None:
        super().__init__(trial)
        self._failures = FailureRows()

    def update(self) -> None:
        self._failures.trail = self.trial.review.case.trail
        self._failures.items = self.trial.review.failures
        self.rows = self._failures if self._failures.items else None

    def hint_ids(self) -> Sequence[str]:
        return ("open", "switch", "zoom", *self.hints[1:]) if self.rows else self.hints

    def detail(self) -> Detail:
        review = self.trial.review
        heavy = len(review.trial.verifier.output) > HEAVY or self.trial.is_large
        return Detail(self._failures.cursor, partial(_document, review, self._failures.selected), heavy)

    def open(self) -> None:
        failure = self._failures.selected
        if failure is None:
            super().open()
        elif call := self._failures.call_behind(failure):
            self.trial.go_to_call(call.n)
        else:
            why = plain(link_words(failure.link)) or "no file of the agent's was recognised in it"
            self.screen.tell(f"{capital(why)}.")

    def copyable(self) -> str:
        return self.trial.review.trial.verifier.output


def _document(review: Review, selected: Failure | None) -> Document:
    if selected is None:
        return verifier_document(review)
    return [*failure_document(selected, review), Heading("Verdict"), *verifier_document(review)]
