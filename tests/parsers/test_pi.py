import json
import shutil

import pytest

from parsers.files.text import InputError
from parsers.model import Message
from parsers.trial import load_trial
from tests.build import answer, bash, session_file, stream_file, tool
from tests.samples import FORMATS, REAL, lone_stream, needs_shared, sample

VERSIONS = ["0.73.1", "0.80.3", "1.10.0"]


def kinds(trial):
    return [step.kind for step in trial.session.steps if isinstance(step, Message)]


def outline(trial):
    return [(call.n, call.id, call.tool, call.args, call.output.read()) for call in trial.calls]


@pytest.mark.parametrize("name", ["2kFgcpe", "caPz7MV", "g36F5TQ", "MVirB8r"])
def test_the_stream_alone_has_every_call_of_the_folder(name, tmp_path):
    whole, lone = load_trial(sample(name)), load_trial(lone_stream(name, tmp_path))
    assert outline(lone) == outline(whole)
    assert lone.keys[0] == whole.keys[0]


def test_what_a_reviewer_reads_is_kept():
    trial = load_trial(sample("caPz7MV"))
    assert trial.session.steps[0].text.startswith("/app/report.sql lists")
    assert trial.calls[3].reasoning.startswith("No indexes")
    assert trial.calls[4].text == "I'll save the original's output as a reference."
    assert (trial.calls[6].exit_code, trial.calls[6].failed) == (1, True)
    assert trial.usage.output == trial.result.usage.output


def test_a_large_output_stays_in_its_file(tmp_path):
    text = "line\u2028of output\r\n" * 50_000
    path = stream_file(tmp_path / "pi.txt", bash("cat big", text))
    output = load_trial(path).calls[0].output
    assert len(output.head) + len(output.tail) < 2000
    assert output.read() == text
    path.unlink()
    assert "has changed or gone" in output.read()


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        (b'{"type":"message_end","message":{', "line 4 is not valid JSON"),
        (b'{"type":"brand_new"}', "line 4 has an unknown event, brand_new"),
        (b'ole":"user","content":[]}}', "line 4 is not valid JSON"),
        (b'Loading...{"type":"message_end","message":{}}', "line 4 is not valid JSON"),
        (b"\0" * 100, "line 4 is not valid JSON"),
        (b'{"message":{"role":"user"}}', "line 4 has a message, but no type"),
        (b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "line 4 is nested deeper than the limit"),
    ],
    ids=["invalid", "unknown", "no start", "after other text", "hole", "untyped", "deep"],
)
def test_a_bad_line_costs_only_itself(tmp_path, line, warning):
    path = lone_stream("2kFgcpe", tmp_path)
    lines = path.read_bytes().split(b"\n")
    path.write_bytes(b"\n".join([*lines[:3], line, *lines[3:]]))
    trial = load_trial(path)
    assert len(trial.calls) == 15
    assert [warning in each for each in trial.warnings] == [True]


def test_a_call_survives_the_loss_of_the_message_that_issued_it(tmp_path):
    path = lone_stream("2kFgcpe", tmp_path)
    lines = path.read_bytes().split(b"\n")
    lost = next(i for i, line in enumerate(lines) if line.startswith(b'{"type":"message_end"') and b"ls -la" in line)
    lines[lost] = lines[lost][:50]
    path.write_bytes(b"\n".join(lines))
    assert outline(load_trial(path)) == outline(load_trial(sample("2kFgcpe")))


@pytest.mark.parametrize("damage", [b"\xff", rb"\ud83d"], ids=["bad byte", "lone surrogate"])
def test_one_bad_character_costs_no_call(tmp_path, damage):
    path = lone_stream("2kFgcpe", tmp_path)
    path.write_bytes(path.read_bytes().replace(b"ls -la", b"ls " + damage))
    trial = load_trial(path)
    assert len(trial.calls) == 15
    assert trial.calls[1].command.encode().startswith(b"ls ")
    assert any("not UTF-8" in warning for warning in trial.warnings) == (damage == b"\xff")


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
        lambda data: data.rstrip(),
        lambda data: b"".join(json.dumps(json.loads(x), sort_keys=True).encode() + b"\n" for x in data.splitlines()),
    ],
    ids=["bom", "crlf", "blank lines", "no final newline", "re-spaced and re-ordered"],
)
def test_a_resaved_file_reads_the_same(tmp_path, resave):
    (folder := tmp_path / "résumé with spaces").mkdir()
    path = lone_stream("g36F5TQ", folder)
    clean = load_trial(path)
    expected = outline(clean), [call.duration for call in clean.calls], ()
    path.write_bytes(resave(path.read_bytes()))
    trial = load_trial(path)
    assert (outline(trial), [call.duration for call in trial.calls], trial.warnings) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"Dear diary\n", "is not a transcript"),
        (b'{"level":"info"}\n', "is not a transcript"),
        ('{"type":"session"}\n'.encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_file_that_is_no_transcript_names_the_cause(tmp_path, content, cause):
    (path := tmp_path / "pi.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_trial(path)


@pytest.mark.parametrize("name", ["diary.txt", "settings.json"])
def test_it_names_the_formats_that_are_read(tmp_path, name):
    (tmp_path / name).write_text('{"a": 1}')
    with pytest.raises(
        InputError, match="; trialdesk reads pi, Claude Code, Codex, ATIF, message log and Terminal-Bench 1 transcripts"
    ):
        load_trial(tmp_path / name)


def test_cached_input_is_only_what_was_read_from_the_cache(tmp_path):
    path = session_file(tmp_path / "s.jsonl", bash("ls"))
    path.write_text(path.read_text().replace('"input": 100', '"input": 100, "cacheRead": 20, "cacheWrite": 3'))
    session = load_trial(path).session
    assert (session.usage.input, session.cached_tokens) == (123, 20)


def test_a_line_past_the_limit_is_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr("parsers.files.lines.MAX_LINE", 10_000)
    trial = load_trial(stream_file(tmp_path / "pi.txt", bash("a", "x" * 50_000), bash("b", "small")))
    assert [call.output.read() for call in trial.calls] == ["", "small"]
    assert "line 5 is longer than the limit" in trial.warnings[0]


def test_other_tool_names_and_a_failure_that_is_not_marked(tmp_path):
    steps = tool("exec", "boom\n\nCommand exited with code 2", command="make"), tool("write_file", path="a", content="")
    calls = load_trial(session_file(tmp_path / "s.jsonl", *steps)).calls
    assert [(call.kind, call.failed) for call in calls] == [("shell", True), ("write", False)]


def test_repeated_and_odd_call_ids_stay_distinct(tmp_path):
    path = session_file(tmp_path / "s.jsonl", bash("a", "1"), bash("b", "2"), answer())
    path.write_text(path.read_text().replace("call-1", "x|y").replace("call-2", "x|y"))
    assert [(call.id, call.output.read()) for call in load_trial(path).calls] == [("x|y", "1"), ("x|y#2", "2")]


def test_the_session_file_supplies_what_a_cut_stream_lost(tmp_path):
    agent = shutil.copytree(sample("2kFgcpe") / "agent", tmp_path / "copy")
    (agent / "pi.txt").write_bytes((agent / "pi.txt").read_bytes()[:30_000])
    trial = load_trial(agent / "pi.txt")
    assert outline(trial) == outline(load_trial(sample("2kFgcpe")))
    assert trial.session.ending.kind == "answer"


@needs_shared
@pytest.mark.slow
def test_every_pi_transcript_opens():
    paths = [*FORMATS.parent.rglob("pi.txt"), *FORMATS.rglob("stream.jsonl"), *REAL.rglob("*.jsonl")]
    paths += [path for path in FORMATS.parent.rglob("*.jsonl") if "artifacts" not in str(path)]
    assert len(paths) > 200
    assert [path for path in paths if not load_trial(path).session.steps] == []


@needs_shared
@pytest.mark.parametrize("version", VERSIONS)
def test_the_recorded_formats(version):
    def opened(name, file="pi.txt"):
        return load_trial(FORMATS / version / name / file)

    assert outline(opened("tools", "stream.jsonl")) == outline(opened("tools"))
    assert kinds(opened("retry")).count("retry") == 2
    noisy = opened("stderr-noise")
    assert ([step.label for step in noisy.session.steps if step.kind == "stderr"], noisy.warnings) == (["3 lines"], ())
    assert kinds(opened("compaction")).count("compaction") == 1
    assert [call.state for call in opened("killed").calls] == ["done", "open"]
    assert all(call.truncated for call in opened("truncated").calls)
    assert 3 in [call.exit_code for call in opened("tools").calls]
