"""Freezing a draft into a `Session`: numbering its calls and timing them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from parsers.draft import Draft, DraftCall, DraftChild, Item, Outcome, Turn, calls_in, turns_in
from parsers.formats.limit_words import limit_in
from parsers.formats.polls import link_polls
from parsers.formats.recorded_times import settle_times
from parsers.formats.wordings import STOP_NOTICE, SUBAGENTS_RESULT
from parsers.model import Call, CallState, Child, Duration, Ending, Message, Process, Session, Span, Step, Usage
from parsers.timing.durations import NoTimer, Timed, Timer
from parsers.timing.polled import time_polled

_NOTICEABLE_SECONDS = 10.0
_LONGEST_REJECTION = 500
_LONGEST_NOTICE = 160
_ORDINARY_STOPS = ("unrecorded", "finished", "tool-use")


def assemble(draft: Draft, timed: bool = True) -> Session:
    turns = []
    for each in _with_descendants(draft):
        settle_times(each.responses)
        link_polls(calls_in(each.items))
        turns += each.responses
    timer = Timer(turns) if timed else NoTimer([])
    return _Level(timer, number_prefix="", id_prefix="", cwd=draft.cwd).session(draft)


def _with_descendants(draft: Draft) -> Iterator[Draft]:
    yield draft
    for call in calls_in(draft.items):
        for child in call.children:
            yield from _with_descendants(child.draft or Draft())


class _Level:
    """The calls that are numbered together: the root's, or those of all the children of one call."""

    def __init__(self, timer: Timer, number_prefix: str, id_prefix: str, cwd: str) -> None:
        self._timer = timer
        self._numbers = (f"{number_prefix}{n}" for n in count(1))
        self._id_prefix = id_prefix
        self._ids: Counter[str] = Counter()
        self._cwd = cwd
        self._numbered: dict[DraftCall | None, str] = {}
        self._timed: dict[DraftCall, Timed] = {}
        self._interrupted: set[DraftCall | None] = set()
        self._cached: int | None = None

    def session(self, draft: Draft) -> Session:
        self._cwd = draft.cwd or self._cwd
        turns = draft.responses
        kept = [turn for turn in turns if not turn.abandoned]
        responses = self._time(turns)
        self._interrupted = {call.waits_for for call in self._timed if call.interrupts}
        self._cached = sum(turn.cached_tokens or 0 for turn in turns_in(draft.items)) or None
        steps: list[Step] = []
        for item in draft.items:
            if isinstance(item, Message):
                steps.append(item)
            elif not item.is_bookkeeping:
                steps += [self._call(item, index, responses[item].duration) for index in range(len(item.calls))]
                if item.failed or not item.calls:
                    steps += _messages(item, responses[item].duration)
        return Session(
            id=draft.id,
            model=next((turn.model for turn in turns if turn.model), ""),
            steps=tuple(steps),
            usage=Usage.total(turn.usage for turn in turns_in(draft.items)),
            span=_span(draft),
            ending=self._ending(draft, _closing(draft, kept)) if kept else Ending(),
            cut=draft.cut,
            responding=tuple(
                (each.started_at, each.ended_at) for each in responses.values() if each.started_at and each.ended_at
            ),
            awaiting_model=draft.awaiting_model or (_ends_with_results(kept) and not draft.drops_running_call),
            responses=len(kept),
            drops_running_call=draft.drops_running_call,
            cached_tokens=self._cached,
            models=tuple(Counter(turn.model for turn in turns if turn.model and not turn.failed).most_common()),
            unmetered=sum(not (turn.usage.input or turn.failed) for turn in kept),
            shell_prompt=draft.shell_prompt,
            unpriced_tokens=_unpriced_tokens(turns_in(draft.items)),
        )

    def _time(self, turns: list[Turn]) -> dict[Turn, Timed]:
        """Time one session's calls, and give the time of each response."""
        responses = {}
        self._timed = {}
        for turn in turns:
            responses[turn], calls = self._timer.time(turn)
            self._timed.update(zip(turn.calls, calls, strict=True))
        self._timed.update(time_polled(self._timed))
        return responses

    def _call(self, turn: Turn, in_batch: int, response: Duration) -> Call:
        call = turn.calls[in_batch]
        number, unique_id, intent = next(self._numbers), self._unique_id(call), call.intent
        self._numbered[call] = number
        timed, outcome = self._timed[call], call.outcome or Outcome(call.output, call.known_exit_code)
        earlier = self._timed[turn.calls[in_batch - 1]] if in_batch and turn.calls[0].intent.typed else timed
        if timed.started_at and earlier.started_at and timed.started_at < earlier.started_at:
            # It has only its response's time, and came after keys whose own times are known.
            timed = self._timed[call] = timed._replace(started_at=earlier.started_at, clocked=False)
        if intent.kind == "other" and not timed.clocked and SUBAGENTS_RESULT.search(call.output.head[:80]):
            timed = timed._replace(duration=Duration())  # The next call may be that subagent's, and so no bound.
        reasoning, text, usage = "", "", None
        if not in_batch:
            reasoning, text, usage = turn.reasoning, turn.text, turn.usage
        else:
            response = Duration()
        return Call(
            n=number,
            id=unique_id,
            tool=call.tool,
            kind=intent.kind,
            args=call.args,
            command=(call.script or intent.command) if intent.kind == "shell" else "",
            path=intent.path,
            cwd=intent.cwd or self._cwd,
            intent=intent,
            reasoning=reasoning,
            text=text,
            usage=usage,
            state=_state(call, turn),
            output=outcome.output,
            failed=call.is_error or bool(outcome.exit_code) or any(child.status == "failed" for child in call.children),
            exit_code=outcome.exit_code,
            truncated=call.truncated,
            requested_at=turn.requested_at,
            started_at=timed.started_at,
            ended_at=timed.ended_at,
            duration=timed.duration,
            clocked=timed.clocked,
            batch=len(turn.calls),
            in_batch=in_batch,
            children=self._children(call, number, unique_id),
            waits_for=self._numbered.get(call.waits_for, ""),
            interrupts=call.interrupts,
            process=Process(
                queued=call.queued,
                background=outcome.background,
                still_running=outcome.still_running,
                interrupted=call in self._interrupted,
                timed_out=bool(call.timed_out_after),
                screen_end=call.screen_end,
            ),
            refused=call.refused,
            abandoned=turn.abandoned,
            response=response,
            rejection=turn.rejection or _rejection(call),
            cached_tokens=turn.cached_tokens if usage and self._cached else None,
        )

    def _unique_id(self, call: DraftCall) -> str:
        self._ids[call.id] += 1
        uses = self._ids[call.id]
        if uses == 1:
            return self._id_prefix + call.id
        return f"{self._id_prefix}{call.id}#{uses}"

    def _children(self, call: DraftCall, number: str, unique_id: str) -> tuple[Child, ...]:
        if not call.children:
            return ()
        below = _Level(self._timer, f"{number}.", f"{unique_id}/", self._cwd)
        return tuple(below.child(child) for child in call.children)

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
        ending = Ending(
            text=last.error,
            at=last.answered_at or last.requested_at,
            exact=last.answered_at is not None,
            stop=last.stop,
            stop_word=last.stop_word,
            words=last.text,
            reasoning=last.reasoning,
            made_calls=bool(last.calls),
            usage=last.usage,
        )
        if last.stop == "error":
            return ending._replace(kind="error")
        if draft.awaiting_model or not _is_answer(last):
            return ending
        summary = next((call.intent.last_words for call in last.calls if call.intent.kind == "finish"), "")
        return ending._replace(
            kind="answer",
            text=(summary or last.text).strip(),
            longest_seconds=0.0 if ending.exact else self._timer.longest_response(last),
            prodded=_was_prodded(draft.items),
        )


def _closing(draft: Draft, turns: list[Turn]) -> Turn:
    """The last response. Where only words follow a finishing call, that call belongs to it."""
    last = turns[-1]
    if last.calls or last.stop not in ("unrecorded", "finished"):
        return last
    for item in reversed(draft.items):
        if isinstance(item, Message) and item.kind in ("prompt", "injected", "step"):
            break
        if isinstance(item, Turn) and item.calls and not item.abandoned:
            final = item.calls[-1]
            has_finished = final.intent.kind == "finish" and not (final.is_error or item.rejected)
            intent = final.intent._replace(last_words=last.text or final.intent.last_words)
            return replace(last, calls=[replace(final, intent=intent)]) if has_finished else last
    return last


def _unpriced_tokens(turns: list[Turn]) -> int:
    """The tokens of models that have no price, where others have one. A cost with no tokens is a total."""
    priced = [turn for turn in turns if turn.usage.cost]
    if not priced or any(turn.is_bookkeeping and not turn.model and not turn.usage.input for turn in priced):
        return 0
    models = {turn.model for turn in priced}
    return sum(turn.usage.input + turn.usage.output for turn in turns if turn.model not in models)


def _rejection(call: DraftCall) -> str:
    """Harnesses word it in many ways, but a call that fails with no arguments at all was malformed."""
    needs_arguments = call.intent.kind in ("shell", "write", "edit")
    if call.malformed or (call.is_error and needs_arguments and not call.args and not call.summary):
        return call.output.start[:_LONGEST_REJECTION] or "no arguments"
    return ""


def _messages(turn: Turn, response: Duration) -> Iterator[Message]:
    """The rows of a response that made no call, or that failed. The first has the response's time."""
    at = turn.answered_at or turn.requested_at
    row = Message("says", turn.text, at, requested_at=turn.requested_at, abandoned=turn.abandoned)
    if turn.calls:
        response = Duration()
    elif turn.rejected or not _is_blank(turn):
        yield row._replace(reasoning=turn.reasoning, response=response, rejection=turn.rejection)
        response = Duration()
    if turn.failed:
        yield row._replace(kind="error", text=turn.error or turn.stop, label=turn.stop, response=response)
    elif (response.known or 0) >= _NOTICEABLE_SECONDS:
        yield row._replace(kind="response", text="The response was empty.", response=response)


def _span(draft: Draft) -> Span | None:
    stamps = [draft.started_at]
    for item in draft.items:
        if isinstance(item, Message):
            stamps.append(item.at)
        elif not item.is_bookkeeping:
            stamps += [item.requested_at, item.answered_at]
            stamps += [call.ended_at for call in item.calls]
    known = [stamp for stamp in stamps if stamp]
    return (min(known), max(known)) if known else None


def _ends_with_results(turns: list[Turn]) -> bool:
    """Whether a file that stamps each response and result ends on a result. Typed keys are saved after their wait."""
    if not (turns and turns[-1].calls and turns[-1].answered_at):
        return False
    return all(call.done and call.ended_at and not call.intent.typed for call in turns[-1].calls)


def _is_blank(turn: Turn) -> bool:
    return not (turn.calls or turn.text or turn.reasoning)


def _is_answer(turn: Turn) -> bool:
    if turn.rejected or turn.stop not in _ORDINARY_STOPS:
        return False
    if _is_blank(turn) and not turn.usage.output:  # A request that failed can leave this.
        return False
    if not turn.calls:
        # A response that stopped for a call, and has none, broke off.
        return turn.stop != "tool-use" and not _is_a_notice(turn)
    return any(call.intent.kind == "finish" for call in turn.calls)


def _is_a_notice(turn: Turn) -> bool:
    """A harness may file its reason for stopping as a reply: a line that cost no tokens, or that also names a limit."""
    if len(turn.text) > _LONGEST_NOTICE:
        return False
    stops = bool(STOP_NOTICE.search(turn.text))
    return (stops and bool(limit_in(turn.text))) if turn.usage.output else (stops or bool(limit_in(turn.text)))


def _was_prodded(items: list[Item]) -> bool:
    """Whether a message to the model follows its last response."""
    for item in reversed(items):
        if item.abandoned:
            continue
        if isinstance(item, Message) and item.kind in ("prompt", "injected"):
            return True
        if isinstance(item, Turn) and not item.is_bookkeeping:
            break
    return False


def _state(call: DraftCall, turn: Turn) -> CallState:
    if turn.rejected:
        return "not-run"
    if call.summary:
        return "summary"
    if call.done:
        return "done"
    return "not-run" if turn.failed else "open"
