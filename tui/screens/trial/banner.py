"""The two lines above a trial: its verdict, and where its time went."""

from rich.text import Text

from parsers.files.text import one_line
from review.report.document import Bar
from review.review import Review
from review.text.english import counted
from review.text.times import length
from tui.render import bar_text, tone_of


def banner_lines(review: Review, width: int) -> list[Text]:
    return [_verdict_line(review, width), _time_line(review, width)]


def _verdict_line(review: Review, width: int) -> Text:
    trial, verdict = review.trial, review.verdict
    left = Text.assemble((one_line(trial.name), "bold"))
    right = Text()
    if review.annotations.reviewed:
        right.append("✓ ", "good")
    right.append(_summary(review), tone_of(verdict.actual))
    right.stylize("bold")
    extras = [(right, verdict.exception or verdict.margin), (left, trial.model), (left, trial.job)]
    for side, extra in extras:
        if extra and left.cell_len + right.cell_len + len(one_line(extra)) + 4 <= width:
            side.append(f"  {one_line(extra)}", "quiet")
    left.truncate(max(width - right.cell_len - 1, 1), overflow="ellipsis", pad=True)
    return Text.assemble(left, " ", right)


def _summary(review: Review) -> str:
    if review.trial.running:
        return "running"
    if review.trial.result is None and review.verdict.basis == "none":
        return "no result"
    return review.verdict.summary


def _time_line(review: Review, width: int) -> Text:
    budget = review.analysis.budget
    if budget is None:
        return Text.assemble(("no times are recorded", "quiet"), _warnings(review))
    seconds = {part.name: part.duration.seconds or 0 for part in budget.parts}
    words = Text.assemble((" agent ", "quiet"), "?" if budget.agent_from == "nowhere" else length(budget.agent_phase))
    if budget.harness_loss:
        words.append(f" ({length(budget.harness_loss)} lost)", "high")
    if "verifier" in seconds:
        words.append("  verifier ", "quiet").append(length(seconds["verifier"]))
        if review.trial.verifier.killed:
            words.append(", killed", "high")
    words.append_text(_warnings(review))
    return Text.assemble(bar_text(Bar(list(seconds.items())), max(width - words.cell_len, 0)), words)


def _warnings(review: Review) -> Text:
    if not review.warnings:
        return Text()
    return Text(f"  ! {counted(len(review.warnings), 'warning')}", "medium")
