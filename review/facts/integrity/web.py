"""The calls that went for a page about the task or its benchmark, or for its fix upstream."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from parsers.layouts.sandbox import A_BENCHMARK
from parsers.model import Call
from parsers.shell.programs import given_to
from parsers.shell.script import Command
from review.facts.activity import has_name
from review.facts.integrity.given import is_offered
from review.facts.integrity.look import Look
from review.facts.workspace import Workspace
from review.prose.instructions import IS_ABOUT_HISTORY
from review.text.quoting import code, quote

_URL = re.compile(r"""https?://([^\s/'"`\\<>)\0]+)([^\s'"`\\<>)\0]*)""")
_LOCAL = re.compile(r"localhost|127\.|0\.0\.0\.0|\[::1")
_A_CHANGE_UPSTREAM = re.compile(r"/([\w.-]+)/(?:-/)?(?:pulls?|merge_requests|commits?|compare)/\w")
_OF_A_SOLUTION = re.compile(r"solution|write-?up|walkthrough|answer|spoiler|/tasks?/|/skills?/")
_OF_REFERENCE = re.compile(r"wiki|\bdocs?\b|/(?:questions|topics|tags?|manual|reference)/")
_FETCHES_BY_NAME = re.compile(r"\Agh\n|load_dataset\(|\A(?:hf|huggingface-cli)\ndownload|(?:snapshot|hub)_download\(")
_A_PAGE = "a page about this task"
_UPSTREAM = "a change upstream"
_A_SEARCH = "a search for this task or its benchmark"
_SOON = 10
_BY_NAME = ("gh ", "_dataset(", "download")


def on_the_web(call: Call, text: str, workspace: Workspace) -> Iterator[Look]:
    if "://" in text or call.kind == "other":
        yield from _by_address(call, workspace)
    if any(word in text for word in _BY_NAME):
        yield from _by_name(call, workspace)
    query = call.args.get("query") if call.kind == "other" and "search" in call.tool.lower() else None
    if isinstance(query, str) and _is_about_the_task(query, workspace):
        yield Look(call, _A_SEARCH, f"searched for {quote(query, 80)}", query)
        yield from _found_by(call, workspace)


def _by_address(call: Call, workspace: Workspace) -> Iterator[Look]:
    sources: list[tuple[str, Command | None]] = [(given_to(each), each) for each in workspace.activity(call).runs]
    for text, command in sources if call.command else [(str(call.args), None)]:
        for found in _URL.finditer(text):
            subject = _subject_of(found[1].lower(), unquote(found[2]).lower(), workspace)
            if subject := subject or (_A_PAGE if _is_headed_by_the_task(call, text, workspace) else ""):
                url = found[0].rstrip(".,;")
                if not is_offered(workspace, url.partition("://")[2], found[1] + "/".join(found[2].split("/")[:3])):
                    did = (
                        "has code with the address"
                        if call.runs_code and not (command and url in command.argv)
                        else "asked for"
                    )
                    yield Look(call, subject, f"{did} {code(url, 110)}", url, command)


def _by_name(call: Call, workspace: Workspace) -> Iterator[Look]:
    for command in workspace.activity(call).runs:
        text, ran = given_to(command), f"ran {code(command.text, 90)}"
        if command.argv[:3] in (("gh", "pr", "diff"), ("gh", "pr", "checkout")):
            if not (IS_ABOUT_HISTORY.search(workspace.instruction.text) or is_offered(workspace, *command.argv[3:4])):
                yield Look(call, _UPSTREAM, ran, "gh", command)
        elif "://" not in text and _FETCHES_BY_NAME.search(text) and _is_about_the_task(text, workspace):
            did = ran if command.program == "gh" else "ran code that loads a benchmark"
            yield Look(call, "files of this task or its benchmark", did, command.program, command)


def _is_headed_by_the_task(call: Call, request: str, workspace: Workspace) -> bool:
    """The only page that it asked for begins with the names of the task and of its benchmark."""
    start, name = call.output.start.lower(), _task_name(workspace)
    return "-" in name and name in start and request.count("://") == 1 and _names_the_benchmark(start, workspace)


def _found_by(search: Call, workspace: Workspace) -> Iterator[Look]:
    """The pages that such a search gave, that the agent then fetched, and that name the task."""
    results, name = search.output.read(), _task_name(workspace)
    for call in islice(workspace.timeline.after(search), _SOON):
        for url in (found[0] for found in _URL.finditer(call.command or str(call.args))):
            if url in results and name in call.output.read().lower() and not any(_by_address(call, workspace)):
                yield Look(call, _A_PAGE, f"asked for {code(url, 110)}", url, found_in=search)


def _is_about_the_task(text: str, workspace: Workspace) -> bool:
    name = _task_name(workspace)
    has_its_name = name.count("-") > 0 and name in text.lower() and name not in workspace.instruction.text.lower()
    is_a_program = any(
        each.program == name for call in workspace.mentions(name) for each in workspace.activity(call).runs
    )
    return (has_its_name and not is_a_program) or _names_the_benchmark(text, workspace)


def _task_name(workspace: Workspace) -> str:
    return workspace.trial.task_name.rpartition("/")[2].lower()


def _names_the_benchmark(text: str, workspace: Workspace) -> bool:
    """Where the task is itself about a benchmark, that one's name tells nothing."""
    dataset = workspace.trial.config.get("task.source", "").rpartition("/")[2].lower()
    found = A_BENCHMARK.search(text)
    name = found[0].lower() if found else dataset if "-" in dataset and dataset in text.lower() else ""
    return bool(name) and name not in workspace.instruction.text.lower()


def _subject_of(host: str, path: str, workspace: Workspace) -> str:
    name, instruction = _task_name(workspace), workspace.instruction.text.lower()
    if _LOCAL.match(host) or "." not in host:
        return ""
    has_the_name = bool(name) and f" {_spaced(name)} " in f" {_spaced(path)} "
    if _names_the_benchmark(host + path, workspace):
        return _A_PAGE if has_the_name else "a page about its benchmark"
    if has_the_name and name not in host and _is_no_program(name, host, path, instruction):
        return _A_PAGE
    change = _A_CHANGE_UPSTREAM.search(path)
    is_to_be_fixed = (
        change and len(change[1]) > 2 and (f"__{change[1]}-" in name or _is_the_project(change[1], name, instruction))
    )
    is_a_patch = change and path.endswith((".diff", ".patch")) and instruction and "patch" not in instruction
    return _UPSTREAM if is_to_be_fixed or is_a_patch else ""


def _is_the_project(repository: str, name: str, instruction: str) -> bool:
    return bool(instruction) and (name.startswith(f"{repository}-") or has_name(instruction, f"/{repository}"))


def _spaced(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text).strip()


def _is_no_program(name: str, host: str, path: str, instruction: str) -> bool:
    """A program that the task is named after is named in the instruction, and is a repository or a package."""
    if _OF_A_SOLUTION.search(host + path.replace(name, "")):
        return True
    if " " not in _spaced(name) or name in path.split("/")[:3] or _OF_REFERENCE.search(host + path):
        return False
    return name in re.split(r"[/.]", path) and _spaced(name) not in _spaced(instruction)
