"""ATIF `trajectory.json`, the format that Harbor writes for any agent."""

import os
from pathlib import Path, PurePosixPath
from typing import Any

import orjson

from parsers.draft import MAX_NESTING, Draft, DraftCall, DraftChild, Item, Turn, calls_in, turns_in
from parsers.files.body import Body
from parsers.files.json_values import (
    MAX_DOCUMENT,
    Json,
    dig,
    first_string,
    integer,
    moment,
    number,
    obj,
    objects,
    read_json,
    string,
    text_of,
)
from parsers.files.links import LEADS_OUT, is_beside
from parsers.files.opening import plain_or_packed
from parsers.files.text import InputError, one_line
from parsers.formats import wordings
from parsers.formats.atif.converters import drops_running_call, joined_responses, lost_its_call, omits_its_calls
from parsers.formats.atif.gaps import find_closing_call, settle_calls
from parsers.formats.atif.inline import calls_in_text, join_typed_commands, rejection_in
from parsers.formats.atif.stamps import apply_stamps, are_stamped_as_issued, without_false_stamps
from parsers.formats.atif.terminals import find_terminals
from parsers.formats.calls import flags_failed_children, new_call, record_output, stop_of
from parsers.formats.recorded_times import is_a_time, read_time
from parsers.formats.subagents import Unlinked, link_subagents
from parsers.formats.wrappers import read_fields
from parsers.model import Message, Usage

_SOURCES = ("agent", "user", "system")
_OF_A_CALL = ("tool", "exec", "command_")
_STOP_FIELDS = ("stop_reason", "stopReason", "finish_reason", "finishReason", "stop")
_DEEPEST_REFERENCE = 8

_Pairs = list[tuple[DraftCall, Json]]


def read_atif(path: Path, warnings: list[str], most_steps: int | None = None) -> Draft:
    document = obj(read_json(path, warnings, MAX_DOCUMENT))
    if not _has_steps(document):
        raise InputError(path, " is not a transcript: it has no ATIF steps")
    if omits_its_calls(document):
        raise InputError(path, " has only what the agent said, and none of its calls")
    if most_steps:
        document.update(steps=document["steps"][:most_steps], continued_trajectory_ref=None, subagent_trajectories=[])
    return draft_of(document, path, warnings)


def draft_of(document: Json, path: Path, warnings: list[str]) -> Draft:
    """The session in an ATIF document that has steps, and that came from this path."""
    return _Trajectory(document, _References(path, warnings), depth=0).draft()


class _References:
    """The trajectories that a file refers to. Each is given once, and only files under its own folder are opened."""

    def __init__(self, path: Path, warnings: list[str]) -> None:
        self._path = path
        self._warnings = warnings
        self._given = {path.name}

    def warn(self, words: str) -> None:
        self._warnings.append(f"{self._path.name} {words}")

    def embedded(self, document: Json, trajectory_id: str) -> Json:
        if trajectory_id in self._given:
            return {}
        self._given.add(trajectory_id)
        for trajectory in objects(document.get("subagent_trajectories")):
            if trajectory.get("trajectory_id") == trajectory_id:
                return trajectory
        return {}

    def unreferred(self, document: Json) -> list[Json]:
        """The embedded trajectories that have not been given."""
        trajectories = objects(document.get("subagent_trajectories"))
        return [each for each in trajectories if string(each.get("trajectory_id")) not in self._given - {""}]

    def beside(self, reference: str) -> Json:
        folder = self._path.parent
        name = _under(folder, reference) if reference.isprintable() else ""
        if not name or name in self._given:
            return {}
        self._given.add(name)
        try:
            if not is_beside(plain_or_packed(folder / name), self._path):
                raise InputError(f"{name} {LEADS_OUT}")
            return obj(read_json(folder / name, self._warnings, MAX_DOCUMENT))
        except InputError as error:
            self.warn(f"refers to more steps: {error.within(folder)}")
            return {}


def _under(folder: Path, reference: str) -> str:
    """The longest end of a path, which may be the sandbox's, that is a file under the folder; or else its name."""
    parts = PurePosixPath(reference).parts[-_DEEPEST_REFERENCE:]
    ends = ["/".join(parts[start:]) for start in range(len(parts)) if {"/", "//", ".."}.isdisjoint(parts[start:])]
    return next((end for end in ends[:-1] if os.path.isfile(plain_or_packed(folder / end))), "".join(ends[-1:]))


class _Trajectory:
    """One ATIF document: the root's, or a subagent's."""

    def __init__(self, document: Json, references: _References, depth: int) -> None:
        self._document = document
        self._references = references
        self._depth = depth
        self._agent = string(dig(document, "agent", "name"))
        self._model = dig(document, "agent", "model_name")

    def draft(self) -> Draft:
        main = []
        sidechains: dict[str, list[Json]] = {}
        for step in without_false_stamps(self._steps()):
            if dig(step, "extra", "is_sidechain") is True:
                sidechains.setdefault(string(dig(step, "extra", "agent_id")), []).append(step)
            else:
                main.append(step)
        items = self._items(main)
        if turns_in(items) and lost_its_call(self._document, main):
            turns_in(items)[-1].stop = "tool-use"
        _add_ending(items, obj(self._document.get("extra")), main)
        unlinked = [Unlinked(Draft(items=self._items(sidechain))) for sidechain in sidechains.values()]
        items = link_subagents(unlinked + self._unreferred(), items)
        draft = Draft(string(self._document.get("session_id")), _cwd(self._document, main), items=items)
        draft.drops_running_call = drops_running_call(self._agent, items)
        draft.items = _totals(items, obj(self._document.get("final_metrics"))) + items
        return draft

    def _unreferred(self) -> list[Unlinked]:
        if self._depth >= MAX_NESTING:
            return []
        unlinked = []
        for document in filter(_has_steps, self._references.unreferred(self._document)):
            draft = _Trajectory(document, self._references, self._depth + 1).draft()
            names = string(document.get("trajectory_id")), string(dig(document, "agent", "extra", "agent_path"))
            unlinked.append(Unlinked(draft, names, background=True))
        return unlinked

    def _steps(self) -> list[Json]:
        """Its steps, and those of its continuations."""
        latest = self._document
        steps = objects(latest["steps"])
        while latest := self._references.beside(string(latest.get("continued_trajectory_ref"))):
            steps += [step for step in objects(latest.get("steps")) if not step.get("is_copied_context")]
        return [step if step.get("source") in _SOURCES else self._with_a_source(step) for step in steps]

    def _with_a_source(self, step: Json) -> Json:
        """A step whose source is none of ATIF's is the agent's if it has what only a response has."""
        is_a_response = any(step.get(key) for key in ("tool_calls", "reasoning_content", "metrics"))
        is_a_response = is_a_response or step.get("source") == "assistant"
        named = one_line(string(step.get("source")), 40) or "none"
        taken_as = "the agent's" if is_a_response else "a system message"
        self._references.warn(f"has a step with an unknown source, {named}; it was read as {taken_as}")
        return {**step, "source": "agent" if is_a_response else "system"}

    def _items(self, steps: list[Json]) -> list[Item]:
        stamped: list[tuple[Item, float | None]] = []
        usage: list[Item] = []
        for index, step in joined_responses(self._document, _with_results_beside_calls(_own_steps(steps))):
            at = moment(step.get("timestamp"))
            if _is_only_usage(step):
                usage.append(Turn(usage=_usage(obj(step.get("metrics"))), is_bookkeeping=True))
            elif step.get("source") == "agent" and not _is_a_stray_result(step):
                stamped.append((self._turn(step, index), at))
            else:
                stamped.append((_message(step, at), at))
        items = [item for item, _ in stamped]
        find_terminals(calls_in(items))
        find_closing_call(calls_in(items))
        apply_stamps(stamped, self._agent, are_stamped_as_issued(steps))
        join_typed_commands(calls_in(turn for turn in turns_in(items) if not turn.rejected))
        settle_calls(items)
        return usage + items

    def _turn(self, step: Json, index: int) -> Turn:
        text, calls = _words_and_calls(step, self._agent)
        for place, call in enumerate(calls, 1):
            call.id = call.id or f"step-{index}-{place}"
            call.done = call.intent.kind == "finish"
        results = objects(dig(step, "observation", "results"))
        for call, result in _pair_results(calls, results):
            _record_result(call, result)
            if len(calls) == 1:
                read_fields(call, _about_its_call(obj(step.get("extra"))))
            if "subagent_trajectory_ref" in result or call.intent.kind == "delegate":
                self._add_children(call, result)
            _settle_children(call)
        metrics, extra = obj(step.get("metrics")), obj(step.get("extra"))
        stop_word = first_string(extra, _STOP_FIELDS) or first_string(obj(metrics.get("extra")), _STOP_FIELDS)
        turn = Turn(
            text=text,
            reasoning=string(step.get("reasoning_content")),
            calls=calls,
            usage=_usage(metrics),
            model=string(step.get("model_name") or self._model),
            stop=stop_of(stop_word),
            error=string(extra.get("error_message")),
            cached_tokens=integer(metrics.get("cached_tokens")),
            rejection=rejection_in(results),
            stop_word=stop_word,
        )
        if not calls and (mark := wordings.ERROR_AS_REPLY.search(text)):
            turn.text, turn.stop, turn.error = "", "error", text[mark.end() :]
        return turn

    def _add_children(self, call: DraftCall, result: Json) -> None:
        """A delegating call had a child, even where no result refers to one."""
        if self._depth < MAX_NESTING:
            call.children += [self._child(call, each) for each in objects(result.get("subagent_trajectory_ref"))]
        if not call.children and call.intent.kind == "delegate":
            call.children.append(call.child_asked_for())

    def _child(self, call: DraftCall, reference: Json) -> DraftChild:
        document = self._references.embedded(self._document, string(reference.get("trajectory_id")))
        if not document:
            document = self._references.beside(string(reference.get("trajectory_path")))
        child = call.child_asked_for()
        if _has_steps(document):
            child.draft = _Trajectory(document, self._references, self._depth + 1).draft()
        return child


def _has_steps(document: Json) -> bool:
    return isinstance(document.get("steps"), list)


def _is_only_usage(step: Json) -> bool:
    """A converter's record of a request whose response it doesn't have, such as a helper model's."""
    is_a_record = wordings.ONLY_USAGE.search(string(step.get("message"))) is not None
    return is_a_record and step.get("source") == "agent" and not step.get("tool_calls")


def _is_a_stray_result(step: Json) -> bool:
    """A result whose call the converter could not find, and that it filed as the agent's."""
    if step.get("tool_calls"):
        return False
    is_blank = step.get("llm_call_count") == 0 and not step.get("message")
    return is_blank or dig(step, "extra", "source_call_id") is not None


def _about_its_call(extra: Json) -> Json:
    """A step's other fields, such as a status or a duration, may be about its response."""
    return {
        name: value
        for name, value in extra.items()
        if "exit" in name.lower() or name.startswith("tool_result") or (name.startswith(_OF_A_CALL) and is_a_time(name))
    }


def _add_ending(items: list[Item], extra: Json, steps: list[Json]) -> None:
    """What the document's own `extra`, or a last step of the system's, says of how the run ended."""
    turns = turns_in(items)
    last = turns[-1] if turns else Turn()
    error = extra.get("error")
    error = string(error) or string(obj(error).get("message")) or _error_in(steps[-1] if steps else {})
    word = first_string(extra, _STOP_FIELDS)
    if error and not last.failed:
        items.append(Turn(stop="error", error=error))
    elif word and last.stop == "unrecorded" and not (last.calls and stop_of(word) == "finished"):
        last.stop, last.stop_word = stop_of(word), word


def _error_in(step: Json) -> str:
    if step.get("source") != "system":
        return ""
    text = text_of(step.get("message"))
    if mark := wordings.FAILED_EVENT.search(text) or wordings.ERROR_AS_REPLY.search(text):
        return text[mark.end() :]
    return text if string(dig(step, "extra", "status")).lower() in ("error", "failed") else ""


def _totals(items: list[Item], metrics: Json) -> list[Item]:
    """The document's totals, for whatever its steps don't count. They may include its subagents'."""
    if any(child.draft for call in calls_in(items) for child in call.children):
        return []
    totals = _usage({name.removeprefix("total_"): value for name, value in metrics.items()})
    counted = Usage.total(turn.usage for turn in turns_in(items))
    lacking = totals._replace(**{name: 0 for name, value in counted._asdict().items() if value})
    if not any(lacking) or not items:
        return []
    cached = integer(metrics.get("total_cached_tokens")) if lacking.input else None
    return [Turn(usage=lacking, cached_tokens=cached, is_bookkeeping=True)]


def _own_steps(steps: list[Json]) -> list[tuple[int, Json]]:
    """Each with its place, less those copied from another trajectory. A copied prompt stays if there is no other."""
    own = [(index, step) for index, step in enumerate(steps, 1) if step.get("is_copied_context") is not True]
    if any(step.get("source") == "user" for _, step in own):
        return own
    prompts = [
        (index, {**step, "timestamp": None}) for index, step in enumerate(steps, 1) if step.get("source") == "user"
    ]
    return prompts[:1] + own


def _with_results_beside_calls(steps: list[tuple[int, Json]]) -> list[tuple[int, Json]]:
    """Some converters give each result a step of its own, which names its call."""
    joined: list[tuple[int, Json]] = []
    places: dict[str, int] = {}
    for index, step in steps:
        calls, call_id = objects(step.get("tool_calls")), string(dig(step, "extra", "tool_call_id"))
        if call_id and call_id in places and not calls and (results := objects(dig(step, "observation", "results"))):
            result = {"source_call_id": call_id, "extra": step["extra"], **results[0]}
            its_index, asked = joined[places[call_id]]
            observation = {"results": [*objects(dig(asked, "observation", "results")), result]}
            joined[places.pop(call_id)] = its_index, {**asked, "observation": observation}
        else:
            places.update((string(call.get("tool_call_id")), len(joined)) for call in calls)
            joined.append((index, step))
    return joined


def _cwd(document: Json, steps: list[Json]) -> str:
    recorded = (dig(each, "extra", "cwd") for each in [document.get("agent"), *steps])
    return next(filter(string, recorded), "")


def _message(step: Json, at: float | None) -> Message:
    text = text_of(step.get("message"))
    if step.get("source") == "user":
        return Message("prompt", text, at)
    if dig(step, "extra", "context_management") is not None:
        return Message("compaction", text, at)
    return Message("system", text, at)


def _words_and_calls(step: Json, agent: str) -> tuple[str, list[DraftCall]]:
    text = text_of(step.get("message"))
    calls = []
    for call in objects(step.get("tool_calls")):
        tool = string(call.get("function_name")) or "?"
        calls.append(new_call(string(call.get("tool_call_id")), tool, call.get("arguments"), agent))
    if calls:
        return text, calls
    return calls_in_text(text, observed="observation" in step)


def _usage(metrics: Json) -> Usage:
    return Usage(
        integer(metrics.get("prompt_tokens")) or 0,
        integer(metrics.get("completion_tokens")) or 0,
        number(metrics.get("cost_usd")) or 0.0,
    )


def _pair_results(calls: list[DraftCall], results: list[Json]) -> _Pairs:
    """Each result with its call: by the id that it gives, or else by its place."""
    if len(calls) == len(results) == 1:
        return [(calls[0], results[0])]
    by_id = {call.id: call for call in calls}
    pairs: _Pairs = []
    unnamed = []
    for result in results:
        if call := by_id.get(string(result.get("source_call_id"))):
            pairs.append((call, result))
        else:
            unnamed.append(result)
    answered = {call.id for call, _ in pairs}
    unanswered = [call for call in calls if call.id not in answered]
    return pairs + _pair_by_place(unanswered, unnamed)


def _pair_by_place(calls: list[DraftCall], results: list[Json]) -> _Pairs:
    if not calls or not results:
        return []
    waiting = [call for call in calls if not call.done] or calls
    if len(results) == len(waiting):
        return list(zip(waiting, results, strict=True))
    # One screen for several calls: they all ended, and it is what the last of them left.
    for call in waiting:
        call.done = True
    screen = "\n".join(text_of(result.get("content")) for result in results)
    return [(waiting[-1], {"content": screen})]


def _text_of_result(content: Any) -> str:
    """ATIF asks for text or its parts, and some agents write a tool's own object there."""
    return text_of(content) or (orjson.dumps(content).decode() if isinstance(content, dict | list) and content else "")


def _record_result(call: DraftCall, result: Json) -> None:
    call.done = True
    record_output(call, Body.of(_text_of_result(result.get("content"))))
    read_time(call, result)
    read_fields(call, obj(result.get("extra")))


def _settle_children(call: DraftCall) -> None:
    """Say how the children of a call ended, as far as its result shows."""
    for child in call.children:
        if call.is_error:
            child.status, child.error = "failed", call.output.start
        elif flags_failed_children(call):
            child.status = "ok"
