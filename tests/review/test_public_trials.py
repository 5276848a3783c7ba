"""The right answers that come with the public trials. They are model-labelled, from the files."""

import pytest

from parsers.discover import discover
from review.jobs.scan import scan
from review.store.settings import Settings
from tests.build import found, review_of
from tests.samples import REAL, needs_shared, real

pytestmark = [needs_shared, pytest.mark.slow]

VERDICTS = {
    **dict.fromkeys(["p62B7A3", "TC9qCBH", "sad7ZLw"], ("ERR", "PASS", "reward")),
    **dict.fromkeys(["n6hLUMx", "mfQwPCF", "CQxrgXW", "fKWzJL2"], ("ERR", "FAIL", "reward")),
    **dict.fromkeys(["2MbBWJu", "dGoJHuG", "S97RX8r"], ("ERR", "UNKNOWN", "none")),
    **dict.fromkeys(["fFfgcV5", "JWG5Pw7"], ("FAIL", "FAIL", "reward")),
    "MAjVsDy": ("ERR", "FAIL", "tests"),
}


@pytest.mark.parametrize("name", VERDICTS)
def test_the_verdict(name):
    review = review_of(real(name))
    assert (review.verdict.recorded, review.verdict.actual, review.verdict.basis) == VERDICTS[name]
    assert found(review, "post-session-hang") == []


def test_the_reasons():
    assert review_of(real("fFfgcV5")).verdict.margin == "1.35x golden, limit 1.05x"
    assert "in test 3 of 6" in review_of(real("2MbBWJu")).verdict.reasons[0]
    assert ("high", [str(n) for n in range(92, 127)]) in found(review_of(real("mfQwPCF")), "loop")
    assert found(review_of(real("CQxrgXW")), "unfinished-call") == [("high", ["14"])]
    assert found(review_of(real("fKWzJL2")), "unfinished-call") == [("high", ["26"])]
    assert review_of(real("JWG5Pw7")).trial.calls == ()


def test_the_board_has_all_of_them():
    rows = {row.trial[-7:]: row for row in scan(list(discover(REAL / "trials")), Settings())}
    assert len(rows) == 27 and not any(row.error for row in rows.values())
    assert {name: rows[name].verdict.actual for name in VERDICTS} == {name: v[1] for name, v in VERDICTS.items()}
