"""The kinds that the agent's last reply shows."""

from itertools import chain

from parsers.model import Call, Ending, Session
from review.case import Case
from review.cause import Cause
from review.causes.phrases import numbers, sentence, words_given_to
from review.facts.timeline import closing_words
from review.finding import Finding, Party
from review.prose.claims import CALL_AS_TEXT, admission_in, announces_more, quoted, stops_short
from review.prose.messages import MARKS_A_FAILURE, MAY_BE_THE_ENVIRONMENTS, SAYS_GAVE_UP
from review.text.english import cited, counted
from review.text.quoting import code, fits, quote, quote_end, quote_error

_CUT_OFF = "The last reply was cut off"
_LEAST_LIMIT = 2000
_LONGEST_PIECE, _FEWEST_REPEATS = 40, 200
_LAST_CALLS, _FEWEST_TRIES = 5, 3


def reply_cut_off(case: Case, culprit: Finding | None) -> Cause | None:
    """The run ended on a response that hit the output limit, was empty or only reasoning, or lacked its call."""
    session = case.trial.session
    ending = session.ending if session else Ending()
    if case.termination.used_up or (case.termination.timed_out and case.termination.hang.seconds is None):
        return None
    if case.termination.hit_output_limit or (ending.stop == "length" and not (session and session.awaiting_model)):
        return _at_the_limit(case, ending)
    if session is None or session.awaiting_model or session.cut or ending.made_calls or ending.usage is None:
        return None
    if ending.kind == "error" or _may_act_in_words(session) or not (how := _how_it_broke_off(ending)):
        return None
    if ending.stop_word:
        how += f", and its stop reason was `{ending.stop_word[:30].replace('`', '')}`"
    parties: tuple[Party, ...] = ("provider", "model")
    reason = "the provider or an output limit may have cut the reply short, or the model may have stopped there"
    if _repeated_at_the_end(ending):
        parties, reason = ("model", "provider"), "such a reply may come from the model, or from how it was served"
    elif (tokens := ending.usage.output) >= _LEAST_LIMIT and not (tokens % 1024 and tokens % 1000):
        how += f"; it has exactly {counted(tokens, 'token')}"
        parties, reason = ("model", "harness"), "so round a count of tokens is likely an output limit"
    elif session.ends_unmetered:
        parties, reason = ("provider",), "the reply records no input tokens, as when a stream breaks off before its end"
    return Cause(
        "reply-cut-off",
        "the last reply broke off with no tool call",
        sentence(_CUT_OFF, how, "it records no input tokens" if session.ends_unmetered else ""),
        numbers([case.timeline.last_call]),
        case.trial.transcript_names,
        parties,
        reason,
        told=("last-words",),
    )


def _may_act_in_words(session: Session) -> bool:
    """Some harnesses run what a reply's text holds, and then no reply has a call."""
    if session.calls or session.ending.stop_word:
        return False
    return session.responses > 1 or session.ending.words.rstrip().endswith("```")


def _at_the_limit(case: Case, ending: Ending) -> Cause:
    hit = "it hit the output limit"
    if ending.stop == "length" and ending.usage and ending.usage.output:
        hit += f" at {counted(ending.usage.output, 'token')}"
    if ending.reasoning and not ending.made_calls and not ending.words.strip():
        hit += ", still reasoning"
    return Cause(
        "reply-cut-off",
        "the last reply hit the output limit",
        sentence(_CUT_OFF, f"{hit}, and the run ended there"),
        numbers([case.timeline.last_call]),
        case.trial.transcript_names or (case.termination.source,),
        ("model", "harness"),
        "the model wrote more than one reply may hold, and the harness ended the run there",
    )


def _repeated_at_the_end(ending: Ending) -> str:
    text = ending.words.strip() or ending.reasoning.strip()
    pieces = (text[-size:] for size in range(1, _LONGEST_PIECE))
    return next((piece.strip() for piece in pieces if text.endswith(piece * _FEWEST_REPEATS)), "")


def _how_it_broke_off(ending: Ending) -> str:
    words = ending.words.strip()
    if piece := _repeated_at_the_end(ending):
        return f"it degenerated into {code(piece)} over and over, and made no call"
    if not words:
        if ending.reasoning.strip():
            return f"it held only reasoning, ending {quote_end(ending.reasoning)}, with no answer and no call"
        return "it was empty"
    if CALL_AS_TEXT.search(words[-20_000:]):
        return f"it wrote its tool call as plain text, ending {quote_end(words, 60)}, so nothing ran"
    promised_a_call = ending.stop == "tool-use" and ending.stop_word
    if promised_a_call or words.rstrip("*").endswith(":") or announces_more(words) or stops_short(words):
        return f"it ended on {quote_end(words)} with no call"
    return ""


def gave_up(case: Case, culprit: Finding | None) -> Cause | None:
    """The final answer admits that the task is not done."""
    session = case.trial.session
    if session is None:
        return _by_its_last_line(case)
    admission = admission_in(closing_words(session)) if case.termination.answered else ""
    if not admission:
        return _by_its_last_call(case)
    is_the_end = session.ending.text.endswith(admission) and fits(admission, 150)
    cause = _admitted(case, f"its final answer says {quote(quoted(admission), 150)}", case.timeline.last_call)
    return cause._replace(told=("last-words",)) if is_the_end else cause


def _admitted(case: Case, how: str, call: Call | None) -> Cause:
    files = case.trial.transcript_names if case.trial.session else (case.termination.exit.error_source,)
    error, tries = _recurring_error(case)
    if tries:
        met = f"before that, {cited([each.n for each in tries])} each printed {quote_error(error, 150)}"
        reason = "the same error met several tries, and it may be the environment's"
        summary, calls = sentence("Gave up", how, met), numbers([tries[0], tries[-1], call])
        return Cause("gave-up", "gave up", summary, calls, files, ("model", "infrastructure"), reason, error=error)
    reason = "it stopped by its own choice, and said that the task was not done"
    return Cause("gave-up", "gave up", sentence("Gave up", how), numbers([call]), files, ("model",), reason)


def _recurring_error(case: Case) -> tuple[str, list[Call]]:
    """The commonest error that may be the environment's, of those that still came in the last calls."""
    commands = [call for call in case.timeline.in_time if call.runs_code and not call.waits_for]
    met: dict[str, list[Call]] = {}
    for call in commands:
        if call.in_batch == 0 or not call.intent.typed:  # The keys of one batch may share a screen.
            for error in {found[0].strip(): None for found in MAY_BE_THE_ENVIRONMENTS.finditer(call.output.edges)}:
                met.setdefault(error, []).append(call)
    last = {call.n for call in commands[-_LAST_CALLS:]}
    lasting = [(error, calls) for error, calls in met.items() if len(calls) >= _FEWEST_TRIES and calls[-1].n in last]
    return max(lasting, key=lambda each: len(each[1]), default=("", []))


def _by_its_last_line(case: Case) -> Cause | None:
    end = case.termination.exit
    said = end.last_line if SAYS_GAVE_UP.search(end.last_line) else admission_in(end.last_line)
    how = f"its last words, in {code(end.error_source)}, say {quote(said, 150)}"
    return _admitted(case, how, None) if said and not end.error else None


def _by_its_last_call(case: Case) -> Cause | None:
    """A tool that is not known may be the one that finishes, where the run ended on its only use."""
    end, last = case.termination, case.timeline.last_call
    is_new = last and last.kind == "other" and sum(call.tool == last.tool for call in case.trial.calls) == 1
    is_the_end = last and is_new and not (end.answered or end.exception or last.rejection)
    if not (call := end.finished_in or (last if last and (is_the_end or SAYS_GAVE_UP.search(last.tool)) else None)):
        return None
    fields = [f"{name}: {str(value)[:40].lower()}" for name, value in call.args.items()]
    field = next(chain(filter(MARKS_A_FAILURE.search, fields), filter(SAYS_GAVE_UP.search, [call.tool])), "")
    if not (field or (admission := admission_in(words_given_to(call)))):
        return None
    said = f"has {code(field)}" if field else f"says {quote(quoted(admission), 150)}"
    return _admitted(case, f"its last call, {call.n}, {said}", call)
