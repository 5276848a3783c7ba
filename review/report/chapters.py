"""A chapter in a line: what was done in it, with which calls, and how its last run ended."""

from collections.abc import Sequence

from parsers.files.text import one_line
from review.facts.chapters import Chapter, Doing
from review.text.english import counted, listed
from review.text.steps import outcome

_LONGEST_NAME = 32
_WITHOUT_NAMES: dict[Doing, str] = {"compare": "compare files", "run": "run a command"}
_VERBS: dict[Doing, str] = {"set up": "set up with", "run": "run", "delegate": "delegate to", "use": "use"}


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
    return "; ".join(phrases) or f"call {_some(list(dict.fromkeys(move.call.tool for move in moves)), 'other')}"


def _editing(chapter: Chapter, edited: list[str]) -> str:
    files, cycles = _some(edited, "other file"), chapter.cycles
    if not cycles:
        return f"edit {files}"
    ran = [{name for move in cycle if move.doing == "run" for name in move.names} for cycle in cycles]
    always = [name for name in chapter.names("run") if all(name in each for each in ran)]
    times = {1: "", 2: ", twice"}.get(len(cycles), f", {len(cycles):,} times")
    if all(any(name in each for each in ran) for name in edited) and all(not each.isdisjoint(edited) for each in ran):
        return f"edit and run {files}{times}"
    programs = _some(always[:1] or chapter.names("run"), "other", "or") or "a command"
    return f"edit {files}, then run {programs}{times}"


def _some(names: Sequence[str], others: str, joiner: str = "and") -> str:
    shown = [one_line(name, _LONGEST_NAME) for name in names[:2]]
    return listed(shown if len(names) <= 2 else [shown[0], counted(len(names) - 1, others)], joiner)


def chapter_calls(chapter: Chapter) -> str:
    """The first and the last of their numbers."""
    return chapter.first.n if chapter.first is chapter.last else f"{chapter.first.n}–{chapter.last.n}"


def last_result(chapter: Chapter) -> str:
    """How the last run of its cycles ended, where the transcript says."""
    call = chapter.last_run if chapter.cycles else None
    return (outcome(call) or ("exit 0" if call.exit_code == 0 else "")) if call else ""
