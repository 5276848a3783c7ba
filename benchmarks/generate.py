"""Inputs in pi's and Harbor's real shapes, made to any size."""

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

SAMPLE_RUNS = Path(__file__).parent.parent / "sample_runs"
START = 1_798_188_000_000
PROMPT = "Make /app/solve.py run faster. It is scored on its running time. Use a subagent first."

Json = dict[str, Any]

_WORDS = "the loop reads each row once so the next step is to check how the index is built and what it costs "
_COST = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0}


@dataclass(frozen=True)
class Step:
    tool: str
    args: Json
    output: str = "ok\n"
    seconds: float = 0.05
    thinking: str = ""


def mixed_steps(count: int, thinking_words: int = 12) -> Iterator[Step]:
    """Ordinary work, with something for every rule at a steady rate: long runs, loops, edits, background jobs."""
    words = _WORDS.split() * (thinking_words // 10 + 1)
    thinking = " ".join(words[:thinking_words])
    for n in range(count):
        yield replace(_nth_step(n), thinking=thinking)


def _nth_step(n: int) -> Step:
    match n % 50:
        case 3:
            edit = {"oldText": f"size = {n}", "newText": f"size = {n + 1}"}
            return Step("edit", {"path": "/app/solve.py", "edits": [edit]})
        case 7:
            return Step("bash", {"command": f"cd /app && python report_{n}.py | tail -5"}, f"{n} rows\n", 90)
        case 9:
            return Step("bash", {"command": f"python serve_{n}.py > /tmp/serve_{n}.log 2>&1 &"})
        case 12 | 13 | 14 | 15 | 16:
            return Step("grep", {"pattern": f"index_{n // 50}"}, "No matches found")
        case 20:
            return Step("write", {"path": f"/app/part_{n}.py", "content": f"size = {n}\n" * 20})
    return Step("bash", {"command": f"sed -n '{n},{n + 40}p' /app/solve.py"}, f"line {n} of the file\n" * 40)


def write_stream(path: Path, steps: Iterable[Step], updates: bool = False, size: float = float("inf")) -> Path:
    """A `pi.txt` as pi 0.80 writes it, ending once it reaches `size` bytes. `updates` leaves it unfiltered."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        stream = _Stream(file, updates)
        stream.begin(session_id=str(uuid.uuid5(uuid.NAMESPACE_URL, str(path))))
        for n, step in enumerate(steps):
            if file.tell() >= size:
                break
            stream.turn(f"call_{n}", step)
        stream.finish()
    return path


class _Stream:
    """Writes pi's events, and keeps its clock in milliseconds."""

    def __init__(self, file: BinaryIO, updates: bool) -> None:
        self._file = file
        self._updates = updates
        self._messages: list[Json] = []
        self._now = START

    def begin(self, session_id: str) -> None:
        self._emit("session", version=3, id=session_id, timestamp="2026-12-25T08:40:00.000Z", cwd="/app")
        self._emit("agent_start")
        self._say({"role": "user", "content": [{"type": "text", "text": PROMPT}], "timestamp": self._now})

    def turn(self, call_id: str, step: Step) -> None:
        blocks: list[Json] = [
            {"type": "thinking", "thinking": step.thinking},
            {"type": "toolCall", "id": call_id, "name": step.tool, "arguments": step.args},
        ]
        response = _response(blocks, self._now, "toolUse")
        self._emit("turn_start")
        self._say(response)
        self._now += 1500 + int(step.seconds * 1000)
        call = {"toolCallId": call_id, "toolName": step.tool}
        result = {"content": [{"type": "text", "text": step.output}]}
        self._emit("tool_execution_start", **call, args=step.args)
        self._emit("tool_execution_update", **call, args=step.args, partialResult=result)
        self._emit("tool_execution_end", **call, result=result, isError=False)
        self._say({"role": "toolResult", **call, **result, "isError": False, "timestamp": self._now})
        self._emit("turn_end", message=response, toolResults=self._messages[-1:])

    def finish(self) -> None:
        self._say(_response([{"type": "text", "text": "Done. It is much faster now."}], self._now, "stop"))
        self._emit("agent_end", messages=self._messages[-2000:], willRetry=False)

    def _say(self, message: Json) -> None:
        self._emit("message_start", message=message)
        if self._updates and message["role"] == "assistant":
            for partial, delta in _growing(message):
                event = {"type": "thinking_delta", "contentIndex": 0, "delta": delta, "partial": partial}
                self._emit("message_update", assistantMessageEvent=event, message=partial)
        self._emit("message_end", message=message)
        self._messages.append(message)

    def _emit(self, kind: str, **fields: Any) -> None:
        self._file.write(json.dumps({"type": kind, **fields}, separators=(",", ":")).encode() + b"\n")


def _response(blocks: list[Json], at: int, stop: str) -> Json:
    usage = {"input": 9000, "output": 40, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 9040, "cost": _COST}
    provider = {"api": "openai-completions", "provider": "harbor-endpoint", "model": "scripted-35b"}
    return {"role": "assistant", "content": blocks, **provider, "usage": usage, "stopReason": stop, "timestamp": at}


def _growing(message: Json) -> Iterator[tuple[Json, str]]:
    """Before pi 0.84, each streamed token repeats the whole message so far, twice."""
    words = message["content"][0].get("thinking", "").split()
    for count, word in enumerate(words, 1):
        yield {**message, "content": [{"type": "thinking", "thinking": " ".join(words[:count])}]}, word


def write_family(folder: Path, subagents: int) -> Path:
    """A pi session that starts subagents one after another. Each has its own file, which no result names."""
    tasks = [f"Look into part {n}." for n in range(subagents)]
    calls = [Step("Agent", {"prompt": task}, "done", seconds=10) for task in tasks]
    for n, task in enumerate(tasks):
        steps = [Step("bash", {"command": f"ls part_{n}"})]
        _write_session(folder / f"sessions/{n:06}.jsonl", task, steps, START + 11_500 * n + 2000, "root.jsonl")
    return _write_session(folder / "root.jsonl", PROMPT, calls, START)


def _write_session(path: Path, prompt: str, steps: list[Step], now: int, parent: str = "") -> Path:
    header = {"type": "session", "version": 3, "id": f"id-{path.stem}", "timestamp": now, "parentSession": parent}
    messages: list[Json] = [{"role": "user", "content": prompt, "timestamp": now}]
    for n, step in enumerate(steps):
        call = {"type": "toolCall", "id": f"call_{n}", "name": step.tool, "arguments": step.args}
        messages.append(_response([call], now, "toolUse"))
        now += 1500 + int(step.seconds * 1000)
        messages.append({"role": "toolResult", "toolCallId": call["id"], "content": step.output, "timestamp": now})
    entries = [header, *({"type": "message", "message": message} for message in messages)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
    return path


def write_sidechains(folder: Path, subagents: int) -> Path:
    """The same in ATIF, where the subagents' steps stand among the root's."""
    steps: list[Json] = []
    for n in range(subagents):
        task, side = f"Look into part {n}.", {"is_sidechain": True, "agent_id": f"agent-{n}"}
        steps.append(_atif_step(f"call_{n}", Step("Task", {"prompt": task}), START + 11_500 * n))
        steps.append({"source": "user", "message": task, "extra": side})
        look = _atif_step(f"look_{n}", Step("Bash", {"command": f"ls part_{n}"}), START + 11_500 * n + 2000)
        steps.append({**look, "extra": side})
    folder.mkdir(parents=True)
    (folder / "trajectory.json").write_text(json.dumps({"schema_version": "ATIF-v1.6", "steps": steps}))
    return folder / "trajectory.json"


def _atif_step(call_id: str, step: Step, at: int) -> Json:
    call = {"tool_call_id": call_id, "function_name": step.tool, "arguments": step.args}
    results = [{"source_call_id": call_id, "content": step.output}]
    return {"source": "agent", "timestamp": at, "tool_calls": [call], "observation": {"results": results}}


def write_runs(folder: Path, trials: int, results_only: bool = False) -> Path:
    """Jobs of 100 trials each: the sample trials over and over, under new names."""
    samples = sorted(SAMPLE_RUNS.glob("runs/*/*__*"))
    shutil.copytree(SAMPLE_RUNS / "tasks", folder / "tasks")
    beside = folder.with_name(f"{folder.name}-originals")  # Hard links can't cross file systems.
    originals = [Path(shutil.copytree(sample, beside / sample.name)) for sample in samples]
    for n in range(trials):
        sample = originals[n % len(originals)]
        trial = folder / "runs" / f"job-{n // 100:03}" / f"task-{n % 100:02}__{n:07}"
        if results_only:
            (trial / "agent").mkdir(parents=True)
            os.link(sample / "config.json", trial / "config.json")
        else:
            shutil.copytree(sample, trial, copy_function=os.link, ignore=shutil.ignore_patterns("result.json"))
        result = json.loads((sample / "result.json").read_text())
        result.update(trial_name=trial.name, task_name=trial.name.partition("__")[0], id=str(uuid.UUID(int=n)))
        (trial / "result.json").write_text(json.dumps(result, indent=4))
    return folder / "runs"
