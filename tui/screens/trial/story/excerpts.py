"""A few lines of a long text: its start or its two ends, with the line that a search matched."""

import re
from collections.abc import Callable
from typing import NamedTuple

from rich.text import Text

from parsers.files.text import one_line, printable
from review.text.english import counted
from tui.render import cell, wrapped

_AT_EACH_END = 6000
_BEFORE_A_MATCH = 20


class Excerpts(NamedTuple):
    width: int
    query: str = ""
    is_whole: bool = False
    """The step is unfolded, so that only a very long text is cut."""
    counts_the_rest: bool = True

    def matches(self, text: str) -> bool:
        return self._match_in(text) >= 0

    def around_the_match(self, text: str) -> str:
        """One line, from the text's start unless the match would then be out of sight."""
        start = self._match_in(text)
        if start + len(self.query) < self.width // 2:
            return one_line(text, self.width)
        return "…" + one_line(text[max(start - _BEFORE_A_MATCH, 0) : start + 4 * self.width], self.width)

    def prose(self, text: str, most: int, tone: str = "") -> list[Text]:
        """Wrapped, in at most so many lines."""
        if self.is_whole:
            return self._unfolded(text, lambda _: tone)
        if not (text := text.strip()):
            return []
        lines = list(wrapped(Text(one_line(text, (most + 1) * self.width), tone), self.width))
        if len(lines) > most:
            lines[most - 1 :] = [cell(f"{lines[most - 1].plain.rstrip()} {lines[most].plain}…", self.width, tone)]
        if self.matches(text) and not any(self.matches(line.plain) for line in lines):
            lines.append(cell(self.around_the_match(text), self.width, tone))
        return lines

    def ends(self, text: str, head: int, tail: int, tone: str | Callable[[str], str]) -> list[Text]:
        """So many lines from its start and from its end, each cut to the width, and how many are left out."""
        tone_of = (lambda _: tone) if isinstance(tone, str) else tone
        if self.is_whole:
            return self._unfolded(text, tone_of)
        lines = [line.rstrip().rpartition("\r")[2] for line in text.strip("\n").split("\n")]
        filled = [index for index, line in enumerate(lines) if line.strip()]
        if len(filled) > head + tail + 1:
            matched = [index for index in filled if self.matches(lines[index])][:2]
            filled = sorted({*filled[:head], *matched, *filled[len(filled) - tail :]})
        shown: list[Text] = []
        for before, index in zip([-1, *filled], [*filled, len(lines)], strict=True):
            if self.counts_the_rest and any(map(str.strip, lines[before + 1 : index])):
                shown.append(Text(f"… {counted(index - before - 1, 'more line')}", "quiet"))
            if index < len(lines):
                line = lines[index].expandtabs(4)
                is_hidden = self._match_in(line) + len(self.query) > self.width
                words = self.around_the_match(line) if is_hidden else self._without_its_middle(line)
                shown.append(cell(words, self.width, tone_of(line)))
        return shown

    def _without_its_middle(self, line: str) -> str:
        """A line's value is often at its end."""
        kept = self.width // 4
        if len(line) <= self.width or self.matches(line):
            return line
        return f"{line[: self.width - kept - 1]}…{line[len(line) - kept :]}"

    def _unfolded(self, text: str, tone_of: Callable[[str], str]) -> list[Text]:
        text = text.strip("\n").rstrip()
        if (left_out := len(text) - 2 * _AT_EACH_END) > 0:
            gap = Text(f"… {left_out:,} more characters: zoom to read them", "quiet")
            return [*self._unfolded(text[:_AT_EACH_END], tone_of), gap, *self._unfolded(text[-_AT_EACH_END:], tone_of)]
        lines = printable(text).split("\n") if text else []
        return [part for line in lines for part in wrapped(Text(line, tone_of(line)), self.width)]

    def _match_in(self, text: str) -> int:
        found = re.search(re.escape(self.query), text, re.I) if self.query else None
        return found.start() if found else -1
