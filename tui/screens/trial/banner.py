"""The lines above a trial: its verdict, where its time went, and why it was lost."""

from rich.console import Console
from rich.text import Text

from parsers.files.text import one_line
from review.report.document import Bar
from review.review import Review
from review.text.english import counted
from review.text.times import length
from tui.render import bar_text, sentence_text, tone_of

_EDGE = "▌ "
_MOST_LINES = 3
_ROWS_FOR_A_LINE = 8
_CONSOLE = Console()
"""Only for wrapping."""


def banner_lines(review: Review, width: int) -> list[Text]:
    return [_verdict_line(review, width), _time_line(review, width)]


def cause_lines(review: Review, width: int, screen_height: int) -> list[Text]:
    """The cause's sentence, or the reviewer's diagnosis, in as many lines as the screen can spare."""
    cause, most = review.cause, min(screen_height // _ROWS_FOR_A_LINE, _MOST_LINES)
    has_only_a_transcript = cause is not None and cause.kind == "unknown" and review.trial.result is None
    if cause is None or has_only_a_transcript or not most or width <= len(_EDGE):
        return []
    room = width - len(_EDGE)
    lines = list(sentence_text(review.annotations.diagnosis or cause.summary).wrap(_CONSOLE, room))
    if len(lines) > most:
        lines[most - 1] = Text.assemble(lines[most - 1], lines[most])
        lines[most - 1].truncate(room, overflow="ellipsis")
    return [Text.assemble((_EDGE, tone_of(review.verdict.actual)), line) for line in lines[:most]]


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
    budget = review.case.budget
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
