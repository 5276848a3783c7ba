import pytest

from review.jobs.neighbours import Neighbours
from review.report.as_json import review_json
from review.report.markdown import markdown
from review.report.postmortem import post_mortem
from review.text.steps import with_short_paths
from review.text.times import clock
from tests.build import START, atif_file, bash, iso, review_of, trial_folder, write
from tests.tui.driving import opened

PROMPT = "You are an assistant.\nTask Description:\nSort the log.\n\nCurrent terminal state:\n$ "
COMMAND = "sort --key=2 --numeric-sort --unique app.log"


def step(number, tool, tokens, cached):
    call = {"tool_call_id": f"c{number}", "function_name": tool, "arguments": {"command": f"{COMMAND} {number}"}}
    results = [{"source_call_id": f"c{number}", "content": "ok"}]
    metrics = {"prompt_tokens": tokens, "cached_tokens": cached, "completion_tokens": 50}
    at = iso(START + 100 * number)
    return {
        "source": "agent",
        "timestamp": at,
        "metrics": metrics,
        "tool_calls": [call],
        "observation": {"results": results},
    }


def transcript(folder, cached=(0, 900, 40_000)):
    opening = [{"source": "system", "message": "House rules."}, {"source": "user", "message": PROMPT}]
    calls = [step(n, "bash_command", tokens, cached[n]) for n, tokens in enumerate((1000, 45_000, 90_000))]
    return atif_file(folder / "trajectory.json", *opening, *calls)


async def test_a_trial_opens_on_its_task(tmp_path):
    async with opened(transcript(tmp_path), (160, 48)) as user:
        assert "prompt" in user.row and "Sort the log." in user.row
        assert user.screen.index("The task") < user.screen.index("You are an assistant.")


async def test_a_wide_row_has_the_context_and_the_tokens_come_last_in_the_detail(tmp_path):
    async with opened(transcript(tmp_path), (160, 48)) as user:
        await user.press("j")
        assert "bash_command " in user.row and COMMAND[:37] in user.row and "▁   1k" in user.row
        await user.press("j")
        assert "▅  45k" in user.row
        text = " ".join(user.screen.replace("│", "").split())
        assert text.index("45,000 tokens in (900 cached, 44,100 fresh)") > text.index("Output, 1 line")


async def test_a_narrow_row_keeps_the_elapsed_time_and_the_names_of_files(tmp_path):
    deep = "/srv/project/packages/billing/source/handlers"
    steps = bash("sleep 1", secs=70), write(f"{deep}/invoice.py"), bash(f"diff {deep}/a.txt {deep}/old/b.txt")
    async with opened(trial_folder(tmp_path / "t__1", *steps)) as user:
        await user.press("j", "j")
        assert "1:14" in user.row and "…/invoice.py, 1 line" in user.row
        assert "diff …/a.txt …/b.txt" in user.screen and f"{clock(START + 74)} UTC" in user.screen


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cat /usr/local/lib/site/x.py", "cat …/x.py"),
        ("cp /app/a.txt /tmp/b.txt", "cp /app/a.txt /tmp/b.txt"),
        ("ls /usr/local/lib/site/", "ls …/site/"),
        ("gcc --out=build/deep/down/x.o", "gcc --out=…/x.o"),
        ("curl http://host.example/a/b/c", "curl http://host.example/a/b/c"),
        ("sed s/before/after/g x", "sed s/before/after/g x"),
    ],
)
def test_a_path_that_does_not_fit_loses_its_folders(text, expected):
    assert with_short_paths(text, 10) == expected and with_short_paths(text, 80) == text


def test_cached_tokens_are_unknown_where_only_zeros_are_recorded(tmp_path):
    with_cache, without = (review_of(transcript(tmp_path / str(each), each)) for each in ((0, 900, 40_000), (0, 0, 0)))
    shown = review_json(with_cache, Neighbours())
    assert shown["cached_tokens"] == 40_900
    assert [(call["context_tokens"], call["cached_tokens"]) for call in shown["calls"][:2]] == [
        (1000, 0),
        (45_000, 900),
    ]
    assert "90,000 tokens, at call 3" in markdown(post_mortem(with_cache, Neighbours()))
    assert [without.trial.cached_tokens, without.trial.calls[1].cached_tokens] == [None, None]
