"""ATIF `trajectory.json`, the format that Harbor writes for any agent."""

import re
from itertools import pairwise
from pathlib import Path

from parsers.draft import Draft, DraftCall, DraftChild, Item, Turn
from parsers.files.body import Body
from parsers.files.folders import is_inside
from parsers.files.json_values import (
    MAX_DOCUMENT,
    Json,
    dig,
    integer,
    moment,
    number,
    obj,
    objects,
    read_json,
    string,
    text_of,
)
from parsers.files.text import InputError
from parsers.formats.atif.inline import calls_in_text, join_keystrokes
from parsers.formats.pi.child_reports import asked_for
from parsers.formats.tools import arguments_of, kind_of
from parsers.model import Message, Usage

_MAX_NESTING = 8
_WALL_TIME = re.compile(r"\A(?:(?:Chunk ID|Exit code): .*\n)?Wall time: (\d{1,9}(?:\.\d+)?) seconds")
_ERROR_FLAGS = ("is_error", "tool_result_is_error")


def read_atif(path: Path, warnings: list[str]) -> Draft:
    return _Reader(path, warnings).draft(obj(read_json(path, warnings, MAX_DOCUMENT)), 0)


class _Reader:
    def __init__(self, path: Path, warnings: list[str]) -> None:
        self._path = path
        self._warnings = warnings
        self._opened = {path.name}

    def draft(self, document: Json, depth: int) -> Draft:
        if not isinstance(document.get("steps"), list):
            raise InputError(f"{self._path} is not a transcript: it has no ATIF steps")
        steps, latest = objects(document["steps"]), document
        while latest := self._beside(string(latest.get("continued_trajectory_ref"))):
            steps += [step for step in objects(latest.get("steps")) if not step.get("is_copied_context")]
        stamps = [at for step in steps if (at := moment(step.get("timestamp")))]
        if stamps and max(stamps) - min(stamps) < 1:  # Stamped when the file was written, not as the steps happened.
            steps = [{**step, "timestamp": None} for step in steps]
        sides: dict[str, list[Json]] = {}
        main = []
        for step in steps:
            if dig(step, "extra", "is_sidechain") is True:
                sides.setdefault(string(dig(step, "extra", "agent_id")), []).append(step)
            else:
                main.append(step)
        items = self._items(main, document, depth)
        for side in sides.values():
            _attach(Draft(items=self._items(side, document, depth)), items)
        return Draft(string(document.get("session_id")), string(dig(document, "agent", "extra", "cwd")), items=items)

    def _beside(self, name: str) -> Json:
        """A trajectory that this one refers to. Only files in its own folder are opened."""
        name = name.rpartition("/")[2]
        if not name or name in self._opened or not name.isprintable():
            return {}
        self._opened.add(name)
        path = self._path.parent / name
        try:
            if not is_inside(path, self._path.parent):
                raise InputError(f"{name} leads out of the trial's folder and was not read")
            return obj(read_json(path, self._warnings, MAX_DOCUMENT))
        except InputError as error:
            self._warnings.append(f"{self._path.name} refers to more steps: {str(error).replace(str(path), name)}")
            return {}

    def _items(self, steps: list[Json], document: Json, depth: int) -> list[Item]:
        items: list[Item] = []
        previous: float | None = None
        for index, step in enumerate(steps, 1):
            at, text = moment(step.get("timestamp")), text_of(step.get("message"))
            if step.get("source") == "agent":
                turn = self._turn(step, text, index, document, depth)
                if any("keystrokes" in call.args for call in turn.calls):
                    turn.requested_at = previous  # Terminus stamps a step once its keys are sent and waited for.
                    for call in turn.calls:
                        call.ended_at, call.done = at, True
                else:
                    turn.answered_at = at
                items.append(turn)
            elif step.get("source") == "user":
                items.append(Message("prompt", text, at))
            else:
                compacted = dig(step, "extra", "context_management") is not None
                items.append(Message("compaction" if compacted else "system", text, at))
            previous = at
        join_keystrokes(call for item in items if isinstance(item, Turn) for call in item.calls)
        for turn, following in pairwise(item for item in items if isinstance(item, Turn)):
            turn.following = following
            for call in turn.calls:  # The agent went on, so the call ended, with or without a recorded result.
                call.done = True
        return items

    def _turn(self, step: Json, text: str, index: int, document: Json, depth: int) -> Turn:
        metrics = obj(step.get("metrics"))
        issued = [
            (string(call.get("tool_call_id")), string(call.get("function_name")), arguments_of(call.get("arguments")))
            for call in objects(step.get("tool_calls"))
        ]
        if not issued:
            text, inline = calls_in_text(text, observed="observation" in step)
            issued = [("", tool, args) for tool, args in inline]
        calls = [
            DraftCall(call_id or f"step-{index}-{place}", tool or "?", args, done=kind_of(tool, args) == "finish")
            for place, (call_id, tool, args) in enumerate(issued, 1)
        ]
        self._observe(calls, objects(dig(step, "observation", "results")), document, depth)
        return Turn(
            text=text,
            reasoning=string(step.get("reasoning_content")),
            calls=calls,
            usage=Usage(
                integer(metrics.get("prompt_tokens")) or 0,
                integer(metrics.get("completion_tokens")) or 0,
                number(metrics.get("cost_usd")) or 0.0,
            ),
            model=string(step.get("model_name") or dig(document, "agent", "model_name")),
            stop=string(dig(step, "extra", "stop_reason")),
            error=string(dig(step, "extra", "error_message")),
        )

    def _observe(self, calls: list[DraftCall], results: list[Json], document: Json, depth: int) -> None:
        by_id = {call.id: call for call in calls}
        named = [(by_id.get(string(result.get("source_call_id"))), result) for result in results]
        pairs = [(call, result) for call, result in named if call]
        loose = [result for call, result in named if not call]
        answered = {call.id for call, _ in pairs}
        rest = [call for call in calls if call.id not in answered]
        rest = [call for call in rest if not call.done] or rest
        if len(loose) == len(rest):
            pairs += zip(rest, loose, strict=True)
        elif loose and rest:  # One screen for several calls: it is what the last of them left.
            pairs.append((rest[-1], {"content": "\n".join(text_of(result.get("content")) for result in loose)}))
            for call in rest:
                call.done = True
        for call, result in pairs:
            call.done, call.output = True, Body.of(text_of(result.get("content")))
            call.is_error = any(dig(result, "extra", flag) is True for flag in _ERROR_FLAGS)
            if wall := _WALL_TIME.match(call.output.start):
                call.own_seconds = float(wall[1])
            for reference in objects(result.get("subagent_trajectory_ref")) if depth < _MAX_NESTING else ():
                call.children.append(self._child(call, reference, document, depth))
            if not call.children and kind_of(call.tool, call.args) == "delegate":
                call.children.append(asked_for(call.args))
            for child in call.children:
                if call.is_error:
                    child.status, child.error = "failed", call.output.start
                elif call.tool != "subagent":  # pi marks a failed child only in details that ATIF drops.
                    child.status = "ok"

    def _child(self, call: DraftCall, reference: Json, document: Json, depth: int) -> DraftChild:
        child, wanted = asked_for(call.args), string(reference.get("trajectory_id"))
        embedded = [each for each in objects(document.get("subagent_trajectories")) if wanted not in self._opened]
        found = next((each for each in embedded if each.get("trajectory_id") == wanted), None)
        self._opened.add(wanted)
        found = found or self._beside(string(reference.get("trajectory_path")))
        if isinstance(found.get("steps"), list):
            child.draft = self.draft(found, depth + 1)
        return child


def _attach(side: Draft, items: list[Item]) -> None:
    """Put a Claude Code sidechain under the call whose prompt it was given, or else the first one left."""
    prompt = next((item.text for item in side.items if isinstance(item, Message)), "")
    calls = [call for item in items if isinstance(item, Turn) for call in item.calls]
    for call in calls:
        if not call.children and kind_of(call.tool, call.args) == "delegate":
            call.children.append(asked_for(call.args))
    free = [child for call in calls for child in call.children if child.draft is None]
    if free:
        max(free, key=lambda child: child.task == prompt).draft = side
    else:
        items.extend(side.items)
