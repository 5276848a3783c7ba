"""Shares, p-values, costs and token counts in words."""

from parsers.model import Call, Session, Usage


def percent(share: float) -> str:
    """Only nothing is 0%, and only all is 100%."""
    is_nearly_an_end = 0 < share < 0.01 or 0.99 < share < 1
    return f"{share:.1%}" if is_nearly_an_end else f"{share:.0%}"


def percent_range(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:.0f}–{100 * interval[1]:.0f}%"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}" if round(100 * difference, 1) else "0"


def signed(change: int) -> str:
    return f"{change:+,}" if change else "0"


def p_words(p_value: float) -> str:
    if p_value < 0.001:
        return "p < 0.001"
    return f"p = {p_value:.3f}" if p_value < 0.1 else f"p = {p_value:.2f}"


def dollars(cost: float) -> str:
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"


def tokens_in_words(usage: Usage, cached: int | None) -> str:
    """`cached` is a part of the input. More than the whole means that the agent counts in some other way."""
    split = ""
    if cached is not None and 0 <= cached <= usage.input:
        split = f" ({cached:,} cached, {usage.input - cached:,} fresh)"
    if not usage.input:  # Some agents count only one side.
        return f"{usage.output:,} tokens out"
    return f"{usage.input:,} tokens in{split}" + (f", {usage.output:,} out" if usage.output else "")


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
