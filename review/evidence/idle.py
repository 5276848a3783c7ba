"""How long the agent's process lived on after its final answer."""

from parsers.model import Duration, Session, Timing, Trial

HANG_SECONDS = 60.0


def idle_after_answer(trial: Trial) -> Duration:
    """How long the process lived on after a clean final answer, and after any background child."""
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


def hang_of_process(trial: Trial) -> Duration:
    """The idle time, where it is a hang even after allowing for a final answer whose end is not recorded."""
    idle = idle_after_answer(trial)
    seconds = idle.seconds or 0
    if not trial.session or trial.running or trial.session.ending.prodded or seconds < HANG_SECONDS:
        return Duration()
    allowance = trial.session.ending.longest_seconds
    if trial.session.cut:
        # pi.txt is cut in its last line only once that answer has ended, so less than the usual doubt will do.
        allowance /= 2
    if seconds - allowance < HANG_SECONDS:
        return Duration()
    return idle


def idle_timing(session: Session | None) -> Timing:
    return "measured" if session and session.ending.exact else "at-most"
