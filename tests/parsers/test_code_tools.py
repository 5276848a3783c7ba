"""Tools that run code, other than a shell."""

import pytest

from parsers.trial import load_trial
from tests.build import bash, tool, trial_folder


def only_call(tmp_path, step):
    return load_trial(trial_folder(tmp_path / "trial", step)).calls[0]


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (bash("make"), "make"),
        (tool("execute_ipython_cell", code="model.fit(x)"), "model.fit(x)"),
        (tool("python", input="import slow"), "import slow"),
        (tool("notebook", cell="%run a.py"), "%run a.py"),
        (tool("codemode", code="await tools.bash({command: 'make'})"), "await tools.bash({command: 'make'})"),
        (tool("exec", code="train()"), "train()"),
        (tool("execute", language="python", code="train()"), "train()"),
        (tool("sandbox", description="Fit it (again)", source="x = fit()"), "x = fit()"),
        (tool("run_python", path="/app/a.py", code="train()"), "train()"),
        (tool("mcp__jupyter__insert_execute_code_cell", notebook_path="a.ipynb", cell_source="go()"), "go()"),
        (tool("execute_cell", cell_index=3), ""),
        (tool("run_query", query="SELECT 1"), "SELECT 1"),
    ],
)
def test_a_call_that_runs_code_says_so(tmp_path, step, code):
    call = only_call(tmp_path, step)
    assert (call.runs_code, call.code) == (True, code)


@pytest.mark.parametrize(
    "step",
    [
        tool("write", path="a.py", code="train()"),
        tool("NotebookEdit", notebook_path="a.ipynb", new_source="train()"),
        tool("get_code_context", query="fit()"),
        tool("lint_code", code="train()"),
        tool("weather", country_code="US"),
        tool("get_run", id="7"),
        tool("run_helper", task="Read the manual."),
    ],
)
def test_a_call_that_only_handles_code_runs_none(tmp_path, step):
    assert not only_call(tmp_path, step).runs_code
