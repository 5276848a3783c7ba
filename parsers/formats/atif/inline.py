"""Calls that ATIF doesn't hold whole: those written in a message, and commands typed in several parts."""

import re
from collections.abc import Iterable

from parsers.draft import DraftCall
from parsers.files.json_values import Json, decode, obj, objects, string

_FUNCTION = re.compile(r"<function=([\w.-]+)>")
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>")
_KEYSTROKES = re.compile(r"<keystrokes[^<>]{0,80}>")
_FENCE = re.compile(r"^```(?:bash|mswea_bash_command)\n", re.M)
_HEREDOC = re.compile(r"(?<!<)<<-? ?['\"]?([A-Za-z_]\w*)")
_MOST_PARTS = 500

Inline = list[tuple[str, Json]]


def calls_in_text(text: str, observed: bool) -> tuple[str, Inline]:
    """The words around the calls, and each call's tool and arguments."""
    if '"keystrokes"' in text or '"task_complete"' in text:
        return _terminus_json(text)
    words, *parts = _FUNCTION.split(text)
    if parts:  # OpenHands without function calling.
        return words.strip(), [(tool, _parameters(body)) for tool, body in zip(parts[::2], parts[1::2], strict=True)]
    words, *parts = _KEYSTROKES.split(text)
    if parts:  # Terminus with its XML parser.
        return words.strip(), [("bash_command", {"keystrokes": part.partition("</keystrokes>")[0]}) for part in parts]
    words, *parts = _FENCE.split(text)
    if len(parts) == 1 and observed:  # mini-swe-agent; a code block that got no answer is only an example.
        return words.strip(), [("bash", {"command": parts[0].rpartition("\n```")[0]})]
    return text, []


def join_keystrokes(calls: Iterable[DraftCall]) -> None:
    """Give the call that completes a command, such as a here-document's last line, the whole of it."""
    pending: list[str] = []
    for call in calls:
        keys = string(call.args.get("keystrokes"))
        if re.fullmatch(r"C-\w", keys) or len(pending) > _MOST_PARTS:
            pending = []
        elif keys:
            pending.append("\n" if keys == "Enter" else keys)
            text = "".join(pending)
            heredoc = _HEREDOC.search(text)
            if text.endswith("\n") and (not heredoc or f"\n{heredoc[1]}\n" in text):
                call.script, pending = text, []


def _terminus_json(text: str) -> tuple[str, Inline]:
    try:
        answer = obj(decode(text[text.find("{") : text.rfind("}") + 1].encode())[0])
    except ValueError:
        return text, []
    calls: Inline = [
        ("bash_command", {"keystrokes": string(command.get("keystrokes"))})
        for command in objects(answer.get("commands"))
    ]
    if answer.get("task_complete") is True:
        calls.append(("mark_task_complete", {}))
    return "\n".join(filter(None, (string(answer.get("analysis")), string(answer.get("plan"))))), calls


def _parameters(body: str) -> Json:
    parts = _PARAMETER.split(body)[1:]
    return {name: value.partition("</parameter>")[0] for name, value in zip(parts[::2], parts[1::2], strict=True)}
