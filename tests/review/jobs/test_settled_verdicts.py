import pytest

from parsers.discover import discover
from parsers.trial import load_text, load_trial
from review.jobs.scan import Summariser
from review.review import notebook_for, settled_verdict
from review.store.settings import Settings
from tests.samples import ROOT, sample


def settled(path):
    return settled_verdict(load_text(path), Settings())


@pytest.mark.slow
def test_a_settled_verdict_is_the_reviews():
    paths = [path for folder in ("tests/cases", "demo_runs") for path in discover(ROOT / folder)]
    full_rows = {path: Summariser(Settings()).compute(path) for path in paths}
    quick = {path: row for path in paths if not full_rows[path].error and (row := settled(path))}
    assert {verdict.actual for verdict in quick.values()} == {"PASS", "FAIL"}
    for path, verdict in quick.items():
        assert verdict[:3] == full_rows[path].verdict[:3]


def test_a_verdict_that_is_inferred_or_overruled_needs_the_review():
    passed = sample("g36F5TQ")
    assert settled(passed).actual == "PASS" and settled(sample("2kFgcpe")) is None
    notebook_for(load_trial(passed), Settings()).set("verdict", "FAIL")
    assert settled(passed) is None
