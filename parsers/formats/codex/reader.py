"""A Codex transcript: a thread's rollout and those of its subagents, joined into one draft."""

from dataclasses import replace

from parsers.draft import MAX_NESTING, Draft, DraftChild, calls_in
from parsers.files.text import InputError
from parsers.formats.adoption import Orphan, adopt, without_inherited
from parsers.formats.base import Found, Source
from parsers.formats.codex import UNKNOWN_PARENT
from parsers.formats.codex.printed import with_printed_failure
from parsers.formats.codex.rollout import Rollout
from parsers.formats.native.converted import in_step_with_atif


def read_rollout(source: Source) -> Draft:
    log = Rollout.of(source.file.path, source)
    if not log.items:
        raise InputError(source.file.path, " is empty of messages")
    family = _Family(source)
    draft = family.draft_of(log, depth=0)
    if family.is_a_trials:
        draft = with_printed_failure(draft, source.file.path)
        for file in family.other_roots():
            source.warnings.append(f"{file.path.name} is another of the trial's sessions; open it by name to see it")
    return in_step_with_atif(draft, source)


class _Family:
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
        draft.items = adopt([self._orphan(each, draft, depth + 1) for each in logs], draft.items)
        _settle_children(draft)
        return draft

    def _orphan(self, log: Rollout, parent: Draft, depth: int) -> Orphan:
        draft = self.draft_of(log, depth)
        if log.is_fork:
            draft.items = without_inherited(draft.items, parent.items)
        return Orphan(draft, (draft.id, log.agent_path), background=True)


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
