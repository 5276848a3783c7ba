import json

import pytest

from review.sql import counterexample
from review.sql_options import SqlOptions
from tests.build import answer, bash, found, review_of, trialdesk, write
from tests.losses import failure, lost_trial, pytest_output

GOLDEN = "SELECT c.id, count(*) FROM c JOIN o ON o.c_id = c.id GROUP BY c.id LIMIT 2"
SUBMITTED = "SELECT c.id, (SELECT count(*) FROM o WHERE o.c_id = c.id) FROM c"
ROWS = failure("test_rows_match", "assert len(mine) == len(golden)", "AssertionError: Row counts differ: 2 and 9")
TIME = failure("test_runtime", "assert solution_s <= 1.05 * golden_s", "assert 1.297 <= (1.05 * 0.971)")
CHANGED = failure("test_same_database", "assert before == after", "AssertionError: The database was modified")


@pytest.fixture
def trial(tmp_path):
    (tmp_path / "golden.sql").write_text(GOLDEN)

    def make(*failures, before=(), passed="test_fine_0"):
        stdout = pytest_output(*failures).replace("test_fine_0", passed)
        steps = *before, write("/app/sol.sql", SUBMITTED), answer()
        return lost_trial(tmp_path / "job" / "q__1", *steps, stdout=stdout, prompt="Save the query in /app/sol.sql.")

    return make


def reviewed(folder):
    return review_of(folder, sql=SqlOptions(folder.parents[1] / "golden.sql"))


def test_a_failure_on_rows_leads_with_what_may_change_them(trial):
    review = reviewed(trial(ROWS, TIME))
    assert review.cause.summary.endswith("in its SQL, the final SELECT has no LIMIT, where golden has LIMIT 2.")
    assert found(review, "sql-differs") == [("medium", ["1"])]


def test_a_failure_on_time_leads_with_the_cost_and_has_the_verifiers_timings(trial):
    review = reviewed(trial(TIME))
    (finding,) = [each for each in review.findings if each.rule == "sql-differs"]
    for text in (review.cause.summary, finding.message):
        assert "runs a correlated subquery on o" in text and "1.30 s against 0.971 s for golden" in text


def test_another_failure_is_not_laid_to_the_query(trial):
    review = reviewed(trial(CHANGED))
    assert not found(review, "sql-differs") and "SELECT" not in review.cause.summary


@pytest.mark.parametrize(("failed", "first"), [(ROWS, "limit"), (TIME, "correlated-subquery")])
def test_the_report_and_the_json_lead_alike(trial, failed, first):
    folder = trial(failed)
    options = folder, "--golden", folder.parents[1] / "golden.sql"
    assert json.loads(trialdesk("show", *options, "--json").stdout)["sql"]["differences"][0]["kind"] == first
    body = trialdesk("show", *options).stdout.partition("More on ")[0]
    assert ("INSERT INTO" in body) == (failed is ROWS)


def test_a_review_tries_no_database(trial, monkeypatch):
    monkeypatch.delattr(counterexample, "search")
    review = reviewed(trial(ROWS))
    assert review.cause and review.findings and not review.sql.is_searched


@pytest.mark.parametrize(("passed", "doubts"), [("test_db_is_unmodified", False), ("test_fine", True)])
def test_a_test_that_the_database_is_unchanged_settles_an_index(trial, passed, doubts):
    before = bash("sqlite3 a.db .schema", "CREATE TABLE c(id);"), bash("sqlite3 a.db 'CREATE INDEX i ON c(id)'")
    assert bool(reviewed(trial(TIME, before=before, passed=passed)).sql.plan_doubt) == doubts
