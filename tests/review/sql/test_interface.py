import subprocess
import sys

import pytest

from review.measuring import sql_of_file
from review.store.settings import Settings
from tests.build import review_of, session_file, write

QUERY = ".timer on\nSELECT a FROM t JOIN u USING (k);"


def test_the_interface_imports_neither_sqlglot_nor_apsw():
    script = "import sys, review.sql; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sqlglot", "apsw"}.intersection(imported)


def on_disk(folder, text):
    (folder / "sol.sql").write_text(text, encoding="utf-8")
    return sql_of_file(folder / "sol.sql", Settings()).sql


def written_by_the_agent(folder, text):
    return review_of(session_file(folder / f"{len(text)}.jsonl", write("/app/sol.sql", text))).sql


@pytest.mark.parametrize("analysed", [on_disk, written_by_the_agent])
def test_a_byte_order_mark_changes_nothing(tmp_path, analysed):
    marked, plain = analysed(tmp_path, f"\ufeff{QUERY}"), analysed(tmp_path, QUERY)
    assert not marked.error and marked.drawing == plain.drawing
