import pytest

from review.facts.printed import printed_by
from tests.build import START, atif_file, iso, review_of

PROMPT = "root@box:/app# "


def batch_file(folder, typed, screen, heading="New Terminal Output:"):
    calls = [
        {"tool_call_id": f"c{n}", "function_name": "bash_command", "arguments": {"keystrokes": keys, "duration": 1}}
        for n, keys in enumerate(typed)
    ]
    results = [{"content": f"{heading}\n{screen.replace('$ ', PROMPT)}"}]
    step = {"source": "agent", "timestamp": iso(START + 9), "tool_calls": calls, "observation": {"results": results}}
    opening = {"source": "user", "message": "Do it.", "timestamp": iso(START)}
    return atif_file(folder / "trajectory.json", opening, step, agent={"name": "terminus-2"})


def printed(tmp_path, *batch):
    review = review_of(batch_file(tmp_path, *batch))
    return [printed_by(call, review.timeline) for call in review.trial.calls]


@pytest.mark.parametrize(
    ("typed", "screen", "expected"),
    [
        (["ls\n", "cd x\n", "pwd\n"], "$ ls\na\nb\n$ cd x\n$ pwd\n/x\n$ ", ["a\nb", "", "/x"]),
        (["ls\n", "ls -l\n"], "$ ls\nshort\n$ ls -l\nlong\n$ ", ["short", "long"]),
        (["date\n", "date\n"], "$ date\none\n$ date\ntwo\n$ ", ["one", "two"]),
        (["cat a\n", "cat b\n"], "$ cat a\nno newline$ cat b\nB\n$ ", ["no newline", "B"]),
        (["cat <<E\nx\nE\n", "id\n"], "$ cat <<E\n> x\n> E\nx\n$ id\nroot\n$ ", ["x", "root"]),
        (["pwd\nid\n", "ls\n"], "$ pwd\n/app\n$ id\nroot\n$ ls\na\n$ ", ["/app\nroot", "a"]),
        (["echo one two\n", "id\n"], "$ echo one t\nwo\none two\n$ id\nroot\n$ ", ["one two", "root"]),
        (["make\n", "id\n"], "$ make\nid\nbuilt\n$ id\nroot\n$ ", ["built", "root"]),
        (["cat run.sh\n", "id\n"], "$ cat run.sh\nid\n$ id\nroot\n$ ", ["id", "root"]),
    ],
    ids=["plain", "alike", "twins", "no newline", "heredoc", "two lines", "wrapped", "typed ahead", "printed"],
)
def test_each_call_has_its_own_part_of_the_screen(tmp_path, typed, screen, expected):
    parts = printed(tmp_path, typed, screen)
    assert [each.text for each in parts] == expected and not any(each.rest for each in parts)


def test_older_commands_on_the_screen_are_nobodys(tmp_path):
    first, last = printed(tmp_path, ["id\n", "ls\n"], "$ id\nold\n$ id\nnew\n$ ls\na\n$ ", "Current Terminal Screen:")
    assert (first.text, last.text, last.rest) == ("new", "a", "$ id\nold")


def test_output_whose_command_is_off_the_screen_is_not_guessed_at(tmp_path):
    first, last = printed(tmp_path, ["seq 999\n", "ls\n"], "998\n999\n$ ls\na\n$ ", "Current Terminal Screen:")
    assert first.text is None and first.holder.n == "2"
    assert (last.text, last.rest) == ("a", "998\n999")
