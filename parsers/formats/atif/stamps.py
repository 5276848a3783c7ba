"""Timing an ATIF session by its steps' stamps. What a stamp means differs by agent, and may have to be worked out."""

from enum import Enum, auto
from itertools import islice, pairwise
from math import sqrt
from typing import NamedTuple

from parsers.draft import Item, Run, Turn, calls_in
from parsers.files.json_values import Json, moment
from parsers.formats.calls import is_stamped_after
from parsers.model import Duration, Message
from parsers.timing.model_share import Window, sample_of
from parsers.timing.pace import Pace, Sizes
from parsers.timing.reported import reported_by
from parsers.timing.stamps import seconds_between

_COMPACTED = 0.6
"""A context that shrinks to less than this share was summarised, which takes the model time."""


class Meaning(Enum):
    REQUEST = auto()
    """The request to the model."""
    INSIDE = auto()
    """Some moment from the request to the end of the response, such as its first block."""
    REMARK = auto()
    """The response's last words, or else its first call."""
    RESPONSE = auto()
    """The end of the response."""
    RESULTS = auto()
    """The end of its calls."""
    UNKNOWN = auto()


_BY_AGENT = {
    "claude-code": (Meaning.INSIDE,),
    "codex": (Meaning.REMARK,),
    "cursor-cli": (Meaning.REMARK,),
    "gemini-cli": (Meaning.RESPONSE,),
    "mimo": (Meaning.REQUEST,),
    "mini-swe-agent": (Meaning.REQUEST, Meaning.RESPONSE),  # It depends on the provider's API.
    "opencode": (Meaning.REQUEST,),
    "opencode-v2": (Meaning.REQUEST,),
    "openhands": (Meaning.RESPONSE,),
    "openhands-sdk": (Meaning.RESPONSE,),
    "pi": (Meaning.RESPONSE,),
    "terminus-2": (Meaning.RESULTS,),
}
_ANY = (Meaning.REQUEST, Meaning.RESPONSE, Meaning.RESULTS)

_TOO_SOON_FOR_A_RESPONSE = 0.2
_FEWEST_GAPS = 4
_MOST_GAPS = 40
_NEARLY_ALL = 0.9
_CLEARLY_WORSE = 0.5
"""Half of the misfit that one wholly unexplained gap adds."""
_SLACK = 1.0
_INSTANT = 0.001


class _Gap(NamedTuple):
    """The time between the stamps of two turns in a row."""

    start: float
    end: float
    earlier: Turn
    later: Turn

    def window(self, meaning: Meaning) -> Window:
        if meaning is Meaning.REQUEST:
            return Window(self.start, self.end, self.earlier.calls, self.earlier)
        if meaning is Meaning.RESPONSE:
            return Window(self.start, self.end, self.earlier.calls, self.later, calls_first=True)
        return Window(self.start, self.end, self.later.calls, self.later)


def _meaning_of_stamps(stamped: list[tuple[Item, float | None]], agent_name: str) -> Meaning:
    possible = _BY_AGENT.get(agent_name, _ANY)
    if len(possible) == 1:
        return possible[0]
    if any(map(is_stamped_after, calls_in(item for item, _ in stamped))):
        return Meaning.RESULTS
    if _follows_the_prompt_at_once(stamped):
        return Meaning.REQUEST
    gaps = _gaps(stamped)
    if gaps and _lacks_its_results(gaps[-1].later) and not any(_lacks_its_results(gap.earlier) for gap in gaps):
        possible = tuple(meaning for meaning in possible if meaning is not Meaning.RESULTS)
    roomy = tuple(meaning for meaning in _ANY if all(_has_room(gap.window(meaning)) for gap in gaps))
    fitting = _fitting(tuple(meaning for meaning in possible if meaning in roomy) or roomy or possible, gaps)
    if len(fitting) == 1:
        return fitting[0]
    return Meaning.UNKNOWN if Meaning.RESULTS in fitting else Meaning.INSIDE


def _lacks_its_results(turn: Turn) -> bool:
    """Such a turn was stamped before any came."""
    return bool(turn.calls) and not any(call.done or call.intent.kind == "finish" for call in turn.calls)


def _has_room(window: Window) -> bool:
    """Whether the span could hold each call whose time is known from its result."""
    for call in window.calls:
        reported = reported_by(call, None)
        if (call.own_seconds or (reported.seconds if reported else 0)) > window.seconds + _SLACK:
            return False
    return True


def _follows_the_prompt_at_once(stamped: list[tuple[Item, float | None]]) -> bool:
    """Equal stamps show nothing, since a converter may give the prompt the stamp of the first step."""
    for (_, prompted_at), (item, at) in pairwise(stamped[:_MOST_GAPS]):
        if isinstance(item, Turn):
            opens_with_a_message = not isinstance(stamped[0][0], Turn)
            return bool(opens_with_a_message and at and prompted_at and 0 < at - prompted_at < _TOO_SOON_FOR_A_RESPONSE)
    return False


def _gaps(stamped: list[tuple[Item, float | None]]) -> list[_Gap]:
    gaps = (
        _Gap(start, end, earlier, later)
        for (earlier, start), (later, end) in pairwise(stamped)
        if isinstance(earlier, Turn) and isinstance(later, Turn) and start and end and end > start
    )
    return list(islice(gaps, _MOST_GAPS))


def _fitting(possible: tuple[Meaning, ...], gaps: list[_Gap]) -> list[Meaning]:
    """The meanings by which the gaps follow the sizes of the responses, and are long only around a program."""
    if len(gaps) < _FEWEST_GAPS:
        return list(possible)
    sizes = Sizes([gaps[0].earlier, *(gap.later for gap in gaps)])
    misfits = {meaning: _misfit([gap.window(meaning) for gap in gaps], sizes) for meaning in possible}
    least = min(misfits.values())
    by_chance = 2 * least / sqrt(len(gaps))
    return [meaning for meaning in possible if misfits[meaning] <= least + max(by_chance, _CLEARLY_WORSE)]


def _misfit(windows: list[Window], sizes: Sizes) -> float:
    samples = [sample_of(window, sizes, calls_ran=True) for window in windows]
    return Pace([each._replace(seconds=max(each.seconds, _INSTANT)) for each in samples]).misfit


class _Step(NamedTuple):
    turn: Turn
    at: float | None
    previous_at: float | None
    """The stamp of the step before it, of any kind."""
    messages: list[Message]
    """The messages since the turn before it."""


def without_false_stamps(steps: list[Json]) -> list[Json]:
    """Stamps that all fall in one second tell when the file was written, not when the steps happened.

    A lone response is the exception, since its request may well follow the prompt at once.
    """
    stamps = (at for step in steps if (at := moment(step.get("timestamp"))))
    earliest = latest = next(stamps, 0)
    for at in stamps:
        earliest, latest = min(earliest, at), max(latest, at)
        if latest - earliest >= 1:
            return steps
    if earliest and sum(step.get("source") == "agent" for step in steps) != 1:
        return [{**step, "timestamp": None} for step in steps]
    return steps


def are_stamped_as_issued(steps: list[Json]) -> bool:
    """Whether calls have steps of their own, each stamped just after the words before it, and so before it ran."""
    gaps = [
        seconds_between(moment(words.get("timestamp")), moment(calls.get("timestamp")))
        for words, calls in pairwise(steps)
        if words.get("source") == "agent" and calls.get("tool_calls") and not words.get("tool_calls")
    ]
    return len(gaps) >= _FEWEST_GAPS and sum(0 < (gap or 0) < 1 for gap in gaps) >= _NEARLY_ALL * len(gaps)


def apply_stamps(stamped: list[tuple[Item, float | None]], agent_name: str, as_issued: bool = False) -> None:
    """Give one session's turns and calls their times, from each item's stamp."""
    is_known = as_issued and agent_name not in _BY_AGENT
    meaning = Meaning.RESPONSE if is_known else _meaning_of_stamps(stamped, agent_name)
    steps = _steps(stamped)
    if meaning is Meaning.RESULTS:
        for step in steps:
            _stamp_results(step)
    elif meaning is Meaning.UNKNOWN:
        _give_only_bounds(steps)
    else:
        _stamp_responses(steps, meaning)


def _steps(stamped: list[tuple[Item, float | None]]) -> list[_Step]:
    steps = []
    messages: list[Message] = []
    previous_at = None
    for item, at in stamped:
        if isinstance(item, Turn):
            steps.append(_Step(item, at, previous_at, messages))
            messages = []
        else:
            messages.append(item)
        previous_at = at
    return steps


def _stamp_results(step: _Step) -> None:
    turn = step.turn
    turn.requested_at = step.previous_at
    if all(call.intent.kind == "finish" for call in turn.calls):
        turn.answered_at = step.at
        return
    for call in turn.calls:
        call.ended_at, call.done = step.at, True


def _stamp_responses(steps: list[_Step], meaning: Meaning) -> None:
    was_idle = True
    for step in steps:
        turn = step.turn
        if _ends_response(meaning, turn):
            turn.answered_at = step.at
            if was_idle and step.messages and step.messages[-1].kind == "prompt":
                turn.requested_at = step.previous_at
        else:
            turn.requested_at = step.at
        was_idle = not turn.calls
    for step, following in pairwise(steps):
        _link(step, following, meaning)


def _ends_response(meaning: Meaning, turn: Turn) -> bool:
    if meaning is Meaning.REMARK:
        return not (turn.text and turn.calls)
    return meaning is Meaning.RESPONSE


def _link(step: _Step, following: _Step, meaning: Meaning) -> None:
    """Let the next step's stamp end this one's span."""
    turn = step.turn
    if not turn.calls:
        if not following.messages and meaning is not Meaning.REQUEST:
            turn.following = following.turn
    elif _was_compacted(turn, following):
        _bound(
            turn, seconds_between(step.at, following.at), "a span that includes the model's response and a compaction"
        )
    elif meaning is Meaning.REQUEST:
        for call in turn.calls:
            call.ended_at = following.at
    else:
        turn.following = following.turn


def _was_compacted(turn: Turn, following: _Step) -> bool:
    if any(message.kind == "compaction" for message in following.messages):
        return True
    return turn.model == following.turn.model and 0 < following.turn.usage.input < _COMPACTED * turn.usage.input


def _give_only_bounds(steps: list[_Step]) -> None:
    """A step's calls ran either just before its stamp or before the next one."""
    for step in steps:
        if any(call.done for call in step.turn.calls):
            step.turn.answered_at = step.at
            _bound(step.turn, None, "")
        else:
            step.turn.requested_at = step.at
    for step, following in pairwise(steps):
        before, after = seconds_between(step.previous_at, step.at), seconds_between(step.at, following.at)
        if before is not None and after is not None:
            _bound(step.turn, max(before, after), "the longer of the spans around a stamp of unknown meaning")


def _bound(turn: Turn, seconds: float | None, source: str) -> None:
    duration = Duration()
    if seconds is not None:
        duration = Duration(seconds, "at-most", source)
    for call in turn.calls:
        if call.own_seconds is None:
            call.run = Run(duration, None, None)
