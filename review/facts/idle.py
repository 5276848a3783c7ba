"""How long the agent's process lived on after its final answer, or after its last result."""

from parsers.model import Duration, Session, Timing, Trial, last_batch
from parsers.timing.phases import on_one_clock

HANG_SECONDS = 60.0


def after_the_answer(trial: Trial) -> Duration:
    session, result = trial.session, trial.result
    if not (session and result and result.agent_spans):
        return Duration()
    if session.ending.kind != "answer" or not session.ending.at:
        return Duration()
    start, end = result.agent_spans[-1]
    children_ended = [child.session.span[1] for child in trial.children if child.session.span]
    last = max([session.ending.at, *children_ended])
    if not start <= last <= end:
        return Duration()
    return Duration(end - last, idle_timing(session))


def is_a_hang(trial: Trial, idle: Duration) -> bool:
    """Even after allowing for a final answer whose end is not recorded."""
    if not trial.session or trial.running or trial.session.ending.prodded:
        return False
    allowance = trial.session.ending.longest_seconds
    if trial.session.cut:
        # pi.txt is cut in its last line only once that answer has ended, so less than the usual doubt will do.
        allowance /= 2
    return (idle.seconds or 0) - allowance >= HANG_SECONDS


def idle_timing(session: Session | None) -> Timing:
    return "measured" if session and session.ending.exact else "at-most"


def silence_at_the_end(trial: Trial) -> Duration:
    """The time after the last result, in a transcript that would show a call if one had been running.

    It is probably a request that never finished. Where the result has no stamp, its call is allowed its whole limit.
    """
    session, phases = trial.session, trial.result.agent_spans if trial.result else ()
    if not (session and session.span and on_one_clock(session, phases)) or session.ending.kind != "cut-off":
        return Duration()
    if session.awaiting_model or session.drops_running_call or session.cut:
        return Duration()
    batch = last_batch(session.calls)
    if any(call.state == "open" or call.process.still_running or call.too_late or call.children for call in batch):
        return Duration()
    last_sign = max([session.span[1], *(call.ended_at or call.started_at or 0 for call in batch)])
    allowed = max((call.limit or 0 for call in batch if call.duration.known is None), default=0)
    seconds = phases[-1][1] - last_sign - allowed
    return Duration(seconds, "estimated") if seconds > 0 else Duration()


def unrecorded_end(trial: Trial, silence: Duration) -> float:
    """Many transcripts get a call only once it has returned. One that awaits the model has no call under way."""
    session, phases = trial.session, trial.result.agent_spans if trial.result else ()
    if not (session and session.span and on_one_clock(session, phases)) or session.ending.kind != "cut-off":
        return 0
    if (session.awaiting_model and not session.cut) or any(call.state == "open" for call in session.calls):
        return 0
    return silence.seconds or phases[-1][1] - session.span[1]
