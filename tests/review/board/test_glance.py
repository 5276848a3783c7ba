from parsers.discover import discover
from parsers.trial import load_text, load_trial
from review.board.glance import row_at_a_glance
from review.board.summarise import Summariser
from review.review import notebook_for
from review.store.settings import Settings
from tests.samples import ROOT, sample


def glance(path):
    return row_at_a_glance(path, load_text(path), Settings())


def test_a_verdict_at_a_glance_is_the_reviews():
    paths = [path for folder in ("tests/cases", "demo_runs") for path in discover(ROOT / folder)]
    full_rows = {path: Summariser(Settings()).compute(path) for path in paths}
    quick = {path: row for path in paths if not full_rows[path].error and (row := glance(path))}
    assert {row.bucket for row in quick.values()} == {"PASS", "FAIL"}
    for path, row in quick.items():
        assert (row.change, row.transcript_digest) == (full_rows[path].change, full_rows[path].transcript_digest)


def test_a_verdict_that_is_inferred_or_overruled_needs_the_review():
    passed = sample("g36F5TQ")
    assert glance(passed).bucket == "PASS" and glance(sample("2kFgcpe")) is None
    notebook_for(load_trial(passed), Settings()).set("verdict", "FAIL")
    assert glance(passed) is None
