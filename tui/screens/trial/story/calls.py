"""What stands under a call's line: the rest of its command, its changes as diffs, and the ends of its output."""

from rich.text import Text

from parsers.formats.polls import without_notes
from parsers.model import Call
from parsers.shell.changes import Change, requested_changes
from review.case import Case
from review.facts.printed import printed_by
from review.text.files import text_diff
from review.text.steps import what, with_short_paths, without_cd
from tui.render import cell
from tui.screens.trial.story.excerpts import Excerpts
from tui.widgets.pager import HEAVY

_LONGEST_COMPARED = 20_000
_LOOKED_BACK = 100
_MOST_CHANGES = 2
_MOST_EDITS = 20
_DIFF_TONES = {"+": "good", "-": "high"}


def call_lines(call: Call, case: Case, cut: Excerpts) -> tuple[str, list[Text]]:
    """The words for its own line, and the lines under that."""
    changes = _changes(call, case)
    is_a_heredoc = False
    first, code = what(call), "" if call.waits_for else call.code[:HEAVY].strip()
    if call.kind == "shell" and code:
        for text in (change.text for change in changes if change.text.endswith("\n")):
            code = code.replace(f"\n{text}", "\n…\n", 1)
        first, _, later = (code if cut.is_whole else without_cd(code)).partition("\n")
        is_a_heredoc = bool(changes) and later.startswith("…\n")
        code = "".join(later.split("\n", 2)[2:]) if is_a_heredoc else later
    elif cut.is_whole and not (code or changes):
        code = "\n".join(f"{name}: {value}" for name, value in call.args.items())
    narrower = cut._replace(width=cut.width - 2)
    command = [Text.assemble(("> ", "quiet"), line) for line in narrower.ends(code, 2, 2, "code")]
    is_named = len(changes) > 1 or call.kind == "shell"
    shown = changes if cut.is_whole else changes[:_MOST_CHANGES]
    diffs = [line for change in shown for line in _change(call, change, case, cut, is_named)]
    lines = [*diffs, *command] if is_a_heredoc else [*command, *diffs]
    only_confirms = call.kind in ("write", "edit") or call.intent.keeps_notes
    if call.failed or cut.is_whole or cut.query or not only_confirms:
        lines += _output(call, case, cut)
    return first, lines


def _changes(call: Call, case: Case) -> list[Change]:
    """Those whose text is known. A write or an edit that failed still shows what it asked for."""
    changes = requested_changes(call) if call.kind in ("write", "edit") else case.workspace.activity(call).changes
    return [each for each in changes if each.edits or (each.text and each.operation in ("write", "append"))]


def _change(call: Call, change: Change, case: Case, cut: Excerpts, is_named: bool) -> list[Text]:
    pairs = [(edit.old, edit.new) for edit in change.edits[:_MOST_EDITS]] or [("", change.text)]
    caption = [change.path] if is_named else []
    if change.operation == "write" and (earlier := _earlier_write(call, change, case)):
        number, text = earlier
        caption.append(f"{'the same as' if text == change.text else 'against'} what call {number} wrote")
        pairs = [(text, change.text)]
    diff = "\n".join(line for old, new in pairs for line in _diff(old, new, with_context=cut.is_whole))
    lines = cut.ends(diff, 4, 2, lambda line: _DIFF_TONES.get(line[:1], "quiet"))
    return [cell(with_short_paths(", ".join(caption), cut.width), cut.width, "quiet"), *lines] if caption else lines


def _earlier_write(call: Call, change: Change, case: Case) -> tuple[str, str] | None:
    """The number and the text of the last call to change the file, if that wrote all of it."""
    position = case.timeline.position[call.n]
    for earlier in reversed(case.trial.calls[max(position - _LOOKED_BACK, 0) : position]):
        for each in reversed(case.workspace.activity(earlier).changes):
            if each.path == change.path:
                is_short = len(each.text) + len(change.text) < _LONGEST_COMPARED
                return (earlier.n, each.text) if each.operation == "write" and each.text and is_short else None
    return None


def _diff(old: str, new: str, with_context: bool) -> list[str]:
    if not old or len(old) + len(new) > _LONGEST_COMPARED:
        return [f"{sign}{line}" for sign, text in (("-", old), ("+", new)) for line in text[:HEAVY].splitlines()]
    return [line for line in text_diff(old, new).split("\n") if with_context or line.startswith(("+", "-"))]


def _output(call: Call, case: Case, cut: Excerpts) -> list[Text]:
    if call.output.size > HEAVY:
        ends = cut._replace(counts_the_rest=False)
        gap = Text(f"… {call.output.size:,} characters in all", "quiet")
        return [*ends.ends(call.output.start, 2, 0, "info"), gap, *ends.ends(call.output.end, 0, 2, "info")]
    text, rest, _ = printed_by(call, case.timeline)
    shown = text or ""
    lines = cut.ends(shown if cut.is_whole or cut.query else without_notes(shown), 2, 2 * (call.kind != "look"), "info")
    if rest and (text is None or cut.is_whole or cut.matches(rest)):
        lines.append(Text("on the screen:" if text is None else "also on the screen:", "quiet"))
        lines += cut.ends(rest, 0, 3, "info")
    return lines
