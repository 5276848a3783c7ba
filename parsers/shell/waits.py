"""Which commands are expected to take long. The program and the roles of its arguments tell, never a stray word."""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache

from parsers.shell.script import Command, seconds_in
from parsers.shell.words import words_in

TIMEOUT_EXIT_CODE = 124
"""What `timeout` exits with when its limit is reached."""


class Wait(StrEnum):
    """A chore that is expected to take long. Its value names it in a sentence. The slowest come first."""

    INSTALL = "an install"
    BUILD = "a build"
    DOWNLOAD = "a download"
    SLEEP = "a deliberate pause"
    ARCHIVE = "packing or unpacking"


def _by_name(table: dict[Wait, str]) -> dict[str, Wait]:
    return {name: wait for wait, names in table.items() for name in names.split()}


_PROGRAMS = _by_name(
    {
        Wait.BUILD: """configure autoreconf cmake meson rustc javac tsc nvcc ghc cythonize latexmk pdflatex xelatex
            lualatex coqc ocamlopt dpkg-buildpackage""",
        Wait.SLEEP: "sleep wait watch",
        Wait.ARCHIVE: "tar zip unzip gzip gunzip xz unxz bzip2 bunzip2 zstd",
    }
)
_SUBCOMMANDS = _by_name(
    {
        Wait.INSTALL: """uv:pip:install uv:pip:sync uv:tool:install uv:python:install conda:env:create conda:create
            mamba:create micromamba:create npm:i npm:ci pnpm:i go:get go:mod opam:init opam:switch:create opam:pin
            apt:build-dep apt-get:build-dep apt-get:dist-upgrade CMD:INSTALL setup.py:install setup.py:develop""",
        Wait.BUILD: """npm:run:build pnpm:run:build docker:compose:build setup.py:build setup.py:build_ext
            setup.py:bdist_wheel setup.py:sdist pip:wheel mvn:compile mvn:package mvn:install""",
        Wait.DOWNLOAD: """git:submodule:update git:lfs:pull docker:pull hf:download ollama:pull
            huggingface-cli:download pip:download apt:source apt-get:source apt-get:download cargo:fetch""",
    }
)
_MANAGER_NAMES = """
    pip uv pipx poetry conda mamba micromamba apt apt-get apk yum dnf zypper brew gem bundle opam npm pnpm yarn bun
    deno composer cargo go rustup tlmgr cabal cpanm playwright
"""
_MANAGERS = frozenset(_MANAGER_NAMES.split())
_INSTALLS = {"install", "reinstall", "add", "sync", "update", "upgrade"}
_BUILDERS = {"cargo", "go", "docker", "dune", "lake", "stack", "cabal", "dotnet", "pnpm", "yarn", "bazel", "uv"}
_MAKERS = {"make", "gmake", "ninja", "gradle", "gradlew"}
_RUNNING_TARGETS = {"test", "tests", "runtest", "check", "bench", "benchmark", "run"}
_TAKE_A_VALUE = {"-C", "-c", "-o", "-f", "-b", "--branch", "--depth", "--prefix", "--cwd", "--directory"}
_ONLY_ASKS = {"--version", "-version", "--help", "-help", "-dumpversion", "--dry-run", "--show"}

_COMPILER = r"(?:[\w.]+-){0,4}(?:gcc|g\+\+|cc|c\+\+|clang(?:\+\+)?|gfortran)(?:-[\d.]+)?"
_INTERPRETERS = {"python", "pypy", "bash", "sh", "node", "Rscript", "R", "ruby", "perl", "julia"}
_SCRIPT_VERBS = _by_name({Wait.INSTALL: "install", Wait.BUILD: "build rebuild compile", Wait.DOWNLOAD: "download"})
_CALLS_IN_CODE = {
    Wait.INSTALL: r"\b(?:install\.packages|install_github|install_version)\(|(?m:^[!%]\w+ install )",
    Wait.DOWNLOAD: r"\b(?:snapshot_download|hf_hub_download|urlretrieve|download\.file|nltk\.download)\(",
}
_LOCAL_HOST = r"(?:\w+://)?(?:[\w.-]+@)?(?:localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])(?![\w.-])|file://"
_MOST_OPTIONS = 20
_LONGEST_CODE = 20_000


def expected_wait(command: Command) -> Wait | None:
    """What kind of ordinary `Wait` this is, if any."""
    if not command.argv or _ONLY_ASKS.intersection(command.argv):
        return None
    program = _without_version(command.program)
    if program in _INTERPRETERS:
        return _by_interpreter(program, command)
    return _by_script(program, command.argv[1:])


def wait_that_explains(commands: Sequence[Command], seconds: float) -> Wait | None:
    """The kind of wait that accounts for the time that some commands took together, if any does."""
    waited_for = [command for command in commands if not command.background] or commands
    pauses: list[Command] = []
    work: list[Command] = []
    for command in waited_for:
        group = pauses if expected_wait(command) is Wait.SLEEP else work
        group.append(command)
    if pauses and (not work or may_fill_half(pauses, seconds)):
        return Wait.SLEEP
    return _slowest_wait(work)


def may_fill_half(pauses: list[Command], seconds: float) -> bool:
    """A pause in a loop, or with no stated length, could be of any length."""
    total = 0.0
    for pause in pauses:
        length = seconds_in(pause.argv[-1]) if pause.program == "sleep" else None
        if length is None or pause.guard == "maybe":
            return True
        total += length
    return total >= seconds / 2


def _slowest_wait(commands: list[Command]) -> Wait | None:
    waits = set(map(expected_wait, commands))
    if None in waits:
        waits = {expected_wait(command) for command in commands if not _is_seldom_slow(command)}
    return next((wait for wait in Wait if wait in waits), None)


def _is_seldom_slow(command: Command) -> bool:
    """Beside a program of unknown speed, unpacking or compiling a few files is not taken for the slow part."""
    if command.program in ("rustc", "javac") or re.fullmatch(_COMPILER, command.program):
        return True
    return expected_wait(command) is Wait.ARCHIVE


def _without_version(program: str) -> str:
    return program.rstrip("0123456789.") if program.startswith(("python", "pip", "pypy")) else program


def _by_program(program: str, arguments: tuple[str, ...]) -> Wait | None:
    if program in _PROGRAMS:
        return _PROGRAMS[program]
    if re.fullmatch(_COMPILER, program):
        return Wait.BUILD
    operands = _operands(arguments)
    if program in _MAKERS:
        return None if _RUNNING_TARGETS.intersection(operands) else Wait.BUILD
    return _by_subcommand(program, operands) or _by_address(program, operands) or _by_option(program, arguments)


def _operands(arguments: tuple[str, ...]) -> list[str]:
    """The arguments that are neither options nor the values of the usual ones."""
    operands = []
    for before, word in zip(("", *arguments), arguments, strict=False):
        is_a_value = before in _TAKE_A_VALUE and word not in _INSTALLS and "://" not in word
        if not word.startswith("-") and not is_a_value:
            operands.append(word)
    return operands


def _by_subcommand(program: str, operands: list[str]) -> Wait | None:
    if not operands:
        return Wait.INSTALL if program == "yarn" else None
    for depth in (2, 1):
        if wait := _SUBCOMMANDS.get(":".join([program, *operands[:depth]])):
            return wait
    if program in _MANAGERS and operands[0] in _INSTALLS:
        return Wait.INSTALL
    if program in _BUILDERS and operands[0] == "build":
        return Wait.BUILD
    return None


def _by_address(program: str, operands: list[str]) -> Wait | None:
    """A transfer is a download only where it comes from another machine."""
    if any(re.match(_LOCAL_HOST, word) for word in operands):
        return None
    if program in ("curl", "wget", "aria2c"):
        return Wait.DOWNLOAD
    if program == "git":
        return _by_git(operands)
    if program in ("scp", "rsync") and any(":" in word for word in operands[:-1]):
        return Wait.DOWNLOAD
    return None


def _by_git(operands: list[str]) -> Wait | None:
    subcommand, source, *_ = [*operands, "", ""]
    if subcommand in ("clone", "fetch", "pull") and not source.startswith(("/", ".", "~")):
        return Wait.DOWNLOAD
    return None


def _by_option(program: str, arguments: tuple[str, ...]) -> Wait | None:
    if program == "dpkg" and {"-i", "--install", "--configure"}.intersection(arguments):
        return Wait.INSTALL
    if program == "pacman" and {"-S", "-Sy", "-Syu"}.intersection(arguments):
        return Wait.INSTALL
    if program == "tail" and "-f" in arguments:
        return Wait.SLEEP
    return None


def _by_interpreter(program: str, command: Command) -> Wait | None:
    arguments = command.argv[1:]
    code_options = () if program in ("bash", "sh") else ("-c", "-e")
    for index, word in enumerate(arguments[:_MOST_OPTIONS]):
        following, *rest = arguments[index + 1 :] or [""]
        if word == "-m":
            return _by_module(following, tuple(rest))
        if word in code_options:
            return wait_in_code(following)
        if word == "-":
            break
        if not word.startswith("-"):
            return _by_script(word.rpartition("/")[2], (following, *rest))
    return wait_in_code(command.stdin or "")


def _by_script(name: str, arguments: tuple[str, ...]) -> Wait | None:
    return _by_program(name, arguments) or _by_script_name(name)


def _by_module(module: str, arguments: tuple[str, ...]) -> Wait | None:
    if module == "build":
        return Wait.BUILD
    return _by_program(module.replace("_", "-"), arguments)


def _by_script_name(name: str) -> Wait | None:
    """A script is named by its first word: `build_all.sh` builds, and `check_build.sh` doesn't."""
    stem, _, suffix = name.rpartition(".")
    words = [word for word in words_in(stem) if word not in ("run", "do", "start")]
    if not words or words[0] not in _SCRIPT_VERBS:
        return None
    wait = _SCRIPT_VERBS[words[0]]
    if wait in (Wait.BUILD, Wait.INSTALL) and suffix != "sh":  # `build_index.py` computes, and builds no program.
        return None
    return wait


@lru_cache(maxsize=256)
def wait_in_code(code: str) -> Wait | None:
    without_comments = re.sub(r"(?m)^[ \t]*#.*", "", code[:_LONGEST_CODE])
    return next((wait for wait, calls in _CALLS_IN_CODE.items() if re.search(calls, without_comments)), None)
