"""What the agent did about each long command's time: it stopped, cut, cached or moved the work, or weighed the time."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from parsers.model import Call, Step
from parsers.wording import Wording
from review.facts.long_runs import Run, unnumbered
from review.facts.workspace import Workspace
from review.prose.claims import quoted, sentences
from review.prose.messages import SHOWS_A_FAILURE
from review.prose.speed import CALLS_IT_SLOW, SAVES_FOR_LATER, WEIGHS_THE_TIME
from review.text.times import about

_CUT = 0.5
"""A run that takes this share of an earlier one's time, or less, is quicker."""
_SHORTER_LIMIT = 0.8
_RESPONSES_TO_REACT = 3
_CALLS_TO_REACT = 30
_KILLS = re.compile(r"\b(?:p?kill|killall) (?!-0)")


class FollowUp(NamedTuple):
    how: str
    step: Step
    quote: str = ""

    @property
    def place(self) -> str:
        return f"in call {self.step.n}" if isinstance(self.step, Call) else "in a later message"


def find_follow_ups(workspace: Workspace, like_runs: list[list[Run]]) -> dict[str, FollowUp | None]:
    """By the number of each long call that ran code."""
    found: dict[str, FollowUp | None] = {}
    for runs in like_runs:
        places = [place for place, run in enumerate(runs) if run.is_long]
        for place, next_long in pairwise([*places, len(runs)]):
            aftermath = _Aftermath(workspace, runs[place], runs[place + 1 : next_long + 1])
            found[runs[place].call.n] = aftermath.follow_up()
        if len(places) > 1 and _caches(runs[places[-1]], runs[places[-2]]):
            before, last = (runs[place].call for place in places[-2:])
            found[before.n] = found[before.n] or FollowUp("saves the result for later runs", last)
            found[last.n] = found[last.n] or FollowUp("it saves its result for later runs", last)
    return found


def _caches(last: Run, before: Run) -> bool:
    """Whether the last long run of some work is the first to keep its result."""
    now, earlier = (SAVES_FOR_LATER.search(f"{run.call.text}\n{run.code}") for run in (last, before))
    return bool(now and not earlier) and last.activity.finished and not last.call.failed


class _Aftermath:
    """What came after a long run. `reruns` are the later runs of its work, as far as the next long one."""

    def __init__(self, workspace: Workspace, run: Run, reruns: list[Run]) -> None:
        self._workspace = workspace
        self._run = run
        self._reruns = reruns
        self._polls = workspace.timeline.polls.get(run.call.n, [])
        last_wait = (self._polls or [run.call])[-1]
        self._later = list(map(workspace.activity, islice(workspace.timeline.after(last_wait), _CALLS_TO_REACT)))
        self._reactions = list(islice(self._responses_after(last_wait), _RESPONSES_TO_REACT))

    def follow_up(self) -> FollowUp | None:
        """A change or a complaint that the same slow work follows has cut nothing."""
        again = next((rerun for rerun in self._reruns[-1:] if rerun.is_long), None)
        if again and self._run.submitted and not again.submitted:
            again = None  # Its time was another file's.
        if found := self._stopped() or self._moved():
            return found
        if again is None or self._is_quicker(again) or self._is_limited(again):
            return self._cut() or self._changed_course() or self._weighed()
        return self._tried_another_way(again) or (None if self._run.timed_out else self._weighed())

    def _stopped(self) -> FollowUp | None:
        if poll := next((poll for poll in self._polls if poll.interrupts), None):
            return FollowUp("interrupts it", poll)
        if not self._run.call.process.still_running:
            return None
        kills = (call for call in [*self._polls, *(each.call for each in self._later)] if _KILLS.search(call.command))
        return next((FollowUp("tries to kill a process", call) for call in kills), None)

    def _moved(self) -> FollowUp | None:
        """A submitted program is no quicker for being run in the background."""
        call = self._run.call
        if call.process.background:
            return FollowUp(
                "the agent went on typing into it" if call.intent.typed else "it runs in the background", call
            )
        for rerun in self._reruns:
            if rerun.in_the_background and not self._run.submitted:
                return FollowUp("moves it to the background", rerun.call)
        return None

    def _cut(self) -> FollowUp | None:
        """A quicker run shows a cut only where something was changed: for a submitted file, more than its input."""
        for rerun in self._reruns:
            if self._is_limited(rerun):
                return FollowUp(f"runs it under a limit of {rerun.activity.limit:g} s", rerun.call)
            differs = rerun.given != self._run.given
            if self._is_quicker(rerun) and (self._edited_before(rerun) or (differs and not self._run.submitted)):
                return FollowUp(f"runs it again after a change, in {about(rerun.call.duration)}", rerun.call)
        return None

    def _changed_course(self) -> FollowUp | None:
        """With no run to show a cut, a change counts where the agent called the work slow, or it had timed out."""
        quote = self._complaint()
        if not (self._run.timed_out or (quote and not self._run.wait)):
            return None
        files = set(map(unnumbered, self._run.files))
        for later in self._later:
            for change in later.changes:
                if unnumbered(change.name) in files and not change.is_output and change.operation != "delete":
                    return FollowUp(f"changes {change.name}", later.call, quote)
        other = next((later for later in self._later if later.edits or later.runs or later.is_unknown), None)
        if other and not (self._run.submitted or self._reruns or self._is_slow_too(other.call)):
            return FollowUp("goes on another way", other.call, quote)
        return None

    def _is_slow_too(self, call: Call) -> bool:
        return self._run.timed_out and (call.duration.known or 0) > _CUT * self._run.seconds

    def _tried_another_way(self, again: Run) -> FollowUp | None:
        quote = self._complaint()
        now_fits = self._run.timed_out and not again.timed_out and again.seconds < self._run.seconds
        is_other = again.given != self._run.given
        return (
            FollowUp("tries it another way", again.call, quote)
            if is_other and (quote or (now_fits and again.activity.finished))
            else None
        )

    def _weighed(self) -> FollowUp | None:
        for step in [*self._polls, *self._reactions]:
            if quote := _said(WEIGHS_THE_TIME, step):
                return FollowUp("weighs the time against its limit", step, quote)
        return None

    def _complaint(self) -> str:
        return _said(CALLS_IT_SLOW, self._reactions[0]) if self._reactions else ""

    def _is_quicker(self, rerun: Run) -> bool:
        """A run that crashed shows nothing, and a chore that has finished is quicker next time anyway."""
        run, (seconds, timing, _) = self._run, rerun.call.duration
        if seconds is None or timing == "at-least" or seconds > _CUT * run.seconds:
            return False
        if rerun.in_the_background or not rerun.redoes(run) or (run.wait and not run.timed_out):
            return False
        return rerun.activity.finished and not (rerun.call.failed or SHOWS_A_FAILURE.search(rerun.call.output.edges))

    def _is_limited(self, rerun: Run) -> bool:
        """A limit that lets the work be long again, for most of the time that it took, cuts nothing."""
        limit = rerun.activity.limit
        longest = self._run.seconds * (_CUT if rerun.is_long else _SHORTER_LIMIT)
        return bool(limit and limit <= longest and limit != self._run.activity.limit) and rerun.redoes(self._run)

    def _edited_before(self, rerun: Run) -> bool:
        position = self._workspace.timeline.position
        earlier = (later for later in self._later if position[later.call.n] <= position[rerun.call.n])
        return any(not change.is_output for later in (*earlier, rerun.activity) for change in later.changes)

    def _responses_after(self, call: Call) -> Iterator[Step]:
        """In its own session. The words before a batch go with its first call."""
        steps, place = self._workspace.timeline.steps, self._workspace.timeline.places[call.n]
        for session, step in steps[place + 1 : place + 1 + _CALLS_TO_REACT]:
            if session is steps[place][0] and (step.usage if isinstance(step, Call) else step.kind == "says"):
                yield step


def _said(wording: Wording, step: Step) -> str:
    return quoted(next(filter(wording.search, sentences(f"{step.text}\n{step.reasoning}")), ""))
