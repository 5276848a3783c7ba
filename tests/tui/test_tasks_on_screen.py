"""The Tasks tab, and doubtful passes in the app."""

import pytest

from tests.build import answer, bash, write
from tests.jobs import run
from tests.tui.driving import opened


@pytest.fixture
def job(tmp_path):
    job = tmp_path / "job"
    for n in range(5):
        run(job, "apples", 1, write("/app/units.py"), answer(), n=n)
        run(job, "apples", 0, n=n + 5)
    run(job, "pears", 1, bash("ls"), bash("cat /tests/test_outputs.py", "assert total == 42"), answer())
    return job


async def test_the_grid_leads_to_its_tasks_signs_and_enter_lists_their_trials(job):
    async with opened(job) as user:
        await user.press("2", "j", "7")
        assert "pears" in user.row and "None was lost" in user.screen
        await user.press("g", "j")
        assert user.row.split() == ["▶", "0/5", "5/5", "└", "changed", "/app/units.py"]
        await user.press("enter")
        assert "5 of 11 trials" in user.screen
        await user.press("escape")
        assert "changed /app/units.py" in user.row


async def test_a_doubtful_pass_leads_the_board_and_w_reaches_its_call(job):
    async with opened(job) as user:
        assert "1 doubtful" in user.screen
        await user.press("n")
        assert "A doubtful pass, after a look at the verifier's tests" in user.screen
        await user.press("w")
        assert user.row.startswith("▶ 2")
        await user.press("x")
        assert "A doubtful pass" not in user.screen
