import pytest

from review.jobs.neighbours import Neighbours
from review.report.as_json import review_json
from review.report.markdown import markdown
from review.report.postmortem import post_mortem
from tests.build import START, atif_file, iso, review_of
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


@pytest.mark.parametrize(("size", "tool", "shown"), [((80, 24), "bash ", 40), ((160, 48), "bash_command ", 37)])
async def test_a_call_has_its_tool_its_command_and_its_context(tmp_path, size, tool, shown):
    async with opened(transcript(tmp_path), size) as user:
        await user.press("j")
        assert tool in user.row and COMMAND[:shown] in user.row and "▁   1k" in user.row
        await user.press("j")
        assert "▅  45k" in user.row
        assert "45,000 tokens in (900 cached, 44,100 fresh)" in " ".join(user.screen.replace("│", "").split())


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
