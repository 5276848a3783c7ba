"""Matching the results in an ATIF step's observation to the step's calls."""

from parsers.draft import DraftCall
from parsers.files.body import Body
from parsers.files.json_values import Json, obj, string, text_of
from parsers.formats.calls import flags_failed_children, record_output

_ERROR_FLAGS = ("is_error", "tool_result_is_error")

Pairs = list[tuple[DraftCall, Json]]


def pair_results(calls: list[DraftCall], results: list[Json]) -> Pairs:
    """Each result with its call: by the id that it gives, or else by its place."""
    if len(calls) == len(results) == 1:
        return [(calls[0], results[0])]
    by_id = {call.id: call for call in calls}
    pairs: Pairs = []
    unnamed = []
    for result in results:
        if call := by_id.get(string(result.get("source_call_id"))):
            pairs.append((call, result))
        else:
            unnamed.append(result)
    answered = {call.id for call, _ in pairs}
    unanswered = [call for call in calls if call.id not in answered]
    return pairs + _pair_by_place(unanswered, unnamed)


def _pair_by_place(calls: list[DraftCall], results: list[Json]) -> Pairs:
    if not calls or not results:
        return []
    waiting = [call for call in calls if not call.done] or calls
    if len(results) == len(waiting):
        return list(zip(waiting, results, strict=True))
    # One screen for several calls: they all ended, and it is what the last of them left.
    for call in waiting:
        call.done = True
    screen = "\n".join(text_of(result.get("content")) for result in results)
    return [(waiting[-1], {"content": screen})]


def record_result(call: DraftCall, result: Json) -> None:
    call.done = True
    record_output(call, Body.of(text_of(result.get("content"))))
    if _is_flagged(obj(result.get("extra"))):
        call.is_error = True


def _is_flagged(extra: Json) -> bool:
    """Most converters write a flag, and opencode's writes the error itself."""
    return bool(extra) and (any(extra.get(flag) is True for flag in _ERROR_FLAGS) or bool(string(extra.get("error"))))


def settle_children(call: DraftCall) -> None:
    """Say how the children of a call ended, as far as its result shows."""
    for child in call.children:
        if call.is_error:
            child.status, child.error = "failed", call.output.start
        elif flags_failed_children(call):
            child.status = "ok"
