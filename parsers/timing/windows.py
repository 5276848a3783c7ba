"""The spans that hold both calls and the model's work, where the stamps don't tell them apart."""

from typing import NamedTuple

from parsers.draft import DraftCall, Turn
from parsers.timing.sizes import Size, Sizes, argument_tokens, output_tokens

_STAMPED_TOGETHER = 0.25


class Window(NamedTuple):
    """A batch of calls, with the response before it, the one after it, or a part of each."""

    start: float
    end: float
    calls: list[DraftCall]
    responder: Turn
    """The turn whose response it holds: the later one, where it holds parts of two."""
    calls_first: bool = False
    responder_is_whole: bool = True
    rest_of: Turn | None = None
    """The calls' own turn, where the rest of its response may come before them."""

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def share_before(self) -> float:
        """How much of the model's time likely came before the calls."""
        if not self.calls_first:
            return 1.0
        before, after = self._likely_outputs()
        return before / max(before + after, 1)

    def likely_size(self, sizes: Sizes) -> Size:
        size = sizes.of(self.responder)
        if self.responder_is_whole and not self.rest_of:
            return size
        return size._replace(output=sum(self._likely_outputs()))

    def largest_size(self, sizes: Sizes) -> Size:
        size = sizes.of(self.responder)
        if not self.rest_of:
            return size
        earlier = sizes.of(self.rest_of)
        return size._replace(output=earlier.output + size.output, fresh=earlier.fresh + size.fresh)

    def _likely_outputs(self) -> tuple[int, int]:
        """A stamp inside a response most often falls between its words and its calls."""
        before = _tokens_after_words(self.rest_of) if self.rest_of else 0
        after = output_tokens(self.responder)
        if not self.responder_is_whole:
            after -= _tokens_after_words(self.responder)
        return before, after


def _tokens_after_words(turn: Turn) -> int:
    if not turn.text and not turn.reasoning:
        return 0
    return min(argument_tokens(turn), output_tokens(turn))


def window_of(turn: Turn, first_batch: list[DraftCall]) -> Window | None:
    """The span around a turn's first calls, if it lacks the time of its response's end or of their results."""
    end = first_batch[-1].ended_at if first_batch else None
    if end is None:
        return _until_next_response(turn, first_batch)
    if turn.requested_at and not turn.answered_at and end >= turn.requested_at:
        return Window(turn.requested_at, end, first_batch, turn)
    return None


def _until_next_response(turn: Turn, calls: list[DraftCall]) -> Window | None:
    """Here a turn with only `requested_at` may have been stamped at any moment of its response."""
    after = turn.following
    if after is None:
        return None
    start, end = turn.answered_at or turn.requested_at, after.answered_at or after.requested_at
    if not start or not end or end < start:
        return None
    rest_of = None if turn.answered_at else turn
    is_whole = after.answered_at is not None
    return Window(start, end, calls, after, calls_first=True, responder_is_whole=is_whole, rest_of=rest_of)


def batches_of(turn: Turn) -> list[list[DraftCall]]:
    """A parallel batch's results are stamped together; results stamped apart came one after another."""
    batches = [turn.calls[:1]]
    for call in turn.calls[1:]:
        if _stamped_apart(batches[-1][-1], call):
            batches.append([])
        batches[-1].append(call)
    return batches


def _stamped_apart(previous: DraftCall, call: DraftCall) -> bool:
    if not previous.ended_at:
        return False
    return call.ended_at is None or call.ended_at - previous.ended_at > _STAMPED_TOGETHER


def keys_sent_at(window: Window) -> float | None:
    """When the first of a window's calls began, by a better clock than the stamps."""
    if not window.calls or window.calls_first:
        return None
    run = window.calls[0].run
    if not run or not run.started_at or run.duration.timing not in ("measured", "estimated"):
        return None
    if window.start < run.started_at < window.end:
        return run.started_at
    return None
