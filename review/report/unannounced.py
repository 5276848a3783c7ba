"""A name that the tests needed, and that the agent is nowhere seen to have been told."""

import posixpath

from parsers.model import Call
from parsers.wording import Wording
from review.case import Case
from review.search import holds_text

_LACKED = Wording(
    r"No signature of method: (?:static )?[\w.$]*\.(\w+)\(|has no attribute '(\w+)'|cannot import name '(\w+)'"
    r"|\.(\w+) is not a function|undefined reference to [`'](\w+)'",
    "cannot import name 'tally' from 'app'",
    "TypeError: cart.total is not a function",
)
_MOST_CALLS = 1000
_SHORTEST = 4


def unannounced_name(case: Case) -> str:
    """The first file or function that a failure lacked, where neither the task nor any step has its name."""
    trial = case.trial
    if not (trial.instruction and trial.calls) or case.timeline.out_of_sight or len(trial.calls) > _MOST_CALLS:
        return ""
    for symptom in (failure.symptom for failure in case.failures[:3]):
        found = _LACKED.search(symptom.error[:1000])
        is_a_file = symptom.nature == "missing" and symptom.path.startswith("/") and not symptom.is_inferred
        name = posixpath.basename(symptom.path) if is_a_file else next(filter(None, found.groups())) if found else ""
        if len(name) >= _SHORTEST and name.lower() not in trial.instruction.lower() and not _is_in_a_step(name, case):
            return name
    return ""


def _is_in_a_step(name: str, case: Case) -> bool:
    steps = (step for _, step in case.timeline.steps)
    return any(holds_text(step, name, [step.output.read()] if isinstance(step, Call) else []) for step in steps)
