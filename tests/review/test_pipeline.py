"""From findings and the reviewer's marks to the attribution and the title."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from review.finding import Blame, Finding
from review.jobs.neighbours import Neighbours
from review.report.markdown import markdown
from review.report.postmortem import post_mortem
from review.review import notebook_for
from review.rules import RULES
from tests.build import answer, bash, review_of, trial_folder
from tests.samples import ROOT, sample

RULE_FILE = """
from review.finding import Blame, Finding

ID = "no-disk"
LOOKS_FOR = "a full disk"


def check(case):
    blame = Blame("infrastructure", "the disk was full")
    yield Finding(ID, "high", "a full disk", "It was full.", case.trial.calls, blame=blame, headline="{headline}")
"""


def with_rule(monkeypatch, check):
    monkeypatch.setattr("review.rules.RULES", [SimpleNamespace(ID="extra", LOOKS_FOR="an extra", check=check), *RULES])


def dismiss(review, rule):
    finding = next(each for each in review.findings if each.rule == rule)
    notebook_for(review.trial, review.settings).mark(rule, finding.anchors[0], "dismissed")
    return review_of(review.trial.path)


def test_a_rule_is_one_file_and_one_line_and_editing_it_outdates_the_cache(tmp_path):
    source = tmp_path / "source"
    for package in ("parsers", "review", "tui"):
        shutil.copytree(ROOT / package, source / package)
    listing = source / "review/rules/__init__.py"
    listing.write_text(listing.read_text().replace('    "loop",\n', '    "loop",\n    "no_disk",\n'))
    folder = trial_folder(tmp_path / "job/t__1", bash("ls"), answer(), reward=0)
    for headline in ("the disk filled up", "no room was left on the disk"):
        (source / "review/rules/no_disk.py").write_text(RULE_FILE.replace("{headline}", headline))
        scan = [sys.executable, "-m", "tui", "scan", folder, "--json"]
        row = json.loads(subprocess.check_output(scan, cwd=source, env={**os.environ, "PYTHONPATH": str(source)}))
        assert (row["title"], row["verdict"]["attribution"]) == (headline, "infrastructure")


def test_a_dismissed_finding_gives_up_the_title_and_the_attribution(tmp_path, monkeypatch):
    finding = Finding("extra", "high", "a thing", "It happened.", blame=Blame("task", "so it did"), headline="a thing")
    with_rule(monkeypatch, lambda case: [finding])
    review = review_of(trial_folder(tmp_path / "t__1", bash("ls"), answer(), reward=0))
    assert (review.title, review.verdict.attribution, review.verdict.attribution_reason) == (
        "a thing",
        "task",
        "so it did",
    )
    review = dismiss(review, "extra")
    assert (review.title, review.verdict.attribution) == ("failed for an unknown cause", "")


@pytest.mark.parametrize(
    ("steps", "fields", "actual"),
    [
        ([bash("ls"), answer("", "error", "503")], {"reward": 0}, "FAIL"),
        ([], {"exception": "ApiOverloadedError"}, "UNKNOWN"),
    ],
)
def test_dismissing_the_providers_error_rules_out_that_cause(tmp_path, steps, fields, actual):
    review = review_of(trial_folder(tmp_path / "t__1", *steps, **fields))
    assert (review.verdict.actual, review.verdict.attribution) == ("UNKNOWN", "provider")
    review = dismiss(review, "provider-error")
    assert (review.cause.kind, review.verdict.actual, review.verdict.attribution) == ("unknown", actual, "")


def test_dismissing_a_hang_clears_the_harness():
    review = review_of(sample("MVirB8r"))
    assert review.verdict.attribution == "harness"
    assert dismiss(review, "post-session-hang").verdict.attribution == "model"


@pytest.mark.parametrize(("reward", "ruling"), [(0, "PASS"), (1, "FAIL")])
def test_an_overruled_verdict_is_not_said_to_have_failed_the_tests(tmp_path, reward, ruling):
    review = review_of(trial_folder(tmp_path / "t__1", bash("ls"), answer(), reward=reward))
    notebook_for(review.trial, review.settings).set("verdict", ruling)
    verdict = review_of(review.trial.path).verdict
    assert (verdict.actual, verdict.attribution) == (ruling, "")


def test_a_rule_that_raises_is_unchecked_and_the_rest_go_on(monkeypatch, private_home):
    def check(case):
        yield Finding("extra", "high", "half done", "Not to be trusted.")
        raise KeyError("missing")

    expected = review_of(sample("2kFgcpe")).findings
    with_rule(monkeypatch, check)
    review = review_of(sample("2kFgcpe"))
    assert [each.message for each in review.findings] == [each.message for each in expected]
    assert review.ruled.unchecked == {"extra": "the rule hit a bug (KeyError)"}
    (report,) = private_home.rglob("crash-*.txt")
    assert "in check" in report.read_text()
    assert str(report) in review.warnings[0]
    assert "extra was not checked" in markdown(post_mortem(review, Neighbours()))


def test_no_rule_id_is_written_outside_its_own_file():
    sources = [path for package in ("parsers", "review", "tui") for path in (ROOT / package).rglob("*.py")]
    sources.remove(ROOT / "review/rules/__init__.py")  # It lists the files, and one is named as its rule is.
    sources = [path for path in sources if "cause" not in (path.stem, path.parent.name[:-1])]  # Two kinds are, too.
    for rule in RULES:
        assert [str(path) for path in sources if f'"{rule.ID}"' in path.read_text()] == [rule.__file__]
