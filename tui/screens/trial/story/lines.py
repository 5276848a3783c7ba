"""How the reading view tells a chapter or a step: what the agent said, what it did, and the ends of what came of it."""

from collections.abc import Callable, Iterator
from itertools import islice

from rich.text import Text

from parsers.files.text import one_line
from parsers.formats.prompts import split_prompt
from parsers.model import Call, Child, Message, Step
from review.facts.chapters import Chapter
from review.report.chapters import RunResult, chapter_calls, chapter_title, last_result
from review.review import Review
from review.text.english import cited, counted
from review.text.steps import child_line, response_line, what, with_short_paths
from review.text.times import took
from tui.render import cell, styled, wrapped
from tui.screens.trial.outline import Entry, SlowResponse
from tui.screens.trial.remarks import Remark
from tui.screens.trial.step_details import circumstances
from tui.screens.trial.step_rows import MESSAGE_TONES, TrajectoryRows, standing_badge
from tui.screens.trial.story.calls import call_lines
from tui.screens.trial.story.excerpts import Excerpts
from tui.widgets.pager import HEAVY
from tui.widgets.tall_list import TallRow

_TIMES = 16
_LONGEST_REMARK = 3
_WORTH_QUOTING = 30
_LONGEST_NOTE = 12
_TITLES = {"prompt": "task", "response": "model"}
_LINES_OF_A_MESSAGE = {"says": 8, "prompt": 4, "error": 4}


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
        if is_folded and chapter.cycles and (result := last_result(chapter, self._review.case)):
            more = self._add_last_result(words, result)
        elif is_folded and (said := next(filter(None, (_said(move.call) for move in chapter.moves)), "")):
            more = Text(f"“{one_line(said, max(self._width - 4, 2))}”", "quiet")
        time = Text(took(chapter.duration) if chapter.duration.known else "")
        first = self._with_times(words, time, chapter.moves[0].since)
        return TallRow([first, _cut(Text("  ") + more, self._width)] if more else [first])

    def _add_last_result(self, words: Text, result: RunResult) -> Text:
        """Gives what there was no room for."""
        ending = Text(f"{result.ending} " if result.ending else "", "high" if result.call.failed else "medium")
        opening = Text.assemble(("last run: ", "quiet"), ending)
        whole = Text.assemble(opening, (f"“{result.line}”" if result.line else "", "quiet"))
        if min(whole.cell_len, opening.cell_len + _WORTH_QUOTING) <= self._width - _TIMES - words.cell_len - 2:
            words.append("  ").append_text(whole)
            return Text()
        return whole

    def in_brief(self, call: Call, depth: int) -> TallRow:
        """A flagged or noted call of a folded chapter."""
        remarks, margin = self._remarks_on(call), self._margin(depth)
        lines = [self._call_line(call, self._opening(call, depth), what(call))]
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
            after = [] if item.session.prompt else cut.prose(item.task, 3, "quiet")
        elif isinstance(item, Message):
            main, after = self._message(item, margin, cut)
        else:
            before = [*_reasoning(item, cut), *cut.prose(item.text, 3)]
            first, under = call_lines(item, self._review.case, cut)
            opening = self._opening(item, entry.depth)
            first, run_on = _broken(first, self._width - _TIMES - opening.cell_len, item.kind == "shell")
            main = self._call_line(item, opening, first)
            after = [Text("  ") + line for line in cut._replace(width=cut.width - 2).prose(run_on, 2, "bold")]
            after += [*under, *self._about(item, cut)]
        lines = [*(margin + line for line in before), main, *(margin + line for line in after)]
        return TallRow([*lines, Text()] if before or after else lines, len(before))

    def _message(self, message: Message, margin: Text, cut: Excerpts) -> tuple[Text, list[Text]]:
        title, text = _TITLES.get(message.kind, message.kind), message.text
        if message.kind == "prompt" and not cut.is_whole and not cut.matches(text):
            text, first = split_prompt(text[:HEAVY]).task, self._first_prompt
            if first and first is not message:
                title, text = ("the task again", "") if _has_the_task(text, first.text) else ("prompt", text)
        words = margin + standing_badge(message) + Text(f"{title} {one_line(message.label, 40)}".rstrip(), "heading")
        time = Text(took(message.response) if self._review.timeline.is_slow_response(message) else "", "bold")
        most = _LINES_OF_A_MESSAGE.get(message.kind, 1)
        lines = [*_reasoning(message, cut), *cut.prose(text, most, MESSAGE_TONES.get(message.kind, "quiet"))]
        return self._with_times(words, time, message.at), lines

    @property
    def _first_prompt(self) -> Message | None:
        row = self._steps.row_of_the_task()
        item = self._steps.entries[row].item
        return item if isinstance(item, Message) and item.kind == "prompt" else None

    def _margin(self, depth: int) -> Text:
        return Text.assemble(" " * (self._steps.number_width + 3), ("│ " * depth, "quiet"))

    def _with_times(self, words: Text, time: Text, at: float | None) -> Text:
        words.truncate(max(self._width - _TIMES, 1), overflow="ellipsis", pad=True)
        time.align("right", _TIMES // 2)
        return Text.assemble(words, time, (self._steps.elapsed(at).rjust(_TIMES // 2), "quiet"))

    def _opening(self, call: Call, depth: int) -> Text:
        """Its number, its marks and its tool."""
        steps = self._steps
        tool = "" if call.waits_for else "$ " if call.command else f"{one_line(call.tool, 24)} "
        words = Text.assemble(call.n.rjust(steps.number_width), " ", steps.mark(call), " ", ("│ " * depth, "quiet"))
        return Text.assemble(words, standing_badge(call), steps.ending(call), (tool, "code"))

    def _call_line(self, call: Call, words: Text, doing: str) -> Text:
        words.append(with_short_paths(one_line(doing, 2 * self._width), self._width - _TIMES - words.cell_len), "bold")
        time = self._steps.duration(call)
        return self._with_times(words, Text() if time.plain == "?" else time, call.started_at)

    def _about(self, call: Call, cut: Excerpts) -> Iterator[Text]:
        if not cut.is_whole:
            if polls := self._steps.polls_under.get(call.n):
                yield cell(f"▸ {counted(len(polls), 'poll')}: {cited([each.n for each in polls])}", cut.width, "quiet")
            for child in call.children:
                yield cell(f"▸ {child_line(child)}", cut.width, "high" if child.status == "failed" else "string")
        remarks = [Remark("·", "quiet", words) for words in circumstances(call)] if cut.is_whole else []
        for remark in (*remarks, *self._remarks_on(call)):
            most = None if cut.is_whole else _LONGEST_NOTE if remark.mark == "✎" else _LONGEST_REMARK
            yield from self._remark(remark, cut.width, most)

    def _remark(self, remark: Remark, width: int, most: int | None) -> Iterator[Text]:
        lines = wrapped(styled(remark.words if most is None else remark.again or remark.words), width - 2)
        for index, line in enumerate(islice(lines, most)):
            if index + 1 == most and len(lines) > most:
                line = _cut(Text.assemble(line, lines[most], " " * width), width - 2)
            yield Text.assemble((f"{'│' if index else remark.mark} ", remark.tone), line)


def _broken(line: str, room: int, may_break: bool) -> tuple[str, str]:
    """What fits in the room, up to a space, and the rest."""
    if not may_break or len(line) <= room:
        return line, ""
    end = max(line.rfind(" ", room // 2, room + 1), 0) or max(room, 0)
    return line[:end], line[end:].lstrip()


def _cut(line: Text, width: int) -> Text:
    line.truncate(width, overflow="ellipsis")
    return line


def _has_the_task(text: str, first_prompt: str) -> bool:
    """A harness may put the time of day before each."""
    task = split_prompt(first_prompt[:HEAVY]).task.strip()
    return task[len(task) // 10 :] in text and len(text) < 1.2 * len(task)


def _said(call: Call) -> str:
    return call.text.strip() or call.reasoning.strip()


def _reasoning(step: Step, cut: Excerpts) -> list[Text]:
    if cut.is_whole or not step.reasoning.strip():
        return cut.prose(step.reasoning, 0, "quiet")
    return [cell(f"▸ thinks: {cut.around_the_match(step.reasoning)}", cut.width, "quiet")]
