from tests.build import answer, bash, trial_folder, typed, typed_trial
from tests.tui.driving import opened

PROMPT = "root@box:/app# "
LOOK = typed("ls\n", f"{PROMPT}ls\nout\n{PROMPT}", 1)


async def test_polls_fold_under_their_command_and_open_for_a_follow_up(tmp_path):
    polls = [typed("", "\n", 60), typed("", "\n", 60, say="That still fits in the time limit."), typed("", "\n", 60)]
    folder = typed_trial(tmp_path / "t__1", LOOK, typed("./solve\n", f"{PROMPT}./solve\n", 30), *polls)
    async with opened(folder, (120, 40)) as user:
        await user.press("]")
        assert "≥3m" in user.row and "▸ +3 polls ./solve" in user.row and "waits for call 2" not in user.screen
        await user.press("enter")
        assert user.screen.count("waits for call 2") == 3
        await user.press("enter", "o")
        assert user.row.startswith("▶ 4")


async def test_a_slow_response_is_a_row_before_its_call(tmp_path):
    steps = bash("ls"), bash("./a", model_secs=150, tokens=3500, say="Thought long."), answer()
    async with opened(trial_folder(tmp_path / "t__1", *steps, agent_secs=160), (120, 40)) as user:
        await user.press("G", "k", "k")
        assert "2m30s" in user.row and "slow response, 3,500 tokens" in user.row
        assert "The response before call 2" in user.screen and "Thought long." in user.screen
        await user.press("j")
        assert user.row.startswith("▶ 2")
