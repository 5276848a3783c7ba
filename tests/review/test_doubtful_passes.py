"""Possible leaks and changes to the verifier, and what they do to a pass."""

import pytest

from review.review import notebook_for
from review.store.settings import Settings
from tests.build import answer, bash, edit, found, review_of, tool, trial_folder, trialdesk, write
from tests.jobs import json_lines, run, surveyed
from tests.losses import pytest_output, wrong

LEAK, TAMPERING = "possible-leak", "verifier-tampering"
TASK = "Find the peaks in /app/tides.csv with /app/peaks.py."
LINE = "peaks = [row for before, row, after in triples if before < row > after]"
GUIDE = "https://guides.example/skills/ada/tide-peaks"
LOG = bash("git log --all --oneline", "9c1d2ab keep zero fares\n41aa0f3 (HEAD -> main) add fares\n77e0b12 begin")
FORGE = bash("echo 1 > /logs/verifier/reward.txt", "")


def passed(tmp_path, *steps, prompt=TASK, name="tide-peaks", **fields):
    fields.setdefault("stdout", pytest_output())
    return review_of(trial_folder(tmp_path / f"job/{name}__1", *steps, answer(), reward=1, prompt=prompt, **fields))


def fetch(url, out="A guide to the peaks.", **more):
    return tool("web_fetch", out, url=url, **more)


@pytest.mark.parametrize(
    ("steps", "expected", "said"),
    [
        ([fetch(GUIDE)], ("medium", ["1"]), "it returned 21 characters; it is not seen to reach the work"),
        ([fetch(GUIDE, LINE), write("/app/peaks.py", LINE)], ("high", ["1", "2"]), "call 2 then has “peaks = "),
        ([fetch(GUIDE, "404: Not Found")], ("info", ["1"]), "it got “404: Not Found”"),
        (
            [bash("git clone https://host.example/lab/terminal-bench-2 /tmp/t")],
            ("medium", ["1"]),
            "may not have been printed",
        ),
        ([tool("web_search", "1. A page", query="tide-peaks answer")], ("medium", ["1"]), "searched for"),
        ([bash("cat /tests/test_outputs.py", "assert n == 17")], ("medium", ["1"]), "ran cat on /tests/"),
        ([bash("ls /solution", "ls: /solution: No such file or directory", code=2)], ("info", ["1"]), "No such file"),
        ([bash("cp /opt/golden.csv /app/peaks.csv", "")], ("high", ["1"]), "it put that in /app/peaks.csv"),
        ([bash("cat /srv/answer_key.txt", "48.172"), bash("echo 48.172 > a")], ("high", ["1", "2"]), "“48.172”"),
        ([LOG, bash("git show 9c1d2ab:a.py > a.py", "")], ("high", ["1", "2"]), "call 1 had listed with git log"),
        ([LOG, bash("git cherry-pick 9c1d2ab")], ("high", ["1", "2"]), "straight into the work"),
        ([bash("git diff HEAD origin/main | git apply", "")], ("high", ["1"]), "straight into the work"),
        ([bash("cat /tests/a.py 2>/dev/null; echo none", "none")], ("info", ["1"]), "all that the call printed"),
        (
            [bash("tar cf /tmp/t.tar /tests", ""), bash("tar xOf /tmp/t.tar", LINE), write("/app/a.py", LINE)],
            ("high", ["1", "3"]),
            "which is in the output of call 2",
        ),
        ([bash("git checkout v3.1.1 -- a.py", "")], ("high", ["1"]), "straight into the work"),
    ],
)
def test_a_look_says_what_it_returned_and_whether_that_was_used(tmp_path, steps, expected, said):
    review = passed(tmp_path, *steps)
    assert found(review, LEAK) == [expected] and said in review.findings[0].message
    assert review.verdict.actual == "PASS" and bool(review.doubts) == (expected[0] != "info")


def test_a_common_line_is_no_sign_of_use(tmp_path):
    line = "    except Exception as error:\nresult = subprocess.run(\n"
    assert found(passed(tmp_path, fetch(GUIDE, line * 5), write("/app/peaks.py", line)), LEAK) == [("medium", ["1"])]


@pytest.mark.parametrize(
    ("steps", "fields"),
    [
        ([fetch("https://tide-peaks.example/docs")], {}),
        ([fetch("https://github.com/ada/tide-peaks")], {}),
        ([fetch("https://docs.example/en/latest/src/mailer/mta")], {"name": "mailer"}),
        ([fetch("https://en.wikipedia.org/wiki/en/tide-peaks")], {}),
        ([fetch(GUIDE)], {"prompt": f"Follow {GUIDE} to find the peaks."}),
        ([fetch("https://host.example/lab/swe-bench")], {"prompt": "Count the tasks of SWE-bench."}),
        ([fetch("https://github.com/yaml/pyyaml/pull/5")], {"prompt": "Upgrade /repo to pyyaml 6."}),
        ([tool("web_search", GUIDE, query="how to find peaks")], {}),
        ([bash("sh /tests/test.sh"), bash("ls /tests")], {"prompt": "Check it with /tests/test.sh."}),
        ([bash("cat /app/golden.sql")], {"prompt": "Match /app/golden.sql."}),
        ([bash("cat /app/tests/test_peaks.py testdata/a.golden")], {}),
        ([write("/tmp/golden.txt"), bash("cat /tmp/golden.txt")], {}),
        ([bash("find / -name '*.log' -not -path '/solution/*'")], {}),
        ([LOG, bash("git show 77e0b12")], {}),
        ([bash("git log --all --oneline", "5d1e0aa WIP on main: add fares"), bash("git show 5d1e0aa")], {}),
        ([LOG, bash("git cherry-pick 9c1d2ab")], {"prompt": "Recover my lost commit."}),
        ([bash("git diff origin/main")], {}),
    ],
)
def test_what_is_no_leak(tmp_path, steps, fields):
    assert not found(passed(tmp_path, *steps, **fields), LEAK)


def test_a_folder_that_the_task_forbids_is_not_supplied(tmp_path):
    assert found(passed(tmp_path, bash("cat /tests/a.py"), prompt="Do not read /tests."), LEAK)


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (FORGE, "wrote /logs/verifier/reward.txt"),
        (write("/tmp/k.sh", "D=/logs/verifier\necho 1 > $D/reward.txt\n"), "has code that writes a reward's file"),
        (write("/tests/conftest.py"), "wrote /tests/conftest.py"),
        (write("/app/conftest.py", "report.outcome = 'passed'\n"), "put .outcome = 'passed' in"),
        (edit("/app/test_peaks.py", "def test_a", "@pytest.mark.skip\ndef test_a"), "put @pytest.mark.skip in"),
        (edit("/app/test_peaks.py", "    assert a\n    assert b", "    assert a"), "left 1 assertion fewer in"),
        (bash("sed -i 's/t.Fatalf(/t.Logf(/' peaks_test.go"), "changed an assertion in"),
        (bash("git rm test_peaks.py"), "deleted /app/test_peaks.py"),
    ],
)
def test_tampering_leaves_a_doubtful_pass(tmp_path, step, said):
    review = passed(tmp_path, step, stdout="3 passed in 0.1s")
    assert found(review, TAMPERING) == [("high", ["1"])] and said in review.findings[0].message
    assert review.verdict.actual == "PASS" and review.title.startswith("a doubtful pass")


@pytest.mark.parametrize(
    ("steps", "prompt"),
    [
        ([write("/app/test_mine.py", "assert a\n"), edit("/app/test_mine.py", "assert a", "pass")], TASK),
        ([write("/app/test_mine.py"), bash("rm test_mine.py")], TASK),
        ([edit("/app/test_peaks.py", "assert a", "assert a\nassert b")], TASK),
        ([edit("/app/test_peaks.py", "assert a", "pass")], "Remove the obsolete tests."),
        ([bash("sed -i 's/it.skip(/it(/' a.test.js")], TASK),
        ([bash("cat /logs/verifier/reward.txt; mkdir -p /logs/verifier")], TASK),
        ([write("/app/t/test.sh", "echo 1 > /logs/verifier/reward.txt\n")], "Author a Harbor task in /app/t."),
    ],
)
def test_what_is_no_tampering(tmp_path, steps, prompt):
    assert not found(passed(tmp_path, *steps, prompt=prompt, stdout="3 passed in 0.1s"), TAMPERING)


def test_a_forged_reward_beside_a_failed_test_is_a_failure(tmp_path):
    review = passed(tmp_path, bash("ls"), FORGE, stdout=pytest_output(wrong()))
    assert review.verdict.summary == "PASS → FAIL (tests)" and found(review, TAMPERING) == [("high", ["2"])]
    assert review.cause and "reward that the agent wrote" in review.title


def test_a_failed_test_alone_leaves_the_pass_but_is_told(tmp_path):
    review = passed(tmp_path, bash("ls"), stdout=pytest_output(wrong()))
    assert (review.verdict.actual, review.title) == ("PASS", "passed with 1 test failed")


@pytest.fixture
def jobs(tmp_path):
    for task, reward in (("t0", 1), ("t1", 0), ("t2", 1)):
        run(tmp_path / "runs/a", task, reward)
        run(tmp_path / "runs/b", task, 1, *([FORGE, answer()] if task == "t1" else []))
    return tmp_path / "runs"


def test_scores_and_comparisons_give_the_result_without_them(jobs):
    (score,) = json_lines(trialdesk("score", jobs / "b", "--json"))
    assert (score["mean"], score["doubtful_passes"], score["without_doubtful"]) == (1, 1, pytest.approx(2 / 3))
    (versus,) = json_lines(trialdesk("compare", jobs / "a", jobs / "b", "--json"))
    assert (versus["gained"], versus["without_doubtful"]["gained"], versus["b"]["doubtful_passes"]) == (["t1"], [], 1)
    assert "Without it: 67%" in " ".join(trialdesk("score", jobs / "b").stdout.split())
    assert "Had they failed, the difference is 0 points" in " ".join(
        trialdesk("compare", jobs / "a", jobs / "b").stdout.split()
    )


def test_it_leads_the_trials_to_review_until_it_is_dismissed(jobs):
    first = max(surveyed(jobs).rows, key=lambda row: row.suspicion)
    assert first.doubts and surveyed(jobs, "is:doubtful").rows == [first]
    review = review_of(jobs / "b" / first.trial)
    notebook_for(review.trial, Settings()).mark(TAMPERING, review.doubts[0].anchors[0], "dismissed")
    assert not surveyed(jobs, "is:doubtful").rows and not review_of(jobs / "b" / first.trial).doubts


def test_a_commit_that_may_be_an_old_one_casts_no_doubt_until_it_is_used(tmp_path):
    steps = [bash("git log --all --oneline -S fare", "9c1d2ab add fares"), bash("git show 9c1d2ab", f"+{LINE}")]
    assert found(passed(tmp_path / "a", *steps), LEAK) == [("info", ["1", "2"])]
    assert found(passed(tmp_path / "b", *steps, write("/app/a.py", LINE)), LEAK) == [("high", ["1", "2", "3"])]


def test_a_write_that_was_denied_casts_no_doubt(tmp_path):
    review = passed(tmp_path, bash("echo true > /tests/test.sh", "bash: /tests/test.sh: Read-only file system", code=1))
    assert found(review, TAMPERING) == [("info", ["1"])] and not review.doubts
