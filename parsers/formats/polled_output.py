"""A command's output, put together from the results of the call that started it and of its polls."""

import re

from parsers.draft import DraftCall
from parsers.files.body import Body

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


def whole_output(starter: DraftCall, polls: list[DraftCall], has_ended: bool) -> Body:
    """Most polls give only what is new. Those that give all there is so far replace the polls before them."""
    first = _printed(starter)
    pieces: list[str] = []
    for poll in polls:
        text = _printed(poll)
        if text and _gives_all_so_far(poll):
            pieces = [text]
        elif text:
            pieces.append(text)
    if not pieces and not has_ended:
        return starter.output
    lines = [piece.rstrip("\r\n") for piece in [first, *pieces] if piece]
    return Body.of("\n".join(lines))


def _gives_all_so_far(poll: DraftCall) -> bool:
    return poll.intent.reads_log or poll.output.head.startswith(_TAGGED) or poll.args.get("action") == "log"


def _printed(call: DraftCall) -> str:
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
