"""What a tool and its arguments mean, by the words that their names are made of and by their values.

Names are compared in snake case, so `filePath`, `FilePath` and `file_path` are one. The table of agents has only the
names that these patterns don't give.
"""

import re
from functools import cache, lru_cache

from parsers.files.json_values import Json
from parsers.formats.agents import Arguments
from parsers.intent import CallKind

_TEXT = "(?:str|string|text|contents?|code|block|snippet|value)"
_LIMIT = "(?:(?:command_|max_)?time_?out|time_limit)"
_MEANINGS = {
    "command": "(?:shell_|bash_|terminal_)?(?:command|cmd)(?:s|_?line|_str|_string|_text)?|argv",
    "keys": "key_?strokes",
    "cwd": "cwd|work(?:ing)?_?dir(?:ectory)?|dir_path|exec_dir",
    "limit_in_seconds": f"{_LIMIT}(?:_s|_secs?|_seconds)?",
    "limit_in_millis": f"{_LIMIT}_(?:ms|millis|milliseconds)",
    "path": "(?:(?:target|absolute|abs|relative|rel|notebook)_)?(?:workspace_)?(?:file_?(?:path|name)?|path)",
    "pattern": "(?:glob_|search_)?(?:pattern|query|regex)|glob",
    "content": "(?:file_|code_|new_|full_|stream_)?(?:contents?|text)|body|data|code|source",
    "edits": "edits|changes|replacements|replacement_chunks",
    "old_text": f"(?:old|original|search|find|before|from|match)(?:_?{_TEXT})?|target_{_TEXT}",
    "new_text": f"(?:new|updated|replace|replacement|after|to)(?:_?{_TEXT})?|(?:replace_)?with",
    "everywhere": "replace_all|allow_multiple|all|global",
    "patch": "(?:unified_)?(?:patch|diff)(?:_text|_content)?",
    "place": "(?:start_|end_|insert_)?line(?:s|_number|_start|_end)?|offset|position|anchor|cell_(?:id|index|number)",
    "mode": "mode|append|operation|op",
    "last_words": "(?:final_)?(?:message|answer|result|summary|response|text|output|report|note)",
    "incidental": f"description|explanation|justification|reason|thought|tool_(?:summary|action)|{_LIMIT}(?:_[a-z]+)?",
}
_WAY_OF_RUNNING = (
    "(?:is_|run_in_)?(?:background|async)|block(?:ing)?|restart|env|shell|login|p?tty|user|(?:requires?_)?approval"
)
_NAMED_KINDS: tuple[tuple[CallKind, str], ...] = (
    (
        "finish",
        "(?:mark_)?(?:task_|work_)?(?:finish(?:ed)?|done|completed?|submit)"
        "(?:_(?:task|work|answer|final_answer|result|solution|and_exit))?"
        "|(?:final|return|give|provide)_(?:answer|result)|attempt_completion|end_(?:task|session|run)",
    ),
    (
        "shell",
        r"(?:run_|exec_|execute_|local_)?(?:bash|shell|powershell|terminal)(?:_(?:command|cmd|exec|execute|run|tool))?|sh|exec|execute"
        r"|(?:\w+_)?(?:run|exec|execute)_(?:\w+_)?(?:commands?|cmd)",
    ),
    (
        "look",
        "(?:fs_|file_)?(?:read|view|open|list|ls|cat|grep|glob|find|search)"
        "(?:_(?:many_|text_|media_)?(?:files?|dir|directory|code|codebase|search|file_content|by_name))?",
    ),
    ("write", "(?:fs_|file_)?write|(?:write|create|save|overwrite|append)(?:_to|_new|_text)?_file"),
    ("edit", "(?:multi_|file_)?(?:edit|patch|replace)(?:_in)?(?:_file)?|apply_(?:patch|diff)|(?:str|search)_replace"),
)
_JOBS: dict[str, CallKind] = {
    **dict.fromkeys(("view", "read"), "look"),
    **dict.fromkeys(("create", "write", "overwrite", "append"), "write"),
    **dict.fromkeys(("str_replace", "replace", "edit", "insert", "undo_edit", "patch"), "edit"),
}
"""What a tool that does several jobs on a file may be told to do."""
_WRITING = {"write", "create", "save", "overwrite", "append", "put"}
_EDITING = {"edit", "replace", "insert", "patch", "modify"}
_RUNNING = {"run", "exec", "execute", "spawn", "sh", "shell", "bash"}
_RUNS_CODE = (
    r"(?:\w+_and_|(?:insert|add|append)_)?(?:re_?)?(?:run|exec|execute|eval|evaluate)(?:_\w+)?"
    r"|\w+_(?:exec|execute|execution|executor|eval|evaluate|runner|(?:run|execute)_(?:code|cells?|script))"
    r"|(?:\w+_)?(?:interpreter|repl|i?python3?|javascript|code_?mode)(?:_tool)?"
)
"""The name of a tool that runs whatever it is given."""
_A_PROGRAM = r"(?:[a-z]+_)?(?:code|script|cell|source|program)|src|snippet|expression|sql|python|js"
_LOOKS_LIKE_CODE = r"\w\(|=|\A\s*(?:[%!]|import |(?i:select|with) )"
_ONLY_HANDLES_CODE = {"submit", "review", "lint", "format", "explain", "analyze", "update", "set", "store", "show"}
_BEGINS_AS_SHELL = (
    r"(?!(?:import|from|def|class|const|let|var|function|async|await|return|with|select|print|puts|require|use|for|if)\b)"
    r"[a-z./][\w./+-]{0,80}(?: (?![=(<:])|\Z)"
)
_READING = {"read", "view", "open", "list", "search", "grep", "find", "glob"}
_MEDIA = {"image", "video", "audio", "pdf"}
"""Reading these may take a model, and so any time."""
_ASKING = {*_READING, "fetch", "get", "screenshot", "websearch", "webfetch"}
_WITH_OWN_COMMANDS = {"browser", "computer", "sql", "db", "database", "memory", "todo", "plan", "gdb", "debugger"}
_CLOSING = (
    "close|conclu(?:de|sion)|deliver|end|exit|quit|stop|halt|terminate|finish(?:ed)?|final(?:i[sz]e)?|completed?|done"
    "|submit|answer|respond|reply|report|return|yield|resign|abandon|surrender"
    "|(?:hand|turn)_?(?:in|over|back)|wrap_?up|sign_?off|give_?up"
)
_OF_THE_WHOLE = (
    "task|work|run|session|episode|turn|agent|assignment|mission|attempt|goal|solution|results?|success|failure"
    "|outcome|summary|response|user|mark|declare|signal|send|all|i|am|is|as|to|and|with|my|now"
)
"""What may be closed, if it is the session that ends: not a tab, a process or a ticket."""
_AN_ACCOUNT = (
    r"final_\w+|(?:\w+_)?(?:answer|conclusion)|(?:closing|completion|task|work)_(?:note|message|summary|report)"
)
_PATCH_STARTS = ("*** Begin Patch", "diff --git ", "--- ")
_LONGEST_NAME = 100
_compiled = cache(re.compile)


@lru_cache(maxsize=1024)
def snake_case(name: str) -> str:
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name[:_LONGEST_NAME])
    return re.sub(r"[\W_]+", "_", parted).lower().strip("_")


def has_meaning(name: str, meaning: str) -> bool:
    """Whether an argument's name has the meaning of one of the fields of `Arguments`."""
    return meaning in _MEANINGS and _compiled(_MEANINGS[meaning]).fullmatch(snake_case(name)) is not None


def _own_name(tool: str) -> str:
    """A server's or an extension's prefix, as in `developer__shell`, is no part of the name."""
    return snake_case(re.split(r"__|[.:/]", tool)[-1]).removesuffix("_tool_call")


@lru_cache(maxsize=256)
def kind_by_name(tool: str) -> CallKind:
    name = _own_name(tool)
    return next((kind for kind, pattern in _NAMED_KINDS if _compiled(pattern).fullmatch(name)), "other")


def kind_by_arguments(tool: str, args: Json, names: Arguments) -> CallKind:
    """For a tool whose name doesn't say. It is `other` where the arguments could mean several things."""
    words = set(snake_case(tool).split("_"))
    if words & _WITH_OWN_COMMANDS:
        return "other"
    if names.keys or (names.command and _is_a_command_line(args, names)) or _runs_a_script(words, args):
        return "shell"
    if patch_among(args) and not words & _READING:
        return "edit"
    return _kind_on_a_file(words, args, names) if names.path and code_in(tool, args, names) is None else "other"


def code_in(tool: str, args: Json, names: Arguments) -> str | None:
    """The program that a call runs, where its tool's name or its arguments show that it runs one."""
    name = _own_name(tool)
    texts = {key: value for key, value in args.items() if isinstance(value, str) and key not in names.incidental}
    code = next((text for key, text in texts.items() if _compiled(_A_PROGRAM).fullmatch(snake_case(key))), "")
    if _compiled(_RUNS_CODE).fullmatch(name):
        return code or (None if names.task else max(texts.values(), key=len, default=""))
    only_handles_it = names.path or set(name.split("_")) & (_ASKING | _WRITING | _EDITING | _ONLY_HANDLES_CODE)
    return code if not only_handles_it and _compiled(_LOOKS_LIKE_CODE).search(code) else None


def _runs_a_script(words: set[str], args: Json) -> bool:
    """A tool that only says that it runs things may take any language, so the text must begin as a shell's does."""
    text = args.get("script") or args.get("line")
    return bool(words & _RUNNING and isinstance(text, str) and _compiled(_BEGINS_AS_SHELL).match(text))


def _is_a_command_line(args: Json, names: Arguments) -> bool:
    """A single word may be an order to the tool itself, if it has other arguments than a shell's."""
    command = args[names.command[0]]
    if not isinstance(command, str):
        return isinstance(command, list)
    others = args.keys() - {*names.command, *names.cwd, *names.incidental}
    return " " in command or all(_compiled(_WAY_OF_RUNNING).fullmatch(snake_case(name)) for name in others)


def _kind_on_a_file(words: set[str], args: Json, names: Arguments) -> CallKind:
    if names.edits or (names.old_text and names.new_text) or words & _EDITING:
        return "edit"
    if words & _READING and not words & _WRITING:
        return "other" if words & _MEDIA else "look"
    has_no_others = not args.keys() - {*names.path, *names.content, *names.incidental, *names.mode}
    return "write" if names.content and (has_no_others or words & _WRITING) else "other"


def job_on_a_file(args: Json, names: Arguments) -> CallKind | None:
    """The kind of a call that names a file and what to do with it, as in `{"command": "view", "path": …}`."""
    orders = (args[name] for name in names.command + names.action)
    return next((_JOBS[each] for each in orders if names.path and isinstance(each, str) and each in _JOBS), None)


def only_reads(tool: str, names: Arguments) -> bool:
    """Whether a tool of no known kind is named as one that changes nothing, and is given nothing to write or run."""
    words = set(snake_case(tool).split("_"))
    return bool(words & _ASKING) and not (words & (_WRITING | _EDITING) or names.content or names.command)


def closes(tool: str, args: Json) -> bool:
    """Whether a session's last call, to a tool of no known kind, hands in the work."""
    name = snake_case(re.split(r"__|[:/]", tool)[-1])
    if _compiled(f"(?:(?:{_OF_THE_WHOLE})_)*(?:{_CLOSING})(?:_(?:{_CLOSING}|{_OF_THE_WHOLE}))*").fullmatch(name):
        return True
    accounts = [snake_case(key) for key, value in args.items() if isinstance(value, str) and " " in value]
    has_a_closing_word = _compiled(f"(?:^|_)(?:{_CLOSING})$").search(name)
    telling = f"{_AN_ACCOUNT}|summary|report|note" if has_a_closing_word else _AN_ACCOUNT
    return any(map(_compiled(telling).fullmatch, accounts))


def appends(tool: str, args: Json, names: Arguments) -> bool:
    if "append" in tool.lower():
        return True
    orders = names.mode + names.command + names.action
    return any(args[name] in ("append", "a") or (name == "append" and args[name] is True) for name in orders)


def patch_among(args: Json) -> str:
    """The argument that is a patch, whatever it is called. A file's own text may be one, so that doesn't count."""
    for name, value in args.items():
        if isinstance(value, str) and value.startswith(_PATCH_STARTS) and not has_meaning(name, "content"):
            return value if value[0] == "*" or "\n+++ " in value else ""
    return ""
