import pytest

from parsers import layouts
from parsers.discover import discover
from parsers.files.text import InputError
from review.store.files import refuse_inside_trial
from tests.build import answer, bash, review_of, session_file, trialdesk
from tests.jobs import json_lines
from tests.losses import pytest_output, wrong
from tests.parsers.toy_layout import Toy


@pytest.fixture
def job(tmp_path):
    for name, score in (("first", 1), ("second", 0)):
        session_file(tmp_path / "job" / name / "logs/run.jsonl", bash("ls"), answer(), id=f"session-{name}-1")
        (tmp_path / "job" / name / "outcome.ini").write_text(f"[outcome]\ntask = tally\nscore = {score}\n")
    (tmp_path / "job/second/checks.out").write_text(pytest_output(wrong()))
    return tmp_path / "job"


@pytest.fixture
def with_toy():
    listed = [Toy(), *layouts.LAYOUTS]
    layouts.LAYOUTS[:] = listed
    yield
    layouts.LAYOUTS[:] = listed[1:]


def test_a_layout_that_is_not_listed_gives_only_its_transcripts(job):
    assert [path.name for path in discover(job)] == ["run.jsonl", "run.jsonl"]


def test_a_new_layout_is_one_file_and_one_line(with_toy, job):
    assert list(discover(job)) == [job / "first", job / "second"]
    review = review_of(job / "second")
    assert (review.verdict.summary, review.trial.task_name, len(review.trial.calls)) == ("FAIL", "tally", 1)
    assert (review.cause.kind, review.cause.files) == ("wrong-output", ("checks.out",))
    assert review_of(job / "second/logs/run.jsonl").trial.folder == job / "second"
    (score,) = json_lines(trialdesk("score", job, "--json"))
    assert (score["passed"], score["trials"]) == (1, 2)
    assert "Toy's mean is 0.500" in trialdesk("score", job).stdout
    with pytest.raises(InputError, match="inside a trial"):
        refuse_inside_trial(job / "first/logs/report.md")
