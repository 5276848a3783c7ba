"""What the end of a log, or a call with no result, does and does not show."""

import pytest

from review.text.quoting import both_ends
from tests.build import answer, bash, write
from tests.losses import lost, raised

WORK = [bash("ls"), write("/app/tally.py")]
RETRIES = [
    "OpenAI API call failed: Error code: 402 - {}. Will sleep for 11 seconds and will retry.",
    "WARNING litellm.RateLimitError: slow down. Retrying in 8s",
    "[llm] 503 Service Unavailable, backing off",
    '{"type": "api_retry", "message": "HTTP 529 overloaded"}',
]


def blames_the_api(tmp_path, lines, *steps, agent_secs):
    review = lost(tmp_path, *WORK, *steps, files={"agent/run.txt": "\n".join(lines)}, agent_secs=agent_secs)
    return review.cause.kind == "provider-error"


@pytest.mark.parametrize("retry", RETRIES)
def test_failed_requests_after_which_the_transcript_stalls(tmp_path, retry):
    assert blames_the_api(tmp_path, [retry] * 3, agent_secs=200)


@pytest.mark.parametrize(
    ("lines", "steps", "seconds"),
    [
        (RETRIES[:1] * 3, [], 10),
        (RETRIES[:1], [], 200),
        ([*RETRIES[:1] * 3, "step 5: bash"], [], 200),
        (RETRIES[:1] * 3, [answer()], 200),
        (RETRIES[:1] * 3, [bash("make", out=None)], 200),
        (["telemetry upload failed: HTTP 503, retrying"] * 3, [], 200),
        (["│ Error │ curl: HTTP 503 │"], [], 10),
        (["│ Output │ Error code: 402 - {} │"], [], 10),
    ],
)
def test_errors_that_did_not_end_the_run(tmp_path, lines, steps, seconds):
    assert not blames_the_api(tmp_path, lines, *steps, agent_secs=seconds)


@pytest.mark.parametrize("row", ["│ Error  │ Error code: 402 - {} │", "| failure | litellm.APIError: no |"])
def test_the_apis_error_in_a_table(tmp_path, row):
    assert blames_the_api(tmp_path, [RETRIES[0], row, "│ Steps │ 5 │"], agent_secs=10)


def test_a_crash_may_lose_the_result_of_a_command_that_ended(tmp_path):
    crashed = raised("NonZeroAgentExitCodeError", "Command failed (exit 1): agent run")
    assert "`head a.xls`, has no result" in lost(tmp_path, bash("head a.xls", out=None), **crashed).cause.summary


def test_a_long_error_keeps_its_reason():
    short = both_ends(f"Could not fetch {'a.b.c ' * 500}: 503 Service Unavailable", 80)
    assert short.startswith("Could not fetch") and short.endswith("503 Service Unavailable") and len(short) <= 80
    assert both_ends("no  such\nfile", 80) == "no such file"


@pytest.mark.parametrize(
    ("output", "is_stuck"),
    [
        ('<run code="0">> </run>', True),
        ("<output>\n> ls\n> \n</output>", True),
        ("<stdout>dquote> </stdout>", True),
        ("<output></output>", False),
        ("<p>a\n<br\n/></p>", False),
    ],
)
def test_a_prompt_for_more_inside_a_tag(tmp_path, output, is_stuck):
    calls = [bash(command, out=output) for command in ("echo it's", "ls", "pwd")]
    assert (lost(tmp_path, *WORK, *calls, answer()).cause.kind == "terminal-stuck") == is_stuck
