"""Why a trial was lost: the first kind that its files support. A module for each has `KIND` and `find(loss)`."""

from importlib import import_module
from typing import Protocol, cast

from parsers.files.text import one_line
from review.cause import Cause, Kind
from review.causes.loss import Loss
from review.causes.unknown import unknown
from review.text.errors import LONGEST_ERROR

_IN_ORDER = (
    "cancelled",
    "setup_failed",
    "provider_error",
    "killed_itself",
    "sandbox_lost",
    "verifier_broke",
    "verifier_timeout",
    "agent_crashed",
    "calls_rejected",
    "terminal_stuck",
    "reply_cut_off",
    "out_of_time",
    "out_of_turns",
    "gave_up",
    "missing_output",
    "broken_code",
    "missed_threshold",
    "wrong_output",
)


class Finder(Protocol):
    KIND: Kind

    def find(self, loss: Loss) -> Cause | None: ...


FINDERS = tuple(cast(Finder, import_module(f"{__name__}.{name}")) for name in _IN_ORDER)


def cause_of_loss(loss: Loss) -> Cause:
    ruled_out = {finding.shows for finding in loss.dismissed}
    for finder in FINDERS:
        if finder.KIND not in ruled_out and (cause := _found_by(finder, loss)):
            return cause
    return unknown(loss)


def cause_of_kind(loss: Loss, kind: Kind) -> Cause | None:
    """The story of one kind, where the files support it, even if an earlier kind would come first."""
    return next((_found_by(finder, loss) for finder in FINDERS if kind == finder.KIND), None)


def _found_by(finder: Finder, loss: Loss) -> Cause | None:
    """A bug in one kind costs only the cause. No later kind is tried, since this one may have come first."""
    try:
        cause = finder.find(loss)
        return cause._replace(error=one_line(cause.error, LONGEST_ERROR)) if cause else None
    except MemoryError:
        raise
    except Exception as error:
        from review.store.crashes import report_crash  # Only a bug pays for the import.

        report = report_crash(error, f"cause-{finder.KIND}")
        return Cause("unknown", "cause unknown", f"The cause is unknown: {finder.KIND} was not checked: {report}")
