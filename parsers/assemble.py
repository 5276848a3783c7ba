"""Freezing a draft into a `Session`: numbering its calls and timing them."""

from collections import Counter
from collections.abc import Iterator
from itertools import count

from parsers.draft import Draft, DraftCall, DraftChild, Turn
from parsers.files.json_values import string
from parsers.formats.tools import command_of, exit_code_in, first_string, kind_of, limit_of, path_of, request_of
from parsers.model import Call, CallState, Child, Duration, Ending, Message, Session, Step, Usage
from parsers.timing.durations import time_turn
from parsers.timing.model_share import ModelShare, output_tokens

_FAILED_RESPONSES = ("error", "aborted")


def assemble(draft: Draft) -> Session:
    return _Level(ModelShare(list(_turns(draft))), "", "", draft.cwd).session(draft)


def _turns(draft: Draft) -> Iterator[Turn]:
    for item in draft.items:
        if isinstance(item, Turn):
            yield item
            for child in (child for call in item.calls for child in call.children):
                yield from _turns(child.draft or Draft())


class _Level:
    """The calls that are numbered together: the root's, or those of all the children of one call."""

    def __init__(self, share: ModelShare, number_prefix: str, id_prefix: str, cwd: str) -> None:
        self._share = share
        self._numbers = (f"{number_prefix}{n}" for n in count(1))
        self._id_prefix = id_prefix
        self._ids: Counter[str] = Counter()
        self._cwd = cwd

    def session(self, draft: Draft) -> Session:
        self._cwd = draft.cwd or self._cwd
        steps: list[Step] = []
        stamps = [draft.started_at]
        turns = [item for item in draft.items if isinstance(item, Turn)]
        for item in draft.items:
            if isinstance(item, Message):
                steps.append(item)
                stamps.append(item.at)
                continue
            at = item.answered_at or item.requested_at
            stamps += [item.requested_at, item.answered_at, *(call.ended_at for call in item.calls)]
            steps += self._calls(item)
            if not item.calls and (item.text or item.reasoning):
                steps.append(Message("says", item.text, at, reasoning=item.reasoning))
            if item.stop in _FAILED_RESPONSES:
                steps.append(Message("error", item.error or item.stop, at, item.stop))
        known = [stamp for stamp in stamps if stamp]
        return Session(
            id=draft.id,
            model=next((turn.model for turn in turns if turn.model), ""),
            steps=tuple(steps),
            usage=Usage.total(turn.usage for turn in turns),
            span=(min(known), max(known)) if known else None,
            ending=self._ending(draft, turns[-1]) if turns else Ending(),
            cut=draft.cut,
        )

    def _calls(self, turn: Turn) -> Iterator[Call]:
        for call, timed in zip(turn.calls, time_turn(turn, self._share), strict=True):
            first, kind, number = call is turn.calls[0], kind_of(call.tool, call.args), next(self._numbers)
            self._ids[call.id] += 1
            anchor = self._id_prefix + call.id + (f"#{self._ids[call.id]}" if self._ids[call.id] > 1 else "")
            code = call.exit_code
            if code is None and kind == "shell":
                code = exit_code_in(call.output.start, call.output.end)
            below = _Level(self._share, f"{number}.", f"{anchor}/", self._cwd) if call.children else None
            yield Call(
                n=number,
                id=anchor,
                tool=call.tool,
                kind=kind,
                args=call.args,
                command=(call.script or command_of(call.args)) if kind == "shell" else "",
                path=path_of(call.args),
                cwd=string(call.args.get("workdir")) or self._cwd,
                limit=limit_of(call.tool, call.args),
                reasoning=turn.reasoning if first else "",
                text=turn.text if first else "",
                usage=turn.usage if first else None,
                state=_state(call, turn),
                output=call.output,
                failed=call.is_error or bool(code) or any(child.status == "failed" for child in call.children),
                exit_code=code,
                truncated=call.truncated,
                requested_at=turn.requested_at,
                started_at=timed.started_at,
                ended_at=timed.ended_at,
                duration=timed.duration,
                clocked=timed.clocked,
                batch=len(turn.calls),
                children=tuple(below.child(child) for child in call.children) if below else (),
                typed="keystrokes" in call.args,
                manages=bool(call.args.get("action")),
                role=first_string(call.args, "agent", "subagent_type", "agent_type"),
                asks_after_agents="agent" in call.tool.lower() or "wait" in call.tool,
                request=request_of(call.args),
                verbatim=call.tool == "bash" or (call.tool == "read" and len(call.args) == 1),
            )

    def child(self, child: DraftChild) -> Child:
        session = self.session(child.draft or Draft())
        if session.usage == Usage():
            session = session._replace(usage=child.usage)
        duration = Duration()
        if child.seconds is not None:
            duration = Duration(child.seconds, "measured", "recorded by the harness")
        elif session.span:
            duration = Duration(session.span[1] - session.span[0], "estimated", "its first to its last message")
        return Child(
            child.role, child.task, child.status, session, child.exit_code, child.error, duration, child.background
        )

    def _ending(self, draft: Draft, last: Turn) -> Ending:
        at, exact = last.answered_at or last.requested_at, last.answered_at is not None
        if last.stop == "error":
            return Ending("error", last.error, at, exact)
        signs_off = [call for call in last.calls if kind_of(call.tool, call.args) == "finish"]
        if last.stop not in ("", "stop", "toolUse") or draft.awaiting_model or (last.calls and not signs_off):
            return Ending("cut-off", last.error, at, exact)
        final = next(item for item in reversed(draft.items) if item is last or _is_prodding(item))
        return Ending(
            kind="answer",
            text="\n".join([last.text, *(first_string(call.args, "message") for call in signs_off)]).strip(),
            at=at,
            exact=exact,
            longest_seconds=0.0 if exact else self._share.longest_response(output_tokens(last), last.model),
            prodded=final is not last,
        )


def _is_prodding(item: Turn | Message) -> bool:
    return isinstance(item, Message) and item.kind in ("prompt", "injected")


def _state(call: DraftCall, turn: Turn) -> CallState:
    if call.summary:
        return "summary"
    return "done" if call.done else "not-run" if turn.stop in _FAILED_RESPONSES else "open"
