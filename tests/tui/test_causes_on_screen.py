from pathlib import Path

import pytest

from tests.build import answer, bash, edit, review_of, write
from tests.losses import crash, lost_trial, missing, pytest_output
from tests.tui.driving import opened

STEPS = [
    bash("ls"),
    write("/app/tally.py", "total = 1\nprint(total)\n"),
    edit("/app/tally.py", "print(total)", "print(totl)"),
    bash("ls [/tmp/x]"),
    answer("The task is complete."),
]


@pytest.fixture
def trial(tmp_path):
    files = {"exception.txt": "[/b] a raw file"}
    return lost_trial(tmp_path / "runs/job/tally__1", *STEPS, stdout=pytest_output(crash(), missing()), files=files)


@pytest.fixture
def passed(trial):
    steps = [write("/app/tally.py", "total = 1\nprint(total + 0)\n"), answer()]
    return lost_trial(trial.parent / "tally__2", *steps, reward=1, stdout=pytest_output())


@pytest.mark.parametrize("keys", ["]]", "w"])
async def test_the_sentence_shows_and_a_key_reaches_its_call(trial, keys):
    async with opened(trial) as user:
        assert "Broken code: tally.py failed with" in user.screen
        await user.press(*keys)
        assert user.row.startswith("▶ 3")


async def test_enter_on_a_failure_goes_to_its_call_or_says_that_there_is_none(trial):
    async with opened(trial) as user:
        await user.press("4")
        assert "test_runs" in user.row and "The task is complete." in user.screen
        await user.press("j", "enter")
        assert "No call is seen to write or name /app/counts.json" in user.screen
        await user.press("k", "enter")
        assert user.row.startswith("▶ 3")


async def test_the_files_tab_has_versions_their_diffs_and_the_raw_files(trial):
    async with opened(trial, (160, 48)) as user:
        await user.press("7")
        assert "/app/tally.py" in user.row and "no write seen" in user.screen
        await user.press("j", "j")
        assert "-print(total)" in user.screen and "+print(totl)" in user.screen
        await user.press("j", "j")
        assert "exception.txt" in user.row and "[/b] a raw file" in user.screen
        await user.press("k", "k", "enter")
        assert user.row.startswith("▶ 3")


async def test_a_raw_file_that_leads_out_of_the_trial_is_not_shown(trial, tmp_path):
    (tmp_path / "private.txt").write_text("not for the screen")
    (trial / "exception.txt").unlink()
    (trial / "exception.txt").symlink_to(tmp_path / "private.txt")
    async with opened(trial, (160, 48)) as user:
        await user.press("7")
        for _ in range(8):
            await user.press("j")
            assert "not for the screen" not in user.screen


async def test_the_diff_against_the_nearest_pass(trial, passed):
    async with opened(trial, (160, 48)) as user:
        await user.press("p")
        await user.sees("-print(total + 0)")
        assert passed.name in user.screen


async def test_the_reviewers_cause_title_and_diagnosis_lead_the_export(trial):
    async with opened(trial) as user:
        await user.press("C", "down", "down", "down", "enter", "D", *"No input.", "enter", "T", *"bad input", "enter")
        assert "No input." in user.screen
        await user.press("e", "enter")
    assert review_of(trial).cause.kind == "task-broken"
    assert Path("tally__1.md").read_text().startswith("# tally: bad input\n\nNo input.\n\n**Status")


async def test_a_pass_takes_no_cause(passed):
    async with opened(passed) as user:
        await user.press("C")
        assert "Only a lost trial has a cause." in user.screen


async def test_a_key_that_the_settings_give_to_an_older_action_keeps_that_meaning(trial):
    async with opened(trial, keys={"trial-note": "w"}) as user:
        await user.press("w", "x", "enter")
    assert [each.note.text for each in review_of(trial).notes] == ["x"]


async def test_the_boards_row_has_the_sentence_and_no_column_that_never_differs(trial, passed):
    async with opened(trial.parent, (160, 48)) as user:
        await user.press("1")
        assert "Broken code: tally.py failed with" in user.row
        assert "job" not in user.row


async def test_a_list_of_one_cause_says_its_words_once():
    async with opened(None) as user:
        assert "3 unscored   1 doubtful" in user.screen and "likely model" in user.screen
        await user.press("f", *"cause:reply-cut-off", "enter", "1")
        assert "In each: The last reply was cut off" in user.screen
        assert user.row.split()[1:4] == ["canal-locks", "FAIL", "/app/departures.csv"]
