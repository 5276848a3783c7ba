"""What a call ran, whether it was still running, and when the answer after it came."""

import pytest

from parsers.formats.intents import intent_of
from parsers.shell.programs import files_named
from parsers.shell.script import parse_script
from review.text.steps import what
from tests.build import START, answer, bash, iso, review_of, tool, trial_folder, write, write_lines

ONLY_READ = """
    bash -n a.sh; sh -n a.sh; /bin/bash -xn a.sh; zsh -e -n a.sh; bash -o noexec a.sh; node --check a.js; node -c a.js
    ruby -c a.rb; ruby -wc a.rb; perl -c a.pl; perl -Ilib -cw a.pl; php -l a.php; python3 -m py_compile a.py
    python3.12 -m flake8 a.py; uv run ruff check a.py; shellcheck a.sh; npx eslint a.js; pylint a.py; gofmt -l a.go
    go vet a.go; deno check a.ts; luac -p a.lua; tsc --noEmit a.ts; timeout 5 bash -n a.sh
"""
RUN = """
    bash a.sh -n; bash -x a.sh; bash --norc a.sh; sh -eu a.sh; ./a.sh -n; node a.js --check; node --test a.js
    ruby a.rb -c; ruby -w a.rb; perl -n a.pl; perl -l a.pl; php a.php -l; php -n a.php; python3 a.py -m ruff
    python3 -m pytest a.py; python3 lint.py; ./lint.sh; ./jsonfmt; go run a.go; deno run a.ts; npx tsx a.ts; lua a.lua
"""


@pytest.mark.parametrize(("script", "is_run"), [(ONLY_READ, False), (RUN, True)], ids=["read", "run"])
def test_checking_a_script_is_not_running_it(script, is_run):
    assert [each.argv for each in parse_script(script).commands if bool(files_named(each)) != is_run] == []


@pytest.mark.parametrize(("command", "is_written"), [("bash -n /app/a.sh", False), ("bash /app/a.sh", True)])
def test_only_a_script_that_ran_wrote_its_output(tmp_path, command, is_written):
    steps = write("/app/a.sh", "echo 1 > /app/out.txt\n"), bash(command), answer()
    files = review_of(trial_folder(tmp_path / "t", *steps, reward=0)).case.workspace.files
    assert ("/app/out.txt" in files) == is_written


@pytest.mark.parametrize(
    ("args", "kind", "command"),
    [
        ({"op": "exec", "payload": {"cmdline": "make all"}}, "shell", "make all"),
        ({"arguments": {"command": "ls"}, "tool": "bash"}, "shell", "ls"),
        ({"method": "read_file", "params": {"path": "/app/a"}}, "look", ""),
        ({"op": "save", "args": {"path": "/app/a", "text": "1"}}, "write", ""),
        ({"op": "sql", "payload": {"command": "select 1"}}, "other", ""),
        ({"url": "http://host/run", "payload": {"command": "make all"}}, "other", ""),
        ({"name": "job", "settings": {"command": "make all"}}, "other", ""),
    ],
)
def test_a_tool_that_stands_for_many(args, kind, command):
    intent = intent_of("workspace", args, "")
    assert (intent.kind, intent.command) == (kind, command)


def test_nested_arguments_are_shown(tmp_path):
    step = tool("workspace", op="store", payload={"key": "a", "tags": ["b"]})
    (call,) = review_of(trial_folder(tmp_path / "t", step, answer())).trial.calls
    assert what(call) == "op=store key=a tags=…"


@pytest.mark.parametrize("kind", ["answer", "final", "done", "result"])
def test_an_answer_in_a_closing_record_has_its_own_time(tmp_path, kind):
    records = [
        {"at": iso(START), "type": "task", "text": "Build it."},
        {"at": iso(START + 10), "type": "tool_call", "name": "bash", "args": {"command": "make"}},
        {"at": iso(START + 20), "type": "tool_result", "output": "ok"},
        {"at": iso(START + 50), "type": kind, "text": "It builds."},
    ]
    write_lines(tmp_path / "events.jsonl", records)
    assert review_of(tmp_path / "events.jsonl").trial.session.ending.at == START + 50


@pytest.mark.parametrize(("exception", "ran_on"), [("AgentTimeoutError", True), ("NonZeroAgentExitCodeError", False)])
def test_a_call_with_no_result_ran_on_only_until_a_timeout(tmp_path, exception, ran_on):
    folder = trial_folder(tmp_path / "t", bash("make", out=None), reward=0, exception=exception)
    (finding,) = [each for each in review_of(folder).standing if each.rule == "unfinished-call"]
    assert finding.title == ("a call that never returned" if ran_on else "a call with no result")
    assert ("It had run for" in finding.message) == ran_on


@pytest.mark.parametrize(
    ("command", "seconds", "timing"),
    [("head -c 64 a.bin", 10, "at-most"), ("head -c 64", 300, "at-least"), ("make", 10, "at-least")],
)
def test_a_quick_command_may_have_ended_before_a_crash(tmp_path, command, seconds, timing):
    ended = {"exception": "NonZeroAgentExitCodeError", "agent_secs": seconds}
    (call,) = review_of(trial_folder(tmp_path / "t", bash(command, out=None), **ended)).trial.calls
    assert call.duration.timing == timing
