"""What Claude Code records about a result, besides the text that the model saw."""

from parsers.draft import DraftCall, DraftChild
from parsers.files.json_values import Json, integer, millis, string


def record_details(call: DraftCall, details: Json, child: DraftChild | None) -> None:
    call.truncated = call.truncated or details.get("truncated") is True or "persistedOutputPath" in details
    # A poll's details have the exit code of the command that it asks after, which is not its own.
    if "stdout" in details and "shellId" not in details:
        call.exit_code = integer(details.get("exitCode"))
    if child:
        _record_child(child, call, details)


def _record_child(child: DraftChild, call: DraftCall, details: Json) -> None:
    child.run_id = string(details.get("agentId"))
    child.background = details.get("isAsync") is True or details.get("status") == "async_launched"
    if call.is_error:
        child.status, child.error = "failed", call.output.start
    elif not child.background:
        child.status, child.seconds = "ok", millis(details.get("totalDurationMs"))
