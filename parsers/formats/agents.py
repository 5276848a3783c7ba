"""The table of agents: the names of tools, arguments and reasons for stopping that `shapes.py` can't make out.

A transcript often doesn't say which agent wrote it, and agents borrow each other's tools, so every name here is
understood in every transcript. Where a call has several arguments of one meaning, the first in the table wins.

A harness's wordings go in the tables beside this: `outputs` for exit codes and timeouts, `failures` for errors and
refusals, `exit_words` for why it ended, and `polls` for commands that go on running.
"""

from collections.abc import Mapping
from typing import NamedTuple

from parsers.model import CallKind, Stop

Names = tuple[str, ...]


class Arguments(NamedTuple):
    """For each meaning, the names of the arguments that have it."""

    command: Names = ()
    keys: Names = ()
    """Keys to type into a live terminal."""
    stdin: Names = ()
    """Input for a program that is already running."""
    is_input: Names = ()
    """True where the command is such input."""
    script: Names = ()
    """JavaScript that calls the agent's other tools."""
    handle: Names = ()
    """The id of a command that is already running."""
    cell: Names = ()
    """The id of a script that is already running."""
    poll_input: Names = ()
    """Input for that command. Without its id, these names mean nothing."""
    terminate: Names = ()
    """True where a poll stops what it polls."""
    cwd: Names = ()
    limit_in_seconds: Names = ()
    limit_in_millis: Names = ()
    path: Names = ()
    pattern: Names = ()
    """What to search for."""
    content: Names = ()
    """The whole text of a file to write."""
    edits: Names = ()
    """A list of edits, each with its own old and new text."""
    old_text: Names = ()
    new_text: Names = ()
    everywhere: Names = ()
    """True where an edit replaces every occurrence."""
    patch: Names = ()
    place: Names = ()
    """Where in a file."""
    mode: Names = ()
    """How to write a file."""
    role: Names = ()
    task: Names = ()
    description: Names = ()
    """The shortest account of a subagent's task."""
    series: Names = ()
    """Subagents to run one after another."""
    action: Names = ()
    """What to do to something that was already started."""
    last_words: Names = ()
    """The answer, in a call that finishes the session."""
    incidental: Names = ()
    """These only describe a call: two calls that differ in nothing else ask for the same thing."""


class Agent(NamedTuple):
    name: str
    tools: Mapping[CallKind, Names] = {}
    """Matched in any case. The other lists of tools are matched exactly."""
    arguments: Arguments = Arguments()
    stops: Mapping[str, Stop] = {}
    """In snake case."""
    millisecond_tools: Names = ()
    """Tools that count in milliseconds the limit that others count in seconds."""
    second_tools: Names = ()
    """Tools that count it in seconds, however large it is."""
    counts_milliseconds_as: Names = ()
    """Its names in a transcript, where all its tools count so, and are named like others that don't."""
    note_tools: Names = ()
    """Tools that only record a plan or a thought."""
    stopping_tools: Names = ()
    """Tools that stop a running command."""
    stopping_actions: Names = ()
    """Values of the `action` argument that do."""
    verbatim_shells: Names = ()
    """Tools that return a command's output with no wrapper, unless the result shows one."""
    verbatim_readers: Names = ()
    """Tools that, given only a path, return the file as it is, though some agents number its lines."""
    unflagged_delegates: Names = ()
    """Tools whose result, in ATIF, is not flagged as an error when their subagent fails."""
    stamped_after_calls_with: Names = ()
    """An ATIF step is stamped as its response ends or, if a call has one of these arguments, as its calls end."""


AGENTS = (
    Agent(
        "pi, with its extensions and the agents built on it",
        tools={"shell": ("process",), "delegate": ("subagent", "Agent")},
        arguments=Arguments(
            handle=("sessionId",),
            poll_input=("data", "literal", "text", "keys"),
            role=("agent",),
            task=("task",),
            description=("description", "task"),
            series=("chain",),
            action=("action",),
            incidental=("yieldMs",),
        ),
        stops={"stop": "finished", "tool_use": "tool-use", "length": "length", "error": "error", "aborted": "aborted"},
        millisecond_tools=("process",),
        second_tools=("bash", "exec"),
        note_tools=("todo", "update_todos"),
        stopping_actions=("kill", "remove"),
        verbatim_shells=("bash",),
        verbatim_readers=("read",),
        unflagged_delegates=("subagent",),
    ),
    Agent(
        "Claude Code",
        tools={"delegate": ("Task",)},
        arguments=Arguments(handle=("bash_id", "shell_id", "task_id"), role=("subagent_type",), task=("prompt",)),
        stops={
            "end_turn": "finished",
            "stop_sequence": "finished",
            "max_tokens": "length",
            "model_context_window_exceeded": "length",
        },
        millisecond_tools=("Bash", "TaskOutput"),
        note_tools=("TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList"),
        stopping_tools=("KillShell", "KillBash", "TaskStop"),
    ),
    Agent(
        "Codex",
        tools={"shell": ("write_stdin",), "delegate": ("spawn_agent",)},
        arguments=Arguments(
            stdin=("chars",),
            script=("input", "code"),
            handle=("session_id",),
            cell=("cell_id",),
            terminate=("terminate",),
            patch=("input",),
            role=("agent_type",),
            task=("message",),
        ),
        stops={"completed": "finished", "max_output_tokens": "length"},
        note_tools=("update_plan",),
    ),
    Agent("Terminus", arguments=Arguments(incidental=("duration",)), stamped_after_calls_with=("keystrokes",)),
    Agent(
        "OpenHands",
        tools={"delegate": ("delegate",), "edit": ("str_replace_editor", "file_editor")},
        arguments=Arguments(is_input=("is_input",), incidental=("security_risk",)),
        note_tools=("think", "task_tracker"),
    ),
    Agent(
        "Gemini CLI and Qwen Code",
        tools={"delegate": ("invoke_agent",)},
        arguments=Arguments(handle=("pid",), role=("agent_name",)),
        note_tools=("write_todos", "todo_write"),
    ),
    Agent(
        "opencode",
        stops={"tool_calls": "tool-use"},
        note_tools=("todowrite", "todoread"),
        counts_milliseconds_as=("opencode", "opencode-v2", "mimo"),
    ),
    Agent(
        "Cursor",
        tools={
            "look": ("semSearchToolCall",),
            "write": ("editToolCall",),
            "edit": ("deleteToolCall",),
            "delegate": ("taskToolCall",),
        },
        arguments=Arguments(incidental=("toolCallId",)),
        millisecond_tools=("shellToolCall",),
        note_tools=("updateTodosToolCall",),
    ),
    Agent("SWE-agent", tools={"shell": ("swe_agent_action",)}, arguments=Arguments(command=("raw_action",))),
    Agent(
        "names that are common among other agents",
        arguments=Arguments(handle=("process_id", "processId", "job_id", "jobId", "handle", "shellId")),
        stops={
            "function_call": "tool-use",
            **dict.fromkeys(("complete", "done", "end", "eos", "finished", "success"), "finished"),
        },
        note_tools=("sequentialthinking", "report_intent", "SetTodoList", "Think"),
        stopping_actions=("stop", "terminate", "cancel"),
    ),
)
