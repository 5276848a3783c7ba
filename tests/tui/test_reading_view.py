import pytest

from tests.build import (
    answer,
    atif_file,
    bash,
    edit,
    messages,
    review_of,
    stream_file,
    trial_folder,
    write,
    write_lines,
)
from tests.review.test_printed import batch_file
from tests.samples import sample
from tests.tui.driving import opened

ROWS = "\n".join(f"row {n}" for n in range(1, 41))
LOOKING = [bash("ls", say="I'll look around first."), bash("cat data.txt", ROWS), bash("pwd"), bash("cat a.py")]


def cycles(count):
    steps = [(edit("/app/a.py", f"n = {n}", f"n = {n + 1}"), bash("python a.py", f"got {n}")) for n in range(count)]
    return [*(step for pair in steps[:-1] for step in pair), steps[-1][0], bash("python a.py", "too big", code=1)]


@pytest.fixture
def short(tmp_path):
    return trial_folder(tmp_path / "t__1", *LOOKING, *cycles(4), answer("I stop here."), reward=1)


@pytest.fixture
def long(tmp_path):
    steps = [*LOOKING, *cycles(10), *LOOKING, bash("sleep 99", secs=99), *LOOKING * 2, answer("All done.")]
    return trial_folder(tmp_path / "t__2", *steps, reward=1, agent_secs=200)


async def test_it_opens_on_the_same_call_and_gives_that_back(short):
    async with opened(short, (120, 48)) as user:
        await user.press("j", "j", " ")
        assert user.row.startswith("▶ 2   $ cat data.txt")
        for text in ("I'll look around first.", "row 2", "… 36 more lines", "row 40", "I stop here."):
            assert text in user.screen
        (line,) = [line for line in user.screen.splitlines() if "4 times" in line]
        assert "▸ 5–12 edit and run a.py, 4 times  last run: exit 1 “too big”" in line and "16s" in line
        assert "row 20" not in user.screen and "n = 1" not in user.screen
        await user.press("j", " ")
        assert user.row.startswith("▶ 3") and "Call 3, bash" in user.screen


async def test_enter_unfolds_a_chapter_and_then_a_call(short):
    async with opened(short, (120, 48)) as user:
        await user.press(" ", "G", "k", "enter", "j")
        assert user.row.startswith("▶ 5") and "-n = 0" in user.screen and "+n = 1" in user.screen
        await user.press("g", "j", "j", "j", "enter")
        assert "row 20" in user.screen
        await user.press("z")
        assert "Call 2, bash" in user.screen
        await user.press("escape", "enter")
        assert user.row.startswith("▶ 2") and "row 20" not in user.screen


async def test_a_place_inside_a_long_output_is_kept_while_a_note_is_written(short):
    async with opened(short) as user:
        await user.press("j", "j", " ", "enter", "J", "J")
        assert "row 20" in user.screen and "$ cat" not in user.screen
        await user.press("a", *"here", "enter")
        assert "row 20" in user.screen and "$ cat" not in user.screen
        await user.press("enter")
        assert user.row.startswith("▶ 2") and "On call 2: here" in user.screen


async def test_reasoning_is_folded():
    async with opened(sample("MVirB8r"), (80, 40)) as user:
        await user.press("j", " ")
        assert "▸ thinks: The rules say" in user.screen and "so a planner" not in user.screen
        assert "▸ planner: failed (exit 1), 22 calls" in user.screen and "! A failed planner subagent" in user.screen
        await user.press("enter")
        assert "planner fits." in " ".join(user.screen.replace("│", "").split())
        await user.press("j", "j", "j")
        assert user.row.startswith("▶ 1.1")


async def test_a_long_trial_opens_as_an_outline_with_its_flags_in_place(long):
    async with opened(long) as user:
        await user.press(" ")
        for text in ("▸ 1–4 explore", "“I'll look around first.”", "10 times", "29 i $ sleep 99", "All done."):
            assert text in user.screen
        assert "$ ls" not in user.screen
        await user.press("]")
        assert user.row.startswith("▶29") and "28   $ cat a.py" in user.screen
        await user.press("O")
        assert user.row.startswith("▶▸ 25–37")
        await user.press("O", "g")
        assert "$ ls" in user.screen


async def test_a_note_goes_on_a_call_a_range_or_a_chapter_and_shows_in_place(long):
    async with opened(long, (100, 40)) as user:
        await user.press(" ", "j", "j", "a", *"circles", "enter")
        assert "✎ On calls 5" in user.screen and "circles" in user.screen
        await user.press("g", "j", "enter", "j", "v", "j", "j", "a", *"range", "enter", "j", "a", *"one", "enter")
    notes = [(each.note.text, each.first.n, each.last and each.last.n) for each in review_of(long).notes]
    assert notes == [("range", "1", "3"), ("one", "4", None), ("circles", "5", "24")]


async def test_a_search_unfolds_the_chapter_and_shows_the_line(long):
    async with opened(long) as user:
        await user.press(" ", "/", *"row 17", "enter")
        assert user.row.startswith("▶ 2") and "row 17" in user.screen
        await user.press("n")
        assert user.row.startswith("▶26") and "row 17" in user.screen


async def test_w_goes_to_the_cause_and_a_filter_holds():
    async with opened(sample("caPz7MV")) as user:
        await user.press(" ", "w")
        assert "» The cause cites this call" in user.screen
        await user.press("f", "3")
        assert "only errors" in user.screen and "✗ exit 1" in user.row


async def test_a_rewrite_is_a_diff_against_the_last(tmp_path):
    heredoc = "cat > /app/q.txt <<'END'\nsame\nnew\nEND"
    async with opened(stream_file(tmp_path / "pi.txt", write("/app/q.txt", "same\nold\n"), bash(heredoc))) as user:
        await user.press(" ", "G")
        after = user.screen.partition("▶ 2")[2]
        assert "against what call 1 wrote" in after and "-old" in after and "+new" in after and "same" not in after


async def test_a_terminus_call_shows_its_own_output_and_is_found_by_it(tmp_path):
    async with opened(batch_file(tmp_path, ["ls\n", "id\n"], "$ ls\napples\n$ id\nuid=0\n$ ")) as user:
        await user.press("G")
        assert "uid=0" in user.screen and "apples" not in user.screen
        await user.press("/", *"apples", "enter", "Y")
        assert user.row.startswith("▶ 1") and user.app.clipboard == "apples"
        await user.press(" ")
        assert user.screen.index("apples") < user.screen.index("$ id") and "root@box" not in user.screen


async def test_pages_and_clicks_move_through_it(long):
    async with opened(long) as user:
        await user.press(" ", "O")
        seen = user.screen
        for _ in range(12):
            await user.press("pagedown")
            seen += user.screen
        assert all(f"{n:>2}   " in seen or f"{n} i " in seen for n in range(1, 38)) and "says" in user.row
        await user.press("g")
        await user.pilot.click("TallList", offset=(20, 4), times=2)
        await user.sees("▶▸ 1–4")


async def test_it_follows_a_running_trial(tmp_path, monkeypatch):
    monkeypatch.setattr("tui.screens.trial.loading.POLL_SECONDS", 0.05)
    path = stream_file(tmp_path / "pi.txt", *LOOKING)
    events = [{"type": "message_end", "message": each} for each, _ in messages([*LOOKING, *cycles(5)], "")]
    async with opened(path) as user:
        await user.press(" ", "G")
        with path.open("a") as file:
            file.write(write_lines(tmp_path / "more", events[1 + 2 * len(LOOKING) :]).read_text())
        await user.sees("too big")
        assert user.row.startswith("▶14")


async def test_a_huge_output_and_hostile_text_stay_a_few_lines_of_text(tmp_path):
    hostile = "[bold]x \x1b[2J\x9b31m \u202eevil 日本語\t" * 9
    steps = bash("cat a", "row\n" * 50_000 + "LAST"), bash(hostile, hostile, say=hostile), write(hostile, hostile)
    async with opened(stream_file(tmp_path / "pi.txt", *steps), (60, 20)) as user:
        await user.press("j", " ")
        assert "200,004 characters in all" in user.screen and "LAST" in user.screen
        for key in ("j", "enter", "G", "enter", "O"):
            await user.press(key)
            assert user.screen.replace("\n", "").isprintable()


async def test_the_end_key_reaches_the_end_of_a_long_last_answer(tmp_path):
    words = "\n".join(f"thought {n}" for n in range(3000))
    async with opened(stream_file(tmp_path / "pi.txt", bash("ls"), answer(words))) as user:
        await user.press(" ", "G", "enter", "G")
        assert "thought 2999" in user.screen


async def test_a_prompt_that_comes_again_ends_a_chapter_and_takes_one_line(tmp_path):
    def call(n):
        calls = [{"tool_call_id": f"c{n}", "function_name": "bash", "arguments": {"command": "ls"}}]
        return {"source": "agent", "tool_calls": calls, "observation": {"results": [{"content": "ok"}]}}

    prompt = {"source": "user", "message": "Sort the files of the archive."}
    async with opened(atif_file(tmp_path / "trajectory.json", prompt, call(1), prompt, call(2))) as user:
        await user.press(" ")
        assert user.screen.count("Sort the files") == 1
        assert user.screen.index("1 explore") < user.screen.index("the task again") < user.screen.index("2 explore")


@pytest.mark.parametrize("keys", ["space space j j j space", "space O 2 O", "space O z ]", "space j enter 4 ]"])
async def test_it_is_drawn_anew_after_the_cursor_moved_out_of_its_sight(long, keys):
    async with opened(long) as user:
        await user.press(*keys.split())
        assert "space list" in user.screen and user.row


async def test_a_filter_that_leaves_nothing_keeps_the_place_and_the_way_out(tmp_path):
    async with opened(stream_file(tmp_path / "pi.txt", *LOOKING)) as user:
        await user.press("j", "j", "j", " ", "f", "3")
        assert "no call matches" in user.screen
        await user.press(" ", "escape")
        assert user.row.startswith("▶ 3") and "space read" in user.screen


async def test_a_range_from_a_chapter_keeps_all_of_it_and_its_note_is_found_there(long):
    async with opened(long) as user:
        await user.press(" ", "j", "j", "v", "k", "a", *"both", "enter", "E", "!", "enter")
    assert [(each.note.text, each.first.n, each.last.n) for each in review_of(long).notes] == [("both!", "1", "24")]


async def test_a_click_on_the_scroll_bar_turns_one_page(long):
    screens = []
    for by_a_click in (True, False):
        async with opened(long) as user:
            await user.press(" ", "O")
            if by_a_click:
                user.app.screen.page.vertical_scrollbar.action_scroll_down()
            await user.burst(*["pagedown"] * (not by_a_click))
            screens.append(user.screen)
    assert screens[0] == screens[1] and "Do the task" not in screens[0]
