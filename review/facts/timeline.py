"""A trial's steps in order: where each call is, which were long, and what came after."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from parsers.model import Call, Session, Step, Trial


class Timeline:
    def __init__(self, trial: Trial, long: float) -> None:
        self.trial = trial
        self.long = long
        """The seconds from which a call is long, and a response slow."""

    @cached_property
    def steps(self) -> list[tuple[Session, Step]]:
        return list(self.trial.session.walk()) if self.trial.session else []

    @cached_property
    def sessions(self) -> list[tuple[Session, Call | None]]:
        """The root's session and each child's, with the call that started it."""
        if self.trial.session is None:
            return []
        children = [(child.session, call) for call in self.trial.calls for child in call.children]
        return [(self.trial.session, None), *children]

    @cached_property
    def position(self) -> dict[str, int]:
        """Each call's index in `trial.calls`, by its number."""
        return {call.n: index for index, call in enumerate(self.trial.calls)}

    @cached_property
    def places(self) -> dict[str, int]:
        """Each call's index in `steps`, by its number."""
        return {step.n: index for index, (_, step) in enumerate(self.steps) if isinstance(step, Call)}

    @cached_property
    def polls(self) -> dict[str, list[Call]]:
        """By a call's number, the calls that poll or stop its command."""
        found: dict[str, list[Call]] = {}
        for call in self.trial.calls:
            if call.waits_for:
                found.setdefault(call.waits_for, []).append(call)
        return found

    @cached_property
    def in_time(self) -> list[Call]:
        """The root agent's calls that count."""
        return [call for call in self.trial.session.calls if call.counts] if self.trial.session else []

    @property
    def last_call(self) -> Call | None:
        """The last that counts or, for a poll, the one that it polls."""
        return self.started_by(self.in_time[-1]) if self.in_time else None

    @property
    def last_at_work(self) -> Call | None:
        """The last call that is neither a poll nor a mark that the task is complete."""
        return next((call for call in reversed(self.in_time) if call.kind != "finish" and not call.waits_for), None)

    @cached_property
    def long_calls(self) -> frozenset[str]:
        return frozenset(call.n for call in self.trial.calls if self.is_long(call))

    @cached_property
    def out_of_sight(self) -> str:
        """Why the calls don't show all that was done, as a clause. Empty where they do."""
        if any(call.state == "summary" for call in self.in_time):
            return "the commands' results are not in the files"
        is_whole = all(child.session.steps for child in self.trial.children)
        if is_whole and not any(call.state == "summary" for call in self.trial.calls):
            return ""
        return "a subagent's calls are not in the files"

    def is_long(self, call: Call) -> bool:
        return not call.waits_for and (call.duration.known or 0) >= self.long

    def is_slow_response(self, step: Step) -> bool:
        return (step.response.known or 0) >= self.long

    def call(self, number: str) -> Call:
        return self.trial.calls[self.position[number]]

    def started_by(self, call: Call) -> Call:
        """The call that started the command that this one runs or polls."""
        return self.call(call.waits_for) if call.waits_for else call

    def calls_of(self, session: Session) -> list[Call]:
        """A session's calls with its children's."""
        if session is self.trial.session:
            return list(self.trial.calls)
        return [step for _, step in session.walk() if isinstance(step, Call)]

    def after(self, call: Call) -> Iterator[Call]:
        calls = self.trial.calls
        return (calls[index] for index in range(self.position[call.n] + 1, len(calls)))

    def is_after(self, call: Call, other: Call) -> bool:
        return self.position[call.n] > self.position[other.n]

    def batch_of(self, call: Call) -> list[Call]:
        """The calls of its response."""
        place = self.places[call.n]
        session, _ = self.steps[place]

        def own_calls(places: range) -> Iterator[Call]:
            return (
                step for of, step in map(self.steps.__getitem__, places) if of is session and isinstance(step, Call)
            )

        before = list(islice(own_calls(range(place - 1, -1, -1)), call.in_batch))
        return [*reversed(before), *islice(own_calls(range(place, len(self.steps))), call.batch - call.in_batch)]

    def sharing_a_screen(self, call: Call) -> list[Call]:
        """The calls that were typed together with it, of which only the last has the screen. Any other is alone."""
        calls, start = self.trial.calls, self.position[call.n]
        if not call.intent.typed or call.batch == 1:
            return [call]
        end = start
        while end + 1 < min(len(calls), start + call.batch) and not calls[end].output.size:
            end += 1
        while start > max(end - call.batch + 1, 0) and not calls[start - 1].output.size:
            start -= 1
        return list(calls[start : end + 1])

    def screen_after(self, call: Call) -> str:
        """The ends of its output, or of the screen that it shares."""
        return self.sharing_a_screen(call)[-1].output.edges

    def run_after(self, call: Call) -> list[Call]:
        """The later calls, less those made too late and those typed, to no visible effect, behind another command."""
        return [later for later in self.after(call) if not later.too_late and not later.process.queued]

    def could_react_to(self, call: Call) -> bool:
        """Whether the model responded again, in time, after the call and its polls, or chose to end."""
        session, _ = self.steps[self.places[call.n]]
        if session.ending.kind == "answer":
            return True
        last_wait = self.polls.get(call.n, [call])[-1]
        return self.places[last_wait.n] < self._last_response.get(id(session), -1)

    @cached_property
    def _last_response(self) -> dict[int, int]:
        """By a session's `id()`, the place of its last response. Only a response's first call has its usage."""
        return {
            id(session): place
            for place, (session, step) in enumerate(self.steps)
            if isinstance(step, Call) and step.usage is not None and not step.too_late
        }


def closing_words(session: Session) -> str:
    """The session's final answer, with what it said between its last call and that."""
    closing = []
    for step in reversed(session.steps):
        if isinstance(step, Call) and step.kind != "finish":
            break
        if isinstance(step, Call) or step.kind == "says":
            closing.append(step.text)
    return "\n".join([session.ending.text, *closing])
