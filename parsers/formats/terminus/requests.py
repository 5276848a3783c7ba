"""How long each request to the model took, which Terminus leaves in Harbor's result.

The gap before a step's keys holds the sandbox's delays as well, and those reach minutes on a busy machine.
"""

from pathlib import Path

from parsers.draft import Turn
from parsers.files.json_values import dig, millis, read_json
from parsers.files.text import InputError

_SLACK = 1.0


def time_requests(turns: list[Turn], transcript: Path) -> None:
    """Only where the times are plainly these turns'. One more may be of a step that was lost at a kill."""
    times = _recorded_beside(transcript)
    if len(times) - len(turns) not in (0, 1):
        return
    pairs = list(zip(turns, times, strict=False))
    if all(_fits(turn, seconds) for turn, seconds in pairs):
        for turn, seconds in pairs:
            turn.own_seconds = seconds


def _recorded_beside(transcript: Path) -> list[float]:
    if transcript.parent.name != "agent":
        return []
    try:
        result = read_json(transcript.parent.parent / "result.json")
    except InputError:
        return []
    times = dig(result, "agent_result", "metadata", "api_request_times_msec")
    return [millis(each) or 0.0 for each in times] if isinstance(times, list) else []


def _fits(turn: Turn, seconds: float) -> bool:
    ended_at = turn.calls[-1].ended_at if turn.calls else turn.answered_at
    return not (turn.requested_at and ended_at) or seconds <= ended_at - turn.requested_at + _SLACK
