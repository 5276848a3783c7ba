"""What pi's subagent tools report about the children that they ran."""

import re

from parsers.draft import DraftCall, DraftChild
from parsers.files.json_values import Json, dig, integer, millis, number, obj, objects, string
from parsers.formats.tools import first_string
from parsers.model import ChildStatus, Usage

_STATUSES: dict[str, ChildStatus] = {
    **dict.fromkeys(("completed", "complete", "steered"), "ok"),
    **dict.fromkeys(("failed", "error", "aborted", "stopped", "timeout", "killed"), "failed"),
}
_NOTICE = re.compile(r"Background task (\w+): \*\*(.*?)\*\*")
_SESSION_FILE = re.compile(r"^Session file: (.+)$", re.M)


def asked_for(args: Json) -> DraftChild:
    """The child that a call's arguments describe."""
    return DraftChild(
        role=first_string(args, "agent", "subagent_type", "agent_type"),
        task=first_string(args, "task", "prompt", "message", "description"),
    )


def reported_children(call: DraftCall, details: Json) -> list[DraftChild]:
    child = asked_for(call.args)
    if results := objects(details.get("results")):
        traced = {
            string(entry.get("runId")): millis(entry.get("durationMs"))
            for entry in objects(dig(details, "workflow", "trace"))
        }
        children = [child_from(result, child) for result in results]
        for each in children:
            each.seconds = each.seconds or traced.get(each.run_id)
        return children
    if details.get("asyncId") or details.get("status") == "background":
        child.background, child.run_id = True, string(details.get("asyncId"))
    elif details.get("sessionFile") or details.get("agentId"):
        child.status = _STATUSES.get(string(details.get("status")), "unknown")
        child.session_file = string(details.get("sessionFile"))
        child.seconds = millis(details.get("durationMs"))
        child.usage = _usage(obj(details.get("tokenUsage")))
        if child.status == "failed":
            child.error = string(details.get("error")) or call.output.start.partition("\n")[0]
    elif call.is_error and re.search(r"Output artifact:|\(failed\)|\(exit \d+\)", call.output.edges):
        # pi-subagents 0.88 drops the details of a failed child. Other errors are calls that started none.
        child.status = "failed"
        lines = call.output.start.partition("\n\n")[0].splitlines()
        child.error = "\n".join(line for line in lines if not line.startswith("Run fan-out"))
    else:
        return []
    return [child]


def child_from(result: Json, asked: DraftChild) -> DraftChild:
    code, task = integer(result.get("exitCode")), string(result.get("task"))
    return DraftChild(
        role=string(result.get("agent")) or asked.role,
        task=asked.task if task in ("", "[prompt redacted]") else task,
        status="unknown" if code is None else "failed" if code else "ok",
        exit_code=code,
        error=string(result.get("error")),
        seconds=millis(dig(result, "progressSummary", "durationMs")),
        run_id=string(result.get("runId")),
        session_file=string(result.get("sessionFile")),
        summaries=tuple(first_string(line, "expandedText", "text") for line in objects(result.get("toolCalls"))),
        answer=string(result.get("finalOutput")),
        usage=_usage(obj(result.get("usage"))),
    )


def finished_in_background(text: str, details: Json) -> list[DraftChild]:
    """The children that a `subagent-notify` message says have ended."""
    runs = objects(details.get("runs"))
    if not runs and (notice := _NOTICE.search(text[:400])):
        file = _SESSION_FILE.search(text)
        runs = [{"status": notice[1], "agent": notice[2], "sessionValue": file[1] if file else ""}]
    children = []
    for run in runs:
        status = _STATUSES.get(string(run.get("status")), "unknown")
        child = DraftChild(role=string(run.get("agent")), status=status, background=True)
        child.error = text.partition("\n\n")[2].partition("\n\n")[0] if status == "failed" else ""
        child.seconds, child.run_id = millis(run.get("durationMs")), string(run.get("runId"))
        child.session_file = string(run.get("sessionValue"))
        children.append(child)
    return children


def _usage(usage: Json) -> Usage:
    return Usage(integer(usage.get("input")) or 0, integer(usage.get("output")) or 0, number(usage.get("cost")) or 0.0)
