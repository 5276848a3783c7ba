"""The board with controls, missing trials, a pass mark and metadata."""

from tests.jobs import control, job_of, run
from tests.samples import ROOT
from tests.tui.driving import opened

CASES = ROOT / "tests/cases"


async def test_a_cause_leads_to_the_agents_trials_and_controls_have_their_own_line(tmp_path):
    job_of(tmp_path / "agent", "f p")
    control(tmp_path / "checks", "t0", "oracle", 0)
    control(tmp_path / "checks", "t1", "nop", 0)
    async with opened(tmp_path) as user:
        assert "why 1 was lost" in user.screen and "oracle passed 0 of 1, nop passed 0 of 1" in user.screen
        await user.press("enter")
        assert "1 of 4 trials" in user.screen
        await user.press("escape", "end", "enter")
        assert "[oracle]" in user.row and "2 of 4 trials" in user.screen


async def test_a_killed_job_shows_its_plan():
    async with opened(CASES / "killed-job") as user:
        assert "only 5 of 20 planned trials" in user.screen
        await user.press("3")
        assert " 20 " in user.row


async def test_the_pass_mark_is_shown_and_applied():
    async with opened(CASES / "graded-job", pass_mark=0.8) as user:
        assert "pass mark 0.8" in user.screen and "3/4 = 75%" in user.screen


async def test_the_arms_can_be_grouped_by_metadata(tmp_path):
    for task, ending in (("a", "quota"), ("b", "done")):
        run(tmp_path / "job", task, 1, agent_result={"metadata": {"ending": ending}})
    async with opened(tmp_path) as user:
        await user.press("3", "b", "1")
        assert "metadata.ending" in user.screen and "quota" in user.screen


async def test_arms_with_no_task_in_common_keep_their_scores(tmp_path):
    for job, tasks in (("a", "wx"), ("b", "yz")):
        for task in tasks:
            run(tmp_path / job, task, 1)
    async with opened(tmp_path) as user:
        await user.press("3", "c")
        assert "No task has a trial on both sides" in user.screen and "no score" not in user.screen
