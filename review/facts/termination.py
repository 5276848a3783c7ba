"""How a run ended: why it stopped, on what error, and what was under way."""

from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from parsers.formats.exit_words import OUTPUT_LIMIT, WILL_RETRY, is_of_an_api, says_cancelled
from parsers.formats.exits import FEWEST_LOGGED_ERRORS, STALLED_SECONDS, has_responded
from parsers.formats.limit_words import EITHER_LIMIT, spaced_out
from parsers.formats.limits import Limit, limit_reached, limits_in
from parsers.formats.summaries import tells_why
from parsers.model import Allowance, Call, Duration, Ending, Message, Result, Session, Span, Step, Timing, last_batch
from parsers.timing.phases import on_one_clock
from review.facts.timeline import Timeline
from review.prose.claims import announces_more
from review.prose.messages import HOST_GONE, NAMES_A_SANDBOX, NO_TERMINAL, SANDBOX_GONE, gist_of_error

EndingKind = Literal["running", "answer", "error", "killed", "cut-off", "unknown"]
HANG_SECONDS = 60.0

_SIGNALLED = (137, 143, -9, -15)
_OUTRANK_A_PROVIDER = ("cancelled", "set-up", "sandbox", "harness", "verifier-files")
_FEWEST_ERRORS = 2
"""At a timeout, one failed request may only have been the kill itself, or about to be retried."""
_LONGEST_NOTICE = 500


class UsedUp(NamedTuple):
    allowance: Allowance
    """Empty where the agent doesn't say which of its limits it was."""
    source: str
    """The file that shows it."""
    limit: Limit | None = None
    """The one in its config."""


class ProviderError(NamedTuple):
    seen_in: Literal["result", "output", "transcript"]
    message: str
    files: tuple[str, ...]
    is_fatal: bool
    """It is what ended the run, and not only the last thing before the time ran out or the sandbox went."""
    name: str = ""
    """The harness's exception, where that is the provider's too."""


class LastWords(NamedTuple):
    text: str
    call: Call | None = None
    """The call that they came with, where they are not the last response's."""


class FailedRequest(NamedTuple):
    error: str
    seconds: float
    """From it to the next request, so with the wait before that retry."""
    following: Step


class StoppedStep(NamedTuple):
    """The step of a multi-step trial that an exception came in."""

    number: int
    name: str
    exception: str


class Termination:
    """Rules, causes and the judge ask this, and never the result's exception or the agent's exit code."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._trial = trial = timeline.trial
        self._session = trial.session
        self._ending = trial.session.ending if trial.session else Ending()
        self._result = result = trial.result or Result()

        self.exception = result.exception
        self.exception_kind = result.exception_kind
        self.source = result.exception_source
        """The file that records the exception."""
        self.exit = trial.exit
        self.was_reported = not trial.exit.code and (trial.exit.error_source or ".json").endswith((".json", ".traj"))
        """The exit's error is in the transcript, a summary or the result, and not in what the agent printed."""
        self.answered = self._ending.kind == "answer" and not self._only_seems_an_answer()
        self.has_responded = has_responded(trial.session, result)
        """The model is known to have been reached. False is only the lack of that, unless a transcript was read."""
        overran = result.exception_kind == "agent-timed-out" or result.timed_out_earlier
        self.timed_out = overran and not (self.answered and result.ran_to_its_end)
        self.failed_in_the_verifier = result.exception_kind in ("verifier-timed-out", "no-reward", "tests-unread")
        self.was_signalled = trial.exit.code in _SIGNALLED

    def _only_seems_an_answer(self) -> bool:
        """Most converted transcripts record no stop reason, so any last reply with no call looks like one."""
        if self.exit.by_provider or (self.exit.error and not self.exit.error_source):
            return True
        if self._ending.stop != "unrecorded" or self._ending.made_calls:
            return False
        words = self._ending.words.strip()
        goes_on = self.exit.code and (not words or words.endswith(":") or announces_more(words))
        return bool(goes_on or self.exit.used_up or tells_why(self.exit.error))

    @cached_property
    def kind(self) -> EndingKind:
        if self._trial.running:
            return "running"
        if self.used_up:
            return "killed"
        if self.exit.by_provider or self._ending.kind == "error" or self.exit.never_started:
            return "error"
        if self.answered:
            return "answer"
        if self.timed_out or self.exception_kind == "cancelled" or self.was_signalled:
            return "killed"
        if self.hit_output_limit and not (self.exception or self.exit.code):
            return "cut-off"
        reached_the_verifier = self.failed_in_the_verifier or self._result.verifier_spans
        has_failed = self.exit.code or self.exit.never_started or self.exit.died
        if has_failed or (self.exception and not reached_the_verifier):
            return "error"
        return "cut-off" if self._session else "unknown"

    # What stopped it.

    @cached_property
    def message(self) -> str:
        """The exception's own words."""
        return gist_of_error(self._result.exception_message)

    @property
    def stopped_steps(self) -> list[StoppedStep]:
        steps = enumerate(self._result.steps, 1)
        return [StoppedStep(number, step.name, step.exception) for number, step in steps if step.exception]

    @property
    def was_cancelled(self) -> bool:
        was_aborted = self._ending.stop == "aborted" and not (self.exception or self.exit.code or self.used_up)
        return was_aborted or self.exception_kind == "cancelled" or self.says_it_was_cancelled

    @property
    def says_it_was_cancelled(self) -> bool:
        """An agent may take the signal that ends its time, or one of its own sending, for a person's."""
        if self.answered or self.timed_out or (self.was_signalled and self._trial.verifier.tests):
            return False
        raised = f"{self.exception}: {self.message}" if self.exception_kind == "other" else ""
        return says_cancelled(raised) or says_cancelled(self.exit.error)

    @cached_property
    def lost_its_sandbox(self) -> bool:
        """The exception is a sandbox provider's own, or says that the container is gone."""
        if not self.exception or (self.exit.code and self._trial.verifier.tests):
            return False  # The message of a failed command has its output, and the tests show that the container lived.
        is_a_sandboxs = NAMES_A_SANDBOX.search(f"{self.exception} {self._result.exception_module}")
        if self.exception_kind == "other" and not (self.exit.code or self._trial.verifier.tests):
            is_a_sandboxs = is_a_sandboxs or HOST_GONE.search(f"{spaced_out(self.exception)}: {self.message[:300]}")
        return self.exception_kind == "sandbox" or bool(is_a_sandboxs) or _says_gone(self._result.exception_message)

    @cached_property
    def sandbox_lost_later(self) -> tuple[str, str] | None:
        """What says, after the exception or with none, that the container is gone, and the file that has that."""
        files, verifier = self._trial.files, self._trial.verifier
        if _says_gone(self._result.later_failure):
            return self._result.later_failure, files.log
        if not verifier.tests and _says_gone(verifier.output):
            return verifier.output.strip().rpartition("\n")[2], files.test_output
        if verifier.tests:
            return None
        if _says_gone(self.exit.error):
            return self.exit.error, self.exit.error_source
        last = self._timeline.last_at_work
        if last and not verifier.output.strip() and _says_gone(last.output.end):
            return last.output.end.strip().rpartition("\n")[2], self._trial.transcript_names[0]
        return None

    @property
    def shell_closed_in(self) -> str:
        """The file that says that the agent's terminal had closed, if one does."""
        if self.exit.shell_ended:
            return self._trial.files.log
        if self.exit.died and NO_TERMINAL.search(self.exit.error):
            return self.exit.error_source
        return self.source if NO_TERMINAL.search(self._result.exception_message[:2000]) else ""

    @property
    def verifier_killed_in(self) -> str:
        """The file that records a verifier's timeout. The result keeps only one exception."""
        return self.source if self.exception_kind == "verifier-timed-out" else self._trial.files.log

    @cached_property
    def hit_output_limit(self) -> bool:
        """It ended on an error over a response that was longer than it was allowed to be."""
        errors = [self.exit.error, self._ending.text if self._ending.kind == "error" else ""]
        return self.exception_kind == "output-limit" or any(map(OUTPUT_LIMIT.search, filter(None, errors)))

    @cached_property
    def used_up(self) -> UsedUp | None:
        """The limit of turns or of cost that stopped it: by the agent's own last words, or else by its config."""
        if not self.exit.used_up and (self.answered or self._ending.kind == "error" or self.exit.died):
            return None
        options = {key: value for key, value in self._trial.config.items() if key.startswith("agent.")}
        reached = limit_reached(options, self._session, self._result, is_enforced=True)
        if not self.exit.used_up:
            return UsedUp(reached.allowance, self._trial.files.config, reached) if reached else None
        if EITHER_LIMIT.search(self.exit.error):
            return UsedUp(reached.allowance if reached else "", self.exit.error_source, reached)
        given = [limit for limit in limits_in(options) if limit.unit and limit.allowance == self.exit.used_up]
        return UsedUp(self.exit.used_up, self.exit.error_source, given[0] if len(given) == 1 else None)

    @cached_property
    def provider_error(self) -> ProviderError | None:
        """The error of the model's API that the run ended on, or came to its end with."""
        errors = [] if self.hit_output_limit else self._provider_errors()
        if not errors:
            return None
        if self.lost_its_sandbox or self.exception_kind in _OUTRANK_A_PROVIDER:
            return errors[0]._replace(is_fatal=False)
        return max(errors, key=lambda error: error.is_fatal)

    @property
    def api_failed(self) -> bool:
        """For good, so that it is what ended the run."""
        return self.provider_error is not None and self.provider_error.is_fatal

    @cached_property
    def failed_responses(self) -> int:
        errors = 0
        for step in reversed(self._session.steps if self._session else ()):
            if isinstance(step, Call):
                break
            if step.kind == "error":
                errors += 1
        return errors

    @cached_property
    def retried_requests(self) -> list[FailedRequest]:
        """A transcript has each as a response that failed, or as a notice of the retry."""
        stamped = [(step, at) for step in (self._session.steps if self._session else ()) if (at := _began_at(step))]
        return [
            FailedRequest(step.text, then - at, following)
            for (step, at), (following, then) in pairwise(stamped)
            if isinstance(step, Message) and then >= at and _was_retried(step)
        ]

    @property
    def _logged_error_is_fatal(self) -> bool:
        """A log has no place in the transcript's order, so work that went on to the end got past its errors."""
        if not self.timed_out:
            return not self.was_signalled
        if self.exit.error_source and self._session and self._session.span and self._session.responses:
            has_stalled = self.unrecorded_seconds >= STALLED_SECONDS or self._session.awaiting_model
            return has_stalled and self.exit.failed_requests >= FEWEST_LOGGED_ERRORS
        return self.exit.failed_requests >= FEWEST_LOGGED_ERRORS

    def _provider_errors(self) -> list[ProviderError]:
        result, transcript = self._result, self._trial.transcript_names
        if result.gave_up_on and not self.lost_its_sandbox and not self.exit.by_provider:
            return [ProviderError("result", "", (self.source,), True, f"{result.gave_up_on}, after retries")]
        stopped_the_verifier = bool(self._trial.verifier.output.strip()) and result.reward is None
        came_too_late = self.answered and stopped_the_verifier and not self.exit.code
        name = (
            self.exception if self.exception_kind == "provider" and not (self.lost_its_sandbox or came_too_late) else ""
        )
        errors = []
        if self.exit.by_provider:
            files = (self.exit.error_source,) if self.exit.error_source else transcript
            errors.append(ProviderError("output", self.exit.error, files, self._logged_error_is_fatal, name))
        if self._ending.kind == "error" and not (self.exit.used_up or self.exit.error == self._ending.text != ""):
            is_fatal = not self.timed_out or self.failed_responses >= _FEWEST_ERRORS or not self._trial.calls
            errors.append(ProviderError("transcript", self._ending.text, transcript, is_fatal, name))
        if name:
            errors.append(ProviderError("result", result.exception_message, (self.source,), True, name))
        return errors

    # What the agent said last.

    @cached_property
    def last_words(self) -> LastWords:
        text = "" if self._ending.stop == "aborted" else self._ending.text
        if words := text or self._ending.words or self._ending.reasoning:
            return LastWords(words.strip())
        for step in reversed(self._session.steps if self._session else ()):
            if isinstance(step, Call) and not step.abandoned and (words := step.text or step.reasoning).strip():
                return LastWords(words.strip(), step)
            if isinstance(step, Message) and step.kind == "says" and step.text.strip():
                return LastWords(step.text.strip())
        return LastWords("")

    @property
    def stop_reason(self) -> str:
        """A failed request has the word `error`, whether or not its transcript has it."""
        is_unusual = self._ending.stop in ("error", "aborted", "length")
        return self._ending.stop_word or (self._ending.stop if is_unusual else "")

    @property
    def finished_in(self) -> Call | None:
        """The call by which it said that it was done, where its agent has one for that."""
        calls = self._session.calls if self._session and self._ending.kind == "answer" else []
        return calls[-1] if calls and calls[-1].kind == "finish" else None

    # What was under way.

    @cached_property
    def running(self) -> Call | None:
        """The call whose command is not seen to end."""
        if self.awaited_command or self._ending.kind != "cut-off":
            return self.awaited_command
        unanswered = [call for call in last_batch(self._timeline.in_time) if call.state == "open"]
        last = max(unanswered, key=lambda call: call.duration.known or 0, default=None)
        return self._timeline.started_by(last) if last else None

    @property
    def running_words(self) -> str:
        """What is known of that call. A harness that failed may have lost the result of a command that had ended."""
        may_have_ended = self.running and self.running.state == "open" and not self.timed_out
        return "has no result" if may_have_ended else "was still running"

    @cached_property
    def awaited_command(self) -> Call | None:
        """The command that never ended, and that still had the terminal or kept the agent's last response waiting."""
        calls = [call for call in self._session.calls if not call.too_late] if self._session else []
        if self._ending.kind == "answer":
            return next(
                (call for call in reversed(calls) if call.holds_terminal and self._timeline.is_long(call)), None
            )
        if self._ending.kind != "cut-off":
            return None
        for call in last_batch(calls):
            started = self._timeline.started_by(call)
            was_waited_for = call.waits_for or not started.process.background
            if started.process.still_running and started.state == "done" and was_waited_for:
                return started
        return None

    @property
    def awaited_response(self) -> Duration:
        session = self._session or Session()
        last = session.steps[-1] if session.steps else None
        if session.awaiting_model and isinstance(last, Message) and last.kind == "response":
            return last.response
        return Duration()

    # How long it lived on.

    @cached_property
    def idle(self) -> Duration:
        """How long the process lived on after a clean final answer, and after any background child."""
        has_answered = self._ending.kind == "answer" and (self._ending.words.strip() or self._ending.made_calls)
        if not (has_answered and self._ending.at and self._result.agent_spans):
            return Duration()
        start, end = self._result.agent_spans[-1]
        children_ended = [child.session.span[1] for child in self._trial.children if child.session.span]
        with_the_answer = last_batch(self._session.calls) if self._session and self._ending.made_calls else ()
        calls_ended = [call.ended_at for call in with_the_answer if call.ended_at and call.kind != "finish"]
        last = max([self._ending.at, *children_ended, *calls_ended])
        return Duration(end - last, idle_timing(self._session)) if start <= last <= end else Duration()

    @cached_property
    def hang(self) -> Duration:
        """The idle time, where it is a hang even after allowing for a final answer whose end is not recorded."""
        if not self._session or self._trial.running or self._ending.prodded:
            return Duration()
        allowance = self._ending.longest_seconds
        if self._session.cut:
            # pi.txt is cut in its last line only once that answer has ended, so less than the usual doubt will do.
            allowance /= 2
        return self.idle if (self.idle.seconds or 0) - allowance >= HANG_SECONDS else Duration()

    @cached_property
    def silence(self) -> Duration:
        """The time after the last result, in a transcript that would show a call if one had been running.

        It is probably a request that never finished. A call whose result has no stamp is allowed its whole limit.
        """
        session, unstamped = self._session, self._after_the_last_stamp
        if not (session and unstamped) or session.awaiting_model or session.drops_running_call or session.cut:
            return Duration()
        batch = last_batch(session.calls)
        if any(call.state == "open" or call.process.still_running or call.too_late or call.children for call in batch):
            return Duration()
        last_stamp, end = unstamped
        last_sign = max([last_stamp, *(call.ended_at or call.started_at or 0 for call in batch)])
        allowed = max((call.limit or 0 for call in batch if call.duration.known is None), default=0)
        seconds = end - last_sign - allowed
        return Duration(seconds, "estimated") if seconds > 0 else Duration()

    @cached_property
    def unrecorded_seconds(self) -> float:
        """The time in which a call may have run unseen: many transcripts get a call only once it has returned."""
        session, unstamped = self._session, self._after_the_last_stamp
        if not (session and unstamped):
            return 0
        if (session.awaiting_model and not session.cut) or any(
            call.state == "open" for call in last_batch(session.calls)
        ):
            return 0
        last_stamp, end = unstamped
        return self.silence.seconds or end - last_stamp

    @property
    def _after_the_last_stamp(self) -> Span | None:
        """From there to the end of the agent's phase, for a session that was cut off."""
        session, phases = self._session, self._result.agent_spans
        if session and session.span and self._ending.kind == "cut-off" and on_one_clock(session, phases):
            return session.span[1], phases[-1][1]
        return None

    @cached_property
    def unrecorded_tokens(self) -> int:
        """How many more output tokens the harness counted in a run that was stopped. A whole response has input too."""
        recorded, by_steps = self._result.usage, self._trial.usage
        if not (self._session and self.timed_out) or recorded.input <= by_steps.input:
            return 0
        return max(recorded.output - by_steps.output, 0)

    @property
    def sure_silence(self) -> Duration:
        """The silence, unless the transcript lacks its last steps, since they would explain it."""
        return Duration() if self.unrecorded_tokens else self.silence


def idle_timing(session: Session | None) -> Timing:
    return "measured" if session and session.ending.exact else "at-most"


def _began_at(step: Step) -> float | None:
    return step.requested_at or (step.at if isinstance(step, Message) else step.started_at)


def _was_retried(message: Message) -> bool:
    if message.kind in ("system", "injected", "retry") and len(message.text) <= _LONGEST_NOTICE:
        return bool(WILL_RETRY.search(message.text)) and is_of_an_api(message.text)
    return message.kind == message.label == "error"


def _says_gone(message: str) -> bool:
    return bool(message and SANDBOX_GONE.search(message[-500:]))
