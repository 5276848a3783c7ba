"""Estimating how much of a span was the model's response, where the transcript doesn't record it.

Turns whose calls take no time (reads, edits, `ls`) show the model alone. A robust line through them gives
the response time for a number of output tokens, and their worst excess over that line shows how long this
provider stalls. A command is credited only with time that neither can explain.
"""

from collections import defaultdict
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from parsers.draft import DraftCall, Turn
from parsers.shell.programs import Wait, expected_wait, files_named, work_in
from parsers.shell.script import parse_script

_MIN_SAMPLES = 3
_FIT_SAMPLES = 60
_MAX_TURNS = 2000
_STALL_MARGIN = 1.5
_SMALLEST_CREDIT = 2.0


class Window(NamedTuple):
    """A span that holds one model response and one batch of calls."""

    seconds: float
    tokens: int
    model: str


class _Fit(NamedTuple):
    """The defaults serve a trial with too few quick turns: a slow model, and wide doubt."""

    base: float = 2.0
    per_token: float = 0.03
    stall: float = 20.0
    most_tokens: int = 0
    slowest_per_token: float = 0.1

    def predict(self, tokens: int) -> float:
        return max(self.base + self.per_token * tokens, 0.0)

    def doubt(self, tokens: int) -> float:
        beyond_samples = max(tokens - 2 * self.most_tokens, 0)
        return self.predict(tokens) / 2 + beyond_samples * self.slowest_per_token + _SMALLEST_CREDIT


def could_be_slow(call: DraftCall) -> bool:
    kind = call.intent.kind
    if kind == "shell":
        script = parse_script(call.intent.command)
        return script.broken or not script.commands or bool(work_in(script))
    return kind in ("delegate", "other")


def output_tokens(turn: Turn) -> int:
    if turn.usage.output:
        return turn.usage.output
    characters = len(turn.text) + len(turn.reasoning) + sum(len(str(call.args)) for call in turn.calls)
    return characters // 4


def window_of(turn: Turn) -> Window | None:
    """The span around a turn's calls, for a turn that lacks the time of its response's end or of its results."""
    end = max((call.ended_at or 0 for call in turn.calls), default=0)
    if turn.requested_at and end >= turn.requested_at:
        return Window(end - turn.requested_at, output_tokens(turn), turn.model)
    after = turn.following
    if turn.answered_at and after and after.answered_at and after.answered_at >= turn.answered_at:
        return Window(after.answered_at - turn.answered_at, output_tokens(after), after.model)
    return None


class ModelShare:
    """The model's pace in one trial, children included. Nothing is computed until it is asked for."""

    def __init__(self, turns: list[Turn]) -> None:
        self._turns = turns[:: len(turns) // _MAX_TURNS + 1]

    def response_seconds(self, tokens: int, model: str) -> float:
        return self._fit(model).predict(tokens)

    def longest_response(self, tokens: int, model: str) -> float:
        fit = self._fit(model)
        return fit.predict(tokens) + fit.doubt(tokens) + fit.stall

    def credit(self, call: DraftCall, window: Window) -> float | None:
        """The call's part of the window, or None where the model could account for all of it."""
        fit, excess = self._fit(window.model), self._excess(window)
        if excess <= fit.doubt(window.tokens):
            return None
        other_runs = [seconds for other, seconds in self._runs.get(_subject(call), ()) if other is not call]
        slow_every_time = bool(other_runs) and min(other_runs[:20]) > excess / 3
        quick_every_time = bool(other_runs) and max(other_runs[:20]) < excess / 10
        if slow_every_time or (_always_takes_time(call) and not quick_every_time):
            return excess
        return excess if excess > _STALL_MARGIN * fit.stall else None

    def _fit(self, model: str) -> _Fit:
        if model in self._fits:
            return self._fits[model]
        stalls = [fit.stall for fit in self._fits.values()]
        return _Fit(stall=max([_Fit().stall, *stalls]))

    def _excess(self, window: Window) -> float:
        return window.seconds - self.response_seconds(window.tokens, window.model)

    @cached_property
    def _fits(self) -> dict[str, _Fit]:
        samples: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for turn in self._turns:
            if turn.requested_at and turn.answered_at:
                samples[turn.model].append((output_tokens(turn), max(turn.answered_at - turn.requested_at, 0)))
            elif (window := window_of(turn)) and not any(map(could_be_slow, turn.calls)):
                samples[window.model].append((window.tokens, window.seconds))
        return {model: _theil_sen(points) for model, points in samples.items()}

    @cached_property
    def _runs(self) -> dict[object, list[tuple[DraftCall, float]]]:
        """For each thing that was run, the excess time of each turn that ran it."""
        runs = defaultdict(list)
        for turn in self._turns:
            if window := window_of(turn):
                for call in turn.calls:
                    if subject := _subject(call):
                        runs[subject].append((call, self._excess(window)))
        return runs


def _subject(call: DraftCall) -> object:
    if call.intent.kind != "shell":
        return call.intent.path
    names: set[str] = set()
    for command in work_in(parse_script(call.intent.command)):
        names.update(files_named(command) or [" ".join(command.argv)])
    return frozenset(names)


def _always_takes_time(call: DraftCall) -> bool:
    if call.intent.kind == "delegate":
        return not call.is_error or bool(call.children)
    waits = {expected_wait(command) for command in parse_script(call.intent.command).commands if command.argv}
    return bool(waits & {Wait.INSTALL, Wait.SLEEP})


def _theil_sen(points: list[tuple[int, float]]) -> _Fit:
    from statistics import median  # Slow to import, and a trial with a session file seldom needs a fit.

    if len(points) < _MIN_SAMPLES:
        usual = _Fit()
        return _Fit(stall=max(usual.stall, *(seconds - usual.predict(tokens) for tokens, seconds in points)))
    spread = sorted(points)[:: len(points) // _FIT_SAMPLES + 1]
    slopes = [(y2 - y1) / (x2 - x1) for (x1, y1), (x2, y2) in combinations(spread, 2) if x2 != x1]
    per_token = max(median(slopes), 0.0) if slopes else 0.0
    base = median(seconds - per_token * tokens for tokens, seconds in points)
    most_tokens, its_seconds = max(points)
    return _Fit(
        base=base,
        per_token=per_token,
        stall=max(seconds - base - per_token * tokens for tokens, seconds in points),
        most_tokens=most_tokens,
        slowest_per_token=its_seconds / max(most_tokens, 1),
    )
