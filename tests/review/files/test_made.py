import pytest

from review.prose.instructions import asked_for
from tests.build import answer, bash, edit, write
from tests.losses import lost


@pytest.mark.parametrize(
    ("instruction", "asked"),
    [
        ("Read /data/in.csv and save the totals in /app/out.csv.", ["/app/out.csv"]),
        ("The table is stored in /data/in.csv. Write a file called sum.py.", ["sum.py"]),
        ("Create /app/a.txt and /app/b.txt from /data/c.txt.", ["/app/a.txt", "/app/b.txt"]),
        ("Create these files:\n- `/srv/key.pem`: the key\n- `/srv/cert.pem`", ["/srv/key.pem", "/srv/cert.pem"]),
        ("Write run.py. I will call /app/run.py on my data.", ["/app/run.py"]),
        ("Do not overwrite /etc/hosts, e.g. by writing to example.com.", []),
    ],
)
def test_what_an_instruction_asks_for(instruction, asked):
    assert asked_for(instruction) == asked


def test_each_file_has_its_calls_and_says_how_much_is_known(tmp_path):
    steps = [
        write("/tmp/try.py"),
        write("/app/tally.py"),
        edit("/app/tally.py"),
        bash("cat > /app/run.sh <<'EOF'\necho hi\nEOF"),
        bash("sed -i s/hi/ho/ /app/run.sh"),
        bash("gcc a.c -o /app/fast"),
        write("/app/old.txt"),
        bash("rm /app/old.txt"),
    ]
    files = lost(tmp_path, *steps, answer()).case.workspace.made
    assert [(each.path, each.asked_for, [call.n for call in each.calls], each.state) for each in files] == [
        ("/app/tally.py", True, ["2", "3"], "recovered"),
        ("/app/counts.json", True, [], "no write seen"),
        ("/app/run.sh", False, ["4", "5"], "may be stale"),
        ("/app/fast", False, ["6"], "text unknown"),
        ("/app/old.txt", False, ["7"], "deleted"),
        ("/tmp/try.py", False, ["1"], "recovered"),
    ]
    assert [version.text for version in files[0].file.versions] == ["x = 1\n", "x = 2\n"]


def test_a_write_that_failed_made_no_file(tmp_path):
    files = lost(tmp_path, write("/app/tally.py", out="EACCES", error=True), answer()).case.workspace.made
    assert files[0].state == "no write seen"
