"""The part of a window that was the model's, once its calls have been timed."""

from parsers.draft import DraftCall
from parsers.model import Duration
from parsers.timing.model_share import ModelShare
from parsers.timing.quick import could_be_slow, is_instant, is_instant_tool
from parsers.timing.windows import Window, keys_sent_at

TOO_SHORT_TO_SPLIT = 2.0
_ORDINARY_DELAY = 10.0


def model_seconds(window: Window, durations: list[Duration], share: ModelShare) -> float:
    """As much as the files let the model be given, which may be nothing."""
    if sent_at := keys_sent_at(window):
        return sent_at - window.start
    left = _left_by([duration.known or 0 for duration in durations], window.seconds)
    in_doubt = {
        call: duration
        for call, duration in zip(window.calls, durations, strict=True)
        if duration.timing != "measured" and not is_instant_tool(call)
    }
    if not in_doubt or (left >= TOO_SHORT_TO_SPLIT and all(map(_is_instant_command, in_doubt))):
        return left
    return _part_of(left, in_doubt, window, share)


def _part_of(left: float, in_doubt: dict[DraftCall, Duration], window: Window, share: ModelShare) -> float:
    """The model's part of the time that is left, where some calls may have had some of it."""
    likely = share.likely(window)
    seconds = left - sum(_room_for(call, duration, left) for call, duration in in_doubt.items())
    # A search of a whole disk, or a command that outlived its limit, can't be told from a stall.
    if seconds > likely + _ORDINARY_DELAY and seconds > share.slowest(window) + _ORDINARY_DELAY:
        seconds = 0
    if share.knows(window.responder.model):
        return max(seconds, min(likely, left))
    return max(seconds, 0)


def _left_by(known: list[float], span: float) -> float:
    """Calls are taken to have run one after another, unless the span is too short for that."""
    if sum(known) <= span:
        return span - sum(known)
    return max(span - max(known), 0)


def _is_instant_command(call: DraftCall) -> bool:
    return not call.intent.typed and is_instant(call)


def _room_for(call: DraftCall, duration: Duration, left: float) -> float:
    """The most that a call plausibly took of the time that is left."""
    if duration.known is not None:
        return 0
    if left >= TOO_SHORT_TO_SPLIT and not call.intent.typed and not could_be_slow(call):
        return 0
    return duration.seconds or left
