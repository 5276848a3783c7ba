"""What a session's rounds show of its harness and its model, where no recording does."""

from parsers.formats.terminus.rounds import Round

_BRIEF_PAUSE = 3.0
_HARNESS_OVERHEAD = 10.0
_FEWEST_SAMPLES = 3
_OVERHEAD_IN_TOKENS = 100
_MARGIN = 1.5
"""How much slower than nine in ten of its responses the model is allowed to have been."""


class Pace:
    def __init__(self, rounds: list[Round]) -> None:
        spans = [(each, span) for each in rounds if (span := each.span) is not None]
        self.waits_in_full = all(span >= each.pause for each, span in spans)
        """Terminus waits as long as it was asked to. Some variants stop waiting once the command ends."""
        rates = sorted(span / _size(each) for each, span in spans if each.pause <= _BRIEF_PAUSE)
        self._seconds_a_token = None
        if len(rates) >= _FEWEST_SAMPLES:
            self._seconds_a_token = _MARGIN * rates[len(rates) * 9 // 10]

    def waited(self, now: Round) -> float:
        """The least that the round spent waiting after its keys."""
        if now.span is None:
            return 0.0
        if self.waits_in_full:
            return now.pause
        if self._seconds_a_token is None:
            return 0.0
        unexplained = now.span - self._seconds_a_token * _size(now)
        if unexplained > now.pause + _HARNESS_OVERHEAD:  # The response was slower than any, by who knows how much.
            return 0.0
        return min(max(unexplained, 0.0), now.pause)

    def waited_in_full(self, now: Round) -> bool:
        """Whether the round's span is best explained as a response and the whole of its waits."""
        if now.span is None or now.span < now.pause:
            return False
        return self.waits_in_full or self.waited(now) > now.pause / 2

    def waited_for_the_end(self, now: Round) -> bool:
        """Whether the round waited for a while, and then stopped early."""
        return now.span is not None and now.span < now.pause and self.waited(now) > 0


def _size(now: Round) -> int:
    return max(now.turn.usage.output, 0) + _OVERHEAD_IN_TOKENS
