"""Shares, their differences, p-values and costs in words."""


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
