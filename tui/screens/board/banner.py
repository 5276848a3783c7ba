"""The two lines above the board's tabs: what is shown, and its score."""

from rich.text import Text

from parsers.files.text import one_line
from review.jobs.survey import Scored, Survey
from review.jobs.totals import sum_of
from review.jobs.unread import about_the_unread
from review.report.document import Para, Strong
from review.report.job.score import fraction, in_short
from review.text.english import counted
from review.text.shares import percent
from review.text.times import length
from tui.render import block_lines, cell
from tui.screens.board.state import Board

_GAP = "   "
_MOST_LINES = 3


def title_line(name: str, board: Board, width: int) -> Text:
    survey = board.survey
    name = one_line(name, width // 2)
    words = counted(len(survey.everything), "trial")
    if board.filter_text:
        words = f"{len(survey.rows):,} of {words}, filter: {board.filter_text}"
    if survey.copies:
        words += f", {counted(survey.copies, 'copy', 'copies')} left out"
    words += f", {sum(row.reviewed for row in survey.rows):,} reviewed, by {board.sort}"
    if len(survey.whole_arms) == 1 and survey.whole_arms[0].mark:
        words += f"{_GAP}{survey.whole_arms[0].mark}"
    return Text.assemble((name, "bold"), cell(f"  {words}", width - len(name), "quiet"))


def score_line(board: Board, arms_key: str, width: int) -> Text:
    """`arms_key` is the key that lists the arms."""
    if board.is_read:
        return _score(board.survey, arms_key, width)
    doubt = f"So far, with {board.waiting:,} to read   " if board.is_listed else "So far   "
    return Text.assemble((doubt, "medium"), _score(board.survey, arms_key, max(width - len(doubt), 1)))


def unread_lines(survey: Survey, width: int) -> list[Text]:
    """Whatever the filter, which may have missed them."""
    words = about_the_unread(survey.everything)
    return list(block_lines(Para(Strong(words, "medium")), width))[:_MOST_LINES] if words else []


def _score(survey: Survey, arms_key: str, width: int) -> Text:
    if not survey.scores:
        return Text()
    if len(survey.scores) > 1:
        return cell(_several(survey, arms_key, width), width)
    first, *others = in_short(survey.scores[0])
    if loss := sum_of(row.harness_loss_seconds for row in survey.rows).total:
        others.append(f"{length(loss)} lost to the harness")
    rest = ""
    for phrase in others:
        if len(first + rest + _GAP + phrase) <= width:
            rest += _GAP + phrase
    return Text.assemble((first, "bold"), cell(rest, width - len(first)))


def _several(survey: Survey, arms_key: str, width: int) -> str:
    running = sum(row.running for row in survey.rows)
    ending = f"{_GAP}{running:,} running" if running else ""
    each = _GAP.join(map(_named, survey.scores)) + ending
    if len(each) <= width:
        return each
    means = [score.ours.mean for score in survey.scores if score.ours.mean is not None]
    span = f" score {percent(min(means))} to {percent(max(means))}" if means else ""
    passed = sum(score.ours.passed for score in survey.scores)
    ended = counted(len(survey.rows) - running, "trial")
    return f"{len(survey.scores):,} arms{span} (tab {arms_key} lists them){_GAP}{passed:,} of {ended} passed{ending}"


def _named(scored: Scored) -> str:
    return f"{scored.arm.name}: {fraction(scored.ours)}"
