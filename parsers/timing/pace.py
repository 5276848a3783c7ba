"""How long a model takes over a response of a given size, from the spans of one trial.

A trial seldom settles every part of that: quick turns of 50 tokens say little about one of 3,500, or about reading
10,000. So each of a range of shapes is scaled to the trial, and all that agree with it about as well as the best are
kept. The best gives the likely time, and the slowest of them what the model could account for.
"""

from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

from parsers.draft import Turn

_CHARACTERS_A_TOKEN = 4
_ENOUGH_SAMPLES = 3
_MOST_SAMPLES = 30
"""The most samples of each kind that are kept."""
_MARGIN = 1.5
"""Like responses differ by this much with no stall."""
_UNTRIED_OUTPUT_COST = 1 / 2
_UNTRIED_INPUT_COST = 1 / 15
"""What a token far beyond any sample's may add, in output tokens."""
_LONG_OUTPUT = 500
_LONG_INPUT = 5_000
"""From these sizes, one response shows what size costs, where a short one could only show a stall."""
_LONG_DELAY = 60.0
_PROGRAM_MISS = 0.3
"""A span that ran a program is often longer than the response, so that counts little against a shape."""
_LEAST_SCATTER = 0.1
_PLAUSIBLE_MISSES = 3
"""A shape is kept unless it is worse than the best by this many typical misses."""
_IN_STEP = 0.2
_VERY_DIFFERENT = 4
_UNKNOWN_STALL = 20.0
_PROBE_TOKENS = 100
_USUAL_PROBE_SECONDS = 4.0
_SLOWEST_PROBE_SECONDS = 10.0
"""With nothing to go by, a response of that many tokens is taken to need no longer."""


class Size(NamedTuple):
    """In tokens."""

    output: int
    fresh: int
    """The input that the model had to read, even with a cache."""
    context: int
    """All of its input."""
    may_reread: bool
    """Nothing shows that there was a cache, so the model may have read all of its input."""

    @property
    def is_long(self) -> bool:
        return self.output >= _LONG_OUTPUT or self.fresh >= _LONG_INPUT


class Sizes:
    """The sizes of one trial's responses."""

    def __init__(self, turns: list[Turn]) -> None:
        self._turns = turns

    def of(self, turn: Turn) -> Size:
        output, context = output_tokens(turn), max(turn.usage.input, 0)
        if context and turn.model in self._cached_models:
            return Size(output, max(context - (turn.cached_tokens or 0), 0), context, may_reread=False)
        return Size(output, self._added_input(turn, context), context, may_reread=context > 0)

    def _added_input(self, turn: Turn, context: int) -> int:
        previous = self._previous.get(turn)
        if previous is None:
            return context
        if not context or not previous.usage.input:
            return sum(call.output.size for call in previous.calls) // _CHARACTERS_A_TOKEN
        if context < previous.usage.input:  # A new or compacted context.
            return context
        return context - previous.usage.input

    @cached_property
    def _cached_models(self) -> set[str]:
        """Servers that don't count what they cache record zeros, so only a figure above zero shows a cache."""
        return {turn.model for turn in self._turns if turn.cached_tokens}

    @cached_property
    def _previous(self) -> dict[Turn, Turn]:
        return {later: earlier for earlier, later in pairwise(self._turns)}


def output_tokens(turn: Turn) -> int:
    """As recorded, unless the response's length shows that the count is missing or leaves most of it out."""
    by_length = (len(turn.text) + len(turn.reasoning)) // _CHARACTERS_A_TOKEN + argument_tokens(turn)
    if turn.usage.output < by_length / 2:
        return by_length
    return turn.usage.output


def argument_tokens(turn: Turn) -> int:
    characters = 0
    for call in turn.calls:
        for name, value in call.args.items():
            characters += len(name) + len(str(value))
    return characters // _CHARACTERS_A_TOKEN


class Sample(NamedTuple):
    size: Size
    seconds: float
    ran_program: bool
    """The seconds are then only an upper bound on the response."""


class _Shape(NamedTuple):
    """What a response costs, counted in output tokens at the start of a context."""

    overhead: int
    input_cost: float
    slowing: float
    """The share by which each token of context slows the model."""
    rereads: bool = False

    def work(self, size: Size) -> float:
        overhead, input_cost, slowing, rereads = self
        output, fresh, context, _ = size
        read = context if rereads else fresh
        return (overhead + output + read * input_cost) * (1 + slowing * (context + output / 2))


# From a hosted model to one on a desktop. Of shapes that fit equally well, the earliest is the likely one.
_OVERHEADS = (50, 5, 150, 500)
_INPUT_COSTS = (1 / 50, 1 / 15, 1 / 6, 1 / 500)
_SLOWINGS = (0, 1 / 150_000, 1 / 50_000)
_SHAPES = [_Shape(*each) for each in product(_OVERHEADS, _INPUT_COSTS, _SLOWINGS)]
_REREADING_SHAPES = [shape._replace(rereads=True) for shape in _SHAPES if not shape.slowing]


class _Fit(NamedTuple):
    shape: _Shape
    rate: float
    """Seconds for a unit of work."""
    misfit: float

    def seconds(self, size: Size) -> float:
        return self.rate * self.shape.work(size)


class Pace:
    def __init__(self, samples: list[Sample]) -> None:
        alone: list[Sample] = []
        bounds: list[Sample] = []
        for sample in map(_surely_read, samples):
            if sample.ran_program:
                bounds.append(sample)
            else:
                alone.append(sample)
        self.knows_stalls = len(alone) >= _ENOUGH_SAMPLES
        self._most_output = max((each.size.output for each in alone), default=0)
        self._most_fresh = max((each.size.fresh for each in alone), default=0)
        self._plausible = _plausible_fits(_spread(alone), _spread(bounds))
        self._best = self._plausible[0]
        self.misfit = self._best.misfit
        """How badly the samples agree with any pace: up to one for each."""
        self.is_known = self.knows_stalls or _follow_their_sizes(alone + bounds, self._best)
        """The trial shows enough of the model for its likely time to be given to it."""
        if not alone and not self.is_known:
            self._best = self._best._replace(rate=min(self._best.rate, _rate(self._best.shape, _USUAL_PROBE_SECONDS)))
        self._lags = _lags(alone, self._best)
        stalls = [each.seconds - _MARGIN * self.likely(each.size) for each in alone]
        self.stall = max([0.0 if self.knows_stalls else _UNKNOWN_STALL, *stalls])
        """The longest delay that no response's size explains."""

    def likely(self, size: Size) -> float:
        return self._best.seconds(size)

    def slowest(self, size: Size) -> float:
        """The longest that such a response plausibly takes, short of a stall."""
        untried_output = max(size.output - 2 * self._most_output, 0)
        untried_input = max(size.fresh - 2 * self._most_fresh, 0)
        doubt = untried_output * _UNTRIED_OUTPUT_COST + untried_input * _UNTRIED_INPUT_COST
        doubted = size._replace(output=size.output + round(doubt))
        by_fits = max(fit.seconds(doubted) for fit in self._plausible)
        if size.may_reread:
            size = size._replace(fresh=size.context)
        lag = max((lag for seen, lag in self._lags if _is_as_long(size, seen)), default=0)
        return _MARGIN * max(by_fits, lag * self.likely(size))


def _lags(alone: list[Sample], fit: _Fit) -> list[tuple[Size, float]]:
    """The long responses that were far slower than the fit, which many quick turns outvote, and by what factor."""
    lags = []
    for size, seconds, _ in alone:
        if size.is_long and seconds > fit.seconds(size) + _LONG_DELAY:
            lags.append((size, seconds / fit.seconds(size)))
    return sorted(lags, key=lambda each: -each[1])[:_MOST_SAMPLES]


def _is_as_long(size: Size, seen: Size) -> bool:
    """Whether a response comes near one that was seen, in the output or the input that made that one long."""
    if seen.output >= _LONG_OUTPUT and size.output >= seen.output / _VERY_DIFFERENT:
        return True
    return seen.fresh >= _LONG_INPUT and size.fresh >= seen.fresh / _VERY_DIFFERENT


def _follow_their_sizes(samples: list[Sample], fit: _Fit) -> bool:
    """Spans that keep in step with responses of very different sizes are the model's, whatever they ran."""
    outputs = [size.output for size, seconds, _ in samples if abs(seconds - fit.seconds(size)) < _IN_STEP * seconds]
    return len(outputs) >= _ENOUGH_SAMPLES and max(outputs) > _VERY_DIFFERENT * min(outputs)


def _surely_read(sample: Sample) -> Sample:
    """A new context may open with text that an unrecorded cache holds, so it doesn't show how fast the model reads."""
    size = sample.size
    if size.may_reread and size.fresh == size.context:
        return sample._replace(size=size._replace(fresh=0))
    return sample


def _spread(samples: list[Sample]) -> list[Sample]:
    """A few from all through the trial, and the largest, which alone show what size costs."""
    if len(samples) <= _MOST_SAMPLES:
        return samples
    most_written = sorted(samples, key=lambda each: each.size.output)[-3:]
    most_read = sorted(samples, key=lambda each: each.size.fresh)[-3:]
    return list(dict.fromkeys(samples[:: len(samples) // _MOST_SAMPLES + 1] + most_written + most_read))


def _plausible_fits(alone: list[Sample], bounds: list[Sample]) -> list[_Fit]:
    """The best comes first."""
    shapes = _SHAPES
    if any(each.size.may_reread for each in alone + bounds):
        shapes = _SHAPES + _REREADING_SHAPES
    fits = [_fit(shape, alone, bounds) for shape in shapes]
    fits.sort(key=lambda fit: round(fit.misfit, 2))
    least = fits[0].misfit
    scatter = max(least / max(len(alone) + len(bounds), 1), _LEAST_SCATTER)
    return [fit for fit in fits if fit.misfit <= least + _PLAUSIBLE_MISSES * scatter]


def _fit(shape: _Shape, alone: list[Sample], bounds: list[Sample]) -> _Fit:
    rates = [seconds / shape.work(size) for size, seconds, _ in alone]
    ceilings = [seconds / shape.work(size) for size, seconds, _ in bounds]
    rate = _middle_rate(shape, rates, ceilings)
    return _Fit(shape, rate, _misses(rate, rates, 1.0) + _misses(rate, ceilings, _PROGRAM_MISS))


def _middle_rate(shape: _Shape, rates: list[float], ceilings: list[float]) -> float:
    """The median of the rates, where a ceiling counts only if it is below."""
    ranked = sorted(rates + ceilings)
    if rates:
        return ranked[len(rates) // 2]
    slowest = _rate(shape, _SLOWEST_PROBE_SECONDS)
    if not ceilings:
        return slowest
    return min(ranked[len(ranked) // 4], slowest)


def _rate(shape: _Shape, probe_seconds: float) -> float:
    return probe_seconds / (shape.overhead + _PROBE_TOKENS)


def _misses(rate: float, seen: list[float], most_if_slower: float) -> float:
    """Each miss is relative, so that a stall or a long command can't outweigh the other spans."""
    total = 0.0
    for each in seen:
        if each < rate:
            total += 1 - each / rate
        elif each * (1 - most_if_slower) < rate:
            total += 1 - rate / each
        else:
            total += most_if_slower
    return total
