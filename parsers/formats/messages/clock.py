"""The times in a log whose results are stamped too, and what such a log adds to the ATIF that was made from it."""

from dataclasses import dataclass, field

from parsers.draft import Draft, Turn, calls_in
from parsers.model import Message
from parsers.timing.quick import could_be_slow

_INSTANT = 0.25
_LONG_GAP = 20.0


@dataclass(slots=True)
class Clock:
    began_at: float | None = None
    spans: dict[str, tuple[float, float]] = field(default_factory=dict)
    """By a call's id, when it was issued and when its result came."""
    self_timed: set[str] = field(default_factory=set)
    """The calls whose start is a field of their result, and not the stamp on their request."""
    last_words_at: float | None = None
    """The stamp of the agent's latest words or call."""


def clock_turns(draft: Draft, clock: Clock) -> None:
    """Replace what was inferred from the steps' stamps, where every call that gave output has both of its own."""
    if not _is_trusted(draft, clock):
        return
    draft.drops_running_call = True  # Many such logs write a call only with its result.
    turns, asked_at = draft.responses, clock.began_at
    for turn in turns:
        spans = [clock.spans[call.id] for call in turn.calls if call.id in clock.spans]
        last_words_at = clock.last_words_at if turn is turns[-1] and not turn.failed else None
        if answered_at := min(spans)[0] if spans else last_words_at:
            turn.requested_at = asked_at if asked_at and asked_at < answered_at else None
            turn.answered_at, turn.following = answered_at, None
            for call in turn.calls:
                call.run, call.ended_at = None, clock.spans.get(call.id, (None, None))[1]
        asked_at = max((end for _, end in spans), default=None)


def _is_trusted(draft: Draft, clock: Clock) -> bool:
    """A harness may move a command's start whenever it prints, so that a long one seems to take an instant."""
    before = clock.began_at
    for call in calls_in(draft.items):
        if span := clock.spans.get(call.id):
            if call.id in clock.self_timed and _was_moved(span, before) and could_be_slow(call):
                return False
            before = span[1]
        elif call.output.size:
            return False
    return bool(clock.spans)


def _was_moved(span: tuple[float, float], before: float | None) -> bool:
    return span[1] - span[0] < _INSTANT and span[0] - (before or span[0]) > _LONG_GAP


def take_ending(draft: Draft, log: Draft) -> None:
    """Converters drop why the last response stopped, and the log's closing status."""
    turns, logged = draft.responses, log.responses
    if not turns or not logged:
        return
    last, its = turns[-1], logged[-1]
    is_the_same = (bool(last.calls), last.text.strip()) == (bool(its.calls), its.text.strip())
    if is_the_same and last.stop == "unrecorded" and its.stop in ("length", "other"):
        last.stop, last.stop_word = its.stop, its.stop_word
    closing = log.items[-1]
    if isinstance(closing, Message) and closing.kind == "system" and isinstance(draft.items[-1], Turn):
        draft.items.append(closing)


def has_the_same_calls(draft: Draft, log: Draft) -> bool:
    return [call.id for call in calls_in(draft.items)] == [call.id for call in calls_in(log.items)]
