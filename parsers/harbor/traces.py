"""What an error's text says: its innermost error, the comparison that failed, and the places that it passed through."""

import re
from typing import NamedTuple

_LONGEST_TRACE = 200_000
_LONGEST_LINE = 2000

_CAPTURED = re.compile(r"^-+ Captured (\w+) \w+ -+$", re.M)
_FIRST_BLOCK = re.compile(r"(?:^E(?: .*)?$\n?)+", re.M)
_EXCEPTION = re.compile(r"((?:\w{1,80}\.){0,9}\w{0,80}(?:Error|Exception|Expired|Exit|Interrupt)|Failed)(?::|$)")
_TRACEBACK = "Traceback (most recent call last):"
_FRAME = re.compile(
    r'^(?:E? *File "(?P<quoted>[^"\n]{1,300})", line (?P<number>\d{1,7}).*'
    r"|(?:E +)?(?P<path>[\w./+-]{1,300}\.\w{1,8}):(?P<line>\d{1,7})(?::\d+)?(?:: .*|:|)"
    r"|(?:E)? +at (?:.{1,200} \()?(?P<script>/[^\s:()]{1,300}):(?P<row>\d{1,7}):\d+\)?)$",
    re.M,
)
_STREAM = re.compile(r"""\bstd(?:err|out)=b?(['"])((?:\\.|(?!\1).){0,5000})""")
_PROCESS = re.compile(r"""(?:CompletedProcess\(args=|Command ')(\[.{0,500}?\]|'.{0,500}?'|[^'\n]{1,500})""")
_REAL_ERROR = re.compile(
    r"^E: |\b(?:error|ERROR|Error|fatal|FATAL|panic)(?:\[\w+\])?(?::| in )|\b\w{1,60}(?:Error|Exception): "
    r"|: (?:command )?not found|No such file or directory|Permission denied|Segmentation fault|core dumped"
    r"|undefined reference|Connection refused|Could not resolve|Temporary failure|^curl: \(\d+\)|\b[Ff]ailed to \w"
    r"|\bFAIL(?:ED)?\b[:! ]+\S|^not ok \d|panicked at|^Killed$|^\W{0,3}[\u2717\u274c] "
)
_NO_ERROR = re.compile(r"(?i)warning|^\s*(?:W: |debconf: |\+ |Get:|Setting up|Unpacking|Selecting|Preparing)")


class Frame(NamedTuple):
    path: str
    line: int
    source: str = ""
    """The line's text, where the traceback quotes it."""


class Trace(NamedTuple):
    error: str = ""
    """The innermost error, with its type."""
    error_type: str = ""
    comparison: str = ""
    """The assertion with its values filled in, without the word `assert`."""
    frames: tuple[Frame, ...] = ()
    """The outermost first."""
    command: str = ""
    """The program that the test ran, where its error is about one."""
    printed: str = ""
    """The error that a program of the test printed."""
    nested: bool = False
    """The error comes from the traceback of another process."""
    sides: tuple[str, ...] = ()
    """The left and the right of a comparison of two lines, in full. pytest shortens them in `comparison`."""


def read_trace(text: str) -> Trace:
    """pytest's section about one failure."""
    body, *captured = _CAPTURED.split(text[:_LONGEST_TRACE])
    block = _FIRST_BLOCK.search(body)
    if block is None:
        return Trace()
    lines = [line[1:_LONGEST_LINE].strip() for line in block[0].splitlines()]
    said = "\n".join(line[1:] for line in block[0].splitlines())
    until_its_place = body[: _end_of_place(body, block.end())]
    streams = _streams_in(said)
    streams += [stream for name, stream in zip(captured[::2], captured[1::2], strict=True) if name == "stderr"]
    printed = next(filter(None, map(first_error, streams)), "")
    process = _PROCESS.search(said)
    error = first_error(said[said.index(_TRACEBACK) :]) if _has_a_traceback(lines) else ""
    error = error or _headline(lines)
    return Trace(
        error=error,
        error_type=type_of(error),
        comparison=next((line.partition("assert ")[2] for line in lines if _is_a_comparison(line)), ""),
        frames=frames_in("\n".join([until_its_place, *streams])),
        command=" ".join(re.sub(r"""[\[\]'",]""", " ", process[1]).split()) if process else "",
        printed=printed,
        nested=_has_a_traceback(lines),
        sides=_sides(lines),
    )


def first_error(output: str) -> str:
    """The first line that reports an error. Of a traceback, that is the exception at its end."""
    in_a_traceback = False
    for whole in output[:_LONGEST_TRACE].split("\n"):
        line = whole[:_LONGEST_LINE].strip()
        if line.endswith(_TRACEBACK):
            in_a_traceback = True
        elif in_a_traceback:
            if _EXCEPTION.match(line):
                return line
        elif _REAL_ERROR.search(line) and not _NO_ERROR.search(line):
            return line
    return ""


def frames_in(text: str) -> tuple[Frame, ...]:
    frames = []
    for found in _FRAME.finditer(text[:_LONGEST_TRACE]):
        path = found["quoted"] or found["path"] or found["script"]
        frames.append(Frame(path, int(found["number"] or found["line"] or found["row"]), _source_after(found)))
    return tuple(frames)


def _source_after(frame: re.Match[str]) -> str:
    """Python, and pytest in its short form, quote the line below its place."""
    quoted = re.compile(r"\nE? {2,}(?!File \")(\S.*)").match(frame.string, frame.end())
    is_pythons = frame["quoted"] or " in " in frame[0]
    return quoted[1].strip() if quoted and is_pythons else ""


def type_of(error: str) -> str:
    """An exception's name, without its module."""
    if error.startswith("assert "):
        return "AssertionError"
    found = _EXCEPTION.match(error)
    return found[1].rpartition(".")[2] if found else ""


def _has_a_traceback(lines: list[str]) -> bool:
    """One on lines of its own, and not inside a quoted string."""
    return any(line.endswith(_TRACEBACK) for line in lines)


def _end_of_place(body: str, end_of_block: int) -> int:
    """pytest names the place of an error after the error."""
    place = re.compile(r"\s*\S{1,300}:\d+: \w+").match(body, end_of_block)
    return place.end() if place else end_of_block


def _headline(lines: list[str]) -> str:
    """A syntax error comes after its place, and a message may begin on the next line."""
    start = next((index for index, line in enumerate(lines) if type_of(line)), 0)
    headline = lines[start]
    following = next((line for line in lines[start + 1 :] if line), "")
    if headline.endswith(":") and not following.startswith(("assert ", "+ ")):
        return f"{headline} {following}".strip()
    return headline


def _is_a_comparison(line: str) -> bool:
    return line.startswith(("assert ", "AssertionError: assert "))


def _sides(lines: list[str]) -> tuple[str, ...]:
    left, right = ([line[2:] for line in lines if re.match(rf"{mark} (?! )", line)] for mark in ("[+]", "-"))
    return (left[0], right[0]) if len(left) == len(right) == 1 else ()


def _streams_in(said: str) -> list[str]:
    """A finished process's streams as pytest quotes them, standard error first."""
    quoted = [found for found in _STREAM.finditer(said) if found[2]]
    quoted.sort(key=lambda found: not found[0].startswith("stderr"))
    return [found[2].replace("\\n", "\n").replace("\\'", "'") for found in quoted]
