"""What a patch does to each file: `apply_patch`'s own form, a unified diff, or SEARCH and REPLACE blocks."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from parsers.intent import Edit

PATCH_START = "*** Begin Patch"

_PATCH_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n", re.M)
_DIFF_FILE = re.compile(r"^--- ([^\t\n]+)(?:\t.*)?\n\+\+\+ ([^\t\n]+)(?:\t.*)?\n(?=@@)", re.M)
_NEXT_HEADER = re.compile(r"^(?:diff |Index: )", re.M)
_HUNK = re.compile(r"^@@.*\n", re.M)
_SEARCH = re.compile(r"^[<-]{3,9} SEARCH\n", re.M)
_DIVIDER = re.compile(r"^={3,9}\n", re.M)
_REPLACE = re.compile(r"^[>+]{3,9} REPLACE$", re.M)
_NO_FILE = "/dev/null"


class Patched(NamedTuple):
    name: str
    operation: Literal["write", "edit", "delete", "unknown"]
    text: str = ""
    edits: tuple[Edit, ...] = ()


def files_patched(patch: str) -> Iterator[Patched]:
    parts = _PATCH_FILE.split(patch)[1:]
    for verb, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        yield _patched(name.strip(), verb, body.partition("*** End ")[0])
    if parts:
        return
    parts = _DIFF_FILE.split(patch)[1:]
    for old, new, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        hunks = _NEXT_HEADER.split(body, maxsplit=1)[0]
        if new == _NO_FILE:
            yield Patched(old.removeprefix("a/"), "delete")
        else:
            yield _patched(new.removeprefix("b/"), "Add" if old == _NO_FILE else "Update", hunks)


def _patched(name: str, verb: str, hunks: str) -> Patched:
    edits = edits_in_hunks(hunks)
    if verb == "Add":
        return Patched(name, "write", "".join(edit.new + "\n" for edit in edits))
    if verb == "Delete":
        return Patched(name, "delete")
    return Patched(name, "edit" if edits else "unknown", edits=edits)


def edits_in_hunks(hunks: str) -> tuple[Edit, ...]:
    edits = []
    for hunk in _HUNK.split(hunks):
        lines = [line for line in hunk.splitlines() if not line.startswith("\\")]
        old = "\n".join(line[1:] for line in lines if not line.startswith("+"))
        new = "\n".join(line[1:] for line in lines if not line.startswith("-"))
        if old != new:
            edits.append(Edit(old, new))
    return tuple(edits)


def edits_in_blocks(text: str) -> tuple[Edit, ...]:
    """Nothing, unless every block is whole."""
    edits = []
    for block in _SEARCH.split(text)[1:] if " SEARCH\n" in text else ():
        inside, *after = _REPLACE.split(block, maxsplit=1)
        sides = _DIVIDER.split(inside)
        if not after or len(sides) != 2:
            return ()
        edits.append(Edit(sides[0].removesuffix("\n"), sides[1].removesuffix("\n")))
    return tuple(edits)
