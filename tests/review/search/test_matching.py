import json

import pytest

from parsers.files.text import InputError
from parsers.trial import load_trial
from review import search
from review.jobs.ledger import ledger_of
from review.jobs.search import typed_query
from review.patterns import compiled
from review.rules import own
from review.search import Query, RanAway, matches_in
from review.store.settings import OwnRule
from tests.build import answer, bash, found, review_of, tool, trial_folder, write
from tests.jobs import surveyed
from tests.losses import lost_trial

RUNAWAY = r"^(a|aa)+\1$"


@pytest.fixture
def folder(tmp_path):
    steps = [
        bash("curl plum", "Blocked: plum is private", say="First a plum."),
        tool("web_fetch", "Blocked: 10.0.0.1 is private", url="x"),
        write("/app/a", "a PLUM\n"),
        answer("Now the plum:"),
    ]
    files = {"trial.log": "one plum\ntwo\nplum plum", "agent/pi.txt.log": json.dumps({"type": "plum"})}
    return lost_trial(tmp_path / "job/t__1", *steps, prompt="Pick a plum.", stdout="no plum", files=files)


def places(folder, pattern, part=None):
    matches = matches_in(load_trial(folder), Query(pattern, part))
    return [f"{each.part} {each.call.n if each.call else each.file}".strip() for each in matches]


def test_every_part_is_searched_and_each_match_told_once(folder):
    in_the_transcript = ["prompt", "says 1", "command 1", "output 1", "command 3", "final"]
    assert places(folder, "plum") == [*in_the_transcript, "verifier verifier/test-stdout.txt", *["log trial.log"] * 2]


def test_one_part(folder):
    assert places(folder, "plum", "says") == ["says 1", "says"]
    assert places(folder, ":$", "final") == ["final"]
    assert places(folder, "(?-i)PLUM", "command") == ["command 3"]


def test_words_from_before_the_last_response_are_not_final(tmp_path):
    folder = trial_folder(tmp_path / "t__1", bash("a", say="Early."), [bash("b", say="Late."), bash("c")], reward=0)
    assert places(folder, "early|late", "final") == ["final 2"]


def test_a_long_output_is_searched_whole(tmp_path):
    folder = trial_folder(tmp_path / "t__1", bash("cat", "x\n" * 5000 + "needle" + "\nx" * 5000), answer())
    assert places(folder, "^needle$") == ["output 1"]


def test_what_is_typed_in_the_app():
    assert typed_query("in:Final a|b") == (Query("a|b", "final"), False)
    assert typed_query("count(*)") == (Query(r"count\(\*\)"), True)
    with pytest.raises(InputError, match="did you mean output"):
        typed_query("in:outptu a")


def test_a_pattern_that_would_unroll_to_millions_is_refused():
    with pytest.raises(InputError, match="limit of 100,000 repeats"):
        compiled("((a{999}){999}){999}")


def test_an_own_rule_is_a_finding_like_any_other(folder):
    rules = (OwnRule("blocked", "a blocked download", "Blocked: .*private", "output"),)
    (finding,) = [each for each in review_of(folder, rules=rules).findings if each.rule == "blocked"]
    assert (finding.numbers, finding.quote) == (["1", "2"], "Blocked: plum is private")
    assert surveyed(folder.parent, "rule:blocked").rows == []
    assert "blocked" in ledger_of(surveyed(folder.parent, "rule:blocked", rules=rules).rows)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"tool": "web_fetch", "severity": "high"}, [("high", ["2"])]),
        ({"at_least": 2}, [("medium", ["1", "2"])]),
        ({"at_least": 3}, []),
        ({"part": "command"}, []),
    ],
)
def test_an_own_rules_options(folder, fields, expected):
    assert found(review_of(folder, rules=(OwnRule("mine", "mine", "Blocked", **fields),)), "mine") == expected


def test_a_missing_record_leaves_an_own_rule_unchecked(tmp_path):
    rules = (OwnRule("a", "a", "x", "output"), OwnRule("b", "b", "x", "verifier"))
    unchecked = review_of(trial_folder(tmp_path / "t__1", reward=0), rules=rules).ruled.unchecked
    assert (unchecked["a"], unchecked["b"]) == ("no transcript was read", "no output of the verifier was read")


def test_a_pattern_that_runs_away_is_stopped_and_then_tried_no_more(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "SECONDS_A_TRIAL", 0.02)
    folder = trial_folder(tmp_path / "t__1", bash("cat", "a" * 80 + "!"), answer(), reward=0)
    with pytest.raises(RanAway):
        places(folder, RUNAWAY)
    tries = []
    monkeypatch.setattr(own, "matches_in", lambda *given: tries.append(given) or matches_in(*given))
    for _ in range(5):
        review = review_of(folder, rules=(OwnRule("slow", "slow", RUNAWAY),))
        assert "slow was not checked: its pattern takes too long" in review.warnings
    assert len(tries) == search.MOST_RUNAWAYS
