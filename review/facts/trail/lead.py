"""A call to open, and why."""

from typing import NamedTuple

from parsers.model import Call

EXPLAINS = 9.0
"""What the call did is by itself a reason for the failure."""
GAVE_THE_VALUE = 7.0
MADE_THE_FILE = 5.0
"""It made the file that the test read, which says nothing of what is wrong with that."""
TELLING = 4.0
"""A lead that weighs more is worth a clause in the cause's sentence."""
NEARBY = 3.0
LAST_RESORT = 1.0


class Lead(NamedTuple):
    call: Call
    role: str
    """What follows "Call 7" in a sentence. It tells only what the files show."""
    weight: float
    path: str = ""
    """The file that the role names."""
    was_left_serving: bool = False
    """It started a server that answered, and that no call is seen to stop."""

    @property
    def clause(self) -> str:
        return f"call {self.call.n} {self.role}"
