"""The time limits of a task with steps, and the phases of a regrade."""

import pytest

from parsers.trial import load_trial
from tests.build import trial_folder
from tests.samples import case

STEPS = """
agent.timeout_sec = 100
verifier.timeout_sec = 50
steps = [
    {name = "one"},
    {name = "two", agent.timeout_sec = 300, verifier.timeout_sec = 700},
    {name = "three", agent.timeout_sec = 200},
]
"""


def task_of(tmp_path, settings, steps=(), **config):
    (tmp_path / "task.toml").write_text(settings)
    results = [{"step_name": name} for name in steps]
    return load_trial(trial_folder(tmp_path / "t__1", step_results=results, config=config), tmp_path).task


def test_the_agents_limit_is_a_steps():
    assert load_trial(case("multi-step")).task.agent_limit == 900


@pytest.mark.parametrize(
    ("steps", "config", "limits"),
    [
        (["one"], {}, (100, 600)),
        (["one", "two", "three"], {}, (300, 700)),
        (["one", "two"], {"agent_timeout_multiplier": 2, "timeout_multiplier": 3}, (600, 2100)),
        (["one", "two"], {"agent": {"override_timeout_sec": 40}, "verifier": {"max_timeout_sec": 60}}, (40, 60)),
    ],
)
def test_it_is_the_longest_among_the_steps_that_ran(tmp_path, steps, config, limits):
    task = task_of(tmp_path, STEPS, steps, **config)
    assert (task.agent_limit, task.verifier_limit) == limits


def test_only_the_verifier_has_a_default(tmp_path):
    task = task_of(tmp_path, 'version = "1.0"')
    assert (task.agent_limit, task.verifier_limit) == (None, 600)


def test_a_regrade_records_no_time_for_the_agent():
    result = load_trial(case("regrade")).result
    assert (result.agent_spans, [end - start for start, end in result.verifier_spans]) == ((), [28])
