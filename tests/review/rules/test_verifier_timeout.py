from tests.build import review_of, trial_folder

RULE = "verifier-timeout"


def test_it_says_how_far_the_tests_got(review):
    (finding,) = review(exception="VerifierTimeoutError", stdout="collected 4 items\n\nt.py .F").findings
    assert (finding.rule, finding.severity, finding.cost.seconds) == (RULE, "high", 100)
    assert "after 1 test passed and 1 test failed, in test 3 of 4" in finding.message


def test_output_that_merely_stops_could_not_be_checked(review):
    reviewed = review(exception="AgentTimeoutError", stdout="collected 4 items\n\nt.py .")
    assert reviewed.findings == [] and "stops partway" in reviewed.ruled.unchecked[RULE]


def test_not_for_another_timeout(fires):
    assert fires(exception="AgentTimeoutError", reward=0) == []


def test_a_phase_of_twice_the_logged_limit_is_explained(tmp_path):
    folder = trial_folder(tmp_path / "t__1", exception="AgentTimeoutError")
    (folder / "trial.log").write_text("Trial t__1 failed: Verifier execution timed out after 50.0 seconds\n")
    (finding,) = review_of(folder).findings
    assert "ran for 1m40s" in finding.message and "twice its limit of 50s" in finding.message
