"""What kind of work a shell command is: looking, waiting, or running something."""

import re
from enum import StrEnum

from parsers.shell.script import Command, Script


class Wait(StrEnum):
    """A kind of work that is expected to take long. Its value names it in a sentence."""

    INSTALL = "an install"
    BUILD = "a build"
    DOWNLOAD = "a download"
    TRAINING = "training"
    SLEEP = "a sleep"


_QUICK_NAMES = """
    : . [ [[ awk base64 basename cat cd chmod chown cmp column comm command cp cut date df diff dirname du echo env
    exit export false fd file find free grep egrep fgrep head hexdump hostname id jq kill less ln ls lscpu lsof md5sum
    mkdir more mv netstat nl nm nproc objdump od paste pgrep pkill popd printenv printf ps pushd pwd read readelf
    readlink realpath rg rm rmdir sed seq set sha1sum sha256sum sort source ss stat strings tac tail tee test touch tr
    tree true type uname uniq unset wc whereis which whoami xxd jobs clear disown
"""
_QUICK = frozenset(_QUICK_NAMES.split())
_QUICK_SUBCOMMANDS = {
    "git": {"status", "log", "diff", "show", "branch", "ls-files", "rev-parse", "remote", "config", "add", "blame"},
    "pip": {"list", "show", "freeze"},
    "pip3": {"list", "show", "freeze"},
}
_ASKS_ABOUT_ITSELF = (("--version",), ("-V",), ("--help",), ("-version",))
_WAITS = {
    Wait.INSTALL: r"(?:python[\d.]* -m )?(?:pip[\d.]*|uv(?: pip)?|conda|mamba|micromamba|poetry|pipx|gem|brew|opam"
    r"|npm|pnpm|yarn|bun|bundle|composer|cargo|go|rustup)(?: -\S+)* (?:install|i|ci|add|sync|create|update|get|mod)\b"
    r"|(?:apt|apt-get|dpkg|apk|yum|dnf|pacman|tlmgr)\b|yarn$|R(?:script)? .*install\.packages",
    Wait.BUILD: r"(?:g?make|cmake|ninja|meson|bazel|configure|gcc|g\+\+|cc|clang\+*|rustc|javac|gfortran|tsc|nvcc|ghc"
    r"|mvn|gradlew?|cythonize|latexmk)(?: |$)|(?:cargo|go|docker|dune|lake|stack|cabal|dotnet|npm run|pnpm|yarn)"
    r" build|python[\d.]* (?:-m build|setup\.py)|(?:(?:ba)?sh )?\S*(?:build|install|setup)\S*\.sh",
    Wait.DOWNLOAD: r"(?:wget|aria2c|rsync|scp|gdown|yt-dlp)\b|curl .*(?:-\w*[oO]\b|--output)|git (?:clone|fetch|pull"
    r"|submodule|lfs)|docker pull|(?:hf|huggingface-cli) download|.*(?:download|from_pretrained)",
    Wait.TRAINING: r"torchrun|accelerate|deepspeed"
    r"|.*(?:(?<![a-z])(?:pre|re)?train|fine_?-?tun|epoch|\.fit\(|\.backward\()",
    Wait.SLEEP: r"(?:sleep|wait)\b",
}
_WAIT_PATTERNS = {wait: re.compile(pattern, re.S) for wait, pattern in _WAITS.items()}
_TEST_TARGETS = {"test", "check", "bench", "benchmark", "run"}
_CODE_FILE = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,100}\.(?:sql|py|sh|bash|js|mjs|cjs|ts|rb|pl|php|lua|jl|R|r|go|java|scm|awk|m)(?![\w.-])"
)
_INSTALLED_PROGRAM = re.compile(r"/(usr|bin|opt)/|.*/bin/")
_ONLY_EXPLAINS = re.compile(r"\bexplain\b(?!\W+analy[sz]e)", re.I)
TIMING_CODE = re.compile(
    r"\.timer\s+on|\\timing|perf_counter|time\.time\(|\btime\(\)|monotonic|timeit|cProfile|hyperfine|\$SECONDS"
    r"|EPOCHREALTIME|performance\.now|Date\.now|console\.time|explain\W+analy[sz]e|system\.time|--durations"
    r"|datetime\.now|^[ \t]*time[ \t]+\S",
    re.I | re.M,
)
_MOST_STAGES = 4
_MOST_IN_A_STAGE = 20


def is_quick(command: Command) -> bool:
    """It only looks, or shuffles files: it takes no time to speak of."""
    program = command.program
    if program == "tail":
        return "-f" not in command.argv
    if program in _QUICK or command.argv[1:] in _ASKS_ABOUT_ITSELF:
        return True
    if program in _QUICK_SUBCOMMANDS and command.operands:
        return command.operands[0] in _QUICK_SUBCOMMANDS[program]
    return False


def work_in(script: Script) -> list[Command]:
    """The commands that could take time."""
    return [command for command in script.commands if not is_quick(command)]


def expected_wait(command: Command) -> Wait | None:
    """What kind of ordinary `Wait` this is, if any."""
    if command.program.endswith("make") and _TEST_TARGETS.intersection(command.operands):
        return None
    line = " ".join((command.program, *command.argv[1:], command.stdin or "")).strip()[:4000]
    for wait, pattern in _WAIT_PATTERNS.items():
        if pattern.match(line):
            return wait
    return None


def given_to(command: Command) -> str:
    """All that the command is told to work on: its words, its input, and what is piped into it."""
    parts: list[str] = []
    stage = [command]
    for _ in range(_MOST_STAGES):
        feeders: list[Command] = []
        for each in stage:
            parts += (*each.argv, each.stdin or "", each.input_file)
            feeders += filter(is_quick, each.fed_by)
        stage = feeders[:_MOST_IN_A_STAGE]
    return "\n".join(parts)


def only_plans(command: Command) -> bool:
    """It asks a database for a query plan, which doesn't run the query."""
    text = given_to(command)
    return bool(_ONLY_EXPLAINS.search(text)) and not command.timed and not TIMING_CODE.search(text)


def files_named(command: Command) -> frozenset[str]:
    """The base names of the programs and scripts that the command is given."""
    names = set(_CODE_FILE.findall(given_to(command)))
    if command.argv and "/" in command.argv[0] and not _INSTALLED_PROGRAM.match(command.argv[0]):
        names.add(command.program)
    return frozenset(names)


def times_itself(script: Script) -> bool:
    clock_reads = sum(command.program == "date" for command in script.commands)
    return clock_reads >= 2 or any(map(_measures_time, script.commands))


def _measures_time(command: Command) -> bool:
    if command.timed:
        return True
    text = given_to(command)
    if "SECONDS" in text:
        return True
    return not is_quick(command) and bool(TIMING_CODE.search(text.replace("\n", " \n")))
