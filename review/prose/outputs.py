"""What the words that a program, a test or a harness printed say."""

from parsers.wording import Wording

_AMOUNT_OF_TIME = r"\W{1,4}\d[\d.]* ?(?:[mun\xb5]?s|sec\w*)\b"
PRINTS_ITS_TIME = Wording(
    rf"(?i)run time: real|\b(?:elapsed(?: time)?|took|(?:run ?|execution |wall |query )time|wall){_AMOUNT_OF_TIME}",
    "Elapsed: 3.2s",
    "Run Time: real 0.5",
    but_not=("time: 3 s",),
)
PRINTS_SOME_TIME = Wording(
    rf"(?i)\b(?:median|mean|time|(?:done|finished|completed|ran|executed) in){_AMOUNT_OF_TIME}|\bspeed-?up\W{{1,4}}\d",
    "median 0.4 ms",
)
WALL_TIME_HEADING = Wording(r"^(?:.{0,80}\n){0,3}Wall time\b.*", "Exit code: 0\nWall time: 3 seconds")
PRINTS_EPOCHS = Wording(r"(?im)^\W{0,3}epoch\W{0,2}\d{1,4}\b.{0,80}\b(?:loss|acc|accuracy)\b", "Epoch 3: loss 0.2")
GAVE_UP_WAITING = Wording(r"(?i)\b(?:time-?out|timed out) (?:while )?waiting\b", "timed out waiting for the port")
SHOWS_A_FAILURE = Wording(
    r"(?m)\b[1-9]\d* (?:failed|failures?|errors?)\b|\b(?:FAIL(?:ED|URE)?|MISMATCH|DIFFER(?:S|ENT)?)\b(?![:=] ?0\b)"
    r"|^(?:Traceback \(most|\w*Error\b|\d+(?:,\d+)?[acd]\d+(?:,\d+)?$|@@ -\d)|^(?:Binary f|F)iles .* differ$"
    r"| differ: (?:byte|char) |^(?:diff|cmp): |: command not found|\bno tests ran\b",
    "2 failed",
    "Files a and b differ",
    but_not=("0 failed", "FAILED: 0"),
)
NO_SUCH_COMMAND = Wording(
    r"(?m)^[\w/]*sh: (?:line \d+: |\d+: )?([\w.+-]{1,40}): (?:command )?not found *\r?$",
    "bash: line 1: jq: command not found",
)
JOB_ENDED = Wording(r"(?m)^\[\d+\][+-]? +(?:Done|Exit \d+|Killed|Terminated)\b", "[1]+  Done    make")
BY_A_GUARD = Wording(r"(?i)\bloop\b|\bguard\b|\bblocked\b|same \w+ call|\brepeated\b|not allowed", "Loop detected")
ONLY_INFORMS = Wording(
    r"notify|summary|breadcrumb|(?<![a-z])(?:ack$|reference)", "subagent-notify", but_not=("callback",)
)
WAS_TO_BE_LEFT_ALONE = Wording(
    r"(?i)modifi|unchanged|untouched|intact|tamper|(?:been|was|were|no_\w{1,40}|not)[ _]changed",
    "The input was changed",
)
"""Such a test is about a file that the agent was not to write."""
SAYS_TOO_SLOW = Wording(r"(?i)\b(?:too slow|took too long|not fast enough|slower than)\b", "It took too long")
STILL_BUSY = Wording(r"still running", "The previous command is still running")
