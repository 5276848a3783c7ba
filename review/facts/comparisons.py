"""Whether a call tested or compared something, and whether that went wrong."""

import re

from parsers.model import Call
from parsers.shell.programs import given_to
from parsers.shell.script import Command
from parsers.shell.words import words_in
from review.facts.activity import Activity, is_a_tryout
from review.prose.messages import SHOWS_A_FAILURE

_COMPARERS = {"diff", "cmp"}
_TEST_RUNNERS = {"pytest", "py.test", "unittest", "ctest", "tox", "nox", "jest", "vitest", "mocha", "rspec", "prove"}
_LAUNCHERS = {"python", "uvx", "npx", "bash", "sh", "node", "Rscript", "ruby", "perl", "coverage"}
_HAVE_A_TEST_TARGET = re.compile("make|npm|pnpm|yarn|bun|deno|cargo|go|mvn|gradlew?|dotnet")
_CHECKING_WORDS = {"test", "tests", "verify", "validate", "compare"}
_ASKS_ONLY = {"--version", "--help", "--collect-only", "--co"}
_ASSERTS = r"(?m)(?:^|[;:])[ \t]*assert[ (]|\.assert\w*\(|\bassert\.\w+\(|\bstopifnot\(|(?i:\bexcept\s+select\b)"
_ENOUGH_TO_MATCH = 20


def compares(activity: Activity) -> bool:
    return any(map(_is_a_check, activity.script.commands))


def decides_exit_code(activity: Activity) -> bool:
    """Whether the call's exit code can be that of its check: nothing follows it but what runs only on success."""
    for command in reversed(activity.script.commands):
        if _is_a_check(command):
            return True
        if command.guard != "and" or command.fed_by:
            break
    return False


def shows_a_failure(call: Call, output: str) -> bool:
    """A pipe or a terminal hides the exit code. A terminal also shows the command itself, which is no sign."""
    signs = (line for line in output.splitlines() if SHOWS_A_FAILURE.search(line))
    return any(not (call.intent.typed and _is_an_echo(line, call.command)) for line in signs)


def _is_an_echo(line: str, command: str) -> bool:
    """A message that the command prints is in its text too, but is shown without the code around it."""
    if not re.search(r"""^> |# |["'$;]""", line):
        return False
    shown = re.split(r"^> |[#$] ", line, maxsplit=1)[-1].strip()
    return bool(shown) and shown[-_ENOUGH_TO_MATCH:] in command


def runs_tests(command: Command) -> bool:
    """It starts a test runner, or a script that is named as a check."""
    if _ASKS_ONLY.intersection(command.argv):
        return False
    program = command.program.rstrip("0123456789.")
    if _HAVE_A_TEST_TARGET.fullmatch(program):
        targets = {"test", "tests", "check"} if program == "make" else {"test"}
        return bool(targets.intersection(command.operands[:2])) and "install" not in command.operands[:1]
    if program not in _LAUNCHERS:
        return _is_named_as_a_check(command.program)
    return _launches_tests(command)


def _launches_tests(command: Command) -> bool:
    if "-c" in command.argv or "-e" in command.argv or command.operands[:1] == ["pip"]:
        return False
    started = [word.rpartition("/")[2] for word in command.operands]
    return any(map(_is_named_as_a_check, started[:1])) or bool(_TEST_RUNNERS.intersection(started))


def _is_named_as_a_check(name: str) -> bool:
    if name in _TEST_RUNNERS:
        return True
    stem, _, suffix = name.rpartition(".")
    words = words_in(stem)
    if suffix not in ("py", "sh", "js", "mjs", "R", "rb", "pl") or not words:
        return False
    return words == ["check"] or words[0] in _CHECKING_WORDS or words[-1] in _CHECKING_WORDS


def _is_a_check(command: Command) -> bool:
    if command.background:
        return False
    if command.program in _COMPARERS:
        return True
    return is_a_tryout(command) and (runs_tests(command) or bool(re.search(_ASSERTS, given_to(command))))
