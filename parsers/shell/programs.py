"""What kind of work a shell command is: looking, timing, or running something."""

import re
from collections.abc import Iterator
from functools import lru_cache

from parsers.shell.script import Command, Script

_QUICK_NAMES = """
    : . [ [[ awk base64 basename cat cd chmod chown cmp column comm command cp cut date df diff dirname du echo env
    exit export false fd file find free grep egrep fgrep head hexdump hostname id jq kill less ln ls lscpu lsof md5sum
    mkdir more mv netstat nl nm nproc objdump od paste pgrep pkill popd printenv printf ps pushd pwd read readelf
    readlink realpath rg rm rmdir sed seq set sha1sum sha256sum sort source ss stat strings tac tail tee test touch tr
    tree true type uname uniq unset wc whereis which whoami xxd jobs clear disown break continue
"""
_QUICK = frozenset(_QUICK_NAMES.split())
_CHANGE_SOMETHING = frozenset({"chmod", "chown", "cp", "kill", "ln", "mkdir", "mv", "pkill", "rm", "rmdir", "touch"})
"""Though they are quick."""
_CLIENTS = frozenset({"curl", "wget", "nc", "http", "redis-cli", "grpcurl", "telnet"})
_SAVES = frozenset({"-o", "-O", "--output", "-LO", "-sO", "-sLO", "-Lo"})
_DAEMONS = frozenset({"nginx", "httpd", "apache2", "sshd", "supervisord"})
_QUICK_SUBCOMMANDS = {
    "git": {"status", "log", "diff", "show", "branch", "ls-files", "rev-parse", "remote", "config", "add", "blame"},
    "pip": {"list", "show", "freeze"},
    "pip3": {"list", "show", "freeze"},
}
_ASKS_ABOUT_ITSELF = (("--version",), ("-V",), ("--help",), ("-version",), ("version",))
_V_IS_VERSION = {"node", "npm", "yarn", "pnpm", "ruby", "gem", "php", "perl", "lua", "elixir", "gcc", "clang", "nginx"}
_ONLY_READS_CODE = re.compile(
    r"(?:(?:ba|da|k|z)?sh(?: -\S+)* (?:-[euvx]*n[euvx]*|-o noexec)|(?:node|ruby|perl)(?: -\S+)* (?:-w?cw?|--check)"
    r"|php(?: -\S+)* (?:-l|--syntax-check)|deno (?:check|lint|fmt)|go (?:vet|fmt)"
    r"|(?:python[\d.]* -m |npx )?(?:py_compile|compileall|ast|pyflakes|flake8|ruff|black|isort|mypy|pyright|shellcheck"
    r"|prettier|tsc|rubocop|luac|luacheck|eslint|pylint|gofmt|shfmt))(?: |$)"
)
"""How a syntax check, a linter or a formatter begins."""
_LONGEST_STEM = 100
_CODE_SUFFIX = re.compile(r"\.(?:sql|py|sh|bash|js|mjs|cjs|ts|rb|pl|php|lua|jl|R|r|go|java|scm|awk|m)(?![\w.(\[-])")
_STEM_BACKWARDS = re.compile(rf"[\w.+-]{{1,{_LONGEST_STEM}}}+(?![\w.+-])")
_AN_ATTRIBUTE = re.compile(r"(?:self|this|args)\.|\w{1,2}\.[rm]\b")
_INSTALLED_PROGRAM = re.compile(r"/(usr|bin|opt)/|.*/bin/")
_ONLY_EXPLAINS = re.compile(
    r"(?<![\w.-])explain(?!\W+analy[sz]e)"
    r"(?:\s+(?:query\s+plan|select|with|insert|update|delete|verbose|format)\b|\s+[(\0{\"']|[ \t]*$)",
    re.I | re.M,
)
_TIMER = (
    r"\.timer\s+on\b|\\timing\b|\b(?:timeit|cProfile|hyperfine|microbenchmark)\b|\bconsole\.time(?:End)?\("
    r"|\bexplain\W+analy[sz]e\b|\bsystem\.time\(|--durations\b"
)
_CLOCK = (
    r"\b(?:time|perf_counter|process_time|monotonic|now|utcnow|clock|hrtime|bigint|nanoTime|currentTimeMillis)"
    r"(?:_ns)?\(\)"
)
_STOPWATCH = (
    r"\b(?:perf_counter|process_time)(?:_ns)?\(\)|\b(?:t\d?|start(?:_time)?) ?= ?(?:time\.)?(?:time|monotonic)\(\)"
)
_SHELL_CLOCK = r"(?:\$\{?|\(\( ?)(?:SECONDS|EPOCHREALTIME)\b"
_TIMING_CODE = rf"(?m)(?i:{_TIMER})|{_CLOCK}|{_SHELL_CLOCK}|\bdate \+|(?:^|[;&(])[ \t]*time[ \t]+[^\s=]"
_TIMING_WORD = re.compile(r"tim|now|clock|perf_|monotonic|bigint|seconds|date |profile|hyperfine|bench|analy|durations")
"""In lower case, a part of every match of `_TIMING_CODE`. It is many times quicker to look for."""
_MOST_STAGES = 4
_MOST_IN_A_STAGE = 20


def is_quick(command: Command) -> bool:
    """It only looks, or shuffles files: it takes no time to speak of."""
    program = command.program
    if program == "tail":
        return "-f" not in command.argv
    if program in ("grep", "rg") and "/" in command.operands[1:]:
        return False  # It reads every file on the machine.
    if program in _QUICK or command.argv[1:] in _ASKS_ABOUT_ITSELF:
        return True
    if program in _V_IS_VERSION:
        return command.argv[1:] == ("-v",)
    if program in _QUICK_SUBCOMMANDS and command.operands:
        return command.operands[0] in _QUICK_SUBCOMMANDS[program]
    return False


def is_a_client(command: Command) -> bool:
    return command.program in _CLIENTS


def only_looks(command: Command) -> bool:
    """It changes nothing, but through a redirection or an option to edit in place."""
    if is_a_client(command):
        return command.program != "wget" and (_SAVES.isdisjoint(command.argv) or "/dev/null" in command.argv)
    if command.program == "git":
        return is_quick(command) and {"add", "config"}.isdisjoint(command.operands[:1])
    return command.program == "sleep" or (is_quick(command) and command.program not in _CHANGE_SOMETHING)


def starts_a_service(command: Command) -> bool:
    """It is left running: in the background, as a daemon, or by a manager of services."""
    if is_quick(command) or is_a_client(command) or command.program == "sleep":
        return False
    options = set(command.argv[1:])
    if command.program in _DAEMONS:
        return options.isdisjoint({"-t", "-T", "-s"})
    is_managed = command.program in ("service", "systemctl") or command.argv[0].startswith("/etc/init.d/")
    is_started = is_managed and not options.isdisjoint({"start", "restart"})
    return command.background or is_started or not options.isdisjoint({"-daemonize", "--daemonize", "--daemon"})


def work_in(script: Script) -> list[Command]:
    """The commands that could take time."""
    return [command for command in script.commands if not is_quick(command)]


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
    return bool(_ONLY_EXPLAINS.search(text)) and not command.timed and not measures_elapsed(text)


def only_reads_code(command: Command) -> bool:
    return bool(_ONLY_READS_CODE.match(" ".join((command.program, *command.argv[1:5]))[:_LONGEST_STEM]))


def files_named(command: Command) -> frozenset[str]:
    """The base names of the programs and scripts that the command is given to run."""
    if only_reads_code(command):
        return frozenset()
    names = set(_code_files_in(given_to(command)))
    if command.argv and "/" in command.argv[0] and not _INSTALLED_PROGRAM.match(command.argv[0]):
        names.add(command.program)
    return frozenset(names)


def _code_files_in(text: str) -> Iterator[str]:
    """Finding each suffix, and reading back from it, is far quicker than trying a name at every character."""
    for suffix in _CODE_SUFFIX.finditer(text):
        before = text[max(suffix.start() - _LONGEST_STEM - 1, 0) : suffix.start()]
        if stem := _STEM_BACKWARDS.match(before[::-1]):
            name = stem[0][::-1] + suffix[0]
            if not _AN_ATTRIBUTE.match(name):
                yield name


def times_itself(script: Script) -> bool:
    clock_reads = sum(map(_reads_the_clock, script.commands))
    return clock_reads >= 2 or any(map(_measures_time, script.commands))


def uses_a_timer(code: str) -> bool:
    """It uses a tool whose only purpose is to report how long something took."""
    return bool(re.search(_TIMER, code, re.I))


@lru_cache(maxsize=256)
def measures_elapsed(code: str) -> bool:
    """It uses a timer or a stopwatch, or subtracts one reading of the clock from another. One only tells the date."""
    if not (_TIMING_WORD.search(code.lower()) and re.search(_TIMING_CODE, code)):
        return False
    if uses_a_timer(code) or re.search(_STOPWATCH, code):
        return True
    marked = re.sub(_CLOCK, "CLOCK", code)
    readings = {"CLOCK", *re.findall(r"\b(\w+) ?(?::?=|<-) ?[\w.]{0,40}CLOCK", marked)}
    differences = re.findall(r"\b(\w+) ?- ?(?:self\.|this\.)?(\w+)", marked)
    return any(later in readings and earlier in readings for later, earlier in differences)


def _reads_the_clock(command: Command) -> bool:
    converts_a_date = any(word.startswith(("-d", "--date", "-r")) for word in command.argv)
    return command.program == "date" and not converts_a_date


def _measures_time(command: Command) -> bool:
    if command.timed:
        return True
    text = given_to(command)
    if re.search(_SHELL_CLOCK, text):
        return True
    return not is_quick(command) and measures_elapsed(text)
