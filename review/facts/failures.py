"""The verifier's failures, grouped by their reason and traced to the agent's calls."""

import posixpath
import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from parsers.model import Call, Message
from parsers.testrun import TestResult, TestRun
from review.facts.checks import is_code
from review.facts.links import Link, link_to, link_to_database_change, link_to_missing
from review.facts.symptoms import Symptom, symptom_of
from review.facts.workspace import Workspace
from review.prose.instructions import asked_for
from review.prose.messages import WAS_TO_BE_LEFT_ALONE

_A_LOG_RECORD = re.compile(r"\n\[?(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d")
"""After a failed assertion, an exception in a log was caught, and may be the next test's."""
_MOST_READ = 300
_MOST_GROUPS = 30
_MOST_NAMES = 12
_SHORTEST_ERROR = 16
"""A shorter text may be in an output by chance."""
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_SAYS_NOTHING = re.compile(
    r"(?i)\W|\b(?:\d+|fail\w*|error|tests?|checks?|exit\w*|code|status|with|see|log|not|run|false)\b"
)
_VARYING = re.compile(r"0x[0-9a-f]+|\d+(?:\.\d+)?")


class Failure(NamedTuple):
    """Tests that failed for one reason. It has none where the verifier's output names none."""

    tests: tuple[TestResult, ...]
    symptom: Symptom
    link: Link = Link()
    seen_in: Call | None = None
    """The last call whose output has the same error."""

    @property
    def is_uniform(self) -> bool:
        """Whether what is said of the first test holds for each. A group's errors may differ in their values."""
        if self.symptom.nature == "missing" and self.symptom.path:
            return True
        errors = (test.error for test in self.tests)
        return len({(each.message, each.printed, each.comparison, each.expected, each.got) for each in errors}) <= 1


def failures_of(workspace: Workspace) -> tuple[Failure, ...]:
    groups: dict[object, tuple[Symptom, list[TestResult]]] = {}
    for place, test in enumerate(workspace.trial.verifier.run.failed[:_MOST_READ]):
        if test.name:
            symptom = symptom_of(test.error, test, workspace)
            if place < _MOST_GROUPS:
                symptom = _by_its_whole_text(symptom, test, workspace)
            groups.setdefault(_reason(symptom, test), (symptom, []))[1].append(test)
    found = [*_in_the_output(workspace), *(Failure(tuple(tests), symptom) for symptom, tests in groups.values())]
    return tuple(_traced(failure, workspace) for failure in _by_all_the_files(found[:_MOST_GROUPS], workspace))


def files_behind(run: TestRun, failures: Sequence[Failure]) -> tuple[str, ...]:
    """What a claim about the first of them cites. Its error may be from any of the verifier's files."""
    said = r"\s+".join(map(re.escape, failures[0].symptom.error[:40].split())) if failures else ""
    quoted = (file for file, text in run.texts if said and re.search(said, text))
    return tuple(dict.fromkeys([*run.files, *islice(quoted, 1)]))


def _by_its_whole_text(symptom: Symptom, test: TestResult, workspace: Workspace) -> Symptom:
    """pytest's own reader has told the error from the source and the logs around it."""
    if symptom.nature != "wrong" or _has_values(symptom) or test.source_line:
        return symptom
    from parsers.verifiers.clues import clues_in  # pytest's failures don't wait for these imports.
    from review.facts.weighing import absence_in_a_test, is_a_bar, strongest

    own = _A_LOG_RECORD.split(test.trace)[0] if test.error.is_assertion else test.trace
    lines, run = clues_in(own or test.assertion), workspace.trial.verifier.run
    found = None if run.is_a_rubric else strongest(lines, workspace)
    if found and found.nature in ("crash", "missing"):
        return found
    if not (found or run.is_a_rubric) and (absence := absence_in_a_test(test.name, lines, workspace)):
        return absence
    return symptom._replace(nature="threshold") if is_a_bar(test, workspace) else symptom


def _has_values(symptom: Symptom) -> bool:
    return bool(symptom.comparison) or symptom.expected.lower() not in ("", "true", "false")


def _by_all_the_files(found: list[Failure], workspace: Workspace) -> list[Failure]:
    """Where no test tells why it failed, the strongest sign in any of the verifier's files leads."""
    verifier = workspace.trial.verifier
    if verifier.killed or verifier.run.never_ran:
        return found
    if verifier.run.tests and not (found or verifier.run.failed):
        if (workspace.trial.result or verifier).reward != 0:
            return []
        from review.facts.weighing import beside_the_tests, strongest  # A pass doesn't wait for this import.

        sign = strongest(beside_the_tests(verifier.output), workspace)
        return [Failure((), sign)] if sign else []
    if any(each.symptom.nature not in ("wrong", "threshold", "unclear") or _is_a_comparison(each) for each in found):
        return found
    if (sign := _outranking(found, workspace)) is None:
        return found
    unclear = [each._replace(symptom=each.symptom._replace(nature="unclear")) for each in found if each.tests]
    return [Failure((), sign), *unclear]


def shows_wrong_content(failure: Failure, run: TestRun) -> bool:
    """Two values, a judge's verdict or a Python check that read the work show it. Any other must in its words."""
    symptom, test = failure.symptom, next(iter(failure.tests), None)
    is_pythons = symptom.named.read_from or (test and (test.source_line or (run.runner == "pytest" and symptom.error)))
    if is_pythons or run.is_a_rubric or _has_values(symptom):
        return True
    from review.facts import weighing  # pytest's failures don't wait for this import.

    if test:
        said = test.trace or test.assertion or run.script_error or test.name
        return weighing.tells_of_wrong_content(said) and not re.search(r"(?i)\b(?:exists?|is present)\W*$", test.name)
    lines = (line for _, text in run.texts for line in text.split("\n") if symptom.error and symptom.error in line)
    return weighing.tells_of_wrong_content(next(lines, symptom.error))  # Its label may show that it is a judge's.


def _outranking(found: list[Failure], workspace: Workspace) -> Symptom | None:
    from review.facts import weighing  # pytest's failures don't wait for this import.

    sign = weighing.strongest_in_the_files(workspace)
    if any(map(_tells_why, found)) and not (sign and weighing.is_borne_out(sign, workspace)):
        sign = None
    if sign and sign.nature not in ("wrong", "threshold"):
        return sign
    if any(each.symptom.nature == "threshold" or _has_values(each.symptom) for each in found):
        return None
    if sign:
        return None if sign.nature == "wrong" and any(each.tests for each in found) else sign
    said = found[0].symptom.error if found else ""
    return weighing.asked_for_and_unmade(said, workspace) if found or workspace.trial.verifier.run.failed else None


def _is_a_comparison(failure: Failure) -> bool:
    return bool(failure.tests) and (_has_values(failure.symptom) or bool(failure.tests[0].source_line))


def _tells_why(failure: Failure) -> bool:
    """A test's message has words of its own, beyond its name and that it failed."""
    return any(_SAYS_NOTHING.sub("", failure.symptom.error.replace(test.name, "")) for test in failure.tests[:1])


def _reason(symptom: Symptom, test: TestResult) -> object:
    if symptom.nature == "missing" and symptom.path:
        return posixpath.basename(symptom.path)
    says_little = not symptom.error or symptom.error.startswith("assert ")
    error = _QUOTED.sub("0", symptom.error[:1000]) if " got " in symptom.error else symptom.error
    return _VARYING.sub("0", error[:200]), test.source_line if says_little else ""


def _in_the_output(workspace: Workspace) -> list[Failure]:
    run, killed = workspace.trial.verifier.run, workspace.trial.verifier.killed
    if run.error is None or (killed and not run.load_error):
        return []
    explained = sum(bool(test.error.message) for test in run.failed)
    if run.required and explained >= run.required.total - run.required.passed:
        return []  # It kept no test that counts from running.
    symptom = symptom_of(run.error, None, workspace)
    if run.load_error and symptom.nature in ("wrong", "threshold"):
        symptom = symptom._replace(nature="crash")
    return [Failure((), symptom)]


def _traced(failure: Failure, workspace: Workspace) -> Failure:
    if workspace.trial.session is None:
        return failure
    symptom = failure.symptom
    if symptom.nature in ("outside", "verifier", "unclear"):
        return failure
    if symptom.nature == "missing":
        return failure._replace(link=link_to_missing(workspace, symptom.path) if symptom.path else Link())
    link = _link(failure, workspace)
    if link.relation in ("named", "unnamed"):  # The tests read it, so that no write is seen tells nothing.
        link = link._replace(relation="", call=None)
    return failure._replace(link=link, seen_in=_last_to_show(symptom.error, workspace))


def _link(failure: Failure, workspace: Workspace) -> Link:
    """Where several files are equally likely, none is linked."""
    symptom, named = failure.symptom, failure.symptom.named
    if symptom.path:
        return link_to(workspace, symptom.path, symptom.frame)
    if likeliest := _likeliest(named.in_the_error, workspace)[:1] or _likeliest(named.read_from, workspace):
        return _link_to_the_only(likeliest, workspace)
    if WAS_TO_BE_LEFT_ALONE.search(" ".join([symptom.error[:300], *(test.name for test in failure.tests[:1])])):
        return link_to_database_change(workspace) if "database" in symptom.error.lower() else Link()
    asked = _asked_among([*named.in_the_error, *named.in_the_test], workspace)
    if likeliest := _likeliest(asked, workspace):
        return _link_to_the_only(likeliest, workspace)
    deliverables = [path for path in _asked_for_in_the_lost_step(workspace) if is_code(path) or not named.in_the_test]
    if likeliest := _likeliest(deliverables, workspace):
        return _link_to_the_only(likeliest, workspace)._replace(is_named=False)
    known_to_the_agent = [
        path for path in named.read_from[:_MOST_NAMES] if workspace.mentions(posixpath.basename(path))
    ]
    # A path with no extension may well be a folder, which nothing writes.
    return _link_to_the_only([path for path in asked or known_to_the_agent if posixpath.splitext(path)[1]], workspace)


def _asked_for_in_the_lost_step(workspace: Workspace) -> list[str]:
    """The trial's instruction is its first step's."""
    result, session = workspace.trial.result, workspace.trial.session
    if not (result and session and result.lost_in_step):
        return workspace.instruction.asked_for
    prompts = [step.text for step in session.steps if isinstance(step, Message) and step.kind == "prompt"]
    return asked_for(prompts[result.lost_in_step]) if len(prompts) == len(result.steps) else []


def _link_to_the_only(paths: list[str], workspace: Workspace) -> Link:
    return link_to(workspace, paths[0]) if len(paths) == 1 else Link()


def _likeliest(paths: Sequence[str], workspace: Workspace) -> list[str]:
    """Of those that were written, the ones that were asked for, and by a call's own text rather than by a program."""
    written = [path for path in paths[:_MOST_NAMES] if workspace.history(path).last_change]
    written = _asked_among(written, workspace) or written
    by_hand = [path for path in written if link_to(workspace, path).relation == "wrote"]
    return list({posixpath.basename(path): path for path in by_hand or written}.values())


def _asked_among(paths: Sequence[str], workspace: Workspace) -> list[str]:
    """Each as the instruction spells it."""
    asked = {posixpath.basename(path): path for path in workspace.instruction.asked_for}
    return list(dict.fromkeys(asked[name] for name in map(posixpath.basename, paths) if name in asked))


def _last_to_show(error: str, workspace: Workspace) -> Call | None:
    """The error must end a line of its own, since a file that is only shown may have its wording."""
    if len(error) < _SHORTEST_ERROR or error.startswith("assert "):
        return None
    for call in reversed(workspace.trial.calls):
        output = call.output.edges
        if call.kind != "shell" or call.too_late or error not in output or error in call.command:
            continue
        if re.search(rf"^(?:E +|FAILED .* - )?(?:AssertionError: )?{re.escape(error)}\s*$", output, re.M):
            return call
    return None
