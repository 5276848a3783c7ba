import pytest

from parsers.verifiers.excerpt import telling_lines
from review.jobs.neighbours import Neighbours
from review.report.markdown import markdown
from review.report.postmortem import post_mortem
from tests.build import answer, bash, review_of, trial_folder, trialdesk, write

A_PROGRAM_FAILED = """\
>       subprocess.run(["cc", "/app/m.c"], check=True)
E       subprocess.CalledProcessError: Command '['cc', '/app/m.c']' returned non-zero exit status 1.

/tests/test_m.py:9: CalledProcessError
----------------------------- Captured stderr call -----------------------------
/app/m.c:3:1: error: unknown type name 'flaot'
    3 | flaot error;
"""


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        (">   assert total == 4\nE   assert 3 == 4\nE    +  where 3 = f()", ["> assert total == 4", "assert 3 == 4"]),
        (">   assert ok, why\nE   AssertionError: odd\nE   assert False", ["AssertionError: odd"]),
        ("E   KeyError: 'a'\n\nDuring handling\n\n>   raise\nE   ValueError: b", ["ValueError: b"]),
        ("Error: no\n\tat f (a.js:1)\nwanted 1\ngot 2\nmore", ["Error: no", "wanted 1", "got 2", "…"]),
    ],
    ids=["no message", "a message", "chained", "another runner"],
)
def test_the_telling_lines_of_a_trace(trace, expected):
    assert telling_lines(trace, 3) == expected


def report(tmp_path, trace, *steps):
    stdout = f"=== FAILURES ===\n___ test_builds ___\n{trace}\n=== short test summary info ===\n"
    stdout += "FAILED test_m.py::test_builds\n=== 1 failed in 0.1s ===\n"
    folder = trial_folder(tmp_path / "t__1", write("/app/m.c", "\n\nflaot error;\n"), *steps, reward=0, stdout=stdout)
    return markdown(post_mortem(review_of(folder), Neighbours()))


def test_a_report_quotes_the_error_behind_a_wrapper_and_gives_the_wrapper_once(tmp_path):
    text = report(tmp_path, A_PROGRAM_FAILED, answer())
    assert "    /app/m.c:3:1: error: unknown type name 'flaot'\n" in text
    assert text.count("CalledProcessError") == 1


def test_last_words_keep_their_closing_sentence(tmp_path):
    words = "I wrote the program, which reads the table. " * 9 + "\n\nThere was no compiler here to try it with."
    assert "… There was no compiler here to try it with.”" in report(
        tmp_path, A_PROGRAM_FAILED, bash("ls"), answer(words)
    )


@pytest.mark.parametrize("padding", [50, 58, 66])
def test_a_key_that_is_cut_where_a_long_line_loses_its_middle_is_still_masked(tmp_path, padding):
    key = "sk-ant-api03-" + "Xk3Pq9Lm2Vb7Nc4Rt8Hy5Wd1Zs6Jf0Ga" + "Ue4Oi7Tb2Mn9Cx5Qw8Lk3Rv"
    report(tmp_path, f"E   AssertionError: {'x ' * padding}{key}{' y' * 99} {key}{' z' * (padding - 35)}", answer())
    text = trialdesk("export", tmp_path / "t__1").stdout
    assert " … " in text and not any(key[at : at + 8] in text for at in range(13, len(key) - 7))


@pytest.mark.parametrize(("seen", "is_told"), [("nothing here", True), ("def tally_words(): ...", False)])
def test_a_name_that_the_tests_need_and_nobody_gave_casts_doubt_on_the_task(tmp_path, seen, is_told):
    trace = "E   AttributeError: module 'm' has no attribute 'tally_words'"
    text = report(tmp_path, trace, bash("cat notes", seen), answer())
    assert ("likely the model" in text, "But the tests need `tally_words`" in text) == (is_told, is_told)


def test_a_command_that_was_killed_at_its_limit_did_run(tmp_path):
    killed = bash("pip install big", "The command timed out and has been killed.", error=True)
    assert "set up with pip" in report(tmp_path, A_PROGRAM_FAILED, *[bash("ls")] * 6, killed, answer())
