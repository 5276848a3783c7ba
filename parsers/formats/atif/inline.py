"""Calls that ATIF doesn't hold whole: those written in a message, and commands typed in several parts."""

import re
from collections.abc import Iterable

from parsers.draft import DraftCall
from parsers.files.json_values import Json, joined_strings, number, objects, string, text_of, value_in
from parsers.formats import wordings
from parsers.formats.calls import new_call
from parsers.formats.terminus.rounds import is_interrupt, text_sent

_REJECTIONS = (
    "Previous response had parsing errors",
    "Please always provide EXACTLY ONE action",
    "Your output was not formatted correctly",
)
_LONGEST_REJECTION = 500
_LONGEST_WAIT = 60.0
_HEREDOC = re.compile(r"<<(?<!<<<)-? ?['\"]?([A-Za-z_]\w*)")
_MOST_PARTS = 500


def calls_in_text(text: str, observed: bool) -> tuple[str, list[DraftCall]]:
    """The words around the calls, and the calls, which have no ids."""
    if '"keystrokes"' in text or '"task_complete"' in text:
        return _terminus_json(text)
    words, *parts = wordings.FUNCTION.regex.split(text)
    if parts and "</tool_call>" in text and not observed:  # The model's own call syntax, which its server missed.
        return text, []
    if parts:  # OpenHands without function calling.
        functions = zip(parts[::2], parts[1::2], strict=True)
        return words.strip(), [new_call("", tool, _parameters(body)) for tool, body in functions]
    words, *parts = wordings.KEYSTROKES.regex.split(text)
    if parts:  # Terminus with its XML parser.
        return words.strip(), list(map(_terminus_xml_call, parts[::2], parts[1::2]))
    words, *parts = wordings.COMMAND_FENCE.regex.split(text)
    if len(parts) == 1 and observed:  # mini-swe-agent; a code block that got no answer is only an example.
        return words.strip(), [new_call("", "bash", {"command": parts[0].rpartition("\n```")[0]})]
    return text, []


def rejection_in(results: list[Json]) -> str:
    """Why the harness refused a step's whole response, if it did."""
    for result in results:
        text = text_of(result.get("content"))
        if text.startswith(_REJECTIONS):
            return text.partition("\n\n")[0][:_LONGEST_REJECTION]
    return ""


def join_typed_commands(calls: Iterable[DraftCall]) -> None:
    """Give the call that completes a command, such as a here-document's last line, the whole of it."""
    pending: list[str] = []
    for call in calls:
        keys = call.intent.keys
        sent = text_sent(keys)
        if _is_control(sent) or len(pending) > _MOST_PARTS:
            pending = []
        elif keys:
            pending.append(sent if len(sent) == 1 else keys)
            text = "".join(pending)
            if _is_whole_command(text):
                call.script = text
                pending = []


def _is_control(sent: str) -> bool:
    """Whether these are keys such as C-c or an arrow, after which the line so far is gone or unknown."""
    return is_interrupt(sent) or (0 < len(sent) <= 3 and not sent[0].isprintable() and sent[0] not in "\n\t")


def _is_whole_command(text: str) -> bool:
    if not text.endswith("\n"):
        return False
    heredoc = _HEREDOC.search(text)
    return not heredoc or f"\n{heredoc[1]}\n" in text


def _terminus_json(text: str) -> tuple[str, list[DraftCall]]:
    braced = text[text.find("{") : text.rfind("}") + 1]
    answer = value_in(braced.encode())
    if not isinstance(answer, dict):
        return text, []
    calls = [
        _terminus_call(string(command.get("keystrokes")), number(command.get("duration")))
        for command in objects(answer.get("commands"))
    ]
    if answer.get("task_complete") is True:
        calls.append(new_call("", "mark_task_complete", {}))
    return joined_strings("\n", [answer.get("analysis"), answer.get("plan")]), calls


def _terminus_xml_call(attributes: str, body: str) -> DraftCall:
    duration = wordings.KEYSTROKES_WAIT.search(attributes)
    return _terminus_call(body.partition("</keystrokes>")[0], number(duration[1]) if duration else None)


def _terminus_call(keys: str, wait: float | None) -> DraftCall:
    args: Json = {"keystrokes": keys}
    if wait is not None:
        args["duration"] = min(wait, _LONGEST_WAIT)
    return new_call("", "bash_command", args)


def _parameters(body: str) -> Json:
    parts = wordings.PARAMETER.regex.split(body)[1:]
    return {name: value.partition("</parameter>")[0] for name, value in zip(parts[::2], parts[1::2], strict=True)}
