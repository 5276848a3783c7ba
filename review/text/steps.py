"""A call or a message in one line, as every table shows it."""

import re
from functools import partial

from parsers.files.text import one_line
from parsers.formats.prompts import split_prompt
from parsers.model import Call, Child, Message, Step
from parsers.shell.changes import requested_changes
from review.text.english import counted
from review.text.times import clock, took

_WIDTH = 200
_LONGEST_PROMPT = 50_000
_FOLDERS = re.compile(
    r"(?<![^\s=<>\"'(])(?:~|\.\.?|[\w.-]{2,}/[\w.@+-]+)?(?:/[\w.@+-]+)+/(?=[\w.*-])(?![\w.@+-]*/[\w.*-])"
)
_STATES = {"open": "no result", "not-run": "never ran", "summary": "summary only"}
_STATUSES = {"ok": "ok", "failed": "failed", "unknown": "end not known"}


def what(call: Call, width: int = _WIDTH) -> str:
    if only_waits(call):
        return f"waits for call {call.waits_for}"
    if call.interrupts:
        return f"interrupts call {call.waits_for}"
    if not call.args and call.kind in ("shell", "write", "edit") and not (call.command or call.intent.patch):
        return "(no arguments)" if call.failed else "(no arguments recorded)"
    if call.kind == "shell" and (call.command.strip() or call.intent.sends_input):
        return one_line(_command(call, width), width) or "(waits)"
    return one_line(_subject(call) or _arguments(call, width), width)


def with_short_paths(text: str, room: int) -> str:
    """Its paths lose their folders, the longest first, until it fits. A file's name tells more than its folder."""
    for folders in sorted(dict.fromkeys(_FOLDERS.findall(text)), key=len, reverse=True):
        if len(text) > room and len(folders) > len("/app/"):
            text = _FOLDERS.sub(partial(_without, folders), text)
    return text


def _without(folders: str, found: re.Match[str]) -> str:
    return "…/" if found[0] == folders else found[0]


def started(call: Call) -> str:
    """Its time of day, with ~ where no clock recorded that."""
    return f"~{clock(call.started_at)}" if call.started_at and not call.clocked else clock(call.started_at)


def only_waits(call: Call) -> bool:
    """It polls a command, and tells it nothing."""
    return bool(call.waits_for) and not call.interrupts and call.command.strip() in ("", "Enter")


def _command(call: Call, width: int) -> str:
    is_one_part = call.intent.typed and call.intent.command.strip()  # Its `command` may join several calls' keys.
    keys = (call.intent.command if is_one_part else call.command)[: 4 * width]
    if call.intent.typed:
        keys = keys.replace("\x1b", "␛")
    return " ⏎ ".join(line for line in without_cd(keys).splitlines() if line.strip())


def without_cd(command: str) -> str:
    """Less a first line that only changes the folder, which is rarely what tells two commands apart."""
    first, _, later = command.strip().partition("\n")
    return later.lstrip("\n") if later and first.startswith("cd ") and first.count(" ") == 1 else command


def _subject(call: Call) -> str:
    """The file or the subagents that a call is about, where they say enough."""
    if call.kind == "write" and call.path and call.content is not None:
        lines_written = len(call.content.splitlines())
        return f"{call.path}, {counted(lines_written, 'line')}"
    if call.intent.patch and not call.path:
        return ", ".join(change.path for change in requested_changes(call))
    if call.kind == "delegate" and (delegation := _delegation(call)):
        return delegation
    return "" if call.intent.searches else call.path


def _delegation(call: Call) -> str:
    if len(call.children) > 1:
        roles = ", ".join(child.role for child in call.children)
        return f"{len(call.children)} children: {roles}"
    asked = call.children[0] if call.children else call.intent
    if not asked.role and not asked.task:
        return ""
    task = call.intent.description or asked.task
    if asked.role and task:
        return f"{asked.role}: {task}"
    return asked.role or task


def _arguments(call: Call, width: int) -> str:
    shown = []
    for name, value in call.args.items():
        for inner_name, inner in value.items() if isinstance(value, dict) and value else [(name, value)]:
            shown.append(f"{inner_name}={'…' if isinstance(inner, dict | list) else inner}"[: 4 * width])
    return " ".join(shown)


def outcome(call: Call) -> str:
    """How a call ended, where that was not simply well."""
    if call.state != "done":
        return _STATES[call.state]
    if call.refused:
        return "refused"
    if call.process.queued:
        return "queued"
    if call.process.still_running:
        return "not seen to end"
    if call.exit_code:
        return f"exit {call.exit_code}"
    return "error" if call.failed else ""


def standing(step: Step) -> str:
    """Why a step doesn't count as the others do."""
    if step.abandoned:
        return "abandoned branch"
    if isinstance(step, Call) and step.too_late:
        return "too late"
    return ""


def response_line(call: Call) -> str:
    """For the row of a slow response, which stands before the first call that it made."""
    if call.usage and call.usage.output:
        return f"slow response, {counted(call.usage.output, 'token')}"
    return "slow response"


def gist(message: Message) -> str:
    text = message.text or message.reasoning
    if message.kind == "prompt":
        text = split_prompt(text[:_LONGEST_PROMPT]).task
    text = text[: 8 * _WIDTH]
    if message.label and message.kind in ("injected", "compaction", "stderr"):
        text = f"{message.label}: {text}"
    return one_line(text, _WIDTH)


def child_line(child: Child) -> str:
    status = _STATUSES[child.status]
    if child.exit_code is not None:
        status += f" (exit {child.exit_code})"
    calls = counted(len(child.session.calls), "call") if child.has_a_transcript else "its calls not in the files"
    facts = [status, calls, took(child.duration)]
    if child.background:
        facts.append("in the background")
    return one_line(f"{child.role or 'subagent'}: {', '.join(facts)}")
