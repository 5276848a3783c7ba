"""What a call asks for, in the same terms for every agent."""

from typing import Literal

from parsers.files.json_values import Json
from parsers.model import CallKind, Edit

State = Literal["running", "exited", "stopped", "gone", "unknown"]
"""`stopped` is a command that ran until a poll stopped it, and `gone` one that the harness no longer has."""


class Intent:
    """What a call asks for, whichever agent's tool it is. `Call` explains the fields that it shares.

    Most calls leave most fields at their defaults, so a plain class is quicker to make than a dataclass.
    """

    command: str = ""
    """The command among its arguments, even where its tool is not known as a shell."""
    keys: str = ""
    """What it types into a live terminal."""
    typed: bool = False
    sends_input: bool = False
    cwd: str = ""
    limit: float | None = None
    path: str = ""
    searches: bool = False
    verbatim: bool = False
    content: str | None = None
    edits: tuple[Edit, ...] = ()
    patch: str = ""
    role: str = ""
    task: str = ""
    description: str = ""
    in_series: bool = False
    """Its subagents run one after another."""
    manages: bool = False
    asks_after_agents: bool = False
    keeps_notes: bool = False
    last_words: str = ""
    """The answer that it gives, if it finishes the session."""
    may_finish: bool = False
    """Its command can end the session, and is then recorded as if it had not run."""
    handle: str = ""
    """The id by which it names a command that is already running."""
    stops: bool = False
    """It asks for that command to be stopped."""
    reads_log: bool = False
    """It polls that command by reading the file that its output goes to. It is set when polls are linked."""
    found: State = "unknown"
    """The state in which it found that command. It is set when polls are linked."""

    def __init__(self, kind: CallKind, request: Json) -> None:
        self.kind = kind
        self.request = request


def cell_handle(cell_id: str) -> str:
    """Scripts and processes are numbered apart, so the same id may name one of each."""
    return f"cell {cell_id}"
