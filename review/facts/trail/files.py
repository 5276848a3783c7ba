"""Leads through the agent's files: who wrote one, what code made it, and what removed it."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from parsers.model import Call
from parsers.shell.changes import edits_by_pattern
from parsers.shell.programs import files_named
from review.facts.checks import is_code
from review.facts.failure_words import role_words
from review.facts.failures import Failure
from review.facts.links import Link, link_to
from review.facts.replay import READ_BACK, File, Version
from review.facts.trail.deeds import change_words, only_rewords, only_tries
from review.facts.trail.lead import EXPLAINS, MADE_THE_FILE, NEARBY, Lead
from review.facts.trail.terms import GOT, Term
from review.facts.workspace import Workspace
from review.text.quoting import code

_WEIGHTS = {
    **dict.fromkeys(("wrote-line", "deleted", "elsewhere", "too-late", "changed-database"), EXPLAINS),
    "named": NEARBY / 2,
}
_MOST_VERSIONS = 50
_AN_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import|use|mod|source|#include|.{0,60}= require\()\W.{0,200}")


def of_a_link(link: Link, workspace: Workspace, weight: float = MADE_THE_FILE) -> Iterator[Lead]:
    """The call itself, and those that the file's text came from."""
    if link.call is None or not (role := role_words(link)):
        return
    versions = _changes_to(workspace.history(link.path))
    is_a_write = link.relation in ("wrote", "may-have-written", "started", "wrote-line")
    weight -= 0 if link.is_named else 0.4
    found = _last_script(versions, link.path, workspace) if is_a_write and link.relation != "wrote-line" else None
    if found:
        script, run = found
        ran = f"which call {run.n} ran to write {code(posixpath.basename(link.path))}"
        is_the_last = run is versions[-1].call
        yield from of_a_script(script, run, ran, weight + (0.5 if is_the_last else -0.5), workspace)
        weight -= 1 if is_the_last else 0  # The run says less than the code.
    if not is_a_write or link.relation == "wrote-line" or (versions and versions[-1].call is link.call):
        yield Lead(link.call, role, _WEIGHTS.get(link.relation, weight), link.other_path or link.path)
    if is_a_write:
        yield from _last_of(versions, link.path, weight)
        yield from _of_its_modules(link.path, weight - 1.1, workspace) if is_code(link.path) else ()
        yield from _of_its_sources(versions[-1], link.path, weight - 0.8, workspace) if versions else ()


def _of_its_sources(version: Version, path: str, weight: float, workspace: Workspace) -> Iterator[Lead]:
    """The last change to each of the agent's other files that the command which wrote it was given."""
    activity, name = workspace.activity(version.call), posixpath.basename(path)
    for change in [each for each in activity.changes if each.name == name and each.position >= 0][-1:]:
        command = activity.script.commands[change.position]
        for word in [word for each in (command, *command.fed_by) for word in (each.input_file, *each.operands[:5])]:
            source = posixpath.basename(word) if len(word) < 200 else ""
            if source != name and "." in source and not is_code(source):
                changes = _changes_to(workspace.history(word))
                earlier = [each for each in changes if workspace.timeline.is_after(version.call, each.call)]
                role = f"{code(source)}, from which call {version.call.n} made {code(name)}"
                yield from (Lead(each.call, f"changed {role}", weight, source) for each in earlier[-1:])


def _last_script(versions: list[Version], path: str, workspace: Workspace) -> tuple[str, Call] | None:
    """The last script to write the file and the call that ran it, unless a call has written all of it since."""
    for version in reversed(versions[-1:] if is_code(path) else versions):
        if script := _script_behind(version, path, workspace):
            return script, version.call
        if version.is_whole_write:
            break
    return None


def _changes_to(file: File) -> list[Version]:
    versions = (each for each in file.versions[-_MOST_VERSIONS:] if each.call.surely_started)
    return [each for each in versions if each.how != READ_BACK and not only_rewords(each.edits)]


def _last_of(versions: list[Version], path: str, weight: float) -> Iterator[Lead]:
    """The last change that is more than a comment, and the last whole write."""
    yield from (Lead(each.call, _changed(each, path), weight - 0.05, path) for each in versions[-1:])
    if whole := next((each for each in reversed(versions) if each.is_whole_write), None):
        since = versions[versions.index(whole) + 1 :]
        is_still_there = all(each.keeps_lines or edits_by_pattern(each.how) for each in since)
        yield Lead(whole.call, f"wrote {code(path, 80)} in full", weight - (1 if is_still_there else 3), path)


def _changed(version: Version, path: str) -> str:
    return change_words(path, version.how, version.certain)


def _of_its_modules(path: str, weight: float, workspace: Workspace) -> Iterator[Lead]:
    """The agent's other code that a file's lines of imports name."""
    importer = workspace.history(path)
    imported = {word for line in _AN_IMPORT.findall(importer.text or "") for word in re.findall(r"[\w-]+", line)}
    for other, file in reversed(workspace.files.items()) if imported else ():
        stem = posixpath.basename(other).partition(".")[0]
        if is_code(other) and file is not importer and stem in imported:
            role = f"changed {code(other, 80)}, which {code(posixpath.basename(path))} imports"
            yield from (Lead(each.call, role, weight, other) for each in _changes_to(file)[-1:])


def _script_behind(version: Version, path: str, workspace: Workspace) -> str:
    """The name of the agent's script that wrote the file, or whose output was sent to it."""
    activity = workspace.activity(version.call)
    names = [version.how]
    for change in activity.changes:
        if change.name == posixpath.basename(path) and change.position >= 0 and change.operation == "unknown":
            command = activity.script.commands[change.position]
            names += [name for each in (command, *command.fed_by) if not only_tries(each) for name in files_named(each)]
    return next(
        (name for name in names if is_code(name) and name != posixpath.basename(path) and workspace.namesakes(name)), ""
    )


def of_a_script(name: str, run: Call, clause: str, weight: float, workspace: Workspace) -> Iterator[Lead]:
    position = workspace.timeline.position
    files = workspace.namesakes(name).values()
    versions = [each for file in files for each in _changes_to(file) if position[each.call.n] <= position[run.n]]
    versions.sort(key=lambda each: position[each.call.n])
    if not versions or (workspace.is_asked_for(name) and versions[-1:] != _changes_to(workspace.history(name))[-1:]):
        link = link_to(workspace, max(workspace.namesakes(name), key=len))  # The tests have a later version.
        yield from of_a_link(link, workspace, MADE_THE_FILE + 0.2)
        return
    did = f"wrote {code(name)}" if versions[-1].is_whole_write else _changed(versions[-1], name)
    role = f"{did}, {clause}".replace(f"in call {versions[-1].call.n} ", "there ")
    yield Lead(versions[-1].call, role.replace(f"which call {versions[-1].call.n} ran", "and ran it"), weight, name)
    if whole := next((each for each in reversed(versions) if each.is_whole_write), None):
        yield Lead(whole.call, f"wrote {code(name)}", MADE_THE_FILE - 0.7, name)
    edits = (each for each in versions[-2:-1] if versions[-1].is_edit)
    yield from (Lead(each.call, f"changed {code(name)}", MADE_THE_FILE - 0.9, name) for each in edits)
    yield from _of_its_modules(name, MADE_THE_FILE - 0.8, workspace)


def named_by(terms: list[Term], failure: Failure, workspace: Workspace) -> Iterator[Lead]:
    """A file among what the test got is one that it did not want."""
    for term in terms:
        if " " not in term.text and term.text != failure.link.path and workspace.history(term.text).last_change:
            link = link_to(workspace, max(workspace.namesakes(term.text), key=lambda path: path.endswith(term.text)))
            if term.weight == GOT and link.call and not workspace.history(link.path).deleted:
                how = workspace.history(link.path).versions[-1].how
                role = f"ran {code(how)} to write {code(link.path, 80)}" if link.is_by_a_run else role_words(link)
                yield Lead(link.call, role, EXPLAINS, link.path)
            elif is_code(link.path) or "/" in term.text or "." in term.text:
                yield from of_a_link(link, workspace, NEARBY + 1)


def removing(path: str, workspace: Workspace) -> Iterator[Lead]:
    """The last call to remove a folder or a pattern that takes in a missing file, unless that was written since."""
    written = workspace.history(path).last_change
    for activity in reversed(workspace.recent):
        if (call := activity.call) is written:
            return
        for change in activity.changes:
            covers = fnmatchcase(path, change.path) or fnmatchcase(path, f"{change.path}/*")
            if change.operation == "delete" and change.how == "rm" and covers:
                weight = EXPLAINS if written else MADE_THE_FILE
                yield Lead(call, f"ran `rm` on {code(change.path, 80)}", weight, change.path)
                return
