"""For each long command, how the agent later dealt with its time, if it did."""

import re
from typing import NamedTuple

from parsers.model import Call, Session, Step
from review.facts.activity import Activity
from review.facts.workspace import Workspace
from review.prose.claims import ABOUT_THE_ORIGINAL, quoted, sentences
from review.prose.speed import STRAIGHT_AFTER, WHILE_WAITING, remarks_on_time

_VERSION = re.compile(r"(?<=[A-Za-z])[_-]?v?\d{1,2}(?=\.\w{1,4}\Z)")


class FollowUp(NamedTuple):
    how: str
    step: Step
    quote: str = ""

    @property
    def place(self) -> str:
        return f"in call {self.step.n}" if isinstance(self.step, Call) else "in a later message"


class _Later(NamedTuple):
    place: int
    """Its step's index in `Timeline.steps`."""
    follow_up: FollowUp


class _Limited(NamedTuple):
    """A later run under a time limit."""

    limit: float
    later: _Later


def find_follow_ups(workspace: Workspace) -> dict[str, FollowUp | None]:
    """By the number of each long shell call. One pass from the end keeps the nearest follow-up of each kind."""
    steps = workspace.timeline.steps
    long = {
        i
        for i, (_, step) in enumerate(steps)
        if isinstance(step, Call) and step.command and workspace.timeline.is_long(step)
    }
    if not long:
        return {}
    future = _Future(workspace)
    found: dict[str, FollowUp | None] = {}
    for index in reversed(range(min(long), len(steps))):
        session, step = steps[index]
        if index in long and isinstance(step, Call):
            found[step.n] = future.follow_up_of(workspace.activity(step), session)
        future.add(index, session, step)
    return dict(reversed(found.items()))


class _Future:
    """What the steps after some point hold."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._timed: dict[str, _Later] = {}
        self._changed: dict[str, _Later] = {}
        self._limited: dict[str, _Limited] = {}
        self._named_in_remark: dict[str, _Later] = {}
        self._remark: _Later | None = None
        self._remark_is_about: frozenset[str] | None = None
        self._next_words: dict[int, tuple[int, Step]] = {}
        self._while_waiting: dict[str, _Later] = {}
        self._words_after_wait: dict[str, tuple[int, Step] | None] = {}

    def follow_up_of(self, activity: Activity, session: Session) -> FollowUp | None:
        """The nearest follow-up of a long call that comes just before the steps added so far."""
        if _shows_its_own_time(activity):
            return FollowUp("it times itself", activity.call)
        number = activity.call.n
        if activity.call.process.background:
            how = "the agent went on typing into it" if activity.call.intent.typed else "it runs in the background"
            return FollowUp(how, activity.call)
        own_work = frozenset(name for name in activity.files if self._workspace.is_submitted(name))
        options = [self._changed.get(_unnumbered(name)) for name in activity.files]
        for subject in map(_unnumbered, own_work or activity.subjects):
            options.append(self._timed.get(subject))
            options.append(self._named_in_remark.get(subject))
        options += [self._under_a_shorter_limit(subject, activity) for subject in _limited(activity, own_work)]
        options.append(self._claim_remark(activity, ran_own_work=bool(own_work)))
        options.append(self._while_waiting.get(number))
        for words in (self._next_words.get(id(session)), self._words_after_wait.get(number)):
            options.append(_mention_in(words, ran_own_work=bool(own_work)))
        found = [option for option in options if option]
        if not found:
            return None
        return min(found, key=lambda later: later.place).follow_up

    def _under_a_shorter_limit(self, subject: str, activity: Activity) -> _Later | None:
        limited = self._limited.get(subject)
        if limited and limited.limit < (activity.call.duration.seconds or 0) and limited.limit != activity.limit:
            return limited.later
        return None

    def _claim_remark(self, activity: Activity, ran_own_work: bool) -> _Later | None:
        """A remark that names nothing is about the last long call before it, and earlier runs of the same thing."""
        subjects = frozenset(map(_unnumbered, activity.what_ran))
        if self._remark_is_about is None:
            self._remark_is_about = subjects
        elif not self._remark_is_about & subjects:
            return None
        if self._remark and ran_own_work and _blames_the_original(self._remark.follow_up.quote):
            return None
        return self._remark

    def add(self, index: int, session: Session, step: Step) -> None:
        if isinstance(step, Call):
            activity = self._workspace.activity(step)
            self._add_changes(index, activity)
            self._add_clocks(index, activity)
            if step.waits_for:
                self._add_poll(index, session, step)
            if step.usage is None:
                return  # The words before a batch go with its first call.
        elif step.kind != "says":
            return
        self._next_words[id(session)] = (index, step)
        self._add_remarks(index, step)

    def _add_poll(self, index: int, session: Session, poll: Call) -> None:
        self._words_after_wait.setdefault(poll.waits_for, self._next_words.get(id(session)))
        if poll.interrupts:
            self._while_waiting[poll.waits_for] = _Later(index, FollowUp("interrupts it", poll))
            return
        for sentence in sentences(_words(poll)):
            if WHILE_WAITING.search(sentence) or STRAIGHT_AFTER.search(sentence):
                follow_up = FollowUp("remarks on it while waiting", poll, quoted(sentence))
                self._while_waiting[poll.waits_for] = _Later(index, follow_up)
                return

    def _add_changes(self, index: int, activity: Activity) -> None:
        for change in activity.changes:
            if not change.is_output and change.operation != "delete":
                follow_up = FollowUp(f"changes {change.name}", activity.call)
                self._changed[_unnumbered(change.name)] = _Later(index, follow_up)

    def _add_clocks(self, index: int, activity: Activity) -> None:
        """Record what the call times, and what it runs under the shortest limit so far."""
        limit = activity.limit
        for subject in map(_unnumbered, activity.subjects):
            if activity.times_itself:
                self._timed[subject] = _Later(index, FollowUp("times it", activity.call))
        for subject in _limited(activity) if limit else ():
            shortest = self._limited.get(subject)
            if limit and (shortest is None or limit <= shortest.limit):
                follow_up = FollowUp(f"runs it under a limit of {limit:g} s", activity.call)
                self._limited[subject] = _Limited(limit, _Later(index, follow_up))

    def _add_remarks(self, index: int, step: Step) -> None:
        words = _words(step)
        if not remarks_on_time(words):
            return
        remarks = [sentence for sentence in sentences(words) if remarks_on_time(sentence)]
        for sentence in reversed(remarks):
            self._remark = _remark(index, step, sentence)
            self._remark_is_about = None
            for word in sentence.split():
                name = word.strip("`'\"*(),.:;").rpartition("/")[2]
                self._named_in_remark[_unnumbered(name)] = self._remark


def _limited(activity: Activity, own_work: frozenset[str] = frozenset()) -> set[str]:
    """What a limit applies to. A program that is given no script is the same run under other options."""
    if activity.files:
        return set(map(_unnumbered, own_work or activity.subjects))
    return {*activity.subjects, *(" ".join(command.argv[:2]) for command in activity.tryouts)}


def _shows_its_own_time(activity: Activity) -> bool:
    call = activity.call
    if call.state != "done" or call.process.still_running:
        return False
    return activity.times_itself or activity.shows_a_time


def _unnumbered(name: str) -> str:
    """Agents often revise a script under a new name: `solve2.py` and `solve_v3.py` are versions of `solve.py`."""
    return _VERSION.sub("", name)


def _mention_in(words: tuple[int, Step] | None, ran_own_work: bool) -> _Later | None:
    """Straight after a long call, or after its last poll, any mention of time is taken to be about it."""
    if words is None:
        return None
    index, step = words
    for sentence in sentences(_words(step)):
        if STRAIGHT_AFTER.search(sentence) and not (ran_own_work and _blames_the_original(sentence)):
            return _remark(index, step, sentence)
    return None


def _remark(index: int, step: Step, sentence: str) -> _Later:
    return _Later(index, FollowUp("remarks on the time", step, quoted(sentence)))


def _words(step: Step) -> str:
    return f"{step.text}\n{step.reasoning}"


def _blames_the_original(sentence: str) -> bool:
    """ "The original was slow" restates the task; "the original took 3 minutes" remarks on what was seen."""
    return bool(ABOUT_THE_ORIGINAL.search(sentence)) and not any(map(str.isdigit, sentence)) and "took" not in sentence
