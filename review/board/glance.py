"""A trial's verdict without its review, where the files leave no doubt. It is all that a search needs of a row."""

from dataclasses import replace
from pathlib import Path

from parsers.identity import digest_of_session
from parsers.model import Trial
from review.board.row import Row, quick_row
from review.evidence.ending import has_answered, timed_out
from review.evidence.verifier_tests import failing
from review.store.notes import Notebook
from review.store.settings import Settings


def row_at_a_glance(path: Path, trial: Trial, settings: Settings) -> Row | None:
    """None where a review might change the verdict. The trial need not be timed."""
    row = quick_row(path, settings.reward)
    if row.verdict.basis != "reward" or trial.running or trial.unread:
        return None
    if row.verdict.actual != "PASS" and not _was_fairly_tested(trial):
        return None
    said = Notebook(settings.notes_dir, trial, settings.reviewer).read()
    if said.verdict or said.cause:
        return None
    return replace(row, transcript_digest=digest_of_session(trial.session))


def _was_fairly_tested(trial: Trial) -> bool:
    """The agent worked to its end or its limit, and the tests ran to theirs, so no cause can void the reward."""
    session, result = trial.session, trial.result
    if not (session and result and trial.calls and trial.verifier.finished and failing(trial)):
        return False
    if session.ending.kind == "error" or session.ending.stop == "aborted":
        return False
    return timed_out(trial) or (has_answered(trial) and not result.exception)
