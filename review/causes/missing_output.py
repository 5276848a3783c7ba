"""The agent finished, and a file or service that the tests need is not there."""

import posixpath

from parsers.files.text import one_line
from review.cause import Cause, Kind
from review.causes.finished import by_the_tests
from review.causes.loss import Loss
from review.evidence.failure_words import absence_words
from review.text.english import counted

KIND: Kind = "missing-output"


def find(loss: Loss) -> Cause | None:
    missing = loss.failures("missing")
    natures = [failure.symptom.nature for failure in loss.facts.failures]
    # A program that crashes leaves its output missing for the tests that follow.
    if not missing or "crash" in natures[: natures.index("missing")]:
        return None
    missing.sort(key=lambda failure: not failure.symptom.path)
    name = one_line(posixpath.basename(missing[0].symptom.path), 50)
    more = f"{counted(len(missing) - 1, 'other thing was', 'other things were')} missing too" if missing[1:] else ""
    title = f"missing output ({name})" if name else "missing output"
    return by_the_tests(loss, KIND, title, "Missing output", [absence_words(missing[0], loss.context), more], missing)
