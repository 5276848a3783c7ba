"""For each long command, how the agent later dealt with its time, if it did."""

from typing import NamedTuple

from parsers.model import Call, Message, Session, Step
from review.evidence.activity import Activity
from review.evidence.claims import ABOUT_THE_ORIGINAL, MENTIONS_TIME, REMARKS_ON_TIME, quoted, sentences
from review.evidence.context import Context


class FollowUp(NamedTuple):
    how: str
    step: Step
    quote: str = ""

    @property
    def place(self) -> str:
        return f"in call {self.step.n}" if isinstance(self.step, Call) else "in a later message"


class _Later(NamedTuple):
    place: int
    follow_up: FollowUp


def find_follow_ups(context: Context) -> dict[str, FollowUp | None]:
    """By the number of each long shell call. One pass from the end keeps the nearest follow-up of each kind."""
    steps = context.steps
    long = [i for i, (_, step) in enumerate(steps) if isinstance(step, Call) and step.command and context.is_long(step)]
    future = _Future(context)
    found: dict[str, FollowUp | None] = {}
    wanted = set(long)
    for index in range(len(steps) - 1, long[0] - 1, -1) if long else ():
        session, step = steps[index]
        if index in wanted and isinstance(step, Call):
            found[step.n] = future.of(context.activity(step), session)
        future.add(index, session, step)
    return dict(reversed(found.items()))


class _Future:
    """What the steps after some point hold."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._timed: dict[str, _Later] = {}
        self._changed: dict[str, _Later] = {}
        self._limited: dict[str, tuple[float, _Later]] = {}
        self._named_in_remark: dict[str, _Later] = {}
        self._remark: _Later | None = None
        self._remark_is_about: frozenset[str] | None = None
        self._next_words: dict[int, tuple[int, Step]] = {}

    def of(self, activity: Activity, session: Session) -> FollowUp | None:
        call, subjects = activity.call, activity.subjects
        if activity.times_itself:
            return FollowUp("it times itself", call)
        own_work = frozenset(filter(self._context.is_submitted, activity.files))
        options = [self._changed.get(name) for name in activity.files]
        for subject in own_work or subjects:
            limit, limited = self._limited.get(subject, (0.0, None))
            shorter = limit < (call.duration.seconds or 0) and limit != activity.limit
            options += [self._timed.get(subject), self._named_in_remark.get(subject), limited if shorter else None]
        # A remark that names nothing is about the last long call before it, and earlier runs of the same thing.
        if self._remark_is_about is None or self._remark_is_about & subjects:
            self._remark_is_about = self._remark_is_about or subjects
            excused = self._remark and own_work and _blames_the_original(self._remark.follow_up.quote)
            options.append(None if excused else self._remark)
        if next_words := self._next_words.get(id(session)):
            index, step = next_words
            said = [each for each in sentences(_words(step)) if MENTIONS_TIME.search(each)]
            said = [each for each in said if not (own_work and _blames_the_original(each))]
            options += [_Later(index, FollowUp("remarks on the time", step, quoted(said[0])))] if said else []
        nearest = min(filter(None, options), key=lambda later: later.place, default=None)
        return nearest.follow_up if nearest else None

    def add(self, index: int, session: Session, step: Step) -> None:
        if isinstance(step, Call):
            self._add_call(index, self._context.activity(step))
        if isinstance(step, Call) and step.usage is None:
            return  # The words before a batch go with its first call.
        words = _words(step)
        if isinstance(step, Call) or step.kind == "says":
            self._next_words[id(session)] = (index, step)
        for sentence in reversed(list(sentences(words))) if REMARKS_ON_TIME.search(words) else ():
            if REMARKS_ON_TIME.search(sentence):
                self._remark = _Later(index, FollowUp("remarks on the time", step, quoted(sentence)))
                self._remark_is_about = None
                for word in sentence.split():
                    self._named_in_remark[word.strip("`'\"*(),.:;").rpartition("/")[2]] = self._remark

    def _add_call(self, index: int, activity: Activity) -> None:
        call = activity.call
        for change in activity.changes:
            if not change.is_output and change.operation != "delete":
                self._changed[change.name] = _Later(index, FollowUp(f"changes {change.name}", call))
        for subject in activity.subjects if activity.may_watch_the_clock else ():
            if activity.times_itself:
                self._timed[subject] = _Later(index, FollowUp("times it", call))
            limit = activity.limit
            if limit and limit <= self._limited.get(subject, (limit, None))[0]:
                self._limited[subject] = (limit, _Later(index, FollowUp(f"runs it under a limit of {limit:g} s", call)))


def _words(step: Step) -> str:
    return "" if isinstance(step, Message) and step.kind != "says" else f"{step.text}\n{step.reasoning}"


def _blames_the_original(sentence: str) -> bool:
    """ "The original was slow" restates the task; "the original took 3 minutes" remarks on what was seen."""
    return bool(ABOUT_THE_ORIGINAL.search(sentence)) and not any(map(str.isdigit, sentence)) and "took" not in sentence
