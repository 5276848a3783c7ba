"""The files that a program is told to make, where what it puts in them can't be known."""

import re
from functools import lru_cache

from parsers.shell.script import Command

_TAKES_AN_OUTPUT = re.compile(
    r"(?:[\w-]+-)?(?:gcc|g\+\+|cc|clang(?:\+\+)?|ld|rustc|gfortran|go|cobc|ghc|curl|sort|pandoc)"
)
_NAME = r"""["']([\w./+-]{1,200}\.\w{1,12})["']"""
_WRITES = re.compile(
    rf"""open\(\s*{_NAME}\s*,\s*(?:mode=)?["'][wax]"""
    rf"""|(?:\.to_[a-z]+|\.save\w*|\.imwrite|\.write_\w+|writeFileSync|write\.csv|writeLines)\((?:[\w.()]+,\s*)?{_NAME}"""
)
_INTERPRETERS = ("python", "node", "Rscript")


def outputs_of_command(command: Command) -> list[str]:
    if command.program.startswith(_INTERPRETERS):
        return list(outputs_of_code(" ".join([*command.argv[1:], command.stdin or ""])))
    if command.program == "wget":
        return _after("-O", command)
    return _after("-o", command) if _TAKES_AN_OUTPUT.fullmatch(command.program) else []


@lru_cache(maxsize=64)
def outputs_of_code(code: str) -> tuple[str, ...]:
    """The files that it opens for writing or saves to, by a literal name."""
    return tuple(dict.fromkeys(found[1] or found[2] for found in _WRITES.finditer(code)))


def _after(option: str, command: Command) -> list[str]:
    if option not in command.argv[:-1]:
        return []
    path = command.argv[command.argv.index(option) + 1]
    return [] if path == "-" or path.startswith("/dev/") else [path]
