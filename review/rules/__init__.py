"""The rules. Each is one pure function in its own file; `docs/rules.md` says when each fires."""

from review.rules import (
    child_failed,
    long_command_ignored,
    loop,
    no_delegation,
    post_session_hang,
    provider_error,
    sql_unselective_index,
    unfinished_call,
    unmeasured_speed_claim,
    unverified_change,
    verifier_timeout,
)

RULES = (
    sql_unselective_index,
    verifier_timeout,
    provider_error,
    long_command_ignored,
    unmeasured_speed_claim,
    unverified_change,
    loop,
    child_failed,
    post_session_hang,
    unfinished_call,
    no_delegation,
)
