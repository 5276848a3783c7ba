"""What the calls put in place and left there, and which of that holds the terms of a failure."""

import math
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from parsers.model import Call, Edit
from parsers.shell.changes import Change, edits_by_pattern
from parsers.shell.programs import files_named, only_looks, only_reads_code
from parsers.shell.script import Command
from parsers.shell.words import is_literal, words_in
from parsers.wording import Wording
from review.facts.activity import Activity
from review.facts.checks import is_code
from review.facts.comparisons import runs_tests
from review.facts.trail.lead import GAVE_THE_VALUE, LAST_RESORT, NEARBY, Lead
from review.facts.trail.terms import GOT, NAME, WORD, Term
from review.facts.workspace import Workspace
from review.prose.messages import AN_ERROR_LINE
from review.text.english import listed
from review.text.quoting import code

_LONGEST_TEXT = 60_000
_MOST_NAMED = 2
_ASIDE = 0.3
"""The share of its weight that a deed keeps where it is only a check or a scratch file."""
_CHECKS = frozenset({"test", "tests", "spec", "verify", "verification", "check", "debug", "validate"})
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|Rscript")
_NO_PART_OF_THE_WORK = re.compile(r"^/(?:var/)?tmp/|\.(?:bak|orig|pid)$")
_A_NOTE = re.compile(r"\.(?:md|rst)$|^(?:README|CHANGELOG|NOTES|LICENSE|\.gitignore)\b")
_NO_CODE = re.compile(r'''(?s)""".*?"""|/\*.*?\*/|(?:^|(?<=\s))(?:#(?!include|define|if)|//|-- )[^\n]*|\s''')
_ONLY_READS = Wording(
    r"^(?:tar -?[a-z]*[tO]|unzip -[lp]|ldd |zcat |mkdir |git (?:add|commit) "
    r"|(?!/usr|/etc|\./configure|.*install)[\w./-]*/[\w-]+(?: |$)"
    r"|(?:sqlite3|psql|mysql|duckdb) (?i:(?!.*(?:create|insert|update|delete|drop|alter)).*(?:select|\.schema|\.tab)))",
    "tar tzf a.tgz",
    "build/tally 4 6",
    "sqlite3 a.db select 1",
    but_not=("tar czf a.tgz a", "./setup.sh", "sqlite3 a.db insert into t select 1"),
)
"""Listing an archive, making a folder, committing, trying out a program by its path, and querying a database."""
_MAY_WRITE = re.compile(r"(?i)write|\bcat >|\bsed -i|> ?/(?!dev)")


class Deed(NamedTuple):
    """One thing that a call put in place: a change to a file, or a command that does more than look."""

    call: Call
    text: str
    path: str = ""
    """The file that it changed. Empty for a command that changes something else."""
    is_written: bool = False
    """Its text went into that file, and is not just the command that changed it."""
    replaced: str = ""
    is_aside: bool = False
    is_sure: bool = True
    how: str = ""
    """What changed the file, where its text is that command."""
    is_unread: bool = False
    """Its text is code for a tool that is not known, and may write a file."""

    @property
    def role(self) -> str:
        if self.is_unread:
            return "ran code whose effect can't be read"
        return change_words(self.path, self.how, self.is_sure) if self.path else f"ran {code(self.text, 60)}"


def change_words(path: str, how: str, is_sure: bool) -> str:
    if edits_by_pattern(how):
        return f"ran {code(how)} on {code(path, 80)}"
    return f"{'changed' if is_sure else 'has a command that changes'} {code(path, 80)}"


def deeds_in(workspace: Workspace) -> list[Deed]:
    """The latest first, less those that a later call wrote over, deleted or repeated."""
    deeds: list[Deed] = []
    replaced: set[int] = set()
    repeated: set[str] = set()
    for activity in reversed(workspace.recent):
        for change in reversed(activity.changes):
            file = workspace.history(change.path)
            if file.last_change and id(file) not in replaced and is_literal(change.path):
                deeds += _of_a_change(change, activity, workspace)
                if change.operation == "write" or (change.operation == "delete" and change.certain):
                    replaced.add(id(file))
        for deed in _of_commands(activity, workspace):
            if deed.text not in repeated:
                repeated.add(deed.text)
                deeds.append(deed)
    return deeds


def _of_a_change(change: Change, activity: Activity, workspace: Workspace) -> Iterator[Deed]:
    call = activity.call
    if only_rewords(change.edits) or (_A_NOTE.search(change.name) and not workspace.is_asked_for(change.name)):
        return
    is_a_check = not _CHECKS.isdisjoint(words_in(change.name)) and not workspace.instruction.names(change.name)
    is_aside = is_a_check or bool(_NO_PART_OF_THE_WORK.search(change.path))
    deed = Deed(call, "", change.path, is_aside=is_aside and not workspace.is_asked_for(change.path))
    may_have_failed = change.operation in ("copy", "unknown") and AN_ERROR_LINE.search(call.output.edges)
    deed = deed._replace(is_sure=change.certain and not (may_have_failed or (call.failed and not change.text)))
    if change.operation in ("write", "append"):
        yield deed._replace(text=change.text[:_LONGEST_TEXT], is_written=True)
    elif change.edits:
        new, old = ("\n".join(texts) for texts in zip(*((edit.new, edit.old) for edit in change.edits), strict=True))
        yield deed._replace(text=new[:_LONGEST_TEXT], replaced=old[:_LONGEST_TEXT], is_written=True)
    elif change.operation != "delete":
        yield deed._replace(text=call.command[:_LONGEST_TEXT], how=change.how)


def only_rewords(edits: Sequence[Edit]) -> bool:
    """They change nothing but comments and spacing."""
    short = [edit for edit in edits if len(edit.old) + len(edit.new) < 5000 and edit.old.strip() != edit.new.strip()]
    return 0 < len(edits) == sum(_NO_CODE.sub("", edit.old) == _NO_CODE.sub("", edit.new) for edit in short)


def _of_commands(activity: Activity, workspace: Workspace) -> Iterator[Deed]:
    if activity.call.runs_code and _MAY_WRITE.search(text := activity.unknown_text[:_LONGEST_TEXT]):
        yield Deed(activity.call, text, is_unread=True)
    writing = {change.position for change in activity.changes if change.operation != "delete"}
    for position, command in enumerate(activity.script.commands):
        if position in writing or only_tries(command) or activity.script.broken:
            continue
        if command.program == "rm" and all(_is_still_there(word, workspace) for word in command.operands):
            continue
        if command.background or not any(map(workspace.namesakes, files_named(command))):
            text = command.text[:2000]
            is_aside = "kill" in command.program or all(map(_NO_PART_OF_THE_WORK.search, command.operands or [""]))
            yield Deed(activity.call, text, is_aside=is_aside)


def _is_still_there(path: str, workspace: Workspace) -> bool:
    file = workspace.history(path)
    return file.last_change is not None and not file.deleted


def only_tries(command: Command) -> bool:
    """It looks, asks a server, runs tests, or runs code that is written on the spot."""
    is_inline = _INTERPRETER.fullmatch(command.program) and (command.stdin or {"-c", "-e"} & set(command.argv))
    is_a_tryout = is_inline or _ONLY_READS.search(command.text[:300])
    return only_looks(command) or bool(is_a_tryout) or runs_tests(command) or only_reads_code(command)


def holding(terms: list[Term], deeds: list[Deed]) -> list[Lead]:
    """A term counts for more the fewer calls have it, and the shorter the text that it is in."""
    lowered = [f"{deed.text}\n{posixpath.basename(deed.path)}".lower() for deed in deeds]
    scores: dict[int, dict[Term, float]] = {}
    for term in terms:
        texts = lowered if term.weight == WORD else [deed.text for deed in deeds]
        places = [place for place, text in enumerate(texts) if term.is_in(text)]
        rarity = 1 / math.sqrt(len({deeds[place].call.n for place in places}) or 1)
        for place in places:
            is_new = not term.is_in(deeds[place].replaced)
            scores.setdefault(place, {})[term] = term.weight * rarity * (1 if is_new else 0.5)
    return [
        _lead(deeds[place], found)
        for place, found in sorted(scores.items())
        if not deeds[place].is_aside or any(term.weight > WORD for term in found)
    ]


def _lead(deed: Deed, found: dict[Term, float]) -> Lead:
    telling = sorted(found, key=lambda term: (-term.weight, -found[term]))
    best = telling[0].weight
    texts = [term.text for term in telling if term.weight == best]
    named = [text for text in texts if not any(text in other and text != other for other in texts)][:_MOST_NAMED]
    score = sum(found.values()) / (1 + math.log10(1 + len(deed.text) / 2000)) * (_ASIDE if deed.is_aside else 1)
    weight = LAST_RESORT + NEARBY * score / (score + 1)
    if best >= NAME and not deed.is_aside:
        weight += 1.5 if deed.path else 1
    if best == GOT and not deed.is_aside:
        weight = GAVE_THE_VALUE + weight / 10
    words = listed([code(text, 40) for text in named])
    if deed.is_unread and best > WORD:
        role = f"has {words} in its code"
    elif best == WORD or not deed.path:
        role = deed.role
    elif deed.is_written and deed.is_sure and best == GOT:
        role = f"wrote {words} in {code(deed.path, 80)}"
    elif deed.is_written and deed.is_sure:  # "Wrote" would suggest that it defined a name that it may only use.
        role = f"has {words} in its change to {code(deed.path, 80)}"
    else:
        role = f"{deed.role}, with {words} in its text"
    return Lead(deed.call, role, weight, deed.path)


def largest(deeds: list[Deed]) -> list[Lead]:
    """Where nothing points at one call, the most of the work is in these. Code comes before other changes."""
    sizes: dict[str, int] = {}
    firsts: dict[str, Deed] = {}
    for deed in sorted(deeds, key=lambda deed: -len(deed.text)):
        if deed.path and not deed.is_aside:
            sizes[deed.call.n] = sizes.get(deed.call.n, 0) + (1 + len(deed.text)) * (5 if is_code(deed.path) else 1)
            firsts.setdefault(deed.call.n, deed)
    most = max(sizes.values(), default=1)
    leads = [Lead(deed.call, deed.role, LAST_RESORT + sizes[n] / most, deed.path) for n, deed in firsts.items()]
    commands = [deed for deed in deeds if not (deed.path or deed.is_aside or deed.text.startswith("git "))][:2]
    return leads + [Lead(deed.call, deed.role, LAST_RESORT + 0.5 - place / 2) for place, deed in enumerate(commands)]
