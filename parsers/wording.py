"""Patterns that read prose: an instruction, an agent's sentences or a program's messages."""

import re
from collections.abc import Iterator
from functools import cached_property


class Wording:
    """A pattern with texts that it must find, and any that it must not. A test runs every example.

    It is compiled when it is first used, since most trials need few of them.
    """

    def __init__(self, pattern: str, *examples: str, but_not: tuple[str, ...] = ()) -> None:
        self.pattern = pattern
        self.examples = examples
        self.counterexamples = but_not

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def search(self, text: str) -> re.Match[str] | None:
        return self.regex.search(text)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self.regex.finditer(text)
