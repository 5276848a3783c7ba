"""JSON-lines files that are read as they grow, each into a parser of its events."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from parsers.files.body import Place
from parsers.files.json_values import Json, TooDeep, decode
from parsers.files.lines import MAX_LINE, Lines
from parsers.files.text import MB, InputError
from parsers.formats.base import Source

_MOST_WARNINGS = 10


class Parser(Protocol):
    def take(self, event: Json, place: Place) -> None: ...


_Parser = TypeVar("_Parser", bound=Parser)


class Log(Generic[_Parser]):
    def __init__(self, path: Path, parser: _Parser, has_chatter: bool) -> None:
        self.parser = parser
        self.lines = Lines(path)
        self._path = path
        self._has_chatter = has_chatter
        """The agent's stderr is mixed in, so a line that doesn't begin as an object is no fault."""
        self._problems: list[str] = []

    @property
    def cut(self) -> bool:
        return bool(self.lines.unended.strip())

    def read(self, source: Source) -> None:
        """Take what was appended since the last read."""
        for line in islice(self.lines.read(source.progress), source.extent.most_records):
            if problem := self._take(line):
                self._problems.append(f"line {self.lines.number} {problem} and was skipped")
        self.lines.refuse_cr_line_ends()
        if self.lines.unended.rstrip().endswith(b"}") and not self._take(self.lines.unended):
            self.lines.take_unended()
        source.warnings.extend(f"{self._path.name} {warning}" for warning in self._warnings(source.running))

    def _take(self, line: bytes) -> str:
        """Give the parser a line's event, or say why there is none."""
        if line.isspace() or (self._has_chatter and not line.startswith(b"{")):
            return ""
        try:
            event, clean = decode(line)
        except TooDeep as error:
            return f"is {error}"
        except ValueError:
            return "is not valid JSON"
        if not isinstance(event, dict):
            return "is not a JSON object"
        if not clean:
            self._problems.append(f"line {self.lines.number} has bytes that are not UTF-8; they were replaced")
        self.parser.take(event, Place(self._path, self.lines.offset, len(line)))
        return ""

    def _warnings(self, running: bool) -> list[str]:
        warnings = self._problems[:_MOST_WARNINGS]
        if len(self._problems) > _MOST_WARNINGS:
            warnings.append(f"has {len(self._problems) - _MOST_WARNINGS} more lines with problems")
        for number, _ in self.lines.oversized:
            warnings.append(f"line {number} is longer than the limit of {MAX_LINE // MB} MB and was skipped")
        if self.cut and not running:
            warnings.append(f"line {self.lines.number} is cut short")
        return warnings


def read_log(path: Path, make_parser: Callable[[], _Parser], source: Source, has_chatter: bool = False) -> Log[_Parser]:
    """The file as it is now. Its parser is kept with the source, and starts again only if the file is replaced."""
    log: Log[_Parser] | None = source.memory.get(path)
    if log is None or log.lines.replaced():
        log = source.memory[path] = Log(path, make_parser(), has_chatter)
    log.read(source)
    return log


def read_other_logs(paths: list[Path], make_parser: Callable[[], _Parser], source: Source) -> list[Log[_Parser]]:
    """Files other than the main one. One that can't be read costs only a warning."""
    logs = []
    for path in paths:
        try:
            logs.append(read_log(path, make_parser, source))
        except InputError as error:
            source.warnings.append(error.within(path.parent))
    return logs
