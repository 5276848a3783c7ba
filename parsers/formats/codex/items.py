"""The calls, outputs and words in the items of a Codex conversation."""

from typing import Any

from parsers.draft import DraftCall
from parsers.files.body import Body, Place
from parsers.files.json_values import Json, decode, dig, integer, joined_strings, number, obj, string, text_of
from parsers.formats.calls import new_call, record_output
from parsers.model import Message

CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output", "tool_search_output")

_CONTEXT_OPENINGS = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<recommended_plugins>",
)
_LOCAL_SHELL_ARGUMENTS = {"command": "command", "timeout_ms": "timeout_ms", "working_directory": "workdir"}
"""Each with the name that Codex's other shells give it."""
_INJECTED_OPENINGS = ("<subagent_notification>", "<turn_aborted>", "<skill>", "<user_shell_command>")


def call_in(item: Json, spare_id: str) -> DraftCall:
    """`spare_id` is for a call that has none of its own."""
    kind = item["type"]
    call_id = string(item.get("call_id")) or string(item.get("id")) or spare_id
    action = obj(item.get("action"))
    if kind == "web_search_call":
        terms = {name: action[name] for name in ("query", "queries", "url") if name in action}
        call = new_call(call_id, kind, {"action_type": action.get("type", ""), **terms})
        call.done, call.is_error = True, item.get("status") == "failed"
        return call
    if kind == "local_shell_call":
        arguments = {_LOCAL_SHELL_ARGUMENTS[name]: action[name] for name in _LOCAL_SHELL_ARGUMENTS if action.get(name)}
        return new_call(call_id, "local_shell", arguments)
    return new_call(call_id, string(item.get("name")) or kind, item.get("arguments", item.get("input")))


def finish(call: DraftCall, output: Any, place: Place) -> None:
    call.done = True
    wrapper = _wrapper(output)
    if not wrapper:
        if isinstance(output, dict):
            call.is_error = output.get("success") is False
            output, place = output.get("content"), place.into("content")
        record_output(call, Body.of(text_of(output), place))
        return
    # Codex has already cut this text short, so it costs little to keep whole.
    record_output(call, Body.of(wrapper["output"]))
    call.exit_code = integer(dig(wrapper, "metadata", "exit_code"))
    seconds = number(dig(wrapper, "metadata", "duration_seconds"))
    if seconds is not None and seconds >= 0:
        call.own_seconds = seconds


def _wrapper(output: Any) -> Json:
    """Some tools give their text inside a JSON string, beside its exit code and duration."""
    if not string(output).startswith("{") or '"metadata"' not in output[-200:] + output[:20]:
        return {}
    try:
        wrapper = obj(decode(output.encode())[0])
    except ValueError:
        return {}
    if isinstance(wrapper.get("output"), str) and isinstance(wrapper.get("metadata"), dict):
        return wrapper
    return {}


def reasoning_in(item: Json) -> str:
    """The whole text where the provider gives it, or else its summary."""
    summary = item.get("summary")
    if not isinstance(summary, list):
        summary = []
    return text_of(item.get("content")) or text_of(summary) or joined_strings("\n", summary)


def message_to_model(item: Json, at: float | None) -> Message:
    """Codex sends its own context and notices in the user's name."""
    text = text_of(item.get("content"))
    opening = text[:100].lstrip()
    if item.get("role", "user") != "user" or opening.startswith(_CONTEXT_OPENINGS):
        return Message("system", text, at)
    if opening.startswith(_INJECTED_OPENINGS):
        return Message("injected", text, at)
    return Message("prompt", text, at)
