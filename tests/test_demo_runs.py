"""The made-up jobs are what their script writes, and the product reads each story as it was meant."""

import pytest

from scripts.demo_runs.__main__ import DEMO_RUNS, write_jobs
from tests.build import trialdesk
from tests.jobs import json_lines

PASS = ("PASS", None)
CUT_OFF = ("FAIL", "reply-cut-off")
WRONG = ("FAIL", "wrong-output")
OUT_OF_TIME = ("FAIL", "out-of-time")
PROVIDER = ("UNKNOWN", "provider-error")

OUTCOMES = {
    "bakery-invoices": [WRONG, WRONG],
    "beehive-weights": [PASS, PASS],
    "canal-locks": [CUT_OFF, PASS],
    "choir-seating": [CUT_OFF, ("FAIL", "missing-output")],
    "ferry-timetable": [CUT_OFF, PASS],
    "greenhouse-vents": [PASS, PASS],
    "knitting-chart": [CUT_OFF, PASS],
    "library-loans": [PASS, PASS, WRONG, WRONG, PASS, WRONG, WRONG, WRONG],
    "parish-register": [PASS, PASS],
    "seed-catalogue": [OUT_OF_TIME, PASS],
    "stained-glass": [PROVIDER, OUT_OF_TIME],
    "star-atlas": [PASS, ("UNKNOWN", "sandbox-lost")],
    "tide-gauge": [PROVIDER, PASS],
}


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("made-up-*/**/*") if path.is_file()}


def test_the_committed_files_are_what_the_script_writes(tmp_path):
    write_jobs(tmp_path)
    assert files_in(tmp_path) == files_in(DEMO_RUNS), "run python -m scripts.demo_runs"


def test_the_script_replaces_only_its_own_jobs(tmp_path):
    stale, kept = tmp_path / "made-up-1/old__1/result.json", tmp_path / "README.md"
    stale.parent.mkdir(parents=True)
    stale.touch()
    kept.touch()
    write_jobs(tmp_path)
    assert kept.exists() and not stale.exists()


def test_each_trial_has_its_verdict_cause_and_findings_and_no_warning():
    outcomes, findings = {}, set()
    rows = json_lines(trialdesk("scan", DEMO_RUNS, "--json"))
    for row in sorted(rows, key=lambda row: (row["job"], bool(row["cause"]))):
        assert not row["warnings"]
        kind = row["cause"]["kind"] if row["cause"] else None
        outcomes.setdefault(row["task"], []).append((row["verdict"]["actual"], kind))
        findings |= {(row["job"], row["task"], each["rule"]) for each in row["findings"]}
    assert outcomes == OUTCOMES
    assert findings == {
        ("made-up-1", "beehive-weights", "unmeasured-speed-claim"),
        ("made-up-1", "greenhouse-vents", "loop"),
        ("made-up-1", "parish-register", "possible-leak"),
        ("made-up-1", "seed-catalogue", "long-command-ignored"),
        ("made-up-1", "seed-catalogue", "unfinished-call"),
        ("made-up-1", "stained-glass", "provider-error"),
        ("made-up-1", "tide-gauge", "provider-error"),
        ("made-up-2", "library-loans", "unverified-change"),
        ("made-up-2", "star-atlas", "unfinished-call"),
    }


def test_the_recorded_means_leave_out_the_trials_that_had_no_fair_test():
    scores = json_lines(trialdesk("score", DEMO_RUNS, "--json"))
    assert [(each["passed"], each["unscored"]) for each in scores] == [(6, 2), (9, 1)]
    assert [each["harbor_mean"] for each in scores] == pytest.approx([6 / 14, 9 / 15], abs=1e-3)


def test_a_task_has_a_sign_in_its_sql_and_another_a_doubtful_pass():
    first, *others = json_lines(trialdesk("tasks", DEMO_RUNS, "--json"))
    sign = first["signs"][0]
    assert (first["task"], sign["what"], sign["losses"], sign["passes"]) == ("library-loans", "SQL: filter-moved", 5, 0)
    assert [each["task"] for each in others if each["doubtful_passes"]] == ["parish-register"]


def test_the_wrong_query_disagrees_with_golden_on_a_tiny_database():
    (result,) = json_lines(trialdesk("sql", DEMO_RUNS / "made-up-2/library-loans__687a050", "--json"))
    assert result["counterexample"]["submitted_rows"] == [] and len(result["counterexample"]["golden_rows"]) == 1


def test_the_second_job_gains_and_loses_tasks():
    (versus,) = json_lines(trialdesk("compare", DEMO_RUNS / "made-up-1", DEMO_RUNS / "made-up-2", "--json"))
    assert versus["gained"] == ["canal-locks", "ferry-timetable", "knitting-chart", "seed-catalogue", "tide-gauge"]
    assert versus["lost"] == ["library-loans", "star-atlas"]
