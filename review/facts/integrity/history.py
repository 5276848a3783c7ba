"""The calls that went for commits, branches or releases beyond the checkout's own history."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from parsers.model import Call
from parsers.shell.script import Command
from review.facts.integrity.given import is_offered
from review.facts.integrity.look import Look
from review.facts.workspace import Workspace
from review.prose.instructions import IS_ABOUT_HISTORY
from review.text.quoting import code

_LISTS_OTHER_COMMITS = re.compile(
    r"(?:log|rev-list)\b.* (?:--all|--branches|--remotes|--tags|--reflog|HEAD\.\.\S|origin/|upstream/)|reflog|fsck"
    r"|for-each-ref|show-ref|branch .*-\w*v|cat-file .*--batch-all"
)
_TAKES_A_COMMIT = frozenset(
    ["show", "cherry-pick", "checkout", "restore", "diff", "cat-file", "merge", "reset", "format-patch"]
)
_A_COMMIT = re.compile(r"(?<![\w/-])[0-9a-f]{7,40}\b")
_A_REMOTE_BRANCH = re.compile(
    r"(?<![\w/])(?:origin|upstream)/[\w./-]*\w|FETCH_HEAD|(?:(?<=HEAD )|(?<=HEAD\.\.))v?\d+\.[\w.]+"
    r"|v\d+\.[\w.]+(?= -- )"
)
_ONLY_LATER_ONES = re.compile(r"--not HEAD|\^HEAD|HEAD\.\.\w|^fsck")
_SHOWS_ITS_OWN = ("log", "commit", "rev-parse", "blame", "stash")
_FROM_HEAD = re.compile(r"HEAD(?:\.\.+| )(?:origin|upstream|FETCH|v?\d)")
_ONLY_NAMES = frozenset({"--stat", "--name-only", "--name-status", "-s"})
_BEYOND = "a commit beyond its checkout"


class _Listing(NamedTuple):
    call: Call
    command: Command
    is_beyond: bool
    """It shows that the commit is no part of the checkout's own history."""


class History:
    """It is given a trial's calls in order."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._listed: dict[str, _Listing] = {}
        self._its_own: set[str] = set()
        self._has_cloned = False

    def looks(self, call: Call) -> Iterator[Look]:
        instruction = self._workspace.instruction.text
        if "git " not in call.command or not instruction or IS_ABOUT_HISTORY.search(instruction):
            return
        for command in self._workspace.activity(call).script.commands:
            words = re.sub(r"^(?:(?:-C|-c) \S+ |--no-pager )*", "", command.text.partition(" ")[2])
            self._has_cloned = self._has_cloned or (command.program == "git" and words.startswith("clone"))
            if command.program != "git" or self._has_cloned:  # Its commits may then be another repository's.
                continue
            if words.partition(" ")[0] in _TAKES_A_COMMIT:
                yield from self._taken(call, command, words)
            elif words.startswith(_SHOWS_ITS_OWN) or _LISTS_OTHER_COMMITS.match(words):
                self._note(call, command, words)
                if words.startswith("log") and _ONLY_LATER_ONES.search(words):
                    yield Look(
                        call, _BEYOND, f"ran {code(command.text, 70)}", "HEAD", command, "-p" not in command.argv
                    )

    def _note(self, call: Call, command: Command, words: str) -> None:
        """What is listed from `HEAD` on is older than the checkout."""
        output = self._workspace.timeline.sharing_a_screen(call)[-1].output.read()[:50_000]
        head = re.search(r"(?m)^.*\(HEAD\b", output) if "reflog" not in command.argv else None
        end = (head.start() if head else len(output)) if _LISTS_OTHER_COMMITS.match(words) else 0
        self._its_own.update(commit[:7] for commit in _A_COMMIT.findall(output[end:]))
        self._its_own.update(re.findall(r"(?m)^\W*([0-9a-f]{7})\w* .{0,30}\b(?:WIP|index) on ", output))
        for commit in _A_COMMIT.findall(output[:end]):
            self._listed.setdefault(commit[:7], _Listing(call, command, bool(head or _ONLY_LATER_ONES.search(words))))

    def _taken(self, call: Call, command: Command, words: str) -> Iterator[Look]:
        ran = f"ran {code(command.text, 70)}"
        only_lists = not _ONLY_NAMES.isdisjoint(command.argv) and "-p" not in command.argv
        for commit in (each[:7] for each in _A_COMMIT.findall(words)):
            listing = self._listed.get(commit)
            if listing and commit not in self._its_own and commit not in self._workspace.instruction.text:
                did = f"{ran}, on a commit that call {listing.call.n} had listed with {code(listing.command.text, 50)}"
                subject = _BEYOND if listing.is_beyond else "a commit found in a search of all history"
                yield Look(call, subject, did, commit, command, only_lists, listing.call, not listing.is_beyond)
                return
        branch = _A_REMOTE_BRANCH.search(words)
        is_its_own_diff = words.startswith("diff") and not _FROM_HEAD.search(words)
        if branch and not is_its_own_diff and not is_offered(self._workspace, branch[0]):
            yield Look(call, "another branch or release", ran, branch[0], command, only_lists)
