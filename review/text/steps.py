"""A call or a message in one line, as every table shows it."""

from parsers.files.text import one_line
from parsers.formats.pi.child_reports import asked_for
from parsers.formats.tools import first_string
from parsers.model import Call, Child, Message
from review.text.english import counted
from review.text.times import took


def what(call: Call, width: int = 200) -> str:
    args = call.args
    if call.kind == "shell" and (call.command.strip() or not args or {"keystrokes", "chars"} & set(args)):
        lines = [line for line in call.command[: 4 * width].splitlines() if line.strip()]
        if len(lines) > 1 and lines[0].startswith("cd ") and lines[0].count(" ") == 1:
            lines = lines[1:]  # The folder is rarely what tells two commands apart.
        return one_line(" ⏎ ".join(lines), width) or "(waits)"
    if call.kind == "write" and call.path:
        lines_written = len(first_string(args, "content", "file_text").splitlines())
        return one_line(f"{call.path}, {counted(lines_written, 'line')}", width)
    if call.kind == "delegate":
        asked = call.children[0] if len(call.children) == 1 else asked_for(dict(args))
        if len(call.children) > 1:
            return one_line(f"{len(call.children)} children: {', '.join(child.role for child in call.children)}", width)
        if asked.role or asked.task:
            return one_line(
                ": ".join(filter(None, (asked.role, first_string(args, "description", "task") or asked.task))), width
            )
    if call.path and "pattern" not in args:
        return one_line(call.path, width)
    shown = (f"{key}={value}" if not isinstance(value, dict | list) else f"{key}=…" for key, value in args.items())
    return one_line(" ".join(part[: 4 * width] for part in shown), width)


def outcome(call: Call) -> str:
    """How a call ended, where that was not simply well."""
    if call.state != "done":
        return {"open": "no result", "not-run": "never ran", "summary": "summary only"}[call.state]
    if call.exit_code:
        return f"exit {call.exit_code}"
    return "error" if call.failed else ""


def gist(message: Message, width: int = 200) -> str:
    label = f"{message.label}: " if message.label and message.kind in ("injected", "compaction") else ""
    return one_line(label + (message.text[: 8 * width] or message.reasoning[: 8 * width]), width)


def child_line(child: Child) -> str:
    status = {"ok": "ok", "failed": "failed", "unknown": "end not recorded"}[child.status]
    code = f" (exit {child.exit_code})" if child.exit_code is not None else ""
    parts = [f"{status}{code}", counted(len(child.session.calls), "call"), took(child.duration)]
    return one_line(f"{child.role or 'subagent'}: {', '.join(parts + ['in the background'] * child.background)}")
