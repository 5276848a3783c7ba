"""What a call itself printed. Commands that are typed together share one screen, which the last of them holds."""

from typing import NamedTuple

from parsers.formats.terminus.outputs import split_screen
from parsers.model import Call
from review.facts.timeline import Timeline

_LARGEST_SCREEN = 100_000


class Printed(NamedTuple):
    text: str | None
    """None where its echo is not on the screen, so that its part can't be told."""
    rest: str = ""
    """What else is on the screen that it holds, and is not seen to be any call's."""
    holder: Call | None = None
    """The call that holds the screen."""


def printed_by(call: Call, timeline: Timeline) -> Printed:
    session, _ = timeline.steps[timeline.places[call.n]]
    if not (call.intent.typed and session.shell_prompt):
        return Printed(call.output.read())
    batch = timeline.batch_of(call)
    holder = None
    for holder in (each for each in batch[call.in_batch :] if each.output.size):
        screen = holder.output.read()
        printed: dict[int, str] = {}
        if len(screen) <= _LARGEST_SCREEN:
            typed = [each.intent.keys if each.intent.typed else "" for each in batch[: holder.in_batch + 1]]
            printed, screen = split_screen(screen, typed, session.shell_prompt)
        if call.in_batch in printed or holder is call:
            return Printed(printed.get(call.in_batch), screen if holder is call else "", holder)
    return Printed(None, "", holder)
