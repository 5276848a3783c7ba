"""A trial, with the facts about it that several rules need."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from parsers.formats.prompts import split_prompt
from parsers.model import Call, Session, Step, Trial
from parsers.shell.changes import Change
from review.evidence.activity import Activity
from review.evidence.claims import SCORED_BY_SPEED
from review.evidence.own_scripts import OwnScripts
from review.evidence.submission import recover
from review.files.asked import asked_for
from review.files.replay import File, matching, replay
from review.sql import Submission


class Context:
    def __init__(self, trial: Trial, long: float, chosen_submission: str = "") -> None:
        self.trial = trial
        self.long = long
        self._chosen = chosen_submission
        self._scripts = OwnScripts(trial.calls)
        self._activities: dict[str, Activity] = {}
        self._namesakes: dict[str, dict[str, File]] = {}

    def is_long(self, call: Call) -> bool:
        return not call.waits_for and (call.duration.known or 0) >= self.long

    def activity(self, call: Call) -> Activity:
        if call.n not in self._activities:
            self._activities[call.n] = Activity(call, self._scripts)
        return self._activities[call.n]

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
    def long_calls(self) -> frozenset[str]:
        return frozenset(call.n for call in self.trial.calls if self.is_long(call))

    def is_slow_response(self, step: Step) -> bool:
        return (step.response.known or 0) >= self.long

    @cached_property
    def polls(self) -> dict[str, list[Call]]:
        """By a call's number, the calls that poll or stop its command."""
        found: dict[str, list[Call]] = {}
        for call in self.trial.calls:
            if call.waits_for:
                found.setdefault(call.waits_for, []).append(call)
        return found

    @cached_property
    def prompt(self) -> str:
        """What the root agent was told before its first call."""
        if self.trial.session is None:
            return ""
        prompts = []
        for step in self.trial.session.steps:
            if isinstance(step, Call):
                break
            if step.kind == "prompt":
                prompts.append(step.text)
        return "\n\n".join(prompts)

    @cached_property
    def instruction(self) -> str:
        return split_prompt(self.prompt).task or self.trial.task.instruction

    @cached_property
    def scored_by_speed(self) -> bool:
        return bool(SCORED_BY_SPEED.search(self._both_instructions))

    @cached_property
    def submission(self) -> Submission | None:
        return recover(self.trial, f"{self.trial.task.instruction}\n\n{self.instruction}", self._chosen)

    @cached_property
    def asked_for(self) -> list[str]:
        """The files that the instruction asks the agent to make or change."""
        return asked_for(self._both_instructions)

    @cached_property
    def files(self) -> dict[str, File]:
        """Every file that a call changed or showed. `history` is much quicker for one of them."""
        return replay(self.trial.calls)

    def history(self, path: str) -> File:
        """What became of one file. A copy's text is known only where its source has the same name."""
        namesakes = self.namesakes(path)
        matches = matching(path, list(namesakes))
        return namesakes[matches[0]] if matches else File()

    def namesakes(self, path: str) -> dict[str, File]:
        """The changed files that have this path's name, in any folder."""
        name = posixpath.basename(path)
        if name not in self._namesakes:
            files = replay(self.trial.calls, lambda text: name in text) if self.mentions(name) else {}
            self._namesakes[name] = {
                known: file for known, file in files.items() if posixpath.basename(known) == name and file.last_change
            }
        return self._namesakes[name]

    def mentions(self, name: str) -> list[Call]:
        """The calls that have a file's name in their command, their path or what they write."""
        if not name:
            return []
        whole = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)")
        return [call for call in self.trial.calls if any(name in text and whole.search(text) for text in _texts(call))]

    def call(self, number: str) -> Call:
        return self.trial.calls[self.position[number]]

    def is_named_by_task(self, name: str) -> bool:
        return name in self._named_files

    def is_submitted(self, name: str) -> bool:
        """Whether a file that the agent wrote is what it was asked for."""
        if self.submission:
            return name == self.submission.name
        return self.is_named_by_task(name)

    def calls_of(self, session: Session) -> list[Call]:
        """A session's calls with its children's."""
        if session is self.trial.session:
            return list(self.trial.calls)
        return [step for _, step in session.walk() if isinstance(step, Call)]

    def after(self, call: Call) -> Iterator[Call]:
        calls = self.trial.calls
        return (calls[index] for index in range(self.position[call.n] + 1, len(calls)))

    def could_react_to(self, call: Call, responses: int = 1) -> bool:
        """Whether the model responded so many times more, in time, after the call and its polls, or chose to end."""
        session, _ = self.steps[self.places[call.n]]
        if session.ending.kind == "answer":
            return True
        last_wait = self.polls.get(call.n, [call])[-1]
        places = self._responses.get(id(session), [])
        return len(places) >= responses and self.places[last_wait.n] < places[-responses]

    @cached_property
    def _responses(self) -> dict[int, list[int]]:
        """By a session's `id()`, the places of its responses. Only a response's first call has its usage."""
        places: dict[int, list[int]] = {}
        for place, (session, step) in enumerate(self.steps):
            if isinstance(step, Call) and step.usage is not None and not step.too_late:
                places.setdefault(id(session), []).append(place)
        return places

    def last_edit(self, session: Session, prefer_submitted: bool = False) -> tuple[Call, Change] | None:
        """The session's last change to the work or, if preferred and there is one, to a file that was asked for.

        A file that a later call deleted is not the work.
        """
        last = None
        deleted: set[str] = set()
        for call in reversed(self.calls_of(session)):
            activity = self.activity(call)
            edits = [change for change in activity.edits if change.name not in deleted]
            deleted.update(each.name for each in activity.changes if each.operation == "delete" and each.certain)
            for change in reversed(edits):
                if not prefer_submitted or self.is_submitted(change.name):
                    return call, change
                if last is None:
                    last = (call, change)
        return last

    def closing_words(self, session: Session) -> str:
        """The session's final answer, with what it said between its last call and that."""
        closing = []
        for step in reversed(session.steps):
            if isinstance(step, Call) and step.kind != "finish":
                break
            if isinstance(step, Call) or step.kind == "says":
                closing.append(step.text)
        return "\n".join([session.ending.text, *closing])

    @property
    def _both_instructions(self) -> str:
        """The instruction as the agent was given it, and as the task's folder has it."""
        return f"{self.instruction}\n{self.trial.task.instruction}"

    @cached_property
    def _named_files(self) -> frozenset[str]:
        return frozenset(re.findall(r"(?<![\w+-])[\w+-]++(?:\.\w+)+", self._both_instructions))


def _texts(call: Call) -> list[str]:
    return [call.command, call.path, call.patch, call.content or "", *(edit.new for edit in call.edits)]
