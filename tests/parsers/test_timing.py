import pytest

from benchmarks.durations import evaluate
from parsers.trial import load_trial
from tests.build import answer, bash, session_file, stream_file, tool
from tests.samples import FORMATS, REAL, lone_stream, needs_shared, sample

LOOKS = [bash("ls", tokens=tokens, model_secs=1 + tokens / 50) for tokens in (20, 100, 300, 600, 900)]


def durations(path):
    return [(call.duration.timing, call.duration.seconds) for call in load_trial(path).calls]


def test_the_session_file_measures_and_the_stream_estimates(tmp_path):
    expected = [pytest.approx(221.7, abs=0.1), pytest.approx(241.8, abs=0.1)]
    assert durations(sample("2kFgcpe"))[12:14] == [("measured", each) for each in expected]
    assert durations(lone_stream("2kFgcpe", tmp_path))[12:14] == [("estimated", each) for each in expected]


@pytest.mark.parametrize(
    ("call", "timing", "seconds"),
    [
        (bash("python a.py", secs=100), "estimated", 100),
        (bash("python a.py", secs=0, tokens=5000, model_secs=101), "at-most", 101),
        (bash("git status && cat x", secs=0, model_secs=90), "at-most", 90),
        (bash("time python a.py", "real\t1m10.000s\n", secs=70, model_secs=50), "measured", 70),
        (bash("python a.py", "Command timed out after 120 seconds", 120, model_secs=40, error=True), "measured", 120),
        (bash("cat old.log", "real\t9m0.000s\n", secs=0), "at-most", 2),
        (bash("python a.py", secs=30, model_secs=5, timeout=30), "estimated", 30),
        (bash("python a.py", secs=1, model_secs=600, timeout=120), "at-most", 120),
    ],
)
def test_from_a_stream_alone(tmp_path, call, timing, seconds):
    assert durations(stream_file(tmp_path / "pi.txt", *LOOKS, call))[-1] == (timing, pytest.approx(seconds, abs=1))


def test_a_provider_that_stalls_is_not_taken_for_a_slow_command(tmp_path):
    stalled = bash("cat x", model_secs=85)
    assert (
        durations(stream_file(tmp_path / "pi.txt", *LOOKS, stalled, bash("python a.py", model_secs=80)))[-1][0]
        == "at-most"
    )


def test_a_batchs_time_is_not_charged_to_each_call(tmp_path):
    both = [bash("python a.py", secs=100), bash("python b.py", secs=1)]
    one = [tool("read", path="x"), bash("python a.py", secs=100)]
    timings = [timing for timing, _ in durations(session_file(tmp_path / "s.jsonl", both, one))]
    assert timings == ["at-most", "at-most", "at-most", "estimated"]


def test_time_that_runs_backwards_is_unknown(tmp_path):
    assert durations(session_file(tmp_path / "s.jsonl", bash("a", secs=-500), answer())) == [("unknown", None)]


@needs_shared
def test_the_recorded_parallel_batch():
    assert [(timing, round(s)) for timing, s in durations(FORMATS / "1.10.0/parallel/pi.txt")] == [
        ("measured", 4),
        ("measured", 1),
        ("measured", 2),
    ]
    assert [timing for timing, _ in durations(FORMATS / "0.80.3/parallel/pi.txt")] == ["measured", "at-most", "at-most"]


@needs_shared
@pytest.mark.slow
def test_the_estimate_reaches_its_targets_on_public_sessions():
    rows = evaluate(REAL)
    right = sum(true >= 60 and credited >= 60 for true, _, credited in rows)
    assert right / sum(credited >= 60 for _, _, credited in rows) >= 0.7
    assert right / sum(true >= 60 for true, _, _ in rows) >= 0.75
