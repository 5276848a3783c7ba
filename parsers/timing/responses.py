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
    known: list[float] = []
    pending: list[DraftCall] = []
    at_most = 0.0
    for call, duration in zip(window.calls, durations, strict=True):
        if duration.known is None:
            pending.append(call)
            at_most += duration.seconds or window.seconds
        else:
            known.append(duration.known)
    left = _left_by(known, window.seconds)
    if all(map(is_instant_tool, pending)) or _were_quick(pending, window, left, share):
        return left
    likely = min(share.likely(window), left) if share.knows(window.responder.model) else 0.0
    return max(likely, left - at_most)


def _left_by(known: list[float], span: float) -> float:
    """Calls are taken to have run one after another, unless the span is too short for that."""
    if sum(known) <= span:
        return span - sum(known)
    return max(span - max(known), 0)


def _were_quick(calls: list[DraftCall], window: Window, left: float, share: ModelShare) -> bool:
    """Looking and searching take no time to speak of, but a search of a whole disk can't be told from a stall."""
    if left < TOO_SHORT_TO_SPLIT or any(call.intent.typed or could_be_slow(call) for call in calls):
        return False
    if left <= share.likely(window) + _ORDINARY_DELAY or all(map(is_instant, calls)):
        return True
    return left <= share.slowest(window) + _ORDINARY_DELAY
