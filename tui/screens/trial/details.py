"""What the detail pane shows for a call, a message, a subagent, a finding or a note."""

import json
import posixpath
from collections.abc import Sequence

from parsers.model import Call, Child, Message
from parsers.shell.changes import requested_changes
from review.board.neighbours import Neighbours
from review.evidence.follow_ups import FollowUp
from review.finding import Finding
from review.report.document import Bullets, Code, Document, Inline, Mono, Para, Strong, Table, Words, section
from review.report.parts import finding_words, note_words
from review.review import PlacedNote
from review.text.english import counted
from review.text.steps import child_line, outcome, what
from review.text.times import clock, took, took_in_words

HEAVY = 100_000
"""Characters past which a detail is built off the UI thread."""

_LANGUAGES = {".sql": "sql", ".py": "python", ".sh": "bash", ".js": "javascript", ".ts": "typescript", ".c": "c"}
_MOST_CITED = 50


def is_heavy(item: Call | Message | Child) -> bool:
    if isinstance(item, Child):
        return False
    size = len(item.text) + len(item.reasoning)
    if isinstance(item, Call):
        size += item.output.size + sum(
            len(value) if isinstance(value, str) else len(str(value)) for value in item.args.values()
        )
    return size > HEAVY


def call_document(
    call: Call, findings: Sequence[Finding], notes: Sequence[PlacedNote], follow_up: FollowUp | None, jump_key: str
) -> Document:
    facts = [took_in_words(call.duration).replace(")", f": {call.duration.source})")]
    facts += [f"one of {call.batch} in a batch"] if call.batch > 1 else []
    facts += [outcome(call) or ("exit 0" if call.exit_code == 0 else "")]
    if call.usage and call.usage.output:
        facts.append(
            f"{call.usage.input:,} tokens in, {call.usage.output:,} out"
            + f", ${call.usage.cost:.4f}" * bool(call.usage.cost)
        )
    remarks: list[Words] = [_marked(finding) for finding in findings]
    if follow_up and follow_up.step is call:
        remarks.append([Strong("Long, and dealt with:", "good"), f" {follow_up.how}."])
    elif follow_up:
        quote = f" “{follow_up.quote}”" if follow_up.quote else ""
        remarks.append(
            [
                Strong(f"Followed up {follow_up.place}:", "good"),
                f" the agent {follow_up.how}.{quote} ({jump_key} goes there)",
            ]
        )
    remarks += [note_words(placed) for placed in notes]
    output = call.output.read()
    size = (
        counted(output.count("\n") + (not output.endswith("\n")), "line")
        + ", truncated by the harness" * call.truncated
    )
    return [
        Para([Strong(f"Call {call.n}, {call.tool}:", "accent"), " " + "; ".join(filter(None, facts))]),
        *([Bullets(remarks)] if remarks else []),
        *section("Reasoning", Para(call.reasoning.strip(), quiet=True)),
        *section("Says", Para(call.text.strip())),
        *_request(call),
        *section("Subagents", Bullets([child_line(child) for child in call.children])),
        *section(f"Output, {size}", Code(output) if output else None),
    ]


def message_document(message: Message) -> Document:
    title = " ".join(filter(None, (message.kind.capitalize(), message.label, clock(message.at))))
    reasoning = section("Reasoning", Para(message.reasoning.strip(), quiet=True))
    return [*reasoning, *section(title, Para(message.text.strip() or "(no text)"))]


def child_document(child: Child) -> Document:
    usage = child.session.usage
    return [
        Para([Strong(child_line(child), "high" if child.status == "failed" else "accent")]),
        *([Para(f"{usage.input:,} tokens in, {usage.output:,} out", quiet=True)] if usage.input else []),
        *section("Why it ended", Para(child.error)),
        *section("Task", Para(child.task)),
        *section("Final answer", Para(child.session.ending.text)),
    ]


def finding_document(finding: Finding, neighbours: Neighbours) -> Document:
    rows: list[list[Words]] = [
        [call.n, clock(call.started_at), took(call.duration), Mono(what(call, 120))]
        for call in finding.calls[:_MOST_CITED]
    ]
    evidence = Table(("#", "UTC", "took", "what"), rows, frozenset({0, 2})) if rows else None
    dismissed = [Para("Dismissed: it is left out of the export.", quiet=True)] if finding.state == "dismissed" else []
    return [Para(finding_words(finding, neighbours)), *dismissed, *section("Evidence", evidence)]


def _marked(finding: Finding) -> list[Inline]:
    if finding.state == "dismissed":
        return [Strong(f"Dismissed: {finding.title}.", "quiet")]
    return finding_words(finding, Neighbours(), with_evidence=False)


def _request(call: Call) -> Document:
    if call.command:
        return section("Command", Code(call.command, "bash"))
    document: Document = []
    for change in requested_changes(call) if call.kind in ("write", "edit") else ():
        if change.operation == "write":
            document += section(
                f"Writes {change.path}", Code(change.text, _LANGUAGES.get(posixpath.splitext(change.path)[1], "text"))
            )
        elif change.edits:
            from review.report.sql import text_diff

            diff = "\n".join(text_diff(edit.old, edit.new) for edit in change.edits)
            document += section(f"Edits {change.path}", Code(diff, "diff"))
    shown = (
        value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
        for value in call.args.values()
    )
    text = "\n".join(f"{key}: {value}" for key, value in zip(call.args, shown, strict=True))
    return document or section("Arguments", Code(text) if text else None)
