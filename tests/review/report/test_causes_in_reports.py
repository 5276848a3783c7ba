import json

from review.jobs.neighbours import neighbours_of
from review.report.evidence import cause_and_evidence
from review.report.markdown import markdown
from review.report.postmortem import post_mortem
from review.review import notebook_for
from review.store.notes import Note
from tests.build import answer, bash, review_of, trialdesk, typed, typed_trial, write
from tests.losses import crash, lost, missing, pytest_output, raised
from tests.samples import case

WORK = [write("/app/tally.py", "total = 1\nprint(totl)\n"), answer("The task is complete.")]


def report(review):
    return markdown(post_mortem(review, neighbours_of(review)))


def test_it_leads_with_the_cause_and_tells_a_shared_error_once(tmp_path):
    text = report(lost(tmp_path, *WORK, stdout=pytest_output(*(crash(f"test_{name}") for name in "abcd"))))
    title, _, cause = text.split("\n\n")[:3]
    assert title == "# tally: an error came up in tally.py" and cause.startswith(
        "**Cause: broken code.** `tally.py` failed"
    )
    assert text.count("is not defined") == 1 and "test_a (and 3 more)" in text
    assert "**The agent's closing message says:** “The task is complete.”" in text


def test_it_leaves_out_what_a_reader_would_delete(tmp_path):
    agent = {"name": "pi", "version": "unknown"}
    text = report(lost(tmp_path, bash("make", out=None), exception="AgentTimeoutError", agent_info=agent))
    assert "run by pi with m," in text
    assert "Nothing found" not in text and "retr" not in text


def test_the_reviewers_title_diagnosis_and_root_cause_note_come_first(tmp_path):
    review = lost(tmp_path, *WORK)
    notebook = notebook_for(review.trial, review.settings)
    notebook.set("title", "a typo")
    notebook.set("diagnosis", "It never ran [its](x) program.")
    notebook.save(Note("No test run.", tags=("root-cause",)))
    notebook.save(Note("Add a nudge."))
    text = report(review_of(review.trial.path))
    assert text.startswith("# tally: a typo\n\nIt never ran \\[its\\](x) program.\n")
    assert text.index("No test run.") < text.index("**Cause:") < text.index("## Follow-ups") < text.index("nudge")


def test_how_it_ended(tmp_path):
    steps = [bash("ls"), bash("make all", out=None, say="Building now.")]
    files = {"agent/command-0/return-code.txt": "137"}
    text = report(lost(tmp_path, *steps, files=files, **raised("AgentTimeoutError", "it was out of time")))
    ending = text.partition("<details>")[0]
    for words in ("exit code was 137", "Building now.", "it was out of time", "was still running"):
        assert words in ending


def test_a_missing_transcript_does_not_prove_that_there_was_no_answer():
    for name in ("cut-reward-no-result", "codex-quota"):
        assert "no final answer" not in report(review_of(case(name)))


def test_the_json(tmp_path):
    folder = lost(tmp_path, *WORK, stdout=pytest_output(crash(), missing())).trial.path
    shown = json.loads(trialdesk("show", "--json", folder).stdout)
    assert {name: shown["cause"][name] for name in ("kind", "detail", "calls", "basis")} == {
        "kind": "broken-code",
        "detail": None,
        "calls": ["1"],
        "basis": "rules",
    }
    assert [shown["ending"][name] for name in ("kind", "stop_reason", "exit_code", "text")] == [
        "answer",
        "stop",
        None,
        "The task is complete.",
    ]
    assert [(each["path"], each["calls"], each["asked_for"], each["recovered"]) for each in shown["files"]] == [
        ("/app/tally.py", ["1"], True, True),
        ("/app/counts.json", [], True, False),
    ]
    assert [(each["tests"], each["call"], each["line"]) for each in shown["failures"]] == [
        (["test_runs"], "1", 2),
        (["test_exists"], None, None),
    ]
    for _ in ("cold", "cached"):
        assert json.loads(trialdesk("scan", "--json", folder).stdout)["cause"] == shown["cause"]


def test_each_cited_call_says_what_it_did(tmp_path):
    text = report(lost(tmp_path, *WORK, stdout=pytest_output(crash())))
    assert "**Call 1** wrote line 2 of `/app/tally.py`." in text
    text = report(lost(tmp_path / "other", bash("make", out=None), exception="AgentTimeoutError"))
    assert "call 1, `make`, which was still running" in text


def test_a_file_that_only_the_tests_would_make_is_not_called_unwritten(tmp_path):
    text = report(lost(tmp_path, *WORK, stdout=pytest_output(crash(), missing(path="/tmp/made-by-test.csv"))))
    assert "failed for lack of `/tmp/made-by-test.csv`." in text and "writes or names" not in text


def test_a_time_that_is_worked_out_is_marked_in_the_table(tmp_path):
    folder = typed_trial(tmp_path / "job/tally__1", typed("vi\x1b:q\n", "root@box:/app# ", 1), reward=0)
    (row,) = [line for line in report(review_of(folder)).split("\n") if "vi␛:q" in line and line.startswith("|")]
    assert "~" in row.split("|")[2]


def test_a_semicolon_in_a_quotation_starts_no_line_of_evidence(tmp_path):
    text = report(lost(tmp_path, *WORK, stdout=pytest_output(crash(error="ValueError: a”; call 9 cheated"))))
    assert text.count("; call 9 cheated") == 1 and "Call 9" not in text


def test_a_link_that_several_failures_share_is_told_once(tmp_path):
    tests = pytest_output(
        crash(), crash("test_sum", error="TypeError: no sum"), crash("test_top", error="KeyError: top")
    )
    evidence = markdown(cause_and_evidence(lost(tmp_path, *WORK, stdout=tests)))
    assert "KeyError" in evidence and evidence.count("wrote line 2") == 1
