"""The table of agents: what each calls its tools, its arguments and its reasons for stopping.

A transcript often doesn't say which agent wrote it, and agents borrow each other's tools, so every name here is
understood in every transcript. Where a call has several arguments of one meaning, the first in the table wins.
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


class Editor(NamedTuple):
    """A tool that does several jobs. Any value of `argument` that is not in `kinds` makes it an edit."""

    argument: str
    kinds: Mapping[str, CallKind]


class Agent(NamedTuple):
    name: str
    tools: Mapping[CallKind, Names] = {}
    """Matched in any case, as `editors` are. The other lists of tools are matched exactly."""
    editors: Mapping[str, Editor] = {}
    arguments: Arguments = Arguments()
    stops: Mapping[str, Stop] = {}
    millisecond_tools: Names = ()
    """Tools that count in milliseconds the limit that others count in seconds."""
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


_FILE_EDITOR = Editor("command", {"view": "look", "create": "write"})

AGENTS = (
    Agent(
        "pi, with its extensions and the agents built on it",
        tools={
            "shell": ("bash", "powershell", "exec", "process"),
            "look": ("read", "ls", "grep", "find"),
            "write": ("write",),
            "edit": ("edit",),
            "delegate": ("subagent", "Agent"),
        },
        arguments=Arguments(
            command=("command",),
            handle=("sessionId",),
            poll_input=("data", "literal", "text", "keys"),
            limit_in_seconds=("timeout", "timeoutSeconds"),
            limit_in_millis=("timeoutMs",),
            path=("path",),
            pattern=("pattern",),
            content=("content",),
            edits=("edits",),
            old_text=("oldText",),
            new_text=("newText",),
            role=("agent",),
            task=("task",),
            description=("description", "task"),
            series=("chain",),
            action=("action",),
            incidental=("timeout", "timeoutMs", "timeoutSeconds", "yieldMs"),
        ),
        stops={"stop": "finished", "toolUse": "tool-use", "length": "length", "error": "error", "aborted": "aborted"},
        millisecond_tools=("process",),
        note_tools=("todo", "update_todos"),
        stopping_actions=("kill", "remove"),
        verbatim_shells=("bash",),
        verbatim_readers=("read",),
        unflagged_delegates=("subagent",),
    ),
    Agent(
        "Claude Code",
        tools={
            "shell": ("Bash",),
            "look": ("Read", "Grep", "Glob"),
            "write": ("Write",),
            "edit": ("Edit", "MultiEdit"),
            "delegate": ("Task", "Agent"),
        },
        arguments=Arguments(
            handle=("bash_id", "shell_id", "task_id"),
            path=("file_path",),
            old_text=("old_string",),
            new_text=("new_string",),
            everywhere=("replace_all",),
            role=("subagent_type",),
            task=("prompt",),
            incidental=("description",),
        ),
        stops={
            "end_turn": "finished",
            "stop_sequence": "finished",
            "tool_use": "tool-use",
            "max_tokens": "length",
            "model_context_window_exceeded": "length",
        },
        millisecond_tools=("Bash", "TaskOutput"),
        note_tools=("TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList"),
        stopping_tools=("KillShell", "KillBash", "TaskStop"),
    ),
    Agent(
        "Codex",
        tools={
            "shell": ("shell", "shell_command", "local_shell", "exec", "exec_command", "write_stdin"),
            "edit": ("apply_patch",),
            "delegate": ("spawn_agent",),
        },
        arguments=Arguments(
            command=("cmd",),
            stdin=("chars",),
            script=("input", "code"),
            handle=("session_id",),
            cell=("cell_id",),
            terminate=("terminate",),
            cwd=("workdir",),
            limit_in_millis=("timeout_ms",),
            patch=("input",),
            role=("agent_type",),
            task=("message",),
        ),
        stops={"completed": "finished", "max_output_tokens": "length"},
        note_tools=("update_plan",),
    ),
    Agent(
        "Terminus",
        tools={"shell": ("bash_command",), "finish": ("mark_task_complete",)},
        arguments=Arguments(keys=("keystrokes",), incidental=("duration",)),
        stamped_after_calls_with=("keystrokes",),
    ),
    Agent(
        "OpenHands",
        tools={"shell": ("execute_bash", "terminal"), "delegate": ("delegate",), "finish": ("finish",)},
        editors={"str_replace_editor": _FILE_EDITOR, "file_editor": _FILE_EDITOR},
        arguments=Arguments(
            is_input=("is_input",),
            content=("file_text",),
            old_text=("old_str",),
            new_text=("new_str",),
            last_words=("message",),
            incidental=("security_risk",),
        ),
        note_tools=("think", "task_tracker"),
    ),
    Agent(
        "Gemini CLI",
        tools={
            "shell": ("run_shell_command",),
            "look": ("read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content"),
            "write": ("write_file",),
            "edit": ("replace",),
            "delegate": ("invoke_agent",),
        },
        arguments=Arguments(handle=("pid",), cwd=("dir_path",), everywhere=("allow_multiple",), role=("agent_name",)),
        stops={"STOP": "finished", "MAX_TOKENS": "length"},
        note_tools=("write_todos",),
    ),
    Agent(
        "opencode",
        tools={"look": ("list",), "edit": ("patch",)},
        arguments=Arguments(
            path=("filePath",),
            old_text=("oldString",),
            new_text=("newString",),
            everywhere=("replaceAll",),
            patch=("patchText",),
        ),
        stops={"tool-calls": "tool-use"},
        note_tools=("todowrite", "todoread"),
        counts_milliseconds_as=("opencode", "opencode-v2"),
    ),
    Agent(
        "Cursor",
        tools={
            "shell": ("shellToolCall",),
            "look": ("readToolCall", "lsToolCall", "grepToolCall", "globToolCall", "semSearchToolCall"),
            "write": ("editToolCall", "writeToolCall"),
            "edit": ("deleteToolCall",),
            "delegate": ("taskToolCall",),
        },
        arguments=Arguments(
            cwd=("workingDirectory",),
            pattern=("globPattern",),
            content=("streamContent", "fileText"),
            incidental=("toolCallId",),
        ),
        millisecond_tools=("shellToolCall",),
        note_tools=("updateTodosToolCall",),
    ),
    Agent("SWE-agent", tools={"shell": ("swe_agent_action",)}, arguments=Arguments(command=("raw_action",))),
    Agent(
        "names that are common among other agents",
        tools={
            "shell": ("sh", "run_command", "run_terminal_cmd"),
            "look": ("view", "list_dir", "search"),
            "write": ("create_file",),
            "edit": ("edit_file", "str_replace"),
            "finish": ("submit",),
        },
        editors={"str_replace_based_edit_tool": _FILE_EDITOR},
        arguments=Arguments(
            handle=("process_id", "processId", "job_id", "jobId", "handle"),
            path=("filename",),
            content=("text",),
            patch=("patch",),
        ),
        stopping_actions=("stop", "terminate", "cancel"),
        stops={"tool_calls": "tool-use", "function_call": "tool-use"},
    ),
)
