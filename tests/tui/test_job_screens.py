from pathlib import Path

import pytest

from review.store.settings import KnownIssue, load_settings
from tests.build import answer, bash, review_of
from tests.jobs import job_of, run
from tests.tui.driving import opened

pytestmark = pytest.mark.slow


@pytest.fixture
def runs(tmp_path):
    job_of(tmp_path / "runs/a", "p f f u", config={"environment": {"type": "docker"}})
    job_of(tmp_path / "runs/b", "p p f f", day=1, config={"environment": {"type": "modal"}})
    return tmp_path / "runs"


async def test_a_job_opens_on_its_score_and_causes_and_enter_narrows(runs):
    async with opened(runs / "a") as user:
        assert "1/4 = 25% (5–70%)   1 unscored: at best 50%   Harbor 25%*" in user.screen
        assert user.row.split()[2:] == ["2", "wrong", "output", "model", "5m40s"]
        await user.press("j", "j", "enter")
        assert "1 of 4 trials, filter: cause=cancelled" in user.screen and "t3__a" in user.row
        await user.press("escape")
        assert "cancelled" in user.row and "filter:" not in user.screen
        await user.press("1", "enter")
        assert "Trajectory" in user.screen


async def test_an_arms_causes_are_held_against_the_arm_before(runs):
    async with opened(runs) as user:
        assert "environment.type=docker: 25%   environment.type=modal: 50%   1 unscored" in user.screen
        await user.press("3", "j", "enter")
        assert "The change is from environment.type=docker (a)." in user.screen and user.row.split()[-1] == "0"
        assert "filter: job=b" in user.screen


async def test_b_against_a(runs):
    async with opened(runs) as user:
        await user.press("c")
        assert "B gained 1 and lost 0 of 4 tasks" in user.screen and "+ gained t1" in user.row
        await user.press("enter")
        assert "A: t1__a-m-1 against B: t1__b-m-1" in user.screen
        await user.press("escape", "2")
        assert "environment.type  docker  modal" in user.screen
        await user.press("e", "enter", "escape", "3", "j", "m", "k", "m", "c")
        assert "B gained 0 and lost 1" in user.screen
    assert "## Gained (1)" in Path("comparison.md").read_text()


async def test_the_values_of_a_config_key_are_scored_and_compared(runs):
    job_of(runs / "c", "f f f f", day=2, config={"environment": {"type": "modal"}})
    async with opened(runs) as user:
        await user.press("c")
        assert "Mark two jobs first" in user.screen
        await user.press("b", "enter", "j")
        assert "modal" in user.row and "2/8 = 25%" in user.row
        await user.press("c")
        assert "B environment.type=modal" in user.screen


async def test_the_grid_fits_28_jobs_and_can_show_only_differences(tmp_path):
    for day in range(28):
        job_of(tmp_path / f"job-{day}", "f f" if day else "f p", day=day)
    async with opened(tmp_path) as user:
        await user.press("2")
        assert user.row.replace(" ", "") == "▶t00/28never" + "✗" * 28
        await user.press("d", "l")
        assert user.row.replace(" ", "") == "▶t11/28flips✓" + "✗" * 27 and "2 of 28: job-1" in user.screen


async def test_an_unknown_filter_key_keeps_the_prompt_open(runs):
    async with opened(runs) as user:
        await user.burst("f", *"prty:model", "enter")
        assert "did you mean party?" in user.screen


async def test_a_search_is_counted_tagged_and_saved(runs):
    cut = run(runs / "a", "cut", 0, bash("ls"), answer("Now I'll write it:"))
    async with opened(runs) as user:
        await user.burst("/", *"in:final :$", "enter")
        assert "Matches in 1 of 6 losses (17%), 0 of 3 passes (0%)" in user.screen
        await user.burst("t", *"cut-short", "enter", "S", *"broke off", "enter")
        await user.burst("f", *"rule:broke-off tag:cut-short", "enter")
        assert "1 of 9 trials" in user.screen
        await user.press("1", "enter", "2", "enter")
        assert "Now I'll write it:" in user.row
    assert [rule.id for rule in load_settings().rules] == ["broke-off"]
    assert [each.note.tags for each in review_of(cut).notes] == [("cut-short",)]


async def test_a_match_in_a_log_opens_that_file(runs):
    (runs / "a/t0__a-m-1/trial.log").write_text("the pull was slow")
    async with opened(runs) as user:
        await user.burst("/", *"pull was", "enter", "enter")
        assert "trial.log" in user.row and "the pull was slow" in user.screen


@pytest.mark.real_workers
async def test_a_search_that_runs_away_is_cancelled(runs):
    run(runs / "a", "slow", 0, bash("cat", "a" * 80 + "!" * 20_000_000), answer())
    async with opened(runs) as user:
        user.send("/", *r"^(a|aa)+\1$", "enter")
        await user.sees("esc stops")
        await user.press("escape")
        assert "not searched" in user.screen and not user.app.screen.jobs.holding


async def test_a_known_issue_that_is_back_leads_the_causes_and_the_ledger(runs):
    async with opened(runs, known=(KnownIssue("off by one", "See the tally.", "cause:wrong-output", "b"),)) as user:
        assert "! back" in user.row and "off by one: back in 2 trials of b, though fixed in b" in user.row
        await user.press("4", "enter")
        assert "4 of 8 trials" in user.screen
        await user.press("enter", "6")
        assert "Known issue: off by one." in user.screen
