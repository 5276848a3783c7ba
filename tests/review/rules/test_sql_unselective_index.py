import pytest

from tests.build import answer, bash, review_of, write
from tests.samples import GOLDEN, TASK, sample

RULE = "sql-unselective-index"
SCHEMA = bash("sqlite3 db .schema", "CREATE TABLE a (id, x);\nCREATE TABLE b (id, lo, hi);\n")
NESTED = write("/app/q.sql", "SELECT * FROM a JOIN b ON a.x BETWEEN b.lo AND b.hi")


def test_the_agents_own_plan_is_the_evidence():
    review = review_of(sample("2kFgcpe"))
    finding, sql = review.findings[0], review.sql
    assert (finding.rule, finding.severity, finding.numbers) == (RULE, "high", ["12", "15"])
    assert "index on rn alone" in finding.message and "17,834" in finding.message
    assert (sql.seen_plan.version, sql.own_plan.loops) == ("3.53.4", sql.seen_plan.loops)
    assert ("!", "├─ JOIN top_synset ts") in [left for left, _ in sql.drawing]


@pytest.mark.parametrize("name", ["caPz7MV", "g36F5TQ"])
def test_the_healthy_samples(name):
    sql = review_of(sample(name)).sql
    assert sql.own_plan.steps and sql.hazards == ()


def test_golden_is_healthy(review):
    schema = (TASK / "environment/make_db.py").read_text().split('"""')[3]
    sql = review(bash("sqlite3 db .schema", schema), write("/app/q.sql", GOLDEN.read_text()), answer()).sql
    assert any("(wordid=? AND rn=?)" in loop for loop in sql.plan.loops) and sql.hazards == ()


def test_a_scan_inside_a_join_loop_is_sized_where_the_counts_allow(review):
    def finding(*counts):
        counted = (
            [bash("sqlite3 db 'SELECT count(*) FROM a; SELECT count(*) FROM b'", "\n".join(map(str, counts)))]
            if counts
            else []
        )
        return next(each for each in review(SCHEMA, *counted, NESTED).findings if each.rule == RULE)

    assert "quadratic." in finding().message and finding().severity == "medium"
    assert "= 200 million row visits" in finding(20000, 10000).message
    assert finding(20000, 5).severity == "info"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM a JOIN b USING (id) WHERE b.lo = 1",
        "SELECT * FROM a, (SELECT max(hi) AS top FROM b) m WHERE a.x > m.top",
        "SELECT * FROM a, json_each(a.x)",
        "SELECT x FROM a UNION ALL SELECT lo FROM b",
    ],
)
def test_does_not_fire(review, query):
    sql = review(SCHEMA, write("/app/q.sql", query)).sql
    assert sql.plan.steps and sql.hazards == ()


def test_without_a_schema_it_could_not_be_checked(review):
    assert "no schema" in review(NESTED).ruled.unchecked[RULE]
