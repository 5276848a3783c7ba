import re

from parsers.discover import discover
from review.jobs.neighbours import Neighbours, neighbours_of
from review.jobs.scan import scan_in_order
from review.jobs.survey import survey_of
from review.report.comparison import comparison
from review.report.divergence import align
from review.report.job.export import jobs_report
from review.report.markdown import markdown
from review.report.postmortem import post_mortem
from review.review import notebook_for
from review.store.notes import Note
from review.store.settings import Settings
from tests.build import answer, bash, review_of, session_file, trial_folder
from tests.samples import RUNS, sample


def report(path):
    review = review_of(path)
    return markdown(post_mortem(review, neighbours_of(review)))


def headings(text):
    return re.findall(r"^## (.*)", text, re.M)


def test_the_post_mortem_has_the_parts_in_about_two_pages():
    text = report(sample("2kFgcpe"))
    assert text.startswith("# query-optimize: a quadratic join on synset_counts made the verifier time out\n")
    main = ["Evidence", "The bug", "How it ended", "Where the time went", "Trajectory", "Attribution", "Reproduction"]
    assert headings(text) == [*main, "Appendix: SQL", "Appendix: trajectory"]
    assert len(text.partition("## Appendix")[0].split()) < 1000
    assert "caPz7MV (scripted-35b) failed in a near miss at 1.19x golden" in text
    assert "g36F5TQ (scripted-27b) passed." in text
    assert re.search(r"`trialdesk sql \S+ --raw`", text)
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
    assert headings(text) == [
        "How it ended",
        "Where the time went",
        "Findings",
        "Reproduction",
        "Appendix: not checked",
    ]
    assert "Not checked for " in text
    assert ", as no transcript was read." in text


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
