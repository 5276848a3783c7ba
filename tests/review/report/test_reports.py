import re

from parsers.discover import discover
from review.jobs.neighbours import Neighbours, neighbours_of
from review.jobs.scan import scan_in_order
from review.jobs.survey import survey_of
from review.report.comparison import comparison
from review.report.divergence import align
from review.report.job.export import jobs_report
from review.report.markdown import markdown
from review.report.postmortem import MOST_LINES, post_mortem
from review.review import notebook_for
from review.store.notes import Note
from review.store.settings import Settings
from tests.build import answer, bash, review_of, session_file, trial_folder
from tests.losses import raised
from tests.samples import RUNS, sample


def report(path):
    review = review_of(path)
    return markdown(post_mortem(review, neighbours_of(review)))


def headings(text):
    return re.findall(r"^## (.*)", text, re.M)


def test_the_post_mortem_says_each_thing_once():
    text = report(sample("2kFgcpe"))
    assert text.startswith("# query-optimize: a quadratic join on synset_counts made the verifier time out\n")
    assert headings(text) == ["The bug", "Trajectory", "Findings"]
    assert re.findall("<summary>(.*)</summary>", text) == ["More on this trial", "More on the SQL", "Calls"]
    assert text.count("15m00s") == 1 and str(RUNS) not in text
    assert "caPz7MV failed in a near miss at 1.19x golden" in text and "g36F5TQ (scripted-27b) passed." in text
    assert "`trialdesk query-optimize__2kFgcpe --call 15`" in text
    assert text == report(sample("2kFgcpe"))


def test_a_finding_says_which_occurrence_it_is():
    assert "2nd occurrence of 2 in 4 trials; also in query-optimize__2kFgcpe." in report(sample("caPz7MV"))


def test_notes_are_in_and_dismissed_findings_are_out():
    review = review_of(sample("2kFgcpe"))
    notebook = notebook_for(review.trial, review.settings)
    notebook.save(Note("Try `.timer on`.", ("weak-verification",), review.trial.calls[12].id))
    notebook.mark("long-command-ignored", review.trial.calls[13].id, "dismissed")
    text = report(sample("2kFgcpe"))
    assert "**On call 13 (weak-verification):** Try `.timer on`." in text
    assert "long-command-ignored" not in text and "never followed up" not in text


def test_empty_parts_are_left_out(tmp_path):
    text = report(trial_folder(tmp_path / "runs/job/t__1", reward=1))
    assert not headings(text) and text.count("no transcript") == 1
    assert "True verdict" not in text and "<details>" not in text


def test_a_difference_in_the_sql_is_told_once_and_with_the_verifiers_times():
    review = review_of(sample("caPz7MV"))
    text = report(sample("caPz7MV")).replace("\\", "")
    assert text.count(review.sql.likeliest("time").clause[-40:]) == 1
    assert text.count(f"The verifier timed it at {review.case.sql_failure.timings}.") == 1


def test_only_a_trial_that_ran_out_of_time_has_the_time_table():
    assert "Where the time went" in headings(report(sample("MVirB8r")))
    assert "Where the time went" not in report(sample("caPz7MV"))


def test_what_does_not_fit_is_folded_and_nothing_of_the_reviewers_is_lost():
    review = review_of(sample("MVirB8r"))
    notebook = notebook_for(review.trial, review.settings)
    notebook.set("diagnosis", "\n".join(f"line {n}: </details>" for n in range(90)))
    for n in range(70):
        notebook.save(Note(f"note {n}:\nits second line", ("root-cause",) * (n % 2), review.trial.calls[n % 9].id))
    text = report(sample("MVirB8r"))
    in_view = re.sub(r"(?s)</summary>.*?\n</details>", "", text)
    assert len(in_view.splitlines()) <= MOST_LINES - 2
    assert all(words in in_view for words in ("line 0:", "**Status: ERR**", "## Trajectory", "--call 1.3"))
    assert all(text.count(f"line {n}:") == 1 for n in range(90))
    assert all(text.count(f"note {n}:") == 1 for n in range(70))
    assert text.count("<details>") == text.count("</details>") == 3


def test_no_path_of_the_reviewers_machine_is_in_it(tmp_path):
    folder = tmp_path / "runs/job/t__1"
    message = f"No reward in {folder}/verifier, /srv/ann/job/t__1/verifier, /Users/ann/x or /logs/verifier"
    text = report(trial_folder(folder, bash("ls"), answer(), **raised("RewardFileNotFoundError", message)))
    assert "in …/verifier, …/verifier, ~/x or /logs/verifier" in text
    assert str(tmp_path) not in text and "/srv" not in text


def test_the_job_report_links_reviewed_trials():
    review = review_of(sample("MVirB8r"))
    notebook_for(review.trial, review.settings).set("reviewed", "yes")
    text = markdown(jobs_report("runs", survey_of(list(scan_in_order(list(discover(RUNS)), Settings())), Settings())))
    assert headings(text)[-3:] == ["Trials", "Ledger", "Reviewed trials"]
    assert "[query-optimize__MVirB8r](#query-optimize__mvirb8r)" in text and "### query-optimize__MVirB8r\n" in text


def test_trajectories_line_up_again_after_they_diverge(tmp_path):
    first = review_of(session_file(tmp_path / "a.jsonl", *map(bash, ["ls", "make", "pwd"])))
    second = review_of(session_file(tmp_path / "b.jsonl", *map(bash, ["ls ", "cat x", "cat y", "pwd"])))
    pairs = [
        (each.first and each.first.n, each.second.n, each.same) for each in align(first.trial.calls, second.trial.calls)
    ]
    assert pairs == [("1", "1", True), ("2", "2", False), (None, "3", False), ("3", "4", True)]
    assert "never diverge" in markdown(comparison(first, first))


def test_the_comparison_of_two_samples():
    text = markdown(comparison(review_of(sample("2kFgcpe")), review_of(sample("g36F5TQ"))))
    assert "| verdict | **ERR → FAIL (inferred)** | **PASS** |" in text
    assert "B's call 6 changes `/app/sol.sql`" in text and "where B's ranked first narrows" in text


def test_tokens_that_only_the_result_counts_are_told(tmp_path):
    used = {"n_input_tokens": 900, "n_output_tokens": 5000, "cost_usd": 0.3}
    review = review_of(trial_folder(tmp_path / "t__1", bash("ls"), answer(), reward=1, agent_result=used))
    text = markdown(post_mortem(review, Neighbours()))
    assert "200 tokens in, 60 out" in text and "The result counts more: 900 tokens in, 5,000 out" in text
