"""Small transcripts and trials, written for one test."""

import io
import json
import subprocess
import sys
from datetime import UTC, datetime
from unittest.mock import patch

import pytest

from parsers.trial import load_trial
from review.review import review_trial
from review.store.settings import Settings
from tests.samples import ROOT
from tui.cli import main

START = 1_790_000_000.0
SPEED_TASK = "Make /app/slow.py run faster, and save the result as /app/fast.py. It is scored on its running time."


def first_is_quick(cases):
    """Costly cases of one parameter: the first is in the default run, and the rest are `slow`."""
    first, *rest = cases
    return [first, *(pytest.param(case, marks=pytest.mark.slow) for case in rest)]


def iso(at):
    return datetime.fromtimestamp(at, UTC).isoformat()


def tool(name, out="ok", secs=0.05, say="", error=False, details=None, model_secs=2, tokens=40, **args):
    """One call. With `out=None` it never returns."""
    return {**locals(), "args": args}


def bash(command, out="ok", secs=0.05, code=0, **more):
    out = f"{out}\n\nCommand exited with code {code}" if code else out
    return tool("bash", out, secs, **{"error": bool(code), **more}, command=command)


def write(path, content="x = 1\n", **more):
    return tool("write", path=path, content=content, **more)


def edit(path, old="1", new="2", **more):
    return tool("edit", path=path, edits=[{"oldText": old, "newText": new}], **more)


def answer(text="Done.", stop="stop", error="", model_secs=2):
    return {"say": text, "stop": stop, "errorMessage": error, "model_secs": model_secs, "tokens": 20}


def messages(steps, prompt, start=START):
    """Each message, with the time of its session entry. A list among the steps is a parallel batch."""
    now, number = start, 0
    yield {"role": "user", "content": [{"type": "text", "text": prompt}], "timestamp": int(now * 1000)}, now
    for step in steps:
        batch = step if isinstance(step, list) else [step]
        first, calls = batch[0], [(f"call-{(number := number + 1)}", each) for each in batch if "name" in each]
        content = [{"type": "text", "text": first["say"]}]
        content += [{"type": "toolCall", "id": id, "name": c["name"], "arguments": c["args"]} for id, c in calls]
        response = {"role": "assistant", "content": content, "model": "m", "timestamp": int(now * 1000)}
        response |= {"usage": {"input": 100, "output": first["tokens"]}, "stopReason": first.get("stop", "toolUse")}
        now += first["model_secs"]
        yield {**response, "errorMessage": first.get("errorMessage")}, now
        now += max((call["secs"] for _, call in calls), default=0)
        for id, call in calls:
            if call["out"] is not None:
                result = {"role": "toolResult", "toolCallId": id, "toolName": call["name"], "isError": call["error"]}
                content = [{"type": "text", "text": call["out"]}]
                yield {**result, "content": content, "details": call["details"], "timestamp": int(now * 1000)}, now


def write_lines(path, events):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def session_file(path, *steps, prompt="Do the task.", id="session-1", start=START, **header):
    entries = [
        {"type": "message", "timestamp": iso(at), "message": each} for each, at in messages(steps, prompt, start)
    ]
    return write_lines(
        path, [{"type": "session", "id": id, "timestamp": iso(start), "cwd": "/app", **header}, *entries]
    )


def stream_file(path, *steps, prompt="Do the task."):
    header = {"type": "session", "id": "session-1", "timestamp": iso(START), "cwd": "/app"}
    events = [{"type": "message_end", "message": each} for each, _ in messages(steps, prompt)]
    return write_lines(path, [header, {"type": "agent_start"}, *events])


def atif_file(path, *steps, **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    document = {"schema_version": "ATIF-v1.6", "session_id": "atif-1", "agent": {"name": "x"}, "steps": steps, **fields}
    path.write_text(json.dumps(document))
    return path


def trial_folder(folder, *steps, reward=None, exception="", agent_secs=60, stdout="", prompt="Do the task.", **fields):
    """A Harbor trial whose agent phase begins at START, and whose verifier takes 100 s."""

    def phase(start, end):
        return {"started_at": iso(START + start), "finished_at": iso(START + end)}

    (folder / "verifier").mkdir(parents=True)
    (folder / "verifier/test-stdout.txt").write_text(stdout)
    if steps:
        session_file(folder / "agent/pi/sessions/root.jsonl", *steps, prompt=prompt, id=f"session-{folder.name}")
    result = {"id": f"result-{folder.name}", "trial_name": folder.name, "task_name": folder.name.partition("__")[0]}
    result |= {**phase(-10, agent_secs + 100), "environment_setup": phase(-10, 0)}
    result |= {"agent_execution": phase(0, agent_secs), "verifier": phase(agent_secs, agent_secs + 100)}
    result["verifier_result"] = None if reward is None else {"rewards": {"reward": reward}}
    result["exception_info"] = {"exception_type": exception, "exception_message": "it broke"} if exception else None
    (folder / "result.json").write_text(json.dumps({**result, **fields}))
    return folder


def typed(keys, screen, secs, say=""):
    """Keys for a live terminal, and the screen after waiting for so long."""
    return locals()


def typed_trial(folder, *typings, **fields):
    """A Terminus trial with no recording, whose responses take 2 s each."""
    now, steps = START, [{"source": "user", "message": "Do the task.", "timestamp": iso(START)}]
    for number, each in enumerate(typings, 1):
        now += 2 + each["secs"]
        arguments = {"keystrokes": each["keys"], "duration": each["secs"]}
        call = {"tool_call_id": f"call-{number}", "function_name": "bash_command", "arguments": arguments}
        step = {"source": "agent", "message": each["say"], "timestamp": iso(now), "tool_calls": [call]}
        steps.append({**step, "observation": {"results": [{"content": f"New Terminal Output:\n{each['screen']}"}]}})
    atif_file(folder / "agent/trajectory.json", *steps, agent={"name": "terminus-2"})
    return trial_folder(folder, agent_secs=now - START + 1, **fields)


def review_of(path, **settings):
    chosen = Settings(**settings)
    return review_trial(load_trial(path, chosen.tasks), chosen)


def found(review, rule):
    """Each finding of the rule, as its severity and calls."""
    return [(each.severity, each.numbers) for each in review.findings if each.rule == rule]


def command(*args):
    return [
        sys.executable,
        "-c",
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); import tui.cli; tui.cli.main()",
        *map(str, args),
    ]


def trialdesk(*args, **options):
    """It runs in this process, which is far quicker, unless `options` are given for a process of its own."""
    if options:
        return in_a_process(*args, **options)
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        patch.multiple(sys, argv=["trialdesk", *map(str, args)], stdin=io.StringIO(), stdout=out, stderr=err),
        pytest.raises(SystemExit) as exited,
    ):
        main()
    code = exited.value.code
    if isinstance(code, str):
        print(code, file=err)
        code = 1
    return subprocess.CompletedProcess(args, code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def in_a_process(*args, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run(command(*args), encoding="utf-8", timeout=120, **options)
