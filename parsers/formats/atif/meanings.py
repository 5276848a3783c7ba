"""What the stamp on an ATIF step means. It differs by agent, and for some must be worked out from the trial."""

from enum import Enum, auto
from itertools import islice, pairwise
from math import sqrt
from typing import NamedTuple

from parsers.draft import Item, Turn, calls_in
from parsers.formats.calls import is_stamped_after
from parsers.timing.model_share import sample_of
from parsers.timing.pace import Pace
from parsers.timing.sizes import Sizes
from parsers.timing.windows import Window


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
_CLEARLY_WORSE = 0.5
"""Half of the misfit that one wholly unexplained gap adds."""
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


def meaning_of_stamps(stamped: list[tuple[Item, float | None]], agent_name: str) -> Meaning:
    possible = _BY_AGENT.get(agent_name, _ANY)
    if len(possible) == 1:
        return possible[0]
    if any(map(is_stamped_after, calls_in(item for item, _ in stamped))):
        return Meaning.RESULTS
    if _follows_the_prompt_at_once(stamped):
        return Meaning.REQUEST
    fitting = _fitting(possible, _gaps(stamped))
    if len(fitting) == 1:
        return fitting[0]
    return Meaning.UNKNOWN if Meaning.RESULTS in fitting else Meaning.INSIDE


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
