"""When each call of a response ran. Claude Code runs calls that only read side by side, and the others in turn."""

from collections.abc import Mapping

from parsers.draft import DraftCall, Run, Turn
from parsers.model import Duration

_SIDE_BY_SIDE_KINDS = ("look", "delegate")
_SIDE_BY_SIDE_TOOLS = ("WebFetch", "WebSearch")
_IN_TURN_KINDS = ("write", "edit")
_NEGLIGIBLE_DOUBT = 1.0


def time_batch(turn: Turn, issued_at: Mapping[DraftCall, float | None]) -> None:
    """Give each finished call its run. Results are stamped as they arrive, in any order."""
    if turn.answered_at is None:
        return
    earlier_ended_at = 0.0
    """When all the calls before this one had ended."""
    group_free_at = 0.0
    """The same for those before its run of calls that go side by side."""
    previous: DraftCall | None = None
    for call in turn.calls:
        call.run = None
        issued, ended = issued_at[call], call.ended_at
        if not (issued and ended and ended >= issued):
            continue
        if not _ran_beside(call, previous, ended < earlier_ended_at):
            group_free_at = earlier_ended_at
        earliest = issued
        if _keeps_its_turn(call, previous):
            earliest = max(issued, group_free_at)
        # Some versions start a call as soon as its block has streamed, and others wait for the whole response.
        latest = max(moment for moment in (issued, turn.answered_at, group_free_at) if moment <= ended)
        call.run = _run(min(earliest, latest), latest, ended)
        earlier_ended_at, previous = max(earlier_ended_at, ended), call


def _ran_beside(call: DraftCall, previous: DraftCall | None, overtook: bool) -> bool:
    return previous is not None and (overtook or (_only_reads(call) and _only_reads(previous)))


def _keeps_its_turn(call: DraftCall, previous: DraftCall | None) -> bool:
    """Whether its place in the batch is sure. A shell command runs beside others only if it is judged read-only."""
    if previous is None or call.intent.kind in _IN_TURN_KINDS or previous.intent.kind in _IN_TURN_KINDS:
        return True
    return _only_reads(call) and _only_reads(previous)


def _only_reads(call: DraftCall) -> bool:
    return call.intent.kind in _SIDE_BY_SIDE_KINDS or call.tool in _SIDE_BY_SIDE_TOOLS


def _run(earliest_start: float, latest_start: float, ended_at: float) -> Run:
    seconds = ended_at - latest_start
    if latest_start - earliest_start < _NEGLIGIBLE_DOUBT:
        return Run(Duration(seconds, "measured", "session file"), latest_start, ended_at)
    return Run(Duration(seconds, "estimated", "session file; its share of a batch"), latest_start, ended_at)
