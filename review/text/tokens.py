"""Token counts in words."""

from parsers.model import Call, Session, Usage


def tokens_in_words(usage: Usage, cached: int | None) -> str:
    """`cached` is a part of the input. More than the whole means that the agent counts in some other way."""
    split = ""
    if cached is not None and 0 <= cached <= usage.input:
        split = f" ({cached:,} cached, {usage.input - cached:,} fresh)"
    return f"{usage.input:,} tokens in{split}, {usage.output:,} out"


def in_short(tokens: int) -> str:
    """In at most four characters."""
    if tokens < 1000:
        return str(tokens)
    if tokens < 999_500:
        return f"{tokens / 1000:.0f}k"
    return f"{tokens / 1e6:.2g}M"


def context_of(call: Call) -> int:
    """All that the model was given for the response that made the call. 0 where that is not recorded."""
    return max(call.usage.input, 0) if call.usage else 0


def fullest_call(session: Session) -> Call | None:
    """The one that was made with the largest context."""
    return max(filter(context_of, session.calls), key=context_of, default=None)
