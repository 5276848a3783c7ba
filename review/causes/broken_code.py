"""The agent finished, and its work crashes, or fails to compile or import, under the tests."""

import posixpath

from parsers.files.text import one_line
from review.cause import Cause, Kind
from review.causes.finished import by_the_tests
from review.causes.loss import Loss
from review.evidence.failure_words import link_words, test_names
from review.text.quoting import code, quote

KIND: Kind = "broken-code"


def find(loss: Loss) -> Cause | None:
    if not (crashes := loss.failures("crash")):
        return None
    first = crashes[0]
    name = posixpath.basename(first.symptom.path)
    failed = f"{code(name) if name else test_names(first)} failed with {quote(first.symptom.error, 130)}"
    seen = f"the agent had seen that error in call {first.seen_in.n}" if first.seen_in else ""
    title = f"broken code in {one_line(name, 50)}" if name else "broken code"
    return by_the_tests(loss, KIND, title, "Broken code", [failed, link_words(first.link), seen], crashes)
