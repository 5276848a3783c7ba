"""The verifier's failures, grouped by their reason and traced to the agent's calls."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from parsers.harbor.plain_output import first_failure
from parsers.harbor.traces import frames_in
from parsers.model import Call, TestResult
from review.evidence.checks import is_code
from review.evidence.claims import claim_of_success
from review.evidence.context import Context
from review.evidence.ending import has_answered
from review.evidence.symptoms import Symptom, symptom_of, symptom_of_output
from review.evidence.verifier_tests import failing
from review.evidence.writers import Link, link_to, link_to_database_change, link_to_missing

_MOST_READ = 300
_MOST_GROUPS = 30
_MOST_NAMES = 12
_SHORTEST_ERROR = 16
"""A shorter text may be in an output by chance."""
_LEFT_ALONE = re.compile(r"(?i)modifi|unchanged|untouched|intact|tamper|(?:been|was|were|no_\w{1,40}|not)[ _]changed")
"""Such a test is about a file that the agent was not to write."""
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
    error, frames = first_failure(verifier.output, context.instruction)
    return [Failure((), symptom_of_output(error, frames))] if error else []


def _traced(failure: Failure, context: Context) -> Failure:
    if context.trial.session is None:
        return failure
    symptom = failure.symptom
    if symptom.nature == "missing":
        return failure._replace(link=link_to_missing(context, symptom.path) if symptom.path else Link())
    link = _to_its_program(_link(failure, context), context)
    return failure._replace(link=link, seen_in=_last_to_show(symptom.error, context))


def _to_its_program(link: Link, context: Context) -> Link:
    """A file that a run of the deliverable made is only as right as the deliverable."""
    if link.call is None or not link.is_by_a_run or is_code(link.path):
        return link
    ran = [path for path in context.asked_for if is_code(path) and posixpath.basename(path) in link.call.command]
    to_program = _link_to_the_only(ran, context)
    return to_program._replace(is_named=False) if to_program.relation == "wrote" else link


def _link(failure: Failure, context: Context) -> Link:
    """Where several files are equally likely, none is linked."""
    symptom, named = failure.symptom, failure.symptom.named
    if symptom.path:
        return link_to(context, symptom.path, symptom.frame)
    if likeliest := _likeliest(named.in_the_error, context)[:1] or _likeliest(named.read_from, context):
        return _link_to_the_only(likeliest, context)
    if _LEFT_ALONE.search(" ".join([symptom.error[:300], *(test.name for test in failure.tests[:1])])):
        return link_to_database_change(context) if "database" in symptom.error.lower() else Link()
    asked = _asked_among([*named.in_the_error, *named.in_the_test], context)
    if likeliest := _likeliest(asked, context):
        return _link_to_the_only(likeliest, context)
    deliverables = [path for path in context.asked_for if is_code(path) or not named.in_the_test]
    if likeliest := _likeliest(deliverables, context):
        return _link_to_the_only(likeliest, context)._replace(is_named=False)
    known_to_the_agent = [path for path in named.read_from[:_MOST_NAMES] if context.mentions(posixpath.basename(path))]
    # A path with no extension may well be a folder, which nothing writes.
    return _link_to_the_only([path for path in asked or known_to_the_agent if posixpath.splitext(path)[1]], context)


def _link_to_the_only(paths: list[str], context: Context) -> Link:
    return link_to(context, paths[0]) if len(paths) == 1 else Link()


def _likeliest(paths: Sequence[str], context: Context) -> list[str]:
    """Of those that were written, the ones that were asked for, and by a call's own text rather than by a program."""
    written = [path for path in paths[:_MOST_NAMES] if context.history(path).last_change]
    written = _asked_among(written, context) or written
    by_hand = [path for path in written if link_to(context, path).relation == "wrote"]
    return list({posixpath.basename(path): path for path in by_hand or written}.values())


def _asked_among(paths: Sequence[str], context: Context) -> list[str]:
    """Each as the instruction spells it."""
    asked = {posixpath.basename(path): path for path in context.asked_for}
    return list(dict.fromkeys(asked[name] for name in map(posixpath.basename, paths) if name in asked))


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
