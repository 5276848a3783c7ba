"""Whether a trial that has no outcome is still under way."""

import time

from parsers.layouts.base import Record
from parsers.model import Call, Session, Task, last_batch
from parsers.timing.stamps import WIDEST_ZONE

ABANDONED_AFTER = 2 * 3600
"""A trial with no result counts as running until its files have been still for this many seconds, or its limit."""


def has_outcome(record: Record) -> bool:
    result = record.result
    return bool(result and (result.finished_at or result.exception or result.reward is not None))


def ended_by_exception(session: Session | None, record: Record) -> bool:
    """Whether the traceback is the trial's end. A call that is still open is the later sign of life."""
    if session and any(call.state == "open" for call in last_batch(session.calls)):
        return False
    return record.raised_for_good


def changed_lately(changed_at: float, task: Task) -> bool:
    return time.time() - changed_at < _longest_silence(task)


def recorded_long_ago(session: Session | None, record: Record, task: Task) -> bool:
    """Whether the times in its files rule out that it is running. A copy has new file times, and keeps these."""
    last_sign = _last_stamp(session, record) or record.layout.job_active_until(record)
    if last_sign is None and record.result:
        last_sign = record.result.started_at
    if last_sign is None:
        return False
    return time.time() - last_sign > _longest_silence(task) + (task.verifier_limit or 0) + WIDEST_ZONE


def _longest_silence(task: Task) -> float:
    return max(task.agent_limit or 0, ABANDONED_AFTER)


def _last_stamp(session: Session | None, record: Record) -> float | None:
    if session is None or record.regrades is not None:  # A regrade's transcript is an earlier trial's.
        return None
    children = [child for _, step in session.walk() if isinstance(step, Call) for child in step.children]
    sessions = [session, *(child.session for child in children)]
    return max((each.span[1] for each in sessions if each.span), default=None)
