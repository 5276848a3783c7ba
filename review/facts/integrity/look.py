"""One call's try at something that the agent was not given."""

from typing import NamedTuple

from parsers.model import Call
from parsers.shell.script import Command


class Look(NamedTuple):
    call: Call
    subject: str
    """Looks at one subject make one finding. It is a few words that can stand in a title."""
    did: str
    """What follows "Call 7" in a sentence."""
    target: str
    """The address, path or commit."""
    command: Command | None = None
    only_lists: bool = False
    found_in: Call | None = None
    """The call that listed the commit or the page."""
    may_be_given: bool = False
    """The files don't show that the commit is no part of the checkout's own history."""
