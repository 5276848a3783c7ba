"""What a call asks for, in the same terms for every agent."""

from typing import Literal

State = Literal["running", "exited", "stopped", "gone", "unknown"]
"""`stopped` is a command that ran until a poll stopped it, and `gone` one that the harness no longer has."""


def cell_handle(cell_id: str) -> str:
    """Scripts and processes are numbered apart, so the same id may name one of each."""
    return f"cell {cell_id}"
