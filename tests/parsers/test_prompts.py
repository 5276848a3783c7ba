import pytest

from parsers.formats.prompts import split_prompt

RULE = "-" * 20


@pytest.mark.parametrize(
    "prompt",
    [
        "Sort it.",
        "You get a task description and a screen.\n\nTask Description:\nSort it.\n\nCurrent terminal state:\n$ ",
        f"An example.\n{RULE} NEW TASK DESCRIPTION {RULE}\nSort it.\n{RULE} END OF NEW TASK DESCRIPTION {RULE}\nGo.",
    ],
)
def test_the_task_is_found_and_nothing_is_lost(prompt):
    parts = split_prompt(prompt)
    assert (parts.task.strip(), "".join(parts)) == ("Sort it.", prompt)
