"""The Verifier tab: its tests and its output."""

from functools import partial

from tui.screens.trial.pane import HEAVY, TrialPane
from tui.widgets.pager import Detail


class VerifierPane(TrialPane):
    id = "verifier"
    title = "Verifier"
    hints = ("down", "search", "overrule", "copy", "export", "back")

    def detail(self) -> Detail:
        from review.report.verifier import verifier_document  # The first screen doesn't wait for this import.

        review = self.trial.review
        heavy = len(review.trial.verifier.output) > HEAVY or self.trial.is_large
        return Detail(None, partial(verifier_document, review), heavy)

    def copyable(self) -> str:
        return self.trial.review.trial.verifier.output
