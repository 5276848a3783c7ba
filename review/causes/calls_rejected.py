"""Most of the replies or calls that mattered were refused as malformed, and never ran."""

from collections.abc import Sequence

from parsers.model import Call, Session, Step
from review.case import Case
from review.cause import Cause, Kind
from review.causes.phrases import (
    numbers,
    sentence,
    what_was_left,
)
from review.finding import Finding
from review.text.english import counted
from review.text.quoting import quote

KIND: Kind = "calls-rejected"
_FEWEST = 2
_LAST_REPLIES = 10
_SHARE_OF_THE_LAST = 0.7


def find(case: Case, culprit: Finding | None) -> Cause | None:
    session = case.trial.session
    if session is None:
        return None
    replies = _replies(session)
    refused = [reply for reply in replies if reply.rejection]
    if not (share := _share_that_mattered(case, replies, refused)):
        return None
    why = f"the last with {quote(refused[-1].rejection, 130)}"
    summary = sentence("Calls were rejected", f"{share} refused as malformed and never ran, {why}", what_was_left(case))
    calls = [step for step in refused if isinstance(step, Call)]
    return Cause(
        KIND,
        f"{counted(len(refused), 'reply', 'replies')} rejected as malformed",
        summary,
        numbers([*calls[:1], *calls[-1:]]) or numbers([case.timeline.last_call]),
        case.trial.transcript_names,
        ("model", "harness"),
        "the model may have written them wrongly, or the harness may have cut or misread them",
        error=refused[-1].rejection,
        told=("what-was-left",),
    )


def _replies(session: Session) -> list[Step]:
    """One step for each response: a refused one, where it has any."""
    replies: list[Step] = []
    for step in session.steps:
        if step.abandoned or (isinstance(step, Call) and step.too_late):
            continue
        if not isinstance(step, Call):
            if step.kind == "says":
                replies.append(step)
        elif step.usage is not None or not replies:
            replies.append(step)
        elif step.rejection:
            replies[-1] = step
    return replies


def _share_that_mattered(case: Case, replies: Sequence[Step], refused: Sequence[Step]) -> str:
    """How many were refused, in words. Nothing where the agent got past them."""
    if len(refused) < _FEWEST:
        return ""
    last = replies[-_LAST_REPLIES:]
    refused_lately = sum(bool(reply.rejection) for reply in last)
    finished_its_work = case.termination.answered and not case.failures_that_are("missing")
    recovered = finished_its_work and _changed_a_file_after(case, refused[-1])
    if 2 * len(refused) >= len(replies) and not recovered:
        return f"{len(refused)} of its {len(replies)} replies were"
    if refused_lately >= _SHARE_OF_THE_LAST * len(last) and not recovered:
        return f"{refused_lately} of its last {len(last)} replies were"
    writes = [call for call in case.trial.calls if call.kind in ("write", "edit")]
    if len(writes) >= _FEWEST and all(call.rejection for call in writes) and case.final_version is None:
        return f"all {len(writes)} of its writes and edits were"
    return ""


def _changed_a_file_after(case: Case, refused: Step) -> bool:
    final = case.final_version
    if final is None:
        return False
    later = case.timeline.steps[case.timeline.places[final.written_in.n] :]
    return not any(step is refused for _, step in later)
