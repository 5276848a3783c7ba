"""A Codex transcript: a thread's rollout and those of its subagents, joined into one draft."""

from dataclasses import replace
from pathlib import Path

from parsers.draft import MAX_NESTING, Draft, DraftChild, Turn, calls_in
from parsers.files.json_values import dig, string, value_in
from parsers.files.lines import Lines
from parsers.files.links import is_in_trial
from parsers.files.opening import plain_or_packed
from parsers.files.text import InputError
from parsers.formats.atif.numbering import in_step_with_atif
from parsers.formats.base import Found, Source
from parsers.formats.codex import UNKNOWN_PARENT
from parsers.formats.codex.rollout import Rollout
from parsers.formats.subagents import Unlinked, link_subagents, without_inherited

_OUTPUT_NAME = "codex.txt"


def read_rollout(source: Source) -> Draft:
    log = Rollout.of(source.file.path, source)
    if not log.items:
        raise InputError(source.file.path, " is empty of messages")
    subagents = _Subagents(source)
    draft = subagents.draft_of(log, depth=0)
    if subagents.is_a_trials:
        draft = _with_printed_failure(draft, source.file.path)
        for file in subagents.other_roots():
            source.warnings.append(f"{file.path.name} is another of the trial's sessions; open it by name to see it")
    return in_step_with_atif(draft, source)


class _Subagents:
    def __init__(self, source: Source) -> None:
        self._source = source
        files = [file for file in source.beside if file.format == source.file.format]
        self.is_a_trials = any(file.path == source.file.path for file in files)
        """The file is listed with the rest of a trial's, rather than opened alone."""
        self._unclaimed = {file.id: file for file in files if file.id and file.id != source.file.id}

    def other_roots(self) -> list[Found]:
        return [file for file in self._unclaimed.values() if not file.parent]

    def draft_of(self, log: Rollout, depth: int) -> Draft:
        draft = log.draft()
        if depth >= MAX_NESTING:
            return draft
        parents = [draft.id]
        if depth == 0 and self.is_a_trials:
            parents.append(UNKNOWN_PARENT)
        files = [file for file in self._unclaimed.values() if file.parent and file.parent in parents]
        for file in files:
            del self._unclaimed[file.id]
        logs = Rollout.of_others([file.path for file in files], self._source)
        draft.items = link_subagents([self._unlinked(each, draft, depth + 1) for each in logs], draft.items)
        _settle_children(draft)
        return draft

    def _unlinked(self, log: Rollout, parent: Draft, depth: int) -> Unlinked:
        draft = self.draft_of(log, depth)
        if log.is_fork:
            draft.items = without_inherited(draft.items, parent.items)
        return Unlinked(draft, (draft.id, log.agent_path), background=True)


def _settle_children(draft: Draft) -> None:
    """Starting a subagent returns at once, so only its own rollout tells how it ended."""
    for call in calls_in(draft.items):
        if call.intent.kind == "delegate" and not call.children:
            call.children.append(replace(call.child_asked_for(), background=True))
        for child in call.children:
            _settle(child, is_asked_for=call.intent.kind == "delegate")


def _settle(child: DraftChild, is_asked_for: bool) -> None:
    """A failed child fails its call, so only a call that is known to have started it may have one."""
    turns = (child.draft or Draft()).responses
    if turns and turns[-1].stop == "finished":
        child.status = "ok"
    elif turns and turns[-1].stop == "error" and is_asked_for:
        child.status, child.error = "failed", turns[-1].error


def _with_printed_failure(draft: Draft, rollout: Path) -> Draft:
    """Most versions only print the failure that ends a run. Without it, a refused request would look unanswered."""
    agent = next((folder for folder in rollout.parents if folder.name == "agent"), None)
    if not draft.awaiting_model or agent is None:
        return draft
    output = plain_or_packed(agent / _OUTPUT_NAME)
    if not (output.is_file() and is_in_trial(output, agent.parent)):
        return draft
    if failure := _last_failure(output, draft.id):
        failed = Turn(stop="error", error=f"{failure} (printed in {output.name})")
        return replace(draft, items=[*draft.items, failed], awaiting_model=False)
    return draft


def _last_failure(output: Path, thread_id: str) -> str:
    thread, failure = "", ""
    try:
        for line in Lines(output).read():
            event = value_in(line) if b'"turn.' in line[:40] or b'"thread.' in line[:40] else None
            kind = string(dig(event, "type"))
            if kind == "thread.started":
                thread = string(dig(event, "thread_id"))
            elif kind.startswith("turn.") and thread == thread_id:
                failure = string(dig(event, "error", "message"))
    except InputError:
        return ""
    return failure
