"""What the stamp on an ATIF step means, which differs from one agent to the next."""

from itertools import pairwise

from parsers.draft import Item, Turn, turns_in
from parsers.files.json_values import Json, moment
from parsers.formats.calls import is_stamped_after


def without_false_stamps(steps: list[Json]) -> list[Json]:
    """Stamps that all fall in one second tell when the file was written, not when the steps happened."""
    stamps = [at for step in steps if (at := moment(step.get("timestamp")))]
    if stamps and max(stamps) - min(stamps) < 1:
        return [{**step, "timestamp": None} for step in steps]
    return steps


def apply_stamps(stamped: list[tuple[Item, float | None]], agent_name: str) -> None:
    """Give one session's turns and calls their times, from each item's stamp."""
    previous_at: float | None = None
    for item, at in stamped:
        if isinstance(item, Turn):
            _apply_stamp(item, at, previous_at)
        previous_at = at
    for turn, following in pairwise(turns_in(item for item, _ in stamped)):
        turn.following = following


def _apply_stamp(turn: Turn, at: float | None, previous_at: float | None) -> None:
    if not any(map(is_stamped_after, turn.calls)):
        turn.answered_at = at
        return
    turn.requested_at = previous_at
    for call in turn.calls:
        call.ended_at, call.done = at, True
