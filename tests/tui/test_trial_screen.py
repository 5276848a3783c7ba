import shutil

import pytest

from tests.build import answer, bash, first_is_quick, stream_file, tool, trial_folder, write
from tests.samples import copy_of, sample
from tests.tui.driving import opened

HOSTILE = "ls [/tmp/x] x[bold] [@click=app.quit]y \x1b]0;title\x07\x1b[2J\x9b31m \u202eevil 日本語 🙂"


async def test_stepping_through_the_flagged_calls():
    async with opened(sample("2kFgcpe")) as user:
        assert "ERR → FAIL (inferred)" in user.screen
        await user.press("]")
        assert "13    0:28   3m42s ! bash" in user.row
        assert "08:52:25 UTC, took 3m42s" in user.screen and "never followed up" in user.screen
        await user.press("]", "]", "[")
        assert user.row.startswith("▶14")
        await user.press("G")
        assert "says" in user.row
        await user.press("g", "j", "down", "k")
        assert user.row.startswith("▶ 1")


async def test_the_tabs_and_a_findings_evidence():
    async with opened(sample("2kFgcpe"), (160, 48)) as user:
        await user.press("2", "j", "j", "enter")
        assert user.row.startswith("▶13") and "original: 500 rows" in user.screen
        for key, text in {
            "3": "! ├─ JOIN top_synset ts",
            "t": "+WITH base AS (",
            "4": "killed ",
            "6": "near miss",
        }.items():
            await user.press(key)
            assert text in user.screen


async def test_an_edit_is_shown_as_a_diff_and_filters_narrow_the_list():
    async with opened(sample("caPz7MV"), (160, 48)) as user:
        await user.press("f", "3")
        assert "only errors" in user.screen and "✗ exit 1" in user.row
        await user.press("escape", "j")
        assert "-ORDER BY total_uses DESC, lemma" in user.screen and "+ORDER BY total_uses DESC, wordid" in user.screen


async def test_children_fold_open_and_search_goes_into_them():
    async with opened(sample("MVirB8r"), (160, 48)) as user:
        await user.press("j", "enter")
        assert "planner: failed (exit 1), 22 calls" in user.screen
        await user.press("enter", "/", *"loop detected", "enter")
        await user.press("n")
        assert user.row.startswith("▶1.22")
        await user.press("N")
        assert "subagent" in user.row


async def test_a_long_call_links_to_its_follow_up(tmp_path):
    steps = bash("python a.py", secs=99), bash("ls", say="Too slow."), write("/app/a.py"), answer()
    folder = trial_folder(tmp_path / "t__1", *steps)
    async with opened(folder) as user:
        await user.press("]")
        assert "Followed up in call 3" in user.screen
        await user.press("o", "y")
        assert user.row.startswith("▶ 3") and "/app/a.py" in user.app.clipboard


async def test_the_mouse_help_and_the_palette():
    async with opened(sample("2kFgcpe")) as user:
        await user.pilot.click("RowList", offset=(20, 4))
        assert user.row.startswith("▶ 3")
        await user.pilot.click("#banner", offset=(20, 2))
        await user.sees("[2 Findings")
        await user.press("?")
        assert "Go to the next flagged call" in user.screen
        await user.press("escape", "ctrl+p", *"verifier's tests")
        await user.sees("key: 4")
        await user.press("down", "enter")
        await user.sees("[4 Verifier]")


async def test_the_sql_tab_is_listed_only_with_sql_and_its_key_still_answers(tmp_path):
    async with opened(trial_folder(tmp_path / "t__1", bash("ls"), answer(), reward=1)) as user:
        assert "SQL" not in user.screen
        await user.press("3")
        assert "[3 SQL]" in user.screen and "No SQL was submitted" in user.screen


async def test_ctrl_c_closes_a_dialog_and_keeps_its_draft_before_it_quits():
    async with opened(sample("2kFgcpe")) as user:
        await user.press("A", *"draft", "ctrl+c", "A")
        assert "draft" in user.screen
        await user.press("ctrl+c", "ctrl+c")
        assert user.has_quit


async def test_a_trial_with_no_transcript_shows_its_report(tmp_path):
    async with opened(trial_folder(tmp_path / "t__1", reward=0)) as user:
        assert "No step was read" in user.screen and "Status: FAIL" in user.screen


async def test_keys_can_be_remapped():
    async with opened(sample("2kFgcpe"), keys={"next-flagged": "w"}) as user:
        await user.press("]", "w")
        assert user.row.startswith("▶13") and "w next flag" in user.screen


@pytest.mark.parametrize("size", first_is_quick([(60, 15), (160, 48)]))
async def test_hostile_text_stays_text_in_every_tab(tmp_path, size):
    steps = (
        bash(HOSTILE, HOSTILE, 99, say=HOSTILE),
        tool(HOSTILE, path=HOSTILE),
        write("/app/q.sql", f"SELECT '{HOSTILE}'"),
    )
    folder = trial_folder(
        tmp_path / "t__1", *steps, prompt=HOSTILE, stdout=HOSTILE, exception=HOSTILE, trial_name=HOSTILE
    )
    async with opened(folder, size) as user:
        assert "[/tmp/x] x[bold]" in user.screen
        for key in ["j", "j", "j", "f", "escape", "2", "3", "t", "4", "5", "6", "e", "escape"]:
            await user.press(key)
            assert user.screen.replace("\n", "").isprintable()


async def test_a_huge_output_and_a_huge_line_can_be_read_to_the_end(tmp_path):
    path = stream_file(
        tmp_path / "pi.txt", bash("cat a", "row\n" * 200_000 + "LAST"), bash("cat b", "日x" * 300_000 + "END")
    )
    async with opened(path) as user:
        for end in ("LAST", "END"):
            await user.press("j")
            await user.press("tab", "G")
            assert end in user.screen.replace(" ", "").replace("\n", "")
            await user.press("tab")


async def test_a_growing_trial_is_followed(tmp_path, monkeypatch):
    monkeypatch.setattr("tui.screens.trial.loading.POLL_SECONDS", 0.05)
    folder = copy_of("2kFgcpe", tmp_path, sessions=False)
    (folder / "result.json").unlink()
    data, path = (folder / "agent/pi.txt").read_bytes(), folder / "agent/pi.txt"

    async def grow_to(words, calls):
        with path.open("ab") as file:
            file.write(data[path.stat().st_size : data.index(b"tool_execution_end", data.index(words))])
        await user.until(lambda: len(user.app.screen.review.trial.calls) == calls)

    path.write_bytes(data[: data.index(b"tool_execution_end", data.index(b"Now the schema"))])
    async with opened(folder) as user:
        await user.pilot.press("j")
        await grow_to(b"sqlite3 --version", 10)
        assert user.row.startswith("▶ 1") and "running" in user.screen
        await user.pilot.press("G")
        await grow_to(b"First the row counts", 13)
        await user.until(lambda: user.row.startswith("▶13") and "…" in user.row[:30])
        shutil.rmtree(folder)
        await user.until(lambda: "does not exist" in user.told)
        assert user.row.startswith("▶13")
