import json

import pytest

from parsers.trial import load_trial
from tests.build import START, atif_file, bash, iso, review_of, stream_file, trial_folder
from tests.samples import REAL, needs_shared, real, sample

PROMPT = {"source": "user", "message": "Save your query in /app/q.sql."}


def agent(*calls, at=None, results=(), **fields):
    issued = [
        {"tool_call_id": f"{at}-{i}", "function_name": name, "arguments": args} for i, (name, args) in enumerate(calls)
    ]
    stamp = {} if at is None else {"timestamp": iso(START + at)}
    return {
        "source": "agent",
        "message": "",
        "tool_calls": issued,
        "observation": {"results": results},
        **stamp,
        **fields,
    }


def keys(text, wait=1):
    return "bash_command", {"keystrokes": text, "duration": wait}


def test_terminus_keystrokes_give_the_sql_and_a_wait_is_no_duration(tmp_path):
    typed = keys("cat > /app/q.sql <<'E'\nSELECT 1;\nE\n"), keys("", 600)
    steps = {**PROMPT, "timestamp": iso(START)}, agent(*typed, at=5, results=[{"content": "screen"}])
    review = review_of(atif_file(tmp_path / "t.json", *steps, agent(keys("./slow\n", 200), at=210)))
    assert review.sql.submission.text == "SELECT 1;\n"
    assert [call.output.read() for call in review.trial.calls[:2]] == ["", "screen"]
    assert [(call.duration.timing, call.duration.seconds) for call in review.trial.calls[1:]] == [
        ("at-most", 5),
        ("unknown", None),  # No screen shows that it ended, so nothing bounds it.
    ]


def test_a_heredoc_typed_line_by_line(tmp_path):
    typed = [keys(line) for line in ("cat > /app/q.sql <<'E'\n", "SELECT 1\n", "FROM t;\n", "E\n", "ls\n")]
    review = review_of(atif_file(tmp_path / "t.json", PROMPT, agent(*typed, results=[{"content": "screen"}])))
    assert (review.sql.submission.text, review.sql.submission.stale) == ("SELECT 1\nFROM t;\n", "")


@pytest.mark.parametrize(
    "calls",
    [
        [
            ("Write", {"file_path": "/app/q.sql", "content": "SELECT 1\n"}),
            ("Edit", {"file_path": "/app/q.sql", "old_string": "1", "new_string": "2"}),
        ],
        [("str_replace_editor", {"command": "create", "path": "/app/q.sql", "file_text": "SELECT 2\n"})],
        [
            ("apply_patch", {"input": "*** Begin Patch\n*** Add File: /app/q.sql\n+SELECT 1\n*** End Patch"}),
            (
                "apply_patch",
                {"input": "*** Begin Patch\n*** Update File: /app/q.sql\n@@\n-SELECT 1\n+SELECT 2\n*** End Patch"},
            ),
        ],
        [("shell", {"command": ["bash", "-lc", "echo 'SELECT 2' > /app/q.sql"]})],
        [("bash", json.dumps({"command": "echo 'SELECT 2' > /app/q.sql"}))],
    ],
    ids=["claude code", "openhands", "codex patch", "codex shell", "arguments as a string"],
)
def test_each_agents_way_of_writing_a_file(tmp_path, calls):
    steps = [agent(call, at=10 * n, results=[{"content": "ok"}]) for n, call in enumerate(calls)]
    assert review_of(atif_file(tmp_path / "t.json", PROMPT, *steps)).sql.submission.text == "SELECT 2\n"


def test_mini_swe_agent_writes_its_command_in_its_message(tmp_path):
    step = agent(
        results=[{"content": "<returncode>2</returncode>\n<output>no</output>"}], message="Look.\n```bash\nls x\n```"
    )
    (call,) = load_trial(atif_file(tmp_path / "t.json", PROMPT, step)).calls
    assert (call.command, call.text, call.exit_code) == ("ls x", "Look.", 2)


def test_steps_stamped_in_one_second_have_unknown_durations(tmp_path):
    steps = [agent(("bash", {"command": "make"}), at=n / 100) for n in range(3)]
    assert {call.duration.timing for call in load_trial(atif_file(tmp_path / "t.json", *steps)).calls} == {"unknown"}


def test_a_sidechain_and_a_continuation(tmp_path):
    side = {"extra": {"is_sidechain": True, "agent_id": "a"}}
    steps = agent(("Task", {"prompt": "look"}), at=0), agent(("Bash", {"command": "ls"}), at=5, **side)
    atif_file(
        tmp_path / "more.json", {**steps[0], "is_copied_context": True}, agent(("Bash", {"command": "pwd"}), at=9)
    )
    trial = load_trial(atif_file(tmp_path / "t.json", *steps, continued_trajectory_ref="../../more.json"))
    assert [(call.n, call.command) for call in trial.calls] == [("1", ""), ("1.1", "ls"), ("2", "pwd")]


def test_a_trajectory_among_the_artifacts_is_read_unless_pi_left_its_own_files(tmp_path):
    folder = trial_folder(tmp_path / "t__1", reward=1)
    atif_file(folder / "artifacts/logs/trajectory.json", agent(("bash", {"command": "from atif"})))
    assert load_trial(folder).calls[0].command == "from atif"
    stream_file(folder / "agent/pi.txt", bash("from pi"))
    assert load_trial(folder).calls[0].command == "from pi"


def test_harbors_conversion_of_a_sample_gives_the_same_long_calls():
    review = review_of(sample("2kFgcpe") / "agent/trajectory.json")
    assert review.timeline.long_calls == {"13", "14"}
    assert review.sql.submission.text == review_of(sample("2kFgcpe")).sql.submission.text


@needs_shared
def test_the_public_trajectories():
    counts = [len(load_trial(path).calls) for path in sorted(REAL.glob("transcripts/inspect-scout/*.json"))]
    assert len(counts) == 4 and min(counts) >= 2
    codex = load_trial(real("mLcaxLB")).calls
    assert (codex[4].command, codex[4].duration.seconds, codex[4].exit_code) == ("runme run update-go-deps", 26.7153, 0)


@pytest.mark.parametrize("source", ["model", None, ["agent"]])
def test_a_step_with_an_unknown_source_keeps_its_calls_and_is_warned_of(tmp_path, source):
    call = {"tool_call_id": "c1", "function_name": "bash", "arguments": {"command": "make"}}
    trial = load_trial(atif_file(tmp_path / "t.json", {"source": source, "tool_calls": [call]}))
    assert [each.command for each in trial.calls] == ["make"] and "unknown source" in trial.warnings[0]
