"""Ways in which another agent, verifier or publisher might have left the same trial."""

import json

TOOLS = {"bash": "sandbox_do", "write": "persist_blob", "edit": "amend_blob", "read": "peek_blob"}
ARGUMENTS = {"command": "cmd", "path": "file_name", "content": "contents", "oldText": "before", "newText": "after"}


def _change_messages(trial, change):
    for path in trial.glob("agent/**/*.jsonl"):
        events = [json.loads(line) for line in path.read_text().splitlines()]
        for event in events:
            change(event.get("message", {}))
        path.write_text("".join(json.dumps(event) + "\n" for event in events))


def _renamed(value):
    if isinstance(value, dict):
        return {ARGUMENTS.get(key, key): _renamed(each) for key, each in value.items()}
    return list(map(_renamed, value)) if isinstance(value, list) else value


def tools_renamed(trial, random):
    def rename(message):
        if message.get("role") == "toolResult":
            message["toolName"] = TOOLS[message["toolName"]]
        for block in message.get("content", []):
            if block["type"] == "toolCall":
                block.update(name=TOOLS[block["name"]], arguments=_renamed(block["arguments"]))

    _change_messages(trial, rename)


def results_wrapped(trial, random):
    key = random.choice(["output", "stdout", "result", "text"])

    def wrap(message):
        for block in message["content"] if message.get("role") == "toolResult" else []:
            block["text"] = json.dumps({"ok": not message["isError"], key: block["text"]})

    _change_messages(trial, wrap)


def verifier_files_renamed(trial, random):
    name = random.choice(["stdout.txt", "run.log", "grader_output.txt", "inner/test-stdout.txt", "zz"])
    for path in trial.glob("verifier/test-stdout.txt"):
        (path.parent / name).parent.mkdir(exist_ok=True)
        path.rename(path.parent / name)


def transcript_unreadable(trial, random):
    text = random.choice(["<<< turn 1 >>>\nsome words\n", "\x00\x01\x02 packed", '{"k": [1, 2]}\n{"k": [3]}\n'])
    for path in trial.glob("agent/**/*.jsonl"):
        path.unlink()
    (trial / "agent" / random.choice(["run.log", "trajectory.json", "history.jsonl"])).write_text(text)


def flattened(trial, random):
    joint = random.choice(["-", "_", "__", None])
    for path in [path for path in trial.glob("*/**/*") if path.is_file()]:
        path.rename(trial / (joint.join(path.relative_to(trial).parts) if joint else path.name))
    for folder in sorted(trial.glob("*/**/"), reverse=True):
        folder.rmdir()


DISGUISES = [tools_renamed, results_wrapped, verifier_files_renamed, transcript_unreadable, flattened]
"""In the order that they can be applied in."""
