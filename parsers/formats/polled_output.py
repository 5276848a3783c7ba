"""A command's output, put together from the results of the call that started it and of its polls."""

import re

from parsers.draft import DraftCall

_BEFORE = (
    r"(?:Chunk ID: .*\n|Script .*\n)?Wall time.*\n(?:Process .*\n)?(?:Original token count: .*\n)?Output:\n?"
    r"|\[Below is the output of the previous command\.\]\n"
)
_AFTER = (
    r"\s*(?:\[The command (?:has no new output|timed out|completed) (?s:.*)"
    r"|Process (?:still running|exited with .*|stopped by request .*)\.\s*)\Z"
)
_NOTHING = r"\((?:no (?:new )?output(?: yet| recorded)?)\)|Command .{0,130}(?:background|still running)"
_LONGEST_NOTE = 800
_TAGGED = ("<status>", "<retrieval_status>")


def gives_all_so_far(poll: DraftCall) -> bool:
    return poll.output.head.startswith(_TAGGED) or poll.args.get("action") == "log"


def printed_in(call: DraftCall) -> str:
    """The call's output, without the harness's notes about the command's state."""
    text = call.output.read()
    if text.startswith(_TAGGED):
        streams = re.findall(r"<(stdout|stderr|output)>\n?(.*?)(?:\n?</\1>|\Z)", text, re.S)
        return "\n".join(stream for _, stream in streams)
    if header := re.match(_BEFORE, text):
        text = text[header.end() :]
    if note := re.compile(_AFTER).search(text, max(len(text) - _LONGEST_NOTE, 0)):
        text = text[: note.start()]
    if not text.strip() or re.match(_NOTHING, text):
        return ""
    return text
