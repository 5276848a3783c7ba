"""Calls that an agent wrote in its message, where ATIF has no `tool_calls` for them."""

import re

from parsers.values import Json, decode, obj, objects, string

_FUNCTION = re.compile(r"<function=([\w.-]+)>")
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>")
_KEYSTROKES = re.compile(r"<keystrokes[^<>]{0,80}>")
_FENCE = re.compile(r"^```(?:bash|mswea_bash_command)\n", re.M)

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
