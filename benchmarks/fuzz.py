"""Coverage-guided fuzzing, which needs atheris: python -m benchmarks.fuzz TARGET CORPUS [-max_total_time=60]

A crash leaves its input in the working directory. Add it to `tests/test_fuzz_regressions.py`.
"""

import importlib
import json
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_HEADER = {"type": "session", "id": "s", "cwd": "/app"}
_INSTRUMENTED = ("review.measuring", "review.sql.analysis", "review.report.postmortem", "parsers.formats.atif.reader")


def review_file(path: Path) -> str:
    """Everything that `show` and `export` do. Only an `InputError` may come out of it."""
    from review.jobs.neighbours import Neighbours
    from review.report.as_json import review_json
    from review.report.markdown import markdown
    from review.report.postmortem import post_mortem
    from review.review import review_path
    from review.store.settings import Settings

    review = review_path(path, Settings(notes_dir=path.parent / "notes"))
    json.dumps(review_json(review, Neighbours()), allow_nan=False)
    return markdown(post_mortem(review, Neighbours()))


def pi(data: bytes, folder: Path) -> str:
    (folder / "pi.txt").write_bytes(data)
    return review_file(folder / "pi.txt")


def atif(data: bytes, folder: Path) -> str:
    (folder / "trajectory.json").write_bytes(data)
    return review_file(folder / "trajectory.json")


def shell(data: bytes, folder: Path) -> str:
    """A long command that may write the submitted SQL. Its own text is also its output."""
    text = data.decode(errors="replace")
    call = {"type": "toolCall", "id": "a", "name": "bash", "arguments": {"command": text}}
    messages = [
        {"role": "assistant", "content": [call]},
        {"role": "toolResult", "toolCallId": "a", "content": text, "durationMs": 90_000},
        {"role": "assistant", "content": "Done, and faster.", "stopReason": "stop"},
    ]
    events = [_HEADER, *({"type": "message", "message": message} for message in messages)]
    return pi("\n".join(map(json.dumps, events)).encode(), folder)


def sql(data: bytes, folder: Path) -> str:
    """A submission and, after a form feed, golden."""
    from review.report.markdown import markdown
    from review.report.sql import sql_document
    from review.sql import Golden, Submission, analyse
    from review.sql_options import SqlOptions

    mine, _, golden = data.decode(errors="replace").partition("\f")
    (folder / "schema.sql").write_text("CREATE TABLE a (id, x); CREATE TABLE b (id, y)")
    options = SqlOptions(schema=folder / "schema.sql" if len(data) % 2 else None)
    analysis = analyse(Submission("q.sql", mine, "fuzzing"), Golden(golden, "fuzzing"), (), options)
    return markdown(sql_document(analysis, None))


TARGETS: dict[str, Callable[[bytes, Path], str]] = {each.__name__: each for each in (pi, atif, shell, sql)}


def main() -> None:
    atheris = importlib.import_module("atheris")
    with atheris.instrument_imports(include=["parsers", "review"]):
        for module in _INSTRUMENTED:
            importlib.import_module(module)
    from parsers.files.text import InputError

    target = TARGETS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder

        def one(data: bytes) -> None:
            with suppress(InputError):
                target(data, Path(folder))

        atheris.Setup([sys.argv[0], *sys.argv[2:]], one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
