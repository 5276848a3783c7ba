"""A chapter in a line: what was done in it, with which calls, and how its last run ended."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from parsers.files.text import one_line
from parsers.formats.polls import without_notes
from parsers.model import Call
from parsers.verifiers.excerpt import TELLS_OF_AN_ERROR
from review.case import Case
from review.facts.chapters import Chapter
from review.facts.moves import Aside, Doing
from review.facts.printed import printed_by
from review.text.english import counted, listed
from review.text.steps import outcome

_LONGEST_NAME = 32
_WITHOUT_NAMES: dict[Doing, str] = {"compare": "compare files", "run": "run a command"}
_VERBS: dict[Doing, str] = {
    "set up": "set up with",
    "download": "fetch with",
    "run": "run",
    "delegate": "delegate to",
    "use": "use",
}
_ASIDES: dict[Aside, str] = {
    "shuffle": "copy, make or remove files",
    "fail": "make calls that fail",
    "unread": "type commands that are not seen to run",
    "finish": "declare the task done",
}
_LARGEST_READ = 100_000
_END = 3000
_LAST_LINES = 5
_TELLS_OF_SUCCESS = re.compile(r"(?i)\b(?:pass(?:e[sd])?|success\w*|correct|identical|match(?:es)?|total|results?)\b")
_RULE = re.compile(r"\A[=_-]{4,} | [=_-]{4,}\Z")
_NO_RESULT = re.compile(
    r"(?:\W*|</?\w+>|\w+:|(?:user|sys)\s+\d+m[\d.]+s|\W*(?i:(?:command |process )?exit(?:ed)?\b.{0,20}\d\W*))\Z"
)
"""A line that says nothing of a run: only punctuation, a tag, a label, a timer's CPU time, or the exit code."""


class RunResult(NamedTuple):
    call: Call
    ending: str
    """Empty where it ended well, or nothing says how."""
    line: str
    """Of its last few lines, the last that tells of an error, or else the very last."""

    @property
    def is_plain(self) -> bool:
        """Its line says how the run went, to someone who has not seen the rest."""
        return bool(TELLS_OF_AN_ERROR.search(self.line) or _TELLS_OF_SUCCESS.search(self.line))


def chapter_title(chapter: Chapter) -> str:
    """Each thing that was done, in order. Among edits, looking and waiting are named only if they were half of it."""
    moves, edited = chapter.moves, chapter.names("edit")
    doings = [doing for move in moves for doing in (("edit", move.doing) if move.edited else (move.doing,))]
    phrases = []
    for doing in dict.fromkeys(filter(None, doings)):
        is_minor = (
            doing in ("explore", "compare", "wait") and doing != doings[0] and 2 * doings.count(doing) < len(moves)
        )
        if doing == "edit":
            phrases.append(_editing(chapter, edited))
        elif not (edited and is_minor) and not (doing == "run" and chapter.cycles):
            names = chapter.names(doing)
            phrases.append(f"{_VERBS[doing]} {_some(names, 'other')}" if names else _WITHOUT_NAMES.get(doing, doing))
    asides = Counter(move.aside for move in moves if move.aside)
    told = [aside for aside, count in asides.items() if 3 * count >= len(moves) or aside == "finish" or not phrases]
    phrases += [_ASIDES[aside] for aside in told]
    return "; ".join(phrases) or f"call {_some(list(dict.fromkeys(move.call.tool for move in moves)), 'other')}"


def _editing(chapter: Chapter, edited: list[str]) -> str:
    kept = {name for move in chapter.moves if not move.is_scratch for name in move.edited}
    work, cycles = [name for name in edited if name in kept], chapter.cycles
    files = _some(edited, "other file")
    if work and len(edited) > max(len(work), 2):
        files = listed([_some(work, "other file").replace(" and ", ", "), "scratch files"])
    if not cycles:
        return f"edit {files}"
    ran = [{name for move in cycle if move.doing == "run" for name in move.names} for cycle in cycles]
    always = [name for name in chapter.names("run") if all(name in each for each in ran)]
    times = {1: "", 2: ", twice"}.get(len(cycles), f", {len(cycles):,} times")
    if len(cycles) > 1 and (len(edited) > 1 or not always):  # No one file or program need be in each.
        times = f", in {len(cycles):,} rounds"
    if all(any(name in each for each in ran) for name in edited) and all(not each.isdisjoint(edited) for each in ran):
        return f"edit and run {files}{times}"
    programs = _some(always or chapter.names("run"), "other") or "a command"
    return f"edit {files}, then run {programs}{times}"


def _some(names: Sequence[str], others: str) -> str:
    shown = [one_line(name, _LONGEST_NAME) for name in names[:2]]
    return listed(shown if len(names) <= 2 else [shown[0], counted(len(names) - 1, others)])


def chapter_calls(chapter: Chapter) -> str:
    """The first and the last of their numbers."""
    return chapter.first.n if chapter.first is chapter.last else f"{chapter.first.n}–{chapter.last.n}"


def last_result(chapter: Chapter, case: Case) -> RunResult | None:
    """How its last run ended. Unless that ends repeated rounds of editing, only a sign of trouble is worth telling."""
    call = chapter.last_run
    if call is None:
        return None
    text = call.output.end if call.output.size > _LARGEST_READ else printed_by(call, case.timeline).text or ""
    lines = [one_line(_RULE.sub(" ", line.rpartition("\r")[2])) for line in without_notes(text)[-_END:].split("\n")]
    lines = [line for line in lines[len(text) > _END :] if not _NO_RESULT.match(line)]
    # A run that is known to have ended well may have warned of an error on its way.
    looked_at = lines[-1 if call.exit_code == 0 else -_LAST_LINES :]
    error = next((line for line in reversed(looked_at) if TELLS_OF_AN_ERROR.search(line)), "")
    result = RunResult(call, outcome(call), error or "".join(lines[-1:]))
    return result if (result.ending or result.line) and (chapter.repeats or call.failed or error) else None
