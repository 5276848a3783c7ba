import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.build import answer, bash, command, first_is_quick, session_file, trialdesk, write
from tests.samples import GOLDEN, RUNS, copy_of, sample

TRIAL = sample("2kFgcpe")


def test_show_json_has_the_promised_fields():
    assert trialdesk("note", TRIAL, "--call", "13", "--tag", "weak-verification", "Too slow").returncode == 0
    shown = json.loads(trialdesk("show", TRIAL, "--json").stdout)

    def holds(fields, **expected):
        return {name: fields[name] for name in expected} == expected

    assert holds(shown, format=1, trial="query-optimize__2kFgcpe", task="query-optimize", warnings=[])
    assert holds(
        shown["verdict"], recorded="ERR", actual="FAIL", basis="inferred", reward=None, exception="VerifierTimeoutError"
    )
    assert holds(
        shown["calls"][12], n="13", tool="bash", started_at="2026-12-25T08:52:25Z", timing="measured", long=True
    )
    assert holds(
        shown["findings"][2],
        rule="long-command-ignored",
        severity="high",
        calls=["13", "14"],
        seconds=pytest.approx(463.5, abs=0.1),
    )
    assert holds(shown["notes"][0], call="13", tags=["weak-verification"], text="Too slow")
    assert "SCAN ws" in shown["sql"]["plan"] and shown["sql"]["submitted"].startswith("WITH base")
    assert json.loads(trialdesk("sql", TRIAL, "--json").stdout) == shown["sql"]
    assert trialdesk("sql", TRIAL, "--raw").stdout == shown["sql"]["submitted"]


def test_scan_prints_a_line_a_trial_cached_or_not():
    cold, cached = (trialdesk("scan", RUNS, "--json").stdout for _ in range(2))
    assert cold == cached
    assert [row["verdict"]["actual"] for row in map(json.loads, cold.splitlines())] == ["PASS", "PASS", "FAIL", "FAIL"]
    assert "scripted-35b, prompt_template_path=unset" in trialdesk("scan", RUNS).stdout


def test_export_compare_and_a_sql_file(tmp_path):
    assert trialdesk("--long", "300", "export", TRIAL, "-o", "out.md").stdout == ""
    assert "long-command-ignored" not in Path("out.md").read_text()
    assert "## Score\n" in trialdesk("export", TRIAL.parent).stdout
    assert "first divergence" in trialdesk("compare", TRIAL, sample("caPz7MV")).stdout
    (resaved := tmp_path / "my query.SQL").write_bytes(b"\xef\xbb\xbf" + GOLDEN.read_bytes().replace(b"\n", b"\r\n"))
    assert "No difference was found." in trialdesk("sql", resaved, "--golden", GOLDEN).stdout
    assert "--golden FILE" in trialdesk("sql", resaved).stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["show", "missing"], "does not exist"),
        (["show", "."], "no trial or transcript"),
        (["show", RUNS], "holds several trials"),
        (["show", GOLDEN], "is not a transcript"),
        (["show", TRIAL, "--long", "0"], "--long"),
        (["show", TRIAL, "--submission", "x.sql"], "its SQL files are: /app/sol.sql"),
        (["note", TRIAL, "--call", "99", "x"], "has no call 99"),
        (["sql", TRIAL, "--measure"], "--db FILE"),
        (["sql", TRIAL, "--dialect", "klingon"], "klingon"),
        ([TRIAL], "needs a terminal"),
    ],
)
def test_a_failure_is_one_message(args, message):
    done = trialdesk(*args)
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert message in done.stderr and "Traceback" not in done.stderr and "hit a bug" not in done.stderr


def test_nothing_is_written_into_a_trial(tmp_path):
    folder = copy_of("2kFgcpe", tmp_path)
    before = sorted(tmp_path.rglob("*"))
    codes = [
        trialdesk(*args, cwd=folder).returncode
        for args in (["show", "."], ["note", ".", "x"], ["export", ".", "-o", "r.md"])
    ]
    assert (codes, sorted(tmp_path.rglob("*"))) == ([0, 0, 1], before)


@pytest.mark.parametrize(
    "args", first_is_quick([["show"], ["show", "--json"], ["export"], ["scan"], ["scan", "--json"]])
)
def test_control_characters_never_reach_stdout(tmp_path, args):
    text = "x\x1b[2J\x9b\x07\u202e\x7f[red]"
    path = session_file(tmp_path / f"s{text[1:3]}.jsonl", bash(text, text, 99), answer(text, "error", text))
    printed = trialdesk(*args, path, env={**os.environ, "LC_ALL": "C", "FORCE_COLOR": "1"}).stdout
    assert printed and printed.replace("\n", "").isprintable()


@pytest.mark.slow
def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    assert trialdesk("show", TRIAL, stdout=writing).stderr == ""
    os.close(writing)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_said():
    with open("/dev/full", "w") as full:
        assert (
            trialdesk("export", TRIAL, stdout=full).stderr
            == "trialdesk: cannot write the output: No space left on device\n"
        )


def test_help_imports_neither_the_app_nor_sqlglot_and_commands_complete():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", *command("--help")[1:]], capture_output=True, text=True
    ).stderr
    assert "click" in imports and "textual" not in imports and "sqlglot" not in imports
    assert "_TRIALDESK_COMPLETE" in trialdesk("completion", "zsh").stdout
    asking = {**os.environ, "_TRIALDESK_COMPLETE": "bash_complete", "COMP_WORDS": "trialdesk sc", "COMP_CWORD": "1"}
    assert trialdesk(env=asking).stdout == "plain,scan\nplain,score\n"


def test_reports_mask_secrets_unless_told_to_keep_them(tmp_path):
    key = "sk-" + "proj-Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hf1"
    refusal = answer("", stop="error", error=f"401 Incorrect API key provided: {key}")
    path = session_file(tmp_path / "s.jsonl", bash(f"OPENAI_API_KEY={key} python ask.py"), refusal)
    shown = trialdesk("show", path).stdout
    assert key[:12] not in shown and "1 secret masked" in shown
    assert trialdesk("export", path, "-o", "out.md").stderr == "trialdesk: 1 secret masked\n"
    assert key[:12] not in Path("out.md").read_text()
    assert key in trialdesk("--keep-secrets", "export", path).stdout


def test_the_sql_report_masks_a_secret_that_only_the_transcript_names(tmp_path):
    secret = "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hf1"
    query = write("/app/sol.sql", f"SELECT a FROM t WHERE b = '{secret}';")
    path = session_file(tmp_path / "s.jsonl", bash("cat .env", f"SERVICE_KEY={secret}"), query, answer())
    assert secret in trialdesk("sql", path, "--keep-secrets").stdout
    assert secret not in trialdesk("sql", path).stdout
