"""How much the model had to read and write for a response."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from parsers.draft import Turn

_CHARACTERS_A_TOKEN = 4


class Size(NamedTuple):
    """In tokens."""

    output: int
    fresh: int
    """The input that the model had to read, even with a cache."""
    context: int
    """All of its input."""
    may_reread: bool
    """Nothing shows that there was a cache, so the model may have read all of its input."""


class Sizes:
    """The sizes of one trial's responses."""

    def __init__(self, turns: list[Turn]) -> None:
        self._turns = turns

    def of(self, turn: Turn) -> Size:
        output, context = output_tokens(turn), max(turn.usage.input, 0)
        if context and turn.model in self._cached_models:
            return Size(output, max(context - (turn.cached_tokens or 0), 0), context, may_reread=False)
        return Size(output, self._added_input(turn, context), context, may_reread=context > 0)

    def _added_input(self, turn: Turn, context: int) -> int:
        previous = self._previous.get(turn)
        if previous is None:
            return context
        if not context or not previous.usage.input:
            return sum(call.output.size for call in previous.calls) // _CHARACTERS_A_TOKEN
        if context < previous.usage.input:  # A new or compacted context.
            return context
        return context - previous.usage.input

    @cached_property
    def _cached_models(self) -> set[str]:
        """Servers that don't count what they cache record zeros, so only a figure above zero shows a cache."""
        return {turn.model for turn in self._turns if turn.cached_tokens}

    @cached_property
    def _previous(self) -> dict[Turn, Turn]:
        return {later: earlier for earlier, later in pairwise(self._turns)}


def output_tokens(turn: Turn) -> int:
    """As recorded, unless the response's length shows that the count is missing or leaves most of it out."""
    by_length = (len(turn.text) + len(turn.reasoning)) // _CHARACTERS_A_TOKEN + argument_tokens(turn)
    if turn.usage.output < by_length / 2:
        return by_length
    return turn.usage.output


def argument_tokens(turn: Turn) -> int:
    characters = 0
    for call in turn.calls:
        for name, value in call.args.items():
            characters += len(name) + len(str(value))
    return characters // _CHARACTERS_A_TOKEN
