import shutil
from pathlib import Path

import pytest

from tests.build import answer, bash, trialdesk
from tests.jobs import job_of, json_lines, run


@pytest.fixture
def runs(tmp_path):
    job_of(tmp_path / "a", "p f u", config={"environment": {"type": "docker"}})
    job_of(tmp_path / "b", "p p f", day=1, config={"environment": {"type": "modal"}})
    return tmp_path


def test_score(runs):
    first, _ = json_lines(trialdesk("score", runs, "--json"))
    expected = {"job": "a", "agent": "pi", "model": "m", "trials": 3, "passed": 1, "failed": 1, "unscored": 1}
    assert first.items() >= {**expected, "harbor_mean": 1 / 3, "run_again": ["t2"]}.items()
    assert (
        first["causes"] == {"wrong-output": 1, "cancelled": 1} and first["interval"][0] < 1 / 3 < first["interval"][1]
    )
    by = json_lines(trialdesk("score", runs, "--by", "environment.type", "--filter", "-task:t2", "--json"))
    assert [(each["value"], each["passed"], each["trials"]) for each in by] == [("docker", 1, 2), ("modal", 2, 2)]
    assert "environment.type=modal   b" in trialdesk("score", runs).stdout


def test_compare(runs):
    (result,) = json_lines(trialdesk("compare", runs / "a", runs / "b", "--json"))
    assert result.items() >= {"tasks": 3, "gained": ["t1"], "lost": [], "p_value": 1}.items()
    assert result["config"] == [{"key": "environment.type", "a": ["docker"], "b": ["modal"]}]
    assert trialdesk("compare", runs / "a", runs / "b", "-o", "ab.md").returncode == 0
    assert "That could be noise" in Path("ab.md").read_text()
    run(runs / "c", "other", 1)
    assert "no finished task in common" in trialdesk("compare", runs / "a", runs / "c").stderr


def test_scan_and_export_take_a_filter_and_leave_copies_out(runs):
    shutil.copytree(runs / "a/t1__a-m-1", runs / "saved/t1__a-m-1")
    lines = json_lines(trialdesk("scan", runs, "--json", "--filter", "cause:wrong-output"))
    assert [(each["trial"], len(each["copies"])) for each in lines] == [("t1__a-m-1", 1), ("t2__b-m-1", 0)]
    assert "match job:b: 3 of 6." in trialdesk("export", runs, "--filter", "job:b").stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["scan", "--filter", "caus:x"], "did you mean cause?"),
        (["score", "--by", "enviroment.type"], "did you mean environment.type?"),
        (["grep", "a("], "is not a regular expression"),
    ],
)
def test_mistakes_are_refused(runs, args, message):
    result = trialdesk(*args, runs)
    assert (result.returncode, result.stdout) == (1, "") and message in result.stderr


def test_grep_counts_tags_and_saves(runs):
    lost = run(runs / "a", "cut", 0, bash("ls"), answer("Now I'll write it:"))
    (line,) = json_lines(trialdesk("grep", "now i.ll", runs, "--in", "final", "--json"))
    assert (line["path"], line["actual"]) == (str(lost), "FAIL")
    assert line["matches"] == [{"part": "final", "call": None, "text": "Now I'll write it:", "file": None}]
    for more in (["--save", "broke-off"], []):
        result = trialdesk("grep", "now i.ll", runs, "--tag", "cut", *more)
        assert "Matches in 1 of 4 losses (25%), 0 of 3 passes (0%)." in result.stdout
    (line,) = json_lines(trialdesk("scan", runs, "--json", "--filter", "rule:broke-off tag:cut"))
    assert len(line["notes"]) == 1


@pytest.mark.slow
@pytest.mark.real_workers
def test_grep_gives_up_on_a_pattern_that_runs_away(tmp_path):
    run(tmp_path / "job", "t", 0, bash("cat", "a" * 80 + "!"), answer())
    result = trialdesk("grep", r"^(a|aa)+\1$", tmp_path)
    assert result.returncode == 1 and "the search was stopped" in result.stderr


def test_known_issues_are_in_the_json(runs):
    Path("c.toml").write_text("[[known]]\nname = 'wrong'\nfilter = 'cause:wrong-output'\nfixed_in = 'b'")
    lines = json_lines(trialdesk("score", runs, "--json", "--config", "c.toml"))
    assert [each["known"] for each in lines] == [
        [{"name": "wrong", "trials": 1, "back": back, "problem": None}] for back in (False, True)
    ]
    (shown,) = json_lines(trialdesk("show", runs / "b/t2__b-m-1", "--json", "--config", "c.toml"))
    assert shown["known"] == [{"name": "wrong", "back": True}]
