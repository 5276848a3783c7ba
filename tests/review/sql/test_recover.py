import json

import pytest

from tests.build import bash, edit, review_of, session_file, tool, trial_folder, write
from tests.samples import case

PROMPT = "The query in /app/old.sql is slow. Save yours in /app/q.sql."
FIRST = write("/app/q.sql", "SELECT 1;\n")


@pytest.fixture
def recovered(tmp_path):
    return lambda *steps, **settings: (
        review_of(session_file(tmp_path / "s.jsonl", *steps, prompt=PROMPT), **settings).case.workspace.submission
    )


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("cat > q.sql <<'EOF'\n\n  SELECT '$x';\nEOF", "\n  SELECT '$x';\n"),
        ("T=t; cat <<EOF > /app/q.sql\nSELECT '\\$' FROM $T;\nEOF\necho ok", "SELECT '$' FROM t;\n"),
        ("cat <<-EOF > q.sql\n\tSELECT 2;\n\tEOF\n", "SELECT 2;\n"),
        ("mkdir -p x && cd x && cat > ../q.sql <<E\nSELECT 2;\nE", "SELECT 2;\n"),
        ("sudo tee q.sql > /dev/null <<E\nSELECT 2;\nE", "SELECT 2;\n"),
        ("cat <<E | tee q.sql\nSELECT 2;\nE", "SELECT 2;\n"),
        ("echo 'SELECT 2;' | tee -a q.sql", "SELECT 1;\nSELECT 2;\n"),
        ('echo "SELECT \\"a\\"\n  FROM t;" > q.sql', 'SELECT "a"\n  FROM t;\n'),
        ("echo -ne 'SELECT\\n2;' > q.sql", "SELECT\n2;"),
        ("echo 'SELECT '\\''a'\\'';' > q.sql", "SELECT 'a';\n"),
        ("printf '%s\\n' SELECT '5 % 2;' > q.sql", "SELECT\n5 % 2;\n"),
        ("{ echo SELECT; echo '2;'; } > q.sql", "SELECT\n2;\n"),
        ("echo 'SELECT 2;' > /tmp/t.sql; cp /tmp/t.sql q.sql", "SELECT 2;\n"),
        ("echo 'SELECT 2;' > /tmp/q.sql && mv /tmp/q.sql /app/", "SELECT 2;\n"),
        ("""python3 -c "open('/app/q.sql', 'w').write('SELECT 2;')" """, "SELECT 2;"),
        (
            "python <<'E'\nq = '''\nSELECT 2;\n'''\nwith open('q.sql', 'w') as f:\n    f.write(q.strip())\nE",
            "SELECT 2;",
        ),
        ("""python -c 'from pathlib import Path; Path("q.sql").write_text("SELECT 2;")'""", "SELECT 2;"),
        ("sqlite3 db < q.sql > out.txt; cp q.sql /tmp/backup.sql; sed 's/1/2/' q.sql", "SELECT 1;\n"),
        ("echo 'SELECT 9;' > /tmp/q.sql", "SELECT 1;\n"),
    ],
)
def test_replaying_the_shell(recovered, command, text):
    submission = recovered(FIRST, bash(command))
    assert (submission.path, submission.text, submission.stale) == ("/app/q.sql", text, "")


@pytest.mark.parametrize(
    "step",
    [
        bash("sed -i 's/1/2/' q.sql"),
        bash("./generate > q.sql"),
        bash('echo "SELECT $N" > q.sql'),
        bash("cp /tmp/unknown.sql q.sql"),
        bash("python -c \"s = open('q.sql').read(); open('q.sql', 'w').write(s.upper())\""),
        bash("./check && echo 'SELECT 2' > q.sql; ls"),
        bash("python -c \"import shutil; shutil.copy('/tmp/b.sql', 'q.sql')\""),
        edit("/app/q.sql", "not there", "x"),
    ],
)
def test_a_change_that_cannot_be_replayed_is_said(recovered, step):
    assert "may be stale" in recovered(FIRST, step).stale


def test_a_script_of_the_agents_own_that_writes_the_file(recovered):
    literal, computed = (
        write("/app/make.py", f"open('q.sql', 'w').write({text})") for text in ("'SELECT 2'", "build()")
    )
    assert recovered(FIRST, literal).text == "SELECT 1;\n"
    assert recovered(FIRST, literal, bash("python make.py")).text == "SELECT 2"
    assert "may be stale" in recovered(FIRST, computed, bash("python make.py")).stale


def test_a_failed_edit_changes_nothing_and_a_later_read_mends_the_text(recovered):
    assert recovered(FIRST, edit("/app/q.sql", error=True)).text == "SELECT 1;\n"
    mended = recovered(
        FIRST, bash("sed -i s/1/3/ q.sql"), tool("read", "SELECT 3;\n", path="/app/q.sql"), edit("q.sql", "3", "4")
    )
    assert (mended.text, mended.stale, [version.call.n for version in mended.versions]) == (
        "SELECT 4;\n",
        "",
        ["1", "3", "4"],
    )


def test_the_origin_cites_the_last_whole_version_and_the_edits_after_it(recovered):
    submission = recovered(FIRST, edit("q.sql", "1", "2"), FIRST, edit("q.sql", "1", "3"))
    assert submission.origin == "replayed from call 3 (write), call 4 (edit)"


def test_a_part_of_the_file_does_not_mend_the_text(recovered):
    part = tool("read", "FROM t;\n", path="/app/q.sql", offset=2)
    assert "may be stale" in recovered(FIRST, bash("sed -i s/1/3/ q.sql"), part).stale


def test_the_instruction_tells_the_submission_and_the_reviewer_may_choose_another(recovered):
    steps = FIRST, write("/app/scratch.sql", "SELECT 2"), write("/app/old.sql", "SELECT 3")
    assert (recovered(*steps).path, recovered(*steps).others) == ("/app/q.sql", ("/app/scratch.sql", "/app/old.sql"))
    assert recovered(*steps, submission="scratch.sql").text == "SELECT 2"
    assert "may be a scratch file" in recovered(steps[1]).stale
    assert recovered(bash("sqlite3 db < old.sql")) is None


def test_a_collected_artifact_is_preferred(tmp_path):
    folder = trial_folder(tmp_path / "t__1", FIRST, bash("sed -i s/1/2/ q.sql"), prompt=PROMPT)
    (folder / "artifacts/app").mkdir(parents=True)
    (folder / "artifacts/app/q.sql").write_text("SELECT 2;\n")
    submission = review_of(folder).sql.submission
    assert (submission.text, submission.origin, submission.stale) == ("SELECT 2;\n", "the collected artifact", "")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("codex-code", "SELECT b FROM t;"),
        ("cursor-cli-normal", "SELECT a FROM t;"),
        ("swe-agent", "SELECT a FROM t;"),
        ("opencode-normal", "SELECT b FROM t;"),
        ("gemini-cli-normal", "SELECT b FROM t;"),
        ("pi-timeout-background", "SELECT a FROM t;"),
        ("edit-string", "SELECT a FROM t WHERE b = 2;"),
        ("read-numbered", "SELECT a\nFROM u;"),
    ],
)
def test_each_agents_way_of_writing_the_file(name, text):
    submission = review_of(case(name)).case.workspace.submission
    assert (submission.text.strip(), submission.stale) == (text, "")


PATCH = "*** Begin Patch\n*** Update File: q.sql\n@@\n-SELECT 1;\n+SELECT 2;\n*** End Patch"


@pytest.mark.parametrize(
    "step",
    [
        tool("swe_agent_action", raw_action="str_replace_editor create /app/q.sql --file_text 'SELECT 2;\n'"),
        tool("swe_agent_action", raw_action="str_replace_editor str_replace q.sql --old_str 1 --new_str '2'"),
        tool("exec", input=f"await tools.apply_patch(`{PATCH}`); await tools.exec_command({{cmd: 'ls'}})"),
        bash(f"echo 'SELECT 1;' > /tmp/q.sql; cd /tmp; apply_patch <<'E'\n{PATCH}\nE\ncp q.sql /app/q.sql"),
        bash("echo 'SELECT 2;' > q.sql; ./crash", "Exit code: none\nSignal: SIGSEGV"),
        tool(
            "editToolCall",
            json.dumps({"success": {"afterFullFileContent": "SELECT 2;\n"}}),
            path="q.sql",
            streamContent="2",
        ),
    ],
)
def test_other_tools_that_change_the_file(recovered, step):
    submission = recovered(FIRST, step)
    assert (submission.text, submission.stale) == ("SELECT 2;\n", "")


@pytest.mark.parametrize(
    "script",
    [
        f"tools.apply_patch(`{PATCH.replace('2', '${n}')}`)",
        f"tools.apply_patch({json.dumps(PATCH.splitlines())}.join('\\n'))",
    ],
)
def test_a_patch_that_a_script_computes_is_not_replayed(recovered, script):
    submission = recovered(FIRST, tool("exec", input=script))
    assert submission.text == "SELECT 1;\n" and "may be stale" in submission.stale


@pytest.mark.parametrize(
    "step",
    [
        bash("echo 'SELECT 2;' > q.sql", "Tool execution was blocked"),
        bash("echo 'SELECT 2;' > q.sql", "Not in this folder.", error=True),
        write("q.sql", "SELECT 2;", out='Validation failed for tool "write":'),
        edit("q.sql", out="oldString matched multiple regions."),
    ],
)
def test_a_call_that_was_refused_changes_nothing(recovered, step):
    submission = recovered(FIRST, step)
    assert (submission.text, submission.stale) == ("SELECT 1;\n", "")


@pytest.mark.parametrize(
    ("name", "listing"),
    [
        ("read", "1:SELECT\n2:\n3:  3;"),
        ("read", "1:a3|SELECT\n2:0f|\n3:c1|  3;"),
        ("Read", "     1→SELECT\n     2→\n     3→  3;\n\n<system-reminder>\nA note.\n</system-reminder>"),
        ("Read", "1\tSELECT\n2\t\n3\t  3;"),
        ("read", "<file>\n00001| SELECT\n00002| \n00003|   3;\n\n(End of file - total 3 lines)\n</file>"),
        ("read", "<path>q.sql</path>\n<content>1: SELECT\n2:\n3:   3;\n\n(End of file - total 3 lines)\n</content>"),
    ],
)
def test_line_numbers_are_not_part_of_the_text(recovered, name, listing):
    submission = recovered(FIRST, bash("./tidy > q.sql"), tool(name, listing, path="q.sql"))
    assert (submission.text, submission.stale) == ("SELECT\n\n  3;", "")


@pytest.mark.parametrize(
    "step",
    [
        tool("read", "1:SELECT\n[showing lines 1-1 of 3]", path="q.sql"),
        tool("read", "2:FROM t", path="q.sql"),
        tool("Read", "1\tSELECT", file_path="q.sql", limit=1),
        bash("cat q.sql", "Exit code: 0\nstdout:\nSELECT 3;"),
    ],
)
def test_a_listing_that_is_not_just_the_file_does_not_mend_the_text(recovered, step):
    submission = recovered(FIRST, bash("./tidy > q.sql"), step)
    assert submission.text == "SELECT 1;\n" and "may be stale" in submission.stale
