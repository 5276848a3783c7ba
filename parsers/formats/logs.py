"""The one reader of JSON-lines files, which takes only what a growing file has gained."""

from abc import ABC, abstractmethod
from itertools import islice
from pathlib import Path
from typing import Self

from parsers.files.body import Place
from parsers.files.json_values import Json, TooDeep, decode
from parsers.files.lines import MAX_LINE, Lines, Progress
from parsers.files.text import MB, InputError
from parsers.formats.base import Source

NOT_UTF8 = "has bytes that are not UTF-8; they were replaced"


class Log(ABC):
    """One file. Each format's subclass makes a conversation of its events."""

    most_warnings = 10
    not_utf8_warning: type[str] = str

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.lines = Lines(path)
        self._problems: list[str] = []
        self._problem_count = 0

    @classmethod
    def kept(cls, path: Path, source: Source) -> Self:
        """The log as it was last read. It starts again only if the file has been replaced."""
        log: Self | None = source.memory.get(path)
        if log is None or log.lines.replaced():
            log = source.memory[path] = cls(path)
        return log

    @classmethod
    def of(cls, path: Path, source: Source) -> Self:
        """The file as it is now. Its problems go to the source's warnings."""
        log = cls.kept(path, source)
        log.read(source.progress, source.extent.most_records)
        log.lines.refuse_cr_line_ends()
        source.warnings.extend(log.warnings(source.running))
        return log

    @classmethod
    def of_others(cls, paths: list[Path], source: Source) -> list[Self]:
        """Files other than the main one. One that can't be read costs only a warning."""
        logs = []
        for path in paths:
            try:
                logs.append(cls.of(path, source))
            except InputError as error:
                source.warnings.append(error.within(path.parent))
        return logs

    @property
    def cut(self) -> bool:
        return bool(self.lines.unended.strip())

    def read(self, progress: Progress | None = None, most_lines: int | None = None) -> None:
        for line in islice(self.lines.read(progress), most_lines):
            if not self._skim(line) and (error := self._take_line(line)):
                self._take_other(line, error)
        last = self.lines.unended
        if last.rstrip().endswith(b"}") and (self._skim(last) or not self._take_line(last)):
            self.lines.take_unended()

    def warnings(self, running: bool, cut_warning: type[str] = str) -> list[str]:
        found = list(self._problems)
        if self._problem_count > self.most_warnings:
            found.append(f"{self.name} has {self._problem_count - self.most_warnings} more lines with problems")
        found += self._oversized_warnings()
        if self.cut and not running:
            found.append(cut_warning(f"{self.name} line {self.lines.number} is cut short"))
        return found

    @abstractmethod
    def _take(self, event: Json, line: bytes) -> None: ...

    def _skim(self, line: bytes) -> bool:
        """Deal with a line unparsed, where that is enough."""
        return False

    def _is_repeat(self, start: bytes) -> bool:
        """Whether a line that begins so only repeats what other lines say."""
        return False

    def _take_other(self, line: bytes, error: ValueError | None) -> None:
        """Take a line that is no JSON or, where there is no error, no object."""
        if isinstance(error, TooDeep):
            self._warn(f"is {error} and was skipped")
        else:
            self._warn(f"is not {'valid JSON' if error else 'a JSON object'} and was skipped")

    def _take_line(self, line: bytes) -> ValueError | None:
        """Take a line, or say why it is no JSON."""
        if line.isspace():
            return None
        try:
            event, clean = decode(line)
        except ValueError as error:
            return error
        if not isinstance(event, dict):
            self._take_other(line, None)
            return None
        if not clean:
            self._warn(NOT_UTF8, self.not_utf8_warning)
        self._take(event, line)
        return None

    def _place(self, line: bytes) -> Place:
        return Place(self.lines.path, self.lines.offset, len(line))

    def _warn(self, problem: str, kind: type[str] = str) -> None:
        self._problem_count += 1
        if len(self._problems) < self.most_warnings:
            self._problems.append(kind(f"{self.name} line {self.lines.number} {problem}"))

    def _oversized_warnings(self) -> list[str]:
        return [
            f"{self.name} line {number} is longer than the limit of {MAX_LINE // MB} MB and was skipped"
            for number, start in self.lines.oversized
            if not self._is_repeat(start)
        ]
