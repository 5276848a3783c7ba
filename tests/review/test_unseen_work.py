"""What a call that is not understood may have done is not called absent, and a hidden outcome is no pass."""

import pytest

from tests.build import answer, bash, found, review_of, tool, trial_folder, write


def review(tmp_path, *steps, asked="/app/model.bin"):
    steps = (*steps, answer("All done, and it works."))
    return review_of(trial_folder(tmp_path / "t__1", *steps, reward=0, prompt=f"Write the result to {asked}."))


@pytest.mark.parametrize(
    ("step", "unwritten"),
    [
        (bash("ls /app"), "/app/model.bin"),
        (tool("web_search", query="model.bin"), "/app/model.bin"),
        (bash("trainer -input a.txt -output /app/model"), ""),
        (bash("trainer --out=model.bin"), ""),
        (bash("make"), ""),
        (tool("notebook", cell="train()"), ""),
    ],
)
def test_a_file_is_unwritten_only_where_nothing_may_have_written_it(tmp_path, step, unwritten):
    assert review(tmp_path, step).case.workspace.unwritten == unwritten


def test_an_unknown_tool_that_names_a_file_makes_it_stale(tmp_path):
    files = review(tmp_path, write("/app/a.py"), write("/app/b.py"), tool("tidy", what=["a.py"])).case.workspace.files
    assert "call 3 names the file" in files["/app/a.py"].stale
    assert files["/app/b.py"].is_recovered


def test_an_unknown_tool_may_have_run_the_work(tmp_path):
    seen = review(tmp_path, write("/app/a.py"), tool("ci", job="all"), asked="/app/a.py")
    assert seen.case.correctness.answer == "unknown"
    assert found(seen, "unverified-change") == []


def test_a_diff_that_a_command_applies_changes_its_files(tmp_path):
    apply = bash("cd /app && git apply <<'E'\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\nE")
    assert review(tmp_path, write("/app/a.py"), apply).case.workspace.files["/app/a.py"].stale


@pytest.mark.parametrize(
    ("steps", "checked"),
    [
        ([bash("pytest | tail -1", "3 passed")], "yes"),
        ([bash("pytest > log; echo finished", "finished")], "unknown"),
        ([bash("npm test | tail", "  2 passing\n  1 failing")], "unknown"),
        ([bash("python -m unittest", "Ran 0 tests in 0.0s\n\nOK")], "unknown"),
        ([bash("pytest", "3 passed"), write("/app/helper.py")], "unknown"),
    ],
)
def test_the_work_was_checked_only_where_a_check_is_seen_to_pass_last(tmp_path, steps, checked):
    assert review(tmp_path, write("/app/a.py"), *steps, asked="/app/a.py").case.correctness.answer == checked
