"""A failure in words, for the cause's sentence, the report and the screens."""

import re

from parsers.verifiers.traces import type_of
from review.facts.failures import Failure
from review.facts.links import Link
from review.facts.replay import matching
from review.facts.symptoms import Symptom
from review.facts.workspace import Workspace
from review.text.quoting import code, quote, quote_end, quote_error

_WIDEST_VALUE = 70
_WIDEST_NAME = 110
_ROLES = {
    "wrote-line": "wrote line {line} of {path}",
    "wrote": "{last}wrote {path}",
    "may-have-written": "has a command that writes {path}",
    "started": "started the last run that writes {path}",
    "changed-database": "ran a statement that changes a database",
    "too-late": "wrote {path} only after the time was up",
    "deleted": "deleted {path}",
    "elsewhere": "wrote {other}",
    "named": "names {path}",
}
_LINKS = {
    **{relation: f"call {{call}} {role}" for relation, role in _ROLES.items()},
    "elsewhere": "call {call} wrote {other}, and none is seen to write {path}",
    "named": "no call is seen to write {path}",
    "unnamed": "no call is seen to write or name {path}",
    "unseen": "no call in the files names {path}, but some of a subagent's are not there",
}
_ABSENCES = {
    "wrote": "{path} was missing, though call {call} wrote it",
    "may-have-written": "{path} was missing, though call {call} was meant to write it",
    "started": "{path} was missing, though call {call} started a run that writes it",
    "too-late": "{path} was written too late, in call {call}",
    "deleted": "{path} was missing: call {call} deleted it",
    "elsewhere": "{path} was missing: call {call} wrote {other} instead",
    "named": "{path} was missing, and no call is seen to write it",
    "unnamed": "{path} was missing, and no call is seen to name it",
}


def link_words(link: Link, as_it: bool = False) -> str:
    """A lower-case clause, or nothing. With `as_it`, the file has just been named."""
    words = _filled(_LINKS.get(link.relation, ""), link, as_it)
    return words if link.is_named or not words else f"{words}, which the task asks for"


def role_words(link: Link) -> str:
    """What follows "Call 7" in a sentence, or nothing."""
    return _filled(_ROLES.get(link.relation, ""), link)


def seen_words(failure: Failure) -> str:
    return f"the agent had seen that error in call {failure.seen_in.n}" if failure.seen_in else ""


def absence_words(failure: Failure, workspace: Workspace, may_lack_steps: bool = False) -> str:
    """A clause on something that the tests did not find. A transcript that may lack steps allows no "never"."""
    symptom = failure.symptom
    if not symptom.path:
        return f"the tests got {quote(symptom.error)}"
    if symptom.is_inferred:
        said = f"the verifier said {quote(symptom.error, 130)}" if symptom.error else ""
        return ", and ".join(filter(None, (link_words(failure.link), said)))
    is_a_file = "/" in symptom.path or "." in symptom.path
    if not is_a_file or symptom.error.startswith("ModuleNotFoundError") or symptom.path.startswith(("./", "../")):
        return f"the tests could not find {code(symptom.path)}"
    if failure.link.relation == "unnamed" and matching(symptom.path, workspace.instruction.asked_for):
        return f"{code(symptom.path, 80)} was {'missing' if may_lack_steps else 'never written'}"
    template = _ABSENCES.get(failure.link.relation, "{path} was missing")
    if re.search(r" -s |\bor (?:is )?empty", symptom.error):
        template = template.replace("was missing", "was empty or missing")
    if failure.link.relation == "wrote" and not symptom.path.startswith("/"):
        template = "{path} was not found by that relative path, though call {call} wrote it"
    return _filled(template, failure.link._replace(path=symptom.path))


def test_names(failure: Failure) -> str:
    if not failure.tests:
        return "the verifier"
    first = code(failure.tests[0].name, _WIDEST_NAME)
    return f"{first} and {len(failure.tests) - 1} more" if len(failure.tests) > 1 and failure.is_uniform else first


def likewise(failure: Failure) -> str:
    """What follows the first test's outcome, where the others' values are not the same."""
    return "" if failure.is_uniform else f", and {len(failure.tests) - 1} more, not all on the same values"


def outcome_of(failure: Failure) -> str:
    """What follows the tests' names: how they failed."""
    return _of_the_first(failure) + likewise(failure)


def _of_the_first(failure: Failure) -> str:
    symptom = failure.symptom
    if failure.tests and symptom.error == failure.tests[0].name:
        return "failed"
    is_worded = has_a_message(symptom)
    if symptom.margin and (symptom.nature == "threshold" or not is_worded):
        said = f", and said {quote(symptom.error, 130)}" if is_worded else ""
        return f"measured {symptom.margin.text}{said}"
    differ_visibly = symptom.expected[:_WIDEST_VALUE] != symptom.got[:_WIDEST_VALUE]
    if symptom.expected and differ_visibly and (not is_worded or _compares_texts(symptom)):
        words = f"expected {expected_words(symptom)} and got {code(symptom.got, _WIDEST_VALUE)}"
        if is_worded or _compares_texts(symptom):
            return words
        return f"{words}{_at_its_line(failure)}"
    if is_worded:
        verb = "failed with" if failure.tests or type_of(symptom.error) else "said"
        has_late_numbers = symptom.nature == "threshold" and not re.search(r"\b\d", symptom.error[:110])
        quoted = quote_end if has_late_numbers else quote_error if type_of(symptom.error) else quote
        return f"{verb} {quoted(symptom.error, 130)}{_by_how_much(symptom)}"
    has_no_sides = (
        " == " in symptom.comparison and not symptom.expected and len(symptom.comparison) <= 2 * _WIDEST_VALUE
    )
    shows_values = has_no_sides or (_is_whole(symptom.comparison) and symptom.comparison not in ("False", "None"))
    values = f", where {code(symptom.comparison, 2 * _WIDEST_VALUE)} was false" if shows_values else ""
    if not (values or _at_its_line(failure)) and symptom.error:
        return f"failed with {quote(symptom.error, 130)}"
    return f"failed{_at_its_line(failure)}{values}"


def _by_how_much(symptom: Symptom) -> str:
    """The margin, unless the message has its value already."""
    if symptom.margin is None or re.search(r"(?i)\bgot\b", symptom.error):
        return ""
    if symptom.margin.text.partition(" ")[0][:3] in symptom.error:
        return ""
    return f" ({symptom.margin.text})"


def expected_words(symptom: Symptom, width: int = 50) -> str:
    expected = code(symptom.expected, width)
    return f"something with {expected} in it" if symptom.is_a_part else expected


def _compares_texts(symptom: Symptom) -> bool:
    """Two numbers alone, such as a count and 0, say less than the test's own message."""
    is_a_text = symptom.expected.startswith(("'", '"')) and symptom.got.strip("'\"")[:40] not in symptom.error
    is_a_haystack = symptom.is_a_part and not _is_whole(symptom.got)
    return is_a_text and not (is_a_haystack and has_a_message(symptom))


def _is_whole(value: str) -> bool:
    """It fits, and pytest has not cut its middle out."""
    return 0 < len(value) <= _WIDEST_VALUE and "..." not in value


def has_a_message(symptom: Symptom) -> bool:
    return bool(symptom.error) and not symptom.error.startswith("assert ")


def condition_of(source_line: str) -> str:
    """An assertion without its message or its comment."""
    return re.split(r""", *(?:\($|\(?f?["'][^,()\[\]]* )| +# """, source_line)[0]


def _at_its_line(failure: Failure) -> str:
    line = failure.tests[0].source_line if failure.tests else ""
    return f" at {code(condition_of(line), 70)}" if line else ""


def _filled(template: str, link: Link, as_it: bool = False) -> str:
    path = "it" if as_it else code(link.path, 80)
    number = link.call.n if link.call else ""
    return template.format(
        call=number, last="last " * link.is_the_last, line=link.line, path=path, other=code(link.other_path, 80)
    )
