"""What some of Harbor's converters do to a response: split it, give it words of their own, or drop its last call."""

import re

from parsers.draft import Item, calls_in
from parsers.files.json_values import Json, dig, integer, joined_strings, objects, string, text_of
from parsers.formats import wordings

_COUNT_WHOLE_RESPONSES = ("codex", "opencode", "opencode-v2")
"""A response of these agents has token counts only once it has ended."""
_SAVE_WHOLE_STEPS = (*_COUNT_WHOLE_RESPONSES, "cursor-cli", "gemini-cli", "mini-swe-agent", "swe-agent")
_SAY_ONLY_THE_ANSWER = ("junie",)
_TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,3}|\n+|\S")
_TOKENS_FOR_A_PIECE = 1.2
_SPARE_TOKENS = 12

Numbered = tuple[int, Json]


def joined_responses(document: Json, steps: list[Numbered]) -> list[Numbered]:
    """A step for each response, with only the model's own words."""
    # Early conversions of Claude Code have a step for each block of a response, each with the response's usage.
    has_blocks = dig(document, "agent", "name") == "claude-code"
    joined: list[Numbered] = []
    for index, step in steps:
        is_wordless = _has_a_placeholder(step) or (has_blocks and _is_one_call(step))
        if is_wordless:
            step = {**step, "message": ""}
        if joined and has_blocks and _is_one_response(joined[-1][1], step):
            joined[-1] = joined[-1][0], _joined(joined[-1][1], step)
        elif joined and is_wordless and not has_blocks and _continues(joined[-1][1], step):
            joined[-1] = index, {**step, **_joined(joined[-1][1], step)}
        else:
            joined.append((index, step))
    return _with_answer_last(joined) if dig(document, "agent", "name") in _SAY_ONLY_THE_ANSWER else joined


def _with_answer_last(steps: list[Numbered]) -> list[Numbered]:
    """The answer is filed with whichever response was the latest, among its calls and before the final patch."""
    for place, (index, step) in reversed(list(enumerate(steps))):
        text = text_of(step.get("message"))
        if step.get("source") == "agent" and text and not wordings.ONLY_USAGE.search(text):
            if not any(later.get("tool_calls") for _, later in steps[place:]):
                break
            emptied = {**step, "message": ""}
            answer = {"source": "agent", "message": text, "timestamp": steps[-1][1].get("timestamp")}
            return [*steps[:place], (index, emptied), *steps[place + 1 :], (index, answer)]
    return steps


def _has_a_placeholder(step: Json) -> bool:
    message = step.get("message")
    if step.get("source") != "agent" or not isinstance(message, str):
        return False
    if found := wordings.PLACEHOLDER.search(message):
        return (found["tool"] or found["asked"]) in (None, "tools", dig(step, "tool_calls", 0, "function_name")) and (
            bool(step.get("tool_calls")) or not found["asked"]
        )
    return bool(step.get("tool_calls") and wordings.ONLY_USAGE.search(message))


def _continues(earlier: Json, step: Json) -> bool:
    """Whether a step of calls belongs to the words before it."""
    if earlier.get("source") != "agent" or earlier.get("tool_calls") or earlier.get("observation"):
        return False
    if wordings.ERROR_AS_REPLY.search(text_of(earlier.get("message"))):
        return False
    return bool(step.get("tool_calls")) and not (earlier.get("metrics") and step.get("metrics"))


def _is_one_call(step: Json) -> bool:
    """Its message is the converter's own, and not the model's."""
    name, call_id = (string(dig(step, "tool_calls", 0, key)) for key in ("function_name", "tool_call_id"))
    return step.get("message") == f"Executed {name} {call_id}"


def _is_one_response(earlier: Json, step: Json) -> bool:
    """Each request reads more than the last, and so has other counts. Later conversions count their requests."""
    if "llm_call_count" in step or not dig(step, "metrics", "prompt_tokens"):
        return False
    if earlier.get("tool_calls") and step.get("message"):
        return False
    return step.get("source") == earlier.get("source") == "agent" and step["metrics"] == earlier.get("metrics")


def _joined(earlier: Json, step: Json) -> Json:
    results = objects(dig(earlier, "observation", "results")) + objects(dig(step, "observation", "results"))
    return {
        **earlier,
        "message": joined_strings("\n\n", [text_of(earlier.get("message")), text_of(step.get("message"))]),
        "reasoning_content": joined_strings("\n\n", [earlier.get("reasoning_content"), step.get("reasoning_content")]),
        "tool_calls": objects(earlier.get("tool_calls")) + objects(step.get("tool_calls")),
        "observation": {"results": results},
    }


def drops_running_call(agent: str, items: list[Item]) -> bool:
    return agent in _SAVE_WHOLE_STEPS or any(call.intent.typed for call in calls_in(items))


def omits_its_calls(document: Json) -> bool:
    """With no session file, OpenClaw's converter gives a whole run as one unstamped response, with all its tokens."""
    responses = [step for step in objects(document.get("steps")) if step.get("source") == "agent"]
    if dig(document, "agent", "name") != "openclaw" or len(responses) != 1 or responses[0].get("timestamp"):
        return False
    (only,) = responses
    shown = len(_TOKEN.findall(text_of(only.get("message")) + string(only.get("reasoning_content"))))
    return (integer(dig(only, "metrics", "completion_tokens")) or 0) > shown * _TOKENS_FOR_A_PIECE + _SPARE_TOKENS


def lost_its_call(document: Json, steps: list[Json]) -> bool:
    """Whether the last response only looks like a final answer, because the rest of it was dropped at a kill."""
    responses = [step for step in steps if step.get("source") == "agent"]
    if not responses or responses[-1].get("tool_calls"):
        return False
    last, agent = responses[-1], dig(document, "agent", "name")
    if agent == "cursor-cli":
        return _is_cursors_remark(last, document)
    if agent not in _COUNT_WHOLE_RESPONSES:
        return False
    if not last.get("metrics"):
        return any(step.get("metrics") for step in responses)
    return _wrote_more_than_it_shows(last, responses)


def _is_cursors_remark(step: Json, document: Json) -> bool:
    """A run that ends reports its duration, and its final answer has no stamp."""
    if dig(document, "final_metrics", "extra", "duration_ms") is not None:
        return False
    return bool(step.get("timestamp")) or not step.get("message")


def _wrote_more_than_it_shows(step: Json, responses: list[Json]) -> bool:
    """Some versions of Codex count a response before its call has run, and then the count includes that call."""
    if not any(map(_reasoning_tokens, responses)):  # Unreported reasoning would explain any count.
        return False
    written = (integer(dig(step, "metrics", "completion_tokens")) or 0) - _reasoning_tokens(step)
    pieces = len(_TOKEN.findall(text_of(step.get("message"))))
    return written > pieces * _TOKENS_FOR_A_PIECE + _SPARE_TOKENS


def _reasoning_tokens(step: Json) -> int:
    return integer(dig(step, "metrics", "extra", "reasoning_output_tokens")) or 0
