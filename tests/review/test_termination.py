from dataclasses import replace

import pytest

from review.review import notebook_for
from tests.build import answer, bash, review_of, trial_folder
from tests.losses import lost, raised

RETRIES = "RetryError[<Future at 0x1 state=finished raised RateLimitError>]"
BY_LITELLM = "Traceback (most recent call last):\nlitellm.exceptions.OddError: no"


@pytest.mark.parametrize(
    "exception",
    [
        raised("RateLimitError", "slow down"),
        raised("ContextWindowExceededError", "too long"),
        raised("AgentSafetyRefusalError", "refused"),
        raised("RetryError", RETRIES),
        raised("OddError", "no", BY_LITELLM),
    ],
    ids=lambda fields: fields["exception_info"]["exception_type"],
)
def test_every_provider_error_has_a_finding_that_dismisses_it(tmp_path, exception):
    review = lost(tmp_path, bash("ls"), **exception)
    (finding,) = [each for each in review.findings if each.shows]
    assert review.cause.kind == finding.shows == "provider-error"
    notebook = notebook_for(review.trial, review.settings)
    notebook.mark(finding.rule, finding.anchors[0], "dismissed")
    assert replace(review, annotations=notebook.read()).cause.kind != "provider-error"


def test_a_providers_error_before_the_sandbox_went_did_not_end_the_run(tmp_path):
    review = lost(tmp_path, bash("ls"), answer(stop="error"), stdout="", **raised("DaytonaError", "no session"))
    (finding,) = [each for each in review.findings if each.shows]
    assert review.cause.kind == "sandbox-lost"
    assert finding.message.startswith("The last response before the DaytonaError was the provider's error")


def test_each_steps_exception_is_told(tmp_path):
    steps = [{"step_name": "draft"}, {"step_name": "finish", **raised("AgentTimeoutError", "")}]
    termination = review_of(trial_folder(tmp_path / "t__1", bash("ls"), step_results=steps)).case.termination
    assert termination.timed_out and termination.stopped_steps == [(2, "finish", "AgentTimeoutError")]
