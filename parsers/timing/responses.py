"""The part of a window that was the model's, once its calls have been timed."""

from parsers.draft import DraftCall
from parsers.model import Duration
from parsers.timing.model_share import ModelShare
from parsers.timing.windows import Window, could_be_slow, keys_sent_at

TOO_SHORT_TO_SPLIT = 2.0
_ORDINARY_DELAY = 10.0


def model_seconds(window: Window, durations: list[Duration], share: ModelShare) -> float:
    """As much as the files let the model be given, which may be nothing."""
    if sent_at := keys_sent_at(window):
        return sent_at - window.start
    left = max(window.seconds - _known_seconds(window, durations), 0)
    pending = [call for call, duration in zip(window.calls, durations, strict=True) if duration.known is None]
    if all(map(_is_instant, pending)):
        return left
    if _were_quick(pending, window, left, share):
        return left
    at_most = sum(each.seconds or window.seconds for each in durations if each.known is None)
    likely = min(share.likely(window), left) if share.knows(window.model) else 0.0
    return max(likely, left - at_most)


def _known_seconds(window: Window, durations: list[Duration]) -> float:
    """Calls are taken to have run one after another, unless the window is too short for that."""
    known = [duration.known or 0 for duration in durations]
    if sum(known) <= window.seconds:
        return sum(known)
    return max(known)


def _is_instant(call: DraftCall) -> bool:
    return call.intent.kind in ("look", "write", "edit", "finish") and not call.intent.searches and not call.waits_for


def _were_quick(calls: list[DraftCall], window: Window, left: float, share: ModelShare) -> bool:
    """Looking and searching take no time to speak of, but a search of a whole disk can't be told from a stall."""
    if left < TOO_SHORT_TO_SPLIT or any(call.intent.typed or could_be_slow(call) for call in calls):
        return False
    if left <= share.likely(window) + _ORDINARY_DELAY:
        return True
    return left <= share.slowest(window) + _ORDINARY_DELAY
