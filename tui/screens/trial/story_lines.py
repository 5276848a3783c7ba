"""How the reading view tells a chapter or a step: what the agent said, what it did, and the ends of what came of it."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from rich.text import Text

from parsers.files.text import one_line
from parsers.formats.prompts import split_prompt
from parsers.model import Call, Child, Message, Step
from parsers.shell.changes import Change, requested_changes
from review.facts.chapters import Chapter
from review.facts.printed import printed_by
from review.review import Review
from review.text.chapters import chapter_calls, chapter_title, last_result
from review.text.english import cited, counted
from review.text.files import text_diff
from review.text.steps import child_line, fitted, response_line, what
from review.text.times import took
from tui.render import cell, styled, wrapped
from tui.screens.trial.excerpts import Excerpts
from tui.screens.trial.outline import Entry, SlowResponse
from tui.screens.trial.remarks import Remark
from tui.screens.trial.step_details import circumstances
from tui.screens.trial.step_rows import MESSAGE_TONES, TrajectoryRows, standing_badge
from tui.widgets.pager import HEAVY
from tui.widgets.tall_list import TallRow

_TIMES = 16
_LONGEST_COMPARED = 20_000
_LOOKED_BACK = 100
_LONGEST_REMARK = 3
_WORTH_QUOTING = 30
_LONGEST_NOTE = 12
_CPU_TIME = re.compile(r"(?:user|sys)\s+\d+m[\d.]+s")
_TITLES = {"prompt": "task", "says": "says", "response": "model"}
_DIFF_TONES = {"+": "good", "-": "high"}


class Teller:
    def __init__(
        self, review: Review, steps: TrajectoryRows, remarks_on: Callable[[Call], list[Remark]], query: str, width: int
    ) -> None:
        self._review = review
        self._steps = steps
        self._remarks_on = remarks_on
        self._query = query
        self._width = width

    def heading(self, chapter: Chapter, is_folded: bool) -> TallRow:
        """Folded, it goes on with how its last run ended or, where it has no cycles, with the agent's first words."""
        words = Text.assemble(("▸ " if is_folded else "▾ ", "accent"), (f"{chapter_calls(chapter)} ", "quiet"))
        words.append(chapter_title(chapter), "heading")
        more = Text()
        if is_folded and chapter.cycles and (run := chapter.last_run):
            more = self._add_last_result(words, chapter, run)
        elif is_folded and (said := next(filter(None, (_said(move.call) for move in chapter.moves)), "")):
            more = Text(f"“{one_line(said, max(self._width - 4, 2))}”", "quiet")
        time = Text(took(chapter.duration) if chapter.duration.known else "")
        first = self._with_times(words, time, chapter.first.requested_at or chapter.first.started_at)
        return TallRow([first, _cut(Text("  ") + more, self._width)] if more else [first])

    def _add_last_result(self, words: Text, chapter: Chapter, run: Call) -> Text:
        """Gives what there was no room for."""
        room = self._width - _TIMES - words.cell_len - 2
        result = Text.assemble(("last run: ", "quiet"), (last_result(chapter), "high" if run.failed else ""))
        printed = Text(f"“{line}”" if (line := self._last_line(run)) else "", "quiet")
        whole = Text.assemble(result, " " if last_result(chapter) else "", printed)
        if not (printed or last_result(chapter)):
            return Text()
        if min(whole.cell_len, result.cell_len + _WORTH_QUOTING) <= room:
            words.append("  ").append_text(whole)
            return Text()
        return whole

    def in_brief(self, entry: Entry) -> TallRow:
        """A flagged or noted call of a folded chapter."""
        if not isinstance(entry.item, Call):
            return self.step(entry, is_whole=False)
        remarks = self._remarks_on(entry.item)
        margin = self._margin(entry.depth)
        lines = [self._call_line(entry.item, entry.depth, what(entry.item))]
        for remark in (each for index, each in enumerate(remarks) if not index or each.mark == "✎"):
            lines += [margin + line for line in self._remark(remark, self._width - len(margin), 2)]
        return TallRow(lines)

    def step(self, entry: Entry, is_whole: bool) -> TallRow:
        item, margin = entry.item, self._margin(entry.depth)
        is_whole = item.n in self._steps.opened if isinstance(item, Call) else is_whole
        cut = Excerpts(self._width - len(margin), self._query, is_whole)
        before: list[Text] = []
        after: list[Text] = []
        if isinstance(item, SlowResponse):
            time = Text(took(item.call.response), "bold")
            main = self._with_times(margin + Text(response_line(item.call), "medium"), time, item.call.requested_at)
        elif isinstance(item, Child):
            main = margin + cell(child_line(item), cut.width, "high" if item.status == "failed" else "string")
            after = cut.prose(item.task, 3, "quiet")
        elif isinstance(item, Message):
            title = Text(
                " ".join(filter(None, (_TITLES.get(item.kind, item.kind), one_line(item.label, 40)))), "heading"
            )
            main = self._with_times(margin + standing_badge(item) + title, Text(), item.at)
            after = [*_reasoning(item, cut), *_message(item, cut)]
        else:
            before = [*_reasoning(item, cut), *cut.prose(item.text, 3)]
            first, after = self._call(item, cut)
            main = self._call_line(item, entry.depth, first)
        lines = [*(margin + line for line in before), main, *(margin + line for line in after)]
        return TallRow([*lines, Text()] if before or after else lines, len(before))

    def _margin(self, depth: int) -> Text:
        return Text.assemble(" " * (self._steps.number_width + 3), ("│ " * depth, "quiet"))

    def _with_times(self, words: Text, time: Text, at: float | None) -> Text:
        words.truncate(max(self._width - _TIMES, 1), overflow="ellipsis", pad=True)
        time.align("right", _TIMES // 2)
        return Text.assemble(words, time, (self._steps.elapsed(at).rjust(_TIMES // 2), "quiet"))

    def _call_line(self, call: Call, depth: int, doing: str) -> Text:
        steps = self._steps
        is_a_command = call.kind == "shell" and not call.waits_for
        tool = "" if call.waits_for else "$ " if is_a_command else f"{one_line(call.tool, 24)} "
        words = Text.assemble(call.n.rjust(steps.number_width), " ", steps.mark(call), " ", ("│ " * depth, "quiet"))
        words.append_text(standing_badge(call)).append_text(steps.ending(call)).append(tool, "code")
        words.append(fitted(one_line(doing, 2 * self._width), self._width - _TIMES - words.cell_len), "bold")
        time = steps.duration(call)
        return self._with_times(words, Text() if time.plain == "?" else time, call.started_at)

    def _call(self, call: Call, cut: Excerpts) -> tuple[str, list[Text]]:
        """The words of its first line, and the lines under that."""
        changes = [each for each in self._changes(call) if each.edits or each.operation in ("write", "append")]
        changes = [each for each in changes if each.edits or each.text]
        first, code = what(call), "" if call.waits_for else call.code[:HEAVY].strip()
        if call.kind == "shell" and code:
            for change in changes:
                code = code.replace(f"\n{change.text}", "\n…\n", 1) if change.text.endswith("\n") else code
            first, _, later = code.partition("\n")
            code = code if cut.is_whole and len(first) > cut.width - _TIMES - 2 else later
            code = "" if changes and code.startswith("…\n") and code.count("\n") == 1 else code
        lines = cut.ends(code, 2, 2, "code") if code != first else []
        if cut.is_whole and not (call.code or changes):
            lines += cut.ends("\n".join(f"{name}: {value}" for name, value in call.args.items()), 0, 0, "code")
        for change in changes if cut.is_whole else changes[:2]:
            lines += self._change(call, change, cut, is_named=len(changes) > 1 or call.kind == "shell")
        if call.failed or cut.is_whole or self._query or call.kind not in ("write", "edit"):
            lines += self._output(call, cut)
        return first, [*lines, *self._about(call, cut)]

    def _changes(self, call: Call) -> list[Change]:
        if call.kind in ("write", "edit"):
            return requested_changes(call)
        return [each for each in self._review.case.workspace.activity(call).changes if not each.is_output]

    def _change(self, call: Call, change: Change, cut: Excerpts, is_named: bool) -> list[Text]:
        pairs = [(edit.old, edit.new) for edit in change.edits[:20]] or [("", change.text)]
        caption = f"{'edits' if change.edits else f'{change.operation}s'} {change.path}" if is_named else ""
        if change.operation == "write" and (earlier := self._earlier_write(call, change)):
            number, text = earlier
            same = text == change.text
            caption = (
                f"{caption}{', ' if caption else ''}{'the same as' if same else 'against'} what call {number} wrote"
            )
            pairs = [(text, change.text)]
        diff = "\n".join(line for old, new in pairs for line in _diff(old, new, with_context=cut.is_whole))
        lines = cut.ends(diff, 4, 2, lambda line: _DIFF_TONES.get(line[:1], "quiet"))
        return [cell(fitted(one_line(caption), cut.width), cut.width, "quiet"), *lines] if caption else lines

    def _earlier_write(self, call: Call, change: Change) -> tuple[str, str] | None:
        """The number and the text of the last call to change the file, if that wrote all of it."""
        case = self._review.case
        position = case.timeline.position[call.n]
        for earlier in reversed(case.trial.calls[max(position - _LOOKED_BACK, 0) : position]):
            for each in reversed(case.workspace.activity(earlier).changes):
                if each.path == change.path:
                    is_comparable = (
                        each.operation == "write" and 0 < len(each.text) + len(change.text) < _LONGEST_COMPARED
                    )
                    return (earlier.n, each.text) if is_comparable else None
        return None

    def _output(self, call: Call, cut: Excerpts) -> list[Text]:
        if call.output.size > HEAVY:
            gap = f"… {call.output.size:,} characters in all"
            return [*cut.ends(call.output.start, 2, 0, "info", False), Text(gap, "quiet"), *self._tail(call, cut)]
        text, rest, _ = printed_by(call, self._review.timeline)
        lines = cut.ends(text or "", 2, 0 if call.kind == "look" else 2, "info")
        if rest and (text is None or cut.is_whole or cut.matches(rest)):
            lines += [Text("on the screen:" if text is None else "also on the screen:", "quiet")]
            lines += cut.ends(rest, 0, 3, "info")
        return lines

    def _tail(self, call: Call, cut: Excerpts) -> list[Text]:
        return cut.ends(call.output.end, 0, 2, "info", False)

    def _last_line(self, call: Call) -> str:
        text = call.output.end if call.output.size > HEAVY else printed_by(call, self._review.timeline).text or ""
        lines = [line for line in text[-2000:].split("\n") if any(map(str.isalnum, line)) and not _CPU_TIME.match(line)]
        if call.exit_code and lines and str(call.exit_code) in lines[-1].strip("().]").split() and len(lines) > 1:
            lines.pop()  # The tool's own line on the exit code.
        return one_line(lines[-1].rpartition("\r")[2]) if lines else ""

    def _about(self, call: Call, cut: Excerpts) -> Iterator[Text]:
        if not cut.is_whole:
            if polls := self._steps.polls_under.get(call.n):
                yield cell(f"▸ {counted(len(polls), 'poll')}: {cited([each.n for each in polls])}", cut.width, "quiet")
            for child in call.children[:_LONGEST_NOTE]:
                yield cell(f"▸ {child_line(child)}", cut.width, "high" if child.status == "failed" else "string")
        remarks = [Remark("·", "quiet", words) for words in circumstances(call)] if cut.is_whole else []
        for remark in (*remarks, *self._remarks_on(call)):
            most = None if cut.is_whole else _LONGEST_NOTE if remark.mark == "✎" else _LONGEST_REMARK
            yield from self._remark(remark, cut.width, most)

    def _remark(self, remark: Remark, width: int, most: int | None) -> Iterator[Text]:
        lines = wrapped(styled(remark.words), width - 2)
        for index, line in enumerate(islice(lines, most)):
            if index + 1 == most and len(lines) > most:
                line = _cut(Text.assemble(line, lines[most], " " * width), width - 2)
            yield Text.assemble((f"{'│' if index else remark.mark} ", remark.tone), line)


def _cut(line: Text, width: int) -> Text:
    line.truncate(width, overflow="ellipsis")
    return line


def _said(call: Call) -> str:
    return call.text.strip() or call.reasoning.strip()


def _reasoning(step: Step, cut: Excerpts) -> list[Text]:
    if cut.is_whole or not step.reasoning.strip():
        return cut.prose(step.reasoning, 0, "quiet")
    return [cell(f"▸ thinks: {cut.around_the_match(step.reasoning)}", cut.width, "quiet")]


def _message(message: Message, cut: Excerpts) -> list[Text]:
    text = message.text
    if message.kind == "prompt" and not cut.is_whole and not cut.matches(text):
        text = split_prompt(text[:HEAVY]).task
    most = {"says": 8, "prompt": 4, "error": 4}.get(message.kind, 1)
    return cut.prose(text, most, MESSAGE_TONES.get(message.kind, "quiet"))


def _diff(old: str, new: str, with_context: bool) -> list[str]:
    if not old or len(old) + len(new) > _LONGEST_COMPARED:
        return [f"{sign}{line}" for sign, text in (("-", old), ("+", new)) for line in text[:HEAVY].splitlines()]
    return [line for line in text_diff(old, new).split("\n") if with_context or line.startswith(("+", "-"))]
