"""What pi's subagent tools report about the children that they ran."""

from parsers.draft import DraftCall, DraftChild
from parsers.files.json_values import Json, dig, first_string, integer, millis, number, obj, objects, string
from parsers.formats import wordings
from parsers.model import ChildStatus, Usage

_STATUSES: dict[str, ChildStatus] = {
    **dict.fromkeys(("completed", "complete", "steered"), "ok"),
    **dict.fromkeys(("failed", "error", "aborted", "stopped", "timeout", "killed"), "failed"),
}


def reported_children(call: DraftCall, details: Json) -> list[DraftChild]:
    """The children in a delegating call's result. Each subagent extension has its own shape of `details`."""
    if objects(details.get("results")):
        return _listed_children(call, details)
    if details.get("asyncId") or details.get("status") == "background":
        child = call.child_asked_for()
        child.background, child.run_id = True, string(details.get("asyncId"))
        return [child]
    if details.get("sessionFile") or details.get("agentId"):
        return [_single_child(call, details)]
    # pi-subagents 0.88 drops the details of a failed child. Other errors are calls that started none.
    if call.is_error and wordings.CHILD_FAILED.search(call.output.edges):
        return [_failed_child(call)]
    return []


def child_from(result: Json, call: DraftCall) -> DraftChild:
    """The child that one entry of a call's `results` describes."""
    code, task = integer(result.get("exitCode")), string(result.get("task"))
    return DraftChild(
        role=string(result.get("agent")) or call.intent.role,
        task=call.intent.task if task in ("", "[prompt redacted]") else task,
        status=_status_by_exit_code(code),
        exit_code=code,
        error=string(result.get("error")),
        seconds=millis(dig(result, "progressSummary", "durationMs")),
        run_id=string(result.get("runId")),
        session_file=string(result.get("sessionFile")),
        summaries=tuple(first_string(line, ("expandedText", "text")) for line in objects(result.get("toolCalls"))),
        answer=string(result.get("finalOutput")),
        usage=_usage(obj(result.get("usage"))),
    )


def finished_in_background(text: str, details: Json) -> list[DraftChild]:
    """The children that a `subagent-notify` message says have ended."""
    children = []
    for run in objects(details.get("runs")) or _runs_in_words(text):
        child = DraftChild(
            role=string(run.get("agent")),
            status=_status_in(run),
            seconds=millis(run.get("durationMs")),
            background=True,
            run_id=string(run.get("runId")),
            session_file=string(run.get("sessionValue")),
        )
        if child.status == "failed":
            after_heading = text.partition("\n\n")[2]
            child.error = after_heading.partition("\n\n")[0]
        children.append(child)
    return children


def _runs_in_words(text: str) -> list[Json]:
    notice = wordings.BACKGROUND_TASK.search(text[:400])
    if not notice:
        return []
    run = {"status": notice[1], "agent": notice[2]}
    if file := wordings.CHILD_SESSION_FILE.search(text):
        run["sessionValue"] = file[1]
    return [run]


def _listed_children(call: DraftCall, details: Json) -> list[DraftChild]:
    trace = objects(dig(details, "workflow", "trace"))
    traced_seconds = {string(entry.get("runId")): millis(entry.get("durationMs")) for entry in trace}
    children = [child_from(result, call) for result in objects(details.get("results"))]
    for child in children:
        child.seconds = child.seconds or traced_seconds.get(child.run_id)
    return children


def _single_child(call: DraftCall, details: Json) -> DraftChild:
    child = call.child_asked_for()
    child.status = _status_in(details)
    child.session_file = string(details.get("sessionFile"))
    child.seconds = millis(details.get("durationMs"))
    child.usage = _usage(obj(details.get("tokenUsage")))
    if child.status == "failed":
        child.error = string(details.get("error")) or call.output.start.partition("\n")[0]
    return child


def _failed_child(call: DraftCall) -> DraftChild:
    first_paragraph = call.output.start.partition("\n\n")[0]
    child = call.child_asked_for()
    child.status = "failed"
    child.error = "\n".join(line for line in first_paragraph.splitlines() if not line.startswith("Run fan-out"))
    return child


def _status_in(report: Json) -> ChildStatus:
    return _STATUSES.get(string(report.get("status")), "unknown")


def _status_by_exit_code(code: int | None) -> ChildStatus:
    if code is None:
        return "unknown"
    return "failed" if code else "ok"


def _usage(usage: Json) -> Usage:
    return Usage(integer(usage.get("input")) or 0, integer(usage.get("output")) or 0, number(usage.get("cost")) or 0.0)
