"""The Report tab: the post-mortem. It draws on other trials, so the findings don't wait for its imports."""

from functools import partial

from review.report.document import Document
from review.review import Review
from tui.screens.trial.open_trial import TrialPane
from tui.widgets.pager import Detail


class ReportPane(TrialPane):
    id = "report"
    hints = ("down", "export", "cause", "title", "diagnosis", "overrule", "trial-note", "reviewed", "copy", "back")

    def detail(self) -> Detail:
        return Detail(
            None, partial(self._document, self.trial.review), self.trial.is_large or self.trial.awaits_the_search
        )

    def copyable(self) -> str:
        from review.report.markdown import markdown
        from review.report.masking import Mask
        from review.report.postmortem import summary

        review = self.trial.review
        mask = Mask(review.settings)
        return markdown(mask.document(summary(review, mask.neighbours(review, self.trial.read_around()))))

    def _document(self, review: Review) -> Document:
        from review.report.postmortem import summary

        return summary(review, self.trial.neighbours(review))
