"""The verifier's failures, grouped by their reason and traced to the agent's calls."""

import posixpath
import re
from typing import NamedTuple

from parsers.harbor.traces import first_error, frames_in
from parsers.model import Call, TestResult
from review.evidence.claims import claim_of_success
from review.evidence.context import Context
from review.evidence.ending import has_answered
from review.evidence.symptoms import Symptom, symptom_of, symptom_of_output
from review.evidence.verifier_tests import failing
from review.evidence.writers import Link, link_to, link_to_missing

_MOST_READ = 300
_MOST_GROUPS = 30
_MOST_NAMES = 12
_SHORTEST_ERROR = 16
"""A shorter text may be in an output by chance."""
_VARYING = re.compile(r"0x[0-9a-f]+|\d+(?:\.\d+)?")


class Failure(NamedTuple):
    """Tests that failed for one reason. It has none where the verifier's output names none."""

    tests: tuple[TestResult, ...]
    symptom: Symptom
    link: Link = Link()
    seen_in: Call | None = None
    """The last call whose output has the same error."""


def failures_of(context: Context) -> tuple[Failure, ...]:
    """In the order of their first tests."""
    groups: dict[object, tuple[Symptom, list[TestResult]]] = {}
    for test in failing(context.trial)[:_MOST_READ]:
        if test.name:
            symptom = symptom_of(test, context)
            groups.setdefault(_reason(symptom, test), (symptom, []))[1].append(test)
    found = [Failure(tuple(tests), symptom) for symptom, tests in groups.values()] or _in_the_output(context)
    return tuple(_traced(failure, context) for failure in found[:_MOST_GROUPS])


def claimed_success(context: Context) -> str:
    """The sentence of the final answer that says that the work is done, if one does."""
    session = context.trial.session
    if session is None or not has_answered(context.trial):
        return ""
    return claim_of_success(context.closing_words(session))


def _reason(symptom: Symptom, test: TestResult) -> object:
    if symptom.nature == "missing" and symptom.path:
        return posixpath.basename(symptom.path)
    says_little = not symptom.error or symptom.error.startswith("assert ")
    return _VARYING.sub("0", symptom.error[:200]), test.source_line if says_little else ""


def _in_the_output(context: Context) -> list[Failure]:
    verifier = context.trial.verifier
    if verifier.load_error:
        return [Failure((), symptom_of_output(verifier.load_error, frames_in(verifier.output)))]
    if verifier.never_ran or verifier.killed or (verifier.tests and not failing(context.trial)):
        return []
    error = first_error(verifier.output)
    if not error:
        return []
    up_to_it = verifier.output[: verifier.output.find(error) + len(error)]
    return [Failure((), symptom_of_output(error, frames_in(up_to_it[-5000:])))]


def _traced(failure: Failure, context: Context) -> Failure:
    if context.trial.session is None:
        return failure
    symptom = failure.symptom
    if symptom.nature == "missing":
        return failure._replace(link=link_to_missing(context, symptom.path) if symptom.path else Link())
    return failure._replace(link=_link(symptom, context), seen_in=_last_to_show(symptom.error, context))


def _link(symptom: Symptom, context: Context) -> Link:
    if symptom.path:
        return link_to(context, symptom.path, symptom.frame)
    asked = {posixpath.basename(path): path for path in context.asked_for}
    for path in symptom.named[:_MOST_NAMES]:
        if context.history(path).last_change or posixpath.basename(path) in asked:
            return link_to(context, path if "/" in path else asked.get(path, path))
    written = [path for path in context.asked_for[:_MOST_NAMES] if context.history(path).last_change]
    return link_to(context, written[0])._replace(is_named=False) if written else Link()


def _last_to_show(error: str, context: Context) -> Call | None:
    """The error must end a line of its own, since a file that is only shown may have its wording."""
    if len(error) < _SHORTEST_ERROR or error.startswith("assert "):
        return None
    for call in reversed(context.trial.calls):
        output = call.output.edges
        if call.kind != "shell" or call.too_late or error not in output or error in call.command:
            continue
        if re.search(rf"^(?:E +|FAILED .* - )?(?:AssertionError: )?{re.escape(error)}\s*$", output, re.M):
            return call
    return None
