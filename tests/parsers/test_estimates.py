"""Estimates of calls and responses, where the transcript doesn't record the end of a response."""

import json
from itertools import pairwise

import pytest

from benchmarks import estimates
from parsers.trial import load_trial
from tests.build import START, answer, atif_file, bash, iso, stream_file, tool
from tests.samples import ROOT

CASES = ROOT / "tests/cases"
TIMED_OUT = "Command timed out after 30 seconds"


def looks(rate, sizes=(40, 60, 50, 80, 45)):
    return [bash(f"ls {tokens}", tokens=tokens, model_secs=0.5 + tokens / rate) for tokens in sizes]


def calls_of(tmp_path, *steps):
    return load_trial(stream_file(tmp_path / "pi.txt", *steps)).calls


def shown(duration):
    return duration.timing, duration.seconds and round(duration.seconds)


def about(timing, seconds, within=3):
    return timing, pytest.approx(seconds, abs=within)


def with_input(path, *inputs):
    """Give each response of a stream its uncached and its cached input."""
    events = [json.loads(line) for line in path.read_text().splitlines()]
    usages = [event["message"]["usage"] for event in events if "usage" in event.get("message", {})]
    for usage, (uncached, cached) in zip(usages, inputs, strict=True):
        usage.update(input=uncached, cacheRead=cached)
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def test_a_slow_thinkers_time_is_its_own():
    calls = load_trial(CASES / "slow-thinker").calls
    assert {call.duration.timing for call in calls} == {"at-most"}
    assert [shown(call.response) for call in calls[4:]] == [about("estimated", 100, 10), about("estimated", 140, 10)]


@pytest.mark.parametrize("long_rate", [15, 25, 35])
def test_small_quick_turns_say_little_about_a_long_response(tmp_path, long_rate):
    call = bash("python a.py", tokens=3500, model_secs=3500 / long_rate)
    assert calls_of(tmp_path, *looks(35), call)[-1].duration.timing == "at-most"


@pytest.mark.parametrize("rate", [4, 20, 150])
def test_a_long_command_is_found_at_any_pace(tmp_path, rate):
    call = bash("python a.py", secs=90, tokens=70, model_secs=0.5 + 70 / rate)
    found = calls_of(tmp_path, *looks(rate), call)[-1]
    assert shown(found.duration) == about("estimated", 90)
    assert shown(found.response) == about("estimated", 0.5 + 70 / rate)


def test_a_long_command_after_a_long_response_is_found_once_the_pace_is_known(tmp_path):
    call = bash("python a.py", secs=200, tokens=3000, model_secs=120.5)
    found = calls_of(tmp_path, *looks(25, (40, 60, 900, 2500)), call)[-1]
    assert shown(found.duration) == about("estimated", 200, 10)


def test_a_lone_long_command_is_found_but_a_lone_long_response_is_not(tmp_path):
    assert shown(calls_of(tmp_path, bash("python a.py", secs=200))[0].duration) == about("estimated", 200, 5)
    (call,) = calls_of(tmp_path, bash("python a.py", tokens=3000, model_secs=250))
    assert (call.duration.timing, call.response.timing) == ("at-most", "unknown")


def test_spans_that_follow_the_sizes_of_responses_are_the_models(tmp_path):
    steps = [bash(f"./run {tokens}", tokens=tokens, model_secs=tokens / 20) for tokens in (200, 4000, 900)]
    assert shown(calls_of(tmp_path, *steps)[1].response) == about("estimated", 200, 10)
    steps = [bash(f"./run {tokens}", tokens=tokens, secs=100) for tokens in (200, 4000, 900)]
    assert calls_of(tmp_path, *steps)[1].response.timing == "unknown"


def test_the_length_of_a_response_stands_in_for_its_tokens(tmp_path):
    quick = [bash(f"ls {n}", say="word " * 40, tokens=0, model_secs=2.5) for n in range(5)]
    call = bash("python a.py", say="word " * 3000, tokens=0, model_secs=160)
    assert calls_of(tmp_path, *quick, call)[-1].duration.timing == "at-most"


@pytest.mark.parametrize(
    ("inputs", "timing"),
    [
        ([(100, 3000)] * 5 + [(20_000, 3000)], "at-most"),
        ([(100, 3000)] * 5 + [(100, 22_900)], "estimated"),
        ([(3000, 0)] * 5 + [(23_000, 0)], "at-most"),
        ([(23_000 + 100 * n, 0) for n in range(6)], "estimated"),
    ],
)
def test_reading_new_input_takes_time(tmp_path, inputs, timing):
    path = stream_file(tmp_path / "pi.txt", *looks(30), bash("python a.py", model_secs=100))
    assert load_trial(with_input(path, *inputs)).calls[-1].duration.timing == timing


@pytest.mark.parametrize(
    ("command", "arguments", "seconds"),
    [
        ("python a.py", {"timeout": 20}, 20),
        ("cd /app && timeout 10 ./a | grep x; timeout 5 ./b", {"timeout": 20}, 15),
        ("timeout 10 ./a; ./b", {}, 140),
        ("timeout 10 ./a; find / -name b", {}, 140),
        ("for n in 1 2 3; do timeout 10 ./a; done", {}, 140),
        ("python a.py", {"timeout": -1}, 140),
    ],
)
def test_a_limit_tightens_an_upper_bound(tmp_path, command, arguments, seconds):
    call = bash(command, tokens=3500, model_secs=140, **arguments)
    assert shown(calls_of(tmp_path, *looks(25), call)[-1].duration) == ("at-most", seconds)


def test_a_timeout_shows_the_default_limit_of_calls_that_set_none(tmp_path):
    stalled = bash("python a.py", model_secs=200)
    stopped = bash("python b.py", TIMED_OUT, secs=30, error=True)
    allowed = bash("python c.py", secs=200, timeout=300)
    calls = calls_of(tmp_path, *looks(25), stalled, stopped, allowed)[-3:]
    assert [shown(call.duration) for call in calls] == [("at-most", 30), ("measured", 30), about("estimated", 200)]


@pytest.mark.parametrize("limit", [{"timeout": 30}, {"patience": 30}])
def test_a_limit_that_a_call_set_is_no_default(tmp_path, limit):
    stopped = bash("python b.py", TIMED_OUT, secs=30, error=True, **limit)
    last = calls_of(tmp_path, *looks(25), stopped, bash("python a.py", secs=200))[-1]
    assert shown(last.duration) == about("estimated", 200)


def test_time_beyond_a_limit_is_not_given_to_the_model(tmp_path):
    last = calls_of(tmp_path, *looks(25), bash("timeout 250 python a.py | tail", secs=390))[-1]
    assert (shown(last.duration), shown(last.response)) == (("estimated", 250), about("estimated", 2))


def test_a_sleep_counts_even_after_a_long_response(tmp_path):
    call = bash("sleep 70; cat log", secs=70, tokens=3500, model_secs=140)
    assert shown(calls_of(tmp_path, *looks(25), call)[-1].duration) == ("estimated", 70)


def test_a_refused_call_took_no_time(tmp_path):
    refused = bash("python a.py", 'Validation failed for tool "bash"', error=True, model_secs=200)
    last = calls_of(tmp_path, *looks(25), refused)[-1]
    assert (shown(last.duration), shown(last.response)) == (("measured", 0), ("estimated", 200))


@pytest.mark.parametrize(
    ("step", "seconds"),
    [
        (tool("read", path="a", model_secs=90), 90),
        (bash("cat a", model_secs=90), 90),
        (bash("find / -name a", secs=88), 2),
        ([bash("python a.py", secs=88), bash("python b.py")], 2),
    ],
)
def test_the_model_is_given_only_what_the_calls_cannot_have_taken(tmp_path, step, seconds):
    assert shown(calls_of(tmp_path, *looks(25), step)[5].response) == about("estimated", seconds, 1)


def test_responses_and_calls_never_overlap(tmp_path):
    steps = [*looks(25), bash("make", secs=100), bash("./a", secs=1, tokens=900, model_secs=36), answer(), answer()]
    session = load_trial(stream_file(tmp_path / "pi.txt", *steps)).session
    ran = [(call.started_at, call.ended_at) for call in session.calls if call.duration.known]
    spans = sorted([*session.responding, *ran])
    assert len(spans) == 10
    assert all(end <= start + 0.001 for (_, end), (start, _) in pairwise(spans))


def test_a_call_with_no_result_starts_as_late_as_is_plausible(tmp_path):
    last = calls_of(tmp_path, *looks(25), bash("python a.py", None, tokens=2500, model_secs=100))[-1]
    assert 100 < last.started_at - last.requested_at < 300
    assert not last.clocked


def trajectory(path, agent, stamp, turns, first_request=1.0):
    """Each turn is a command, its seconds and its tokens, which the model writes at 25 a second."""
    steps = [{"source": "user", "message": "Do it.", "timestamp": iso(START)}]
    now = START + first_request
    for number, (command, seconds, tokens) in enumerate(turns):
        answered = now + 0.5 + tokens / 25
        moments = {"request": now, "response": answered, "results": answered + seconds}
        now = answered + seconds
        step = {"source": "agent", "message": "", "timestamp": iso(moments[stamp])}
        step["metrics"] = {"prompt_tokens": 500, "completion_tokens": tokens}
        if command:
            call = {"tool_call_id": f"c{number}", "function_name": "bash", "arguments": {"command": command}}
            step |= {"tool_calls": [call], "observation": {"results": [{"content": "ok"}]}}
        steps.append(step)
    return atif_file(path, *steps, agent={"name": agent})


VARIED = [(f"ls {tokens}", 0.05, tokens) for tokens in (40, 700, 90, 300, 60, 1200, 50)]
THOUGHT_AND_RUN = [("./a", 0.05, 3500), ("pwd", 0.05, 80), ("./b", 200, 60), ("ls", 0.05, 50), ("", 0, 30)]


@pytest.mark.parametrize(
    ("agent", "stamp"),
    [
        ("opencode", "request"),
        ("gemini-cli", "response"),
        ("mini-swe-agent", "request"),
        ("mini-swe-agent", "response"),
        ("unheard-of", "request"),
        ("unheard-of", "response"),
        ("unheard-of", "results"),
    ],
)
def test_stamps_are_read_by_what_they_mean(tmp_path, agent, stamp):
    calls = load_trial(trajectory(tmp_path / "t.json", agent, stamp, VARIED + THOUGHT_AND_RUN)).calls
    assert {call.n: shown(call.duration) for call in calls if call.duration.known} == {"10": about("estimated", 200)}
    assert shown(calls[7].response) == about("estimated", 140, 10)


def test_a_step_stamped_right_after_the_prompt_marks_its_request(tmp_path):
    turns = [("./b", 200, 60), ("", 0, 30)]
    (call,) = load_trial(trajectory(tmp_path / "t.json", "unheard-of", "request", turns, first_request=0.05)).calls
    assert shown(call.duration) == about("estimated", 200)


@pytest.mark.parametrize("stamp", ["request", "response", "results"])
def test_stamps_that_the_trial_does_not_explain_give_only_bounds(tmp_path, stamp):
    turns = [("./a", 1, 50), ("./b", 200, 50), ("./c", 1, 50), ("", 0, 30)]
    calls = load_trial(trajectory(tmp_path / "t.json", "unheard-of", stamp, turns)).calls
    assert {call.duration.timing for call in calls} == {"at-most"}
    assert all(call.duration.seconds >= seconds for call, (_, seconds, _) in zip(calls, turns[:3], strict=True))


def test_a_request_that_failed_slowly_is_not_taken_for_a_command(tmp_path):
    path = trajectory(tmp_path / "t.json", "pi", "response", [*VARIED, ("./b", 200, 60), ("", 0, 0)])
    document = json.loads(path.read_text())
    document["steps"][-1]["extra"] = {"stop_reason": "error"}
    path.write_text(json.dumps(document))
    assert load_trial(path).calls[-1].duration.timing == "at-most"


def test_a_compaction_is_not_taken_for_a_command(tmp_path):
    path = trajectory(tmp_path / "t.json", "opencode", "request", [*VARIED, ("./b", 200, 60), ("", 0, 30)])
    document = json.loads(path.read_text())
    document["steps"][-1]["metrics"]["prompt_tokens"] = 100
    path.write_text(json.dumps(document))
    assert shown(load_trial(path).calls[-1].duration) == ("at-most", 203)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("claude-code-think", ("at-most", 151)),
        ("claude-code-normal", about("estimated", 200)),
        ("opencode-normal", about("estimated", 200)),
        ("gemini-cli-normal", about("estimated", 200)),
        ("cursor-cli-normal", ("measured", 200)),
        ("mini-time", ("measured", 30)),
        ("swe-agent", ("unknown", None)),
    ],
)
def test_each_agents_trajectory_alone(tmp_path, case, expected):
    alone = tmp_path / "trajectory.json"
    alone.write_bytes((CASES / case / "agent/trajectory.json").read_bytes())
    assert shown(load_trial(alone).calls[6].duration) == expected


def test_the_benchmark_takes_its_truth_from_the_raw_file(tmp_path):
    turns = [("./a", 200, 60), ("./b", 200, 60), ("./c", 0.05, 3500), ("", 0, 30)]
    path = trajectory(tmp_path / "pim/r1/task/trajectory.json", "pim", "request", turns, first_request=0.05)
    document = json.loads(path.read_text())
    for step in document["steps"][2:4]:
        step["tool_calls"][0]["arguments"]["timeoutMs"] = 300_000
    path.write_text(json.dumps(document))
    assert estimates.truth_of(path) == ({"c0"}, {"c1"})


def test_the_benchmark_says_when_the_corpus_is_absent(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["estimates", str(tmp_path)])
    with pytest.raises(SystemExit, match="Nothing was measured"):
        estimates.main()


def test_one_long_response_outweighs_many_quick_ones(tmp_path):
    slow_write = tool("write", path="a.py", content="x", tokens=2000, model_secs=400)
    calls = calls_of(tmp_path, *looks(20), slow_write, bash("python a.py", tokens=3500, model_secs=700), answer())
    assert calls[-1].duration.timing == "at-most"


def test_one_slow_read_of_a_long_input_explains_another(tmp_path):
    steps = *looks(20), tool("read", path="a.py", model_secs=403), bash("python a.py", model_secs=403)
    path = with_input(stream_file(tmp_path / "pi.txt", *steps), *[(100, 900)] * 5, (20_000, 900), (20_000, 900))
    assert load_trial(path).calls[-1].duration.timing == "at-most"


def delayed(seconds, count=3):
    return [tool("read", path=f"{n}.py", model_secs=seconds) for n in range(count)]


@pytest.mark.parametrize("seconds", [40, 300])
def test_a_delay_on_every_step_is_not_the_commands(tmp_path, seconds):
    install = bash("npm install a", secs=seconds, model_secs=100)
    calls = calls_of(tmp_path, *looks(25), *looks(25), install, *delayed(100))
    assert shown(calls[10].duration) == about("estimated", seconds)


def test_long_responses_nearby_are_no_delay(tmp_path):
    writes = [tool("write", path=f"{n}.py", content="x", tokens=2500, model_secs=100) for n in range(3)]
    assert shown(calls_of(tmp_path, *looks(25), *writes, bash("./a", secs=90))[-1].duration) == about("estimated", 90)


@pytest.mark.parametrize(
    ("step", "timing"),
    [
        (bash("git checkout -b fix && git commit -am fix && git log"), "at-most"),
        (bash("git status && python3 -c 'import a; print(a.VERSION)'"), "at-most"),
        (tool("web_search", query="a"), "at-most"),
        (bash("git clone https://host/a"), "estimated"),
        (bash("git commit -am fix && make"), "estimated"),
        (bash("python3 -c 'import a; a.main()'"), "estimated"),
        (bash("python3 -c 'print(sum(range(10**10)))'"), "estimated"),
        (tool("execute_ipython_cell", code="print(fit())"), "estimated"),
    ],
)
def test_a_gap_after_a_chore_is_taken_for_a_stall(tmp_path, step, timing):
    assert calls_of(tmp_path, *looks(25), {**step, "secs": 90})[-1].duration.timing == timing


def test_a_chore_that_is_slow_each_time_is_slow(tmp_path):
    slow = bash("python3 -c 'import a; print(a.solve())'", secs=90)
    assert shown(calls_of(tmp_path, *looks(25), slow, slow)[-1].duration) == about("estimated", 90)


@pytest.mark.parametrize(
    ("between", "output", "timing"),
    [
        (bash("cat a.sql"), "7 rows", "at-most"),
        (bash("cat a.sql"), "9 rows", "estimated"),
        (tool("write", path="a.sql", content="x"), "7 rows", "estimated"),
        (bash("echo x > a.sql"), "7 rows", "estimated"),
    ],
)
def test_work_that_was_just_quick_is_slow_only_after_a_change(tmp_path, between, output, timing):
    steps = bash("./run a.sql", "7 rows"), between, bash("./run a.sql | tail", output, secs=200)
    assert calls_of(tmp_path, *looks(25), *steps)[-1].duration.timing == timing


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("await tools.bash({command: 'a', timeout_ms: 20000}); await tools.bash({timeout: 5})", ("at-most", 25)),
        ("await tools.bash({command: 'a', timeout: 20}); await tools.bash({command: 'b'})", about("estimated", 200)),
        ("for (const a of all) await tools.bash({command: a, timeout: 20})", about("estimated", 200)),
    ],
)
def test_a_script_of_tool_calls_has_their_limits(tmp_path, code, expected):
    assert shown(calls_of(tmp_path, *looks(25), tool("codemode", code=code, secs=200))[-1].duration) == expected


def test_slow_cells_do_not_pass_for_the_models_pace(tmp_path):
    cells = [tool("run_python", path="a.py", code=f"fit({n})", secs=100) for n in range(8)]
    assert shown(calls_of(tmp_path, *looks(25), *cells)[-1].duration) == about("estimated", 100)
