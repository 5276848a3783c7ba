"""What a call asks for, in the same terms for every agent."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

CallKind = Literal["shell", "look", "write", "edit", "delegate", "finish", "other"]


class Edit(NamedTuple):
    old: str
    new: str
    everywhere: bool = False


class Intent(NamedTuple):
    kind: CallKind = "other"
    request: Mapping[str, Any] = {}
    """The arguments, less those that only describe the call."""
    command: str = ""
    """The command among the arguments, even where the tool is not known as a shell."""
    code: str | None = None
    """The program that a tool other than a shell runs, such as a notebook's cell. Empty where it is only named."""
    keys: str = ""
    typed: bool = False
    """The command is keys typed into a live terminal."""
    sends_input: bool = False
    """The command goes to a terminal or a program that is already running, so an empty one only waits."""
    cwd: str = ""
    limit: float | None = None
    path: str = ""
    searches: bool = False
    """It looks for a pattern, and `path` is only where it looks."""
    verbatim: bool = False
    """The output is exactly the file's or the command's text, with no line numbers or wrapper."""
    content: str | None = None
    appends: bool = False
    """The content goes after what the file already has."""
    edits: tuple[Edit, ...] = ()
    patch: str = ""
    only_reports: bool = False
    """Its patch is in its result, and tells of changes that may have been made at any time before."""
    hides_exits: bool = False
    """The tool is not seen to give exit codes: a command may fail with no sign, and an error need not be a refusal."""
    may_not_have_run: bool = False
    """No prompt took it, or its result lacks the exit code that others have, is like a ban, or is others' error too."""
    role: str = ""
    """The subagent role that it asks for."""
    task: str = ""
    description: str = ""
    """The shortest account of that task."""
    in_series: bool = False
    """The subagents run one after another."""
    manages: bool = False
    """It acts on something that was already started, such as a subagent or a background job."""
    asks_after_agents: bool = False
    """The tool may report on subagents, or wait for them."""
    keeps_notes: bool = False
    """The tool only records the agent's plan or thoughts."""
    only_reads: bool = False
    """The tool is of no known kind, and is named as one that changes nothing, such as a web search."""
    last_words: str = ""
    """The answer that it gives, if it finishes the session."""
    may_finish: bool = False
    """The command can end the session, and is then recorded as if it had not run."""
    handle: str = ""
    """The id by which it names a command that is already running."""
    stops: bool = False
    """It asks for that command to be stopped."""

    @property
    def runs_code(self) -> bool:
        return self.kind == "shell" or self.code is not None


def cell_handle(cell_id: str) -> str:
    """Scripts and processes are numbered apart, so the same id may name one of each."""
    return f"cell {cell_id}"
