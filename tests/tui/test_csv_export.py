"""`trialdesk export --format csv`."""

import csv
import io
import json
from pathlib import Path

import pytest

from review.sharing.spreadsheet import Labels, csv_of
from tests.build import bash, session_file, trial_folder, trialdesk
from tests.samples import RUNS, sample
from tests.tui.driving import opened


def table(text):
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:], newline="")))


def exported(path, *options):
    return table(trialdesk("export", path, "--format", "csv", *options).stdout)


def part(row, *names):
    return [row[name] for name in names]


def test_a_row_a_trial_says_whose_each_label_is():
    labels = ["--cause", "task-broken", "--party", "harness", "--title", "Slow", "--diagnosis", 'Said "é",\nand left']
    trialdesk("note", sample("2kFgcpe"), *labels, "--call", "13-14", "--tag", "flaky", "Never timed")
    rows = exported(RUNS)
    scanned = list(map(json.loads, trialdesk("scan", RUNS, "--json").stdout.splitlines()))
    assert [[*part(row, "job", "task", "trial"), float(row["seconds"]), int(row["input_tokens"])] for row in rows] == [
        [*part(row, "job", "task", "trial", "seconds"), row["usage"]["input"]] for row in scanned
    ]
    whose = ("verdict", "verdict_by", "verdict_basis", "cause", "cause_by", "party", "party_by", "title_by")
    assert [part(row, *whose) for row in (rows[0], *rows[2:])] == [
        ["PASS", "rules", "reward", "", "", "", "", "rules"],
        ["FAIL", "rules", "inferred", "task-broken", "reviewer", "harness", "reviewer", "reviewer"],
        ["FAIL", "rules", "reward", "missed-threshold", "rules", "model", "rules", "rules"],
    ]
    assert part(rows[2], "title", "diagnosis", "tags", "notes", "reward", "at_least") == [
        *("Slow", 'Said "é",\nand left', "flaky", "calls 13 to 14: Never timed #flaky", "", "")
    ]
    assert [row["trial"] for row in exported(RUNS, "--filter", "tag:flaky")] == [sample("2kFgcpe").name]


def test_what_is_unknown_is_empty_and_a_lower_bound_is_named(tmp_path):
    trial_folder(tmp_path / "runs/job/bare__1", reward=0)
    session_file(tmp_path / "runs/lone.jsonl", bash("ls"))
    bare, lone = sorted(exported(tmp_path / "runs"), key=lambda row: row["trial"])
    assert part(bare, "reward", "input_tokens", "output_tokens", "cost", "at_least") == ["0.0", "", "", "", ""]
    assert part(lone, "reward", "cause", "party", "at_least") == ["", "", "", "seconds"]


def cell(text):
    return table(csv_of([Labels(*[text] * len(Labels._fields))]))[0]["trial"]


@pytest.mark.parametrize(
    "text",
    [
        *("=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\nx", "  =1", "\u00a0\n=1", "＝1"),
        *("007", "1e5", "3-4", "1/2", "2026-01-05", "2026-01-05T10:00", "SEPT2", "1 March", "12:30 pm", "5%", "(5)"),
        *("TRUE", "#N/A", "#REF!"),
    ],
)
def test_text_that_a_spreadsheet_would_run_or_convert_is_marked_as_text(text):
    assert cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["2026-01-05__10-00-00", "e2e", "t1", "marker-1", "may", "#flaky", 'a;"b",\n- c = 1'])
def test_other_text_is_left_as_it_is(text):
    assert cell(text) == text


@pytest.mark.parametrize(("before", "formula"), [("a;", "=SUM(A1)"), ("a\n", "-2+cmd|x"), ("a;", ' "@f(1)')])
def test_a_formula_is_marked_where_a_spreadsheet_that_splits_at_semicolons_would_start_a_cell(before, formula):
    assert cell(before + formula) == f"{before}'{formula}"


def test_a_cell_is_cut_to_what_excel_holds():
    assert cell("x" * 32_767) == "x" * 32_767
    cut = cell("😀" * 20_000)
    assert len(cut.encode("utf-16-le")) // 2 <= 32_767 and cut.endswith("😀 … (cut to fit a cell)")


def test_numbers_are_not_quoted_or_marked():
    assert csv_of([Labels(*[-1.5] * len(Labels._fields))]).splitlines()[1].startswith("-1.5,-1.5,")


def test_secrets_escapes_and_the_home_folder_stay_out(tmp_path, private_home):
    trial = trial_folder(tmp_path / "job/t__1", bash("env", out="DB_PASSWORD=Falcon_2031x"), reward=0)
    trialdesk("note", trial, f"\r=used Falcon_2031x\x1b[2J in {private_home}/a")
    assert exported(trial)[0]["notes"] == "'\n'=used (masked) in ~/a"
    assert "Falcon_2031x" in exported(trial, "--keep-secrets")[0]["notes"]


async def test_the_app_writes_no_markdown_into_a_csv_file(tmp_path):
    async with opened(trial_folder(tmp_path / "job/t__1", bash("ls"), reward=0)) as user:
        await user.burst("e", *"a.csv", "enter")
        assert "This writes Markdown" in user.screen and not list(Path().iterdir())


def test_a_file_is_written_as_a_report_is(tmp_path):
    trial = trial_folder(tmp_path / "job/t__1", bash("ls"), reward=0)
    for _ in range(2):
        assert trialdesk("export", trial, "-o", "Labels.CSV").returncode == 0
    assert table(Path("Labels.CSV").read_bytes().decode()) == exported(trial)
    assert "inside a trial" in trialdesk("export", trial, "--format", "csv", "-o", trial / "a.csv").stderr
