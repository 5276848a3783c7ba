"""What tells a task's losses from its passes, a cause's trials from the others, and two trials from each other."""

import json
import random
from dataclasses import replace

import pytest

from benchmarks.signs import shuffled
from review.jobs.signs import TaskSigns
from review.jobs.statistics import chance_of_a_sum, chance_of_any, tail_chances
from review.jobs.traits import of_a_file
from review.report.comparison import comparison
from review.report.markdown import markdown
from tests.build import answer, bash, review_of, session_file, trialdesk, write
from tests.jobs import json_lines, run, surveyed
from tests.losses import pytest_output, wrong

GONE = [bash("rm /app/*.csv"), bash("cat tides.csv", "cat: tides.csv: No such file or directory", code=1), answer()]


def trials(job, reward, count, *steps, task="tides", first=0, **fields):
    return [run(job, task, reward, *steps, n=f"{reward}-{first + n}", **fields) for n in range(count)]


def signs_in(job, key="signs"):
    (task,) = json_lines(trialdesk("tasks", job, "--json"))
    return [(sign["what"], sign["losses"], sign["passes"]) for sign in task[key]]


def test_signs_are_ranked_with_both_counts_and_their_filters_list_the_trials(tmp_path):
    job = tmp_path / "job"
    trials(job, 1, 6, write("/app/units.py"), answer())
    lost = trials(job, 0, 5) + trials(job, 0, 1, first=5, stdout=pytest_output(wrong(got=7)))
    assert signs_in(job) == [
        ("changed /app/units.py", 0, 6),
        ("test_total failed", 6, 0),
        ("test_total got 41, not 42", 5, 0),
    ]
    (task,) = json_lines(trialdesk("tasks", job, "--json"))
    assert (task["passed"], task["lost"]) == (6, 6)
    assert [len(surveyed(job, sign["filter"]).rows) for sign in task["signs"]] == [6, 6, 5]
    told = "it lacks what most passes have: changed `/app/units.py`, in 0 of 6 losses and 6 of 6 passes"
    assert told in trialdesk("export", lost[0]).stdout
    assert "changed /app/units.py" in trialdesk("tasks", job).stdout


def test_a_config_value_and_a_tools_error_are_signs(tmp_path):
    job = tmp_path / "job"
    trials(job, 1, 5, config={"environment": {"type": "docker"}})
    steps = [bash("jq . a", "bash: jq: command not found", code=127), answer()]
    trials(job, 0, 5, *steps, config={"environment": {"type": "modal"}})
    signs = signs_in(job)
    assert signs[0] == ("bash: jq: command not found", 5, 0)
    (config,) = [sign for sign in surveyed(job).tasks[0].signs if sign.trait.kind == "config"]
    run(job, "tides", None, n=9, exception="CancelledError", config={"environment": {"type": "modal"}})
    assert config.trait.name == "environment.type=modal"
    assert len(surveyed(job, surveyed(job).tasks[0].term_of(config)).rows) == 5


def test_with_no_golden_the_sql_is_held_against_a_pass(tmp_path):
    job, prompt = tmp_path / "job", "Save your query in /app/sol.sql."
    trials(job, 1, 4, write("/app/sol.sql", "SELECT a FROM t WHERE b > 1"), answer(), prompt=prompt)
    lost = trials(job, 0, 5, write("/app/sol.sql", "SELECT a FROM t"), answer(), prompt=prompt)
    (what, losses, passes), *_ = signs_in(job)
    assert what.startswith("SQL: ") and (losses, passes) == (5, 0)
    assert len(surveyed(job, f'sign="{what}"').rows) == 5
    assert json.loads(trialdesk("show", lost[0], "--json").stdout)["other_trials"]["sign"]["what"] == what


def test_with_no_pass_what_nearly_all_share_is_no_sign(tmp_path):
    job = tmp_path / "job"
    trials(job, 0, 5, *GONE, prompt="Sum /app/tides.csv.")
    trials(job, 0, 1, first=5)
    assert signs_in(job) == [] and signs_in(job, "shared")[0] == ("tides.csv went missing", 5, 0)


def test_few_trials_give_no_sign(tmp_path):
    trials(tmp_path / "job", 1, 2, write("/app/units.py"), answer())
    trials(tmp_path / "job", 0, 2)
    assert signs_in(tmp_path / "job") == []
    assert "Too few trials to tell: tides (2/4)" in trialdesk("tasks", tmp_path / "job").stdout


def test_shuffled_outcomes_seldom_give_a_sign(tmp_path):
    trials(tmp_path / "job", 1, 10)
    trials(tmp_path / "job", 0, 10)
    draw = random.Random(1)
    traits = [of_a_file(f"/app/{number}") for number in range(40)]
    rows = [replace(row, traits=tuple(draw.sample(traits, 15))) for row in surveyed(tmp_path / "job").rows]
    assert sum(bool(TaskSigns("tides", shuffled(rows, draw), "sqlite").signs) for _ in range(300)) <= 15


def test_the_chances_are_exact():
    assert tail_chances(2, 2, 4) == pytest.approx((1, 5 / 6, 1 / 6))
    assert chance_of_any(1 / 6, [tail_chances(2, 2, 4), tail_chances(1, 2, 4)]) == pytest.approx(1 / 6)
    assert chance_of_a_sum(2, [tail_chances(1, 1, 2)] * 2) == pytest.approx(1 / 4)


def test_files_of_one_name_in_two_folders_are_two_files(tmp_path):
    trials(tmp_path / "job", 1, 5, write("/app/a/conf.py"), answer())
    trials(tmp_path / "job", 0, 5, write("/app/b/conf.py"), answer())
    assert signs_in(tmp_path / "job")[:2] == [("changed /app/a/conf.py", 0, 5), ("changed /app/b/conf.py", 5, 0)]


def test_what_only_goes_with_the_hard_tasks_is_no_sign_of_a_cause(tmp_path):
    steps = [bash("jq . a", "bash: jq: command not found", code=127), answer()]
    for number in range(3):
        trials(tmp_path / "job", 0, 4, *steps, task=f"hard{number}")
        trials(tmp_path / "job", 1, 4, task=f"easy{number}")
    assert json_lines(trialdesk("score", tmp_path / "job", "--json"))[0]["signs"] == []


def cut_off(job, task):
    """Its last reply takes ten minutes, and records no input tokens."""
    folder = run(job, task, 0, bash("ls"), bash("pwd"), answer("Let me write it:", model_secs=601))
    path = folder / "agent/pi/sessions/root.jsonl"
    start, _, last = path.read_text().rstrip().rpartition("\n")
    path.write_text(start + "\n" + last.replace('"input": 100', '"input": 0') + "\n")
    return folder


def test_replies_that_record_no_input_are_the_providers_and_a_sign_of_their_cause(tmp_path):
    job = tmp_path / "job"
    lost = [cut_off(job, f"cut{number}") for number in range(4)]
    for number in range(8):
        run(job, f"fine{number}", 1)
    assert review_of(lost[0]).verdict.attribution == "provider"
    said = " ".join(trialdesk("score", job).stdout.split())
    assert "its last reply records no input tokens: in all 4, against 0 of 24 other replies" in said
    assert "its last reply ended after 601 s: in all 4, against 0 of 8 other trials" in said
    (score,) = json_lines(trialdesk("score", job, "--json"))
    assert [len(surveyed(job, sign["filter"]).rows) for sign in score["signs"]] == [4, 4]


def test_two_trials_diverge_where_their_files_do(tmp_path):
    first = [bash("grep a x"), write("/app/a.py"), write("/app/b.py", "1")]
    second = [bash("rg a"), bash("echo 'x = 1' > a.py"), bash("ls"), write("/app/b.py", "2"), write("/app/c.py")]
    reviews = [review_of(session_file(tmp_path / f"{n}.jsonl", *steps)) for n, steps in enumerate((first, second))]
    text = markdown(comparison(*reviews))
    assert "after 1 equal change: A's call 3 and B's call 4 both change `/app/b.py`, and leave different texts" in text
    assert "Only B is seen to change `/app/c.py`" in text
