"""The Report tab: the post-mortem."""

from functools import partial

from review.report.document import Document
from review.review import Review
from tui.screens.trial.pane import TrialPane
from tui.widgets.pager import Detail


class ReportPane(TrialPane):
    id = "report"
    title = "Report"
    hints = ("down", "export", "cause", "title", "diagnosis", "overrule", "trial-note", "reviewed", "copy", "back")

    def detail(self) -> Detail:
        return Detail(None, partial(self._document, self.trial.review), self.trial.is_large)

    def copyable(self) -> str:
        from review.report.markdown import markdown
        from review.report.masking import safe_to_post

        review = self.trial.review
        return markdown(safe_to_post(self._document(review), review.settings.keep_secrets, [review.trial]).document)

    def _document(self, review: Review) -> Document:
        from review.report.postmortem import summary  # The first screen doesn't wait for this import.

        return summary(review, self.trial.neighbours(review))
