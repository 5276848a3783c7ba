"""What each agent's tools and results mean, in this model's terms."""

import re
import shlex
from typing import Any

from parsers.files.json_values import Json, decode, number, string
from parsers.model import CallKind

MAX_ARGUMENT_DEPTH = 100

_NAMES: dict[CallKind, str] = {
    "shell": "bash sh shell exec process bash_command execute_bash exec_command write_stdin shell_command "
    "run_shell_command run_command run_terminal_cmd local_shell terminal",
    "look": "read read_file view ls list_dir list_directory grep find glob search",
    "write": "write write_file create_file",
    "edit": "edit edit_file multiedit str_replace apply_patch replace",
    "delegate": "subagent agent task spawn_agent delegate",
    "finish": "finish mark_task_complete submit",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_EDITORS = {"str_replace_editor", "str_replace_based_edit_tool", "file_editor"}
_ONLY_DESCRIBE = frozenset({"description", "timeout", "duration", "security_risk"})
_EDITOR_KINDS: dict[str, CallKind] = {"view": "look", "create": "write"}

_EXIT_AT_END = re.compile(
    r"(?:Command exited with code|\[The command completed with exit code|\[Command finished with exit code"
    r"|\[exit_code\]) (-?\d{1,3})\b"
)
_EXIT_AT_START = re.compile(
    r'(?:^Process exited with code |\AExit code:? |\A<returncode>|\A\{\s*"returncode": ?)(-?\d{1,3})\b', re.M
)
_TIMED_OUT = re.compile(r"Command timed out after (\d{1,9}(?:\.\d+)?) seconds\W*\Z")


def kind_of(tool: str, args: Json) -> CallKind:
    name = tool.lower()
    if name in _EDITORS:
        return _EDITOR_KINDS.get(string(args.get("command")), "edit")
    kind = _KINDS.get(name, "other")
    return "other" if kind == "delegate" and args.get("action") else kind


def command_of(args: Json) -> str:
    for key in ("command", "cmd", "keystrokes", "chars"):
        value = args.get(key)
        if isinstance(value, list):
            return shlex.join(map(string, value))
        if isinstance(value, str):
            return value
    return ""


def first_string(args: Any, *keys: str) -> str:
    return next((args[key] for key in keys if isinstance(args.get(key), str)), "")


def path_of(args: Json) -> str:
    return first_string(args, "path", "file_path", "filePath", "filename")


def request_of(args: Json) -> Json:
    """The arguments, less those that only describe the call."""
    if _ONLY_DESCRIBE.isdisjoint(args):
        return args
    return {key: value for key, value in args.items() if key not in _ONLY_DESCRIBE}


def limit_of(tool: str, args: Json) -> float | None:
    """The time limit in seconds. Claude Code's `Bash` and Codex count in milliseconds."""
    in_millis = number(args.get("timeout_ms")) or (number(args.get("timeout")) if tool == "Bash" else None)
    return in_millis / 1000 if in_millis else number(args.get("timeout")) or None


def arguments_of(value: Any) -> Json:
    """A call's arguments, which some writers keep as a JSON string."""
    if isinstance(value, str):
        try:
            decoded = decode(value.encode())[0]
        except ValueError:
            decoded = None
        value = decoded if isinstance(decoded, dict) else {"input": value}
    if not isinstance(value, dict):
        return {}
    level = list(value.values())
    for _ in range(MAX_ARGUMENT_DEPTH):
        level = [
            inner
            for item in level
            if isinstance(item, dict | list)
            for inner in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return value
    flat = {key: item for key, item in value.items() if not isinstance(item, dict | list)}
    return {**flat, "left out": f"arguments nested deeper than the limit of {MAX_ARGUMENT_DEPTH} levels"}


def exit_code_in(start: str, end: str) -> int | None:
    """The exit code that a harness wrote before or after a shell's output."""
    last_lines = "\n".join(end.rstrip().rsplit("\n", 4)[-4:])
    found = _EXIT_AT_START.search(start[:160]) or _EXIT_AT_END.search(last_lines)
    return int(found[1]) if found else None


def timed_out_after(end: str) -> float | None:
    found = _TIMED_OUT.search(end[-100:])
    return float(found[1]) if found else None
