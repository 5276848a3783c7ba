"""What the names of Harbor's exceptions mean."""

import re

from parsers.formats.exit_words import OWN_FAULT, is_of_an_api, names_the_models_api
from parsers.formats.limit_words import limit_in
from parsers.model import AgentExit, Call, ExceptionKind, Result, Session
from parsers.wording import Wording

NOTHING_FOLLOWS = ("Verifier", "Reward", "Environment", "AgentSetup", "Cancelled")
"""How the names of exceptions begin after which Harbor runs no verifier."""

_VOID_THE_REWARD: dict[ExceptionKind, str] = {
    "cancelled": "CancelledError",
    "set-up": "EnvironmentStartTimeoutError SandboxBuildFailedError AgentSetupTimeoutError HealthcheckError",
    "sandbox": """
        SandboxLikelyOutOfMemoryError MemoryLimitExceededError GKEExecStreamClosedError GKEPodNotFoundError
        SSHAccessError RuntimeRequestError""",
    "provider": """
        UnknownApiError NetworkConnectionError RateLimitError InternalServerError ServiceUnavailableError Timeout
        BadRequestError UnprocessableEntityError UnsupportedParamsError BudgetExceededError AgentAuthenticationError
        ModelNotFoundError AuthenticationError PermissionDeniedError NotFoundError UnsupportedModelParametersError""",
    "harness": "ServiceOperationsUnsupportedError VercelScopeError DspyImportError MissingExtraError RegradeError",
    "verifier-timed-out": "VerifierTimeoutError",
    "verifier-files": "AddTestsDirError DownloadVerifierDirError",
    "no-reward": "RewardFileNotFoundError RewardFileEmptyError VerifierOutputParseError",
}
_KEEP_THE_REWARD: dict[ExceptionKind, str] = {
    "cancelled": "KeyboardInterrupt",
    "provider": """
        ContextWindowExceededError ContextLengthExceededError AgentSafetyRefusalError ContentPolicyViolationError""",
    "output-limit": "OutputTokenExceededError OutputLengthExceededError",
    "agent-timed-out": "AgentTimeoutError",
}
_VOIDING = {name: kind for kind, names in _VOID_THE_REWARD.items() for name in names.split()}
_KEEPING = {name: kind for kind, names in _KEEP_THE_REWARD.items() for name in names.split()}
_GUESSED = "Command failed (exit "
"""How the message begins where Harbor chose the name by searching all that the agent printed."""
_GUESSED_FROM = {
    "ApiRateLimitError": Wording(r"(?i)rate.?limit|too many requests", "Add a rate limiter"),
    "ApiUsageLimitError": Wording(r"(?i)quota exceeded|usage limit", "Disk quota exceeded"),
    "UnknownApiError": Wording(r"(?i)API Error", "Log each API error"),
    "AgentAuthenticationError": Wording(
        r"(?i)not logged in|invalid.api.key|could not read username", "401: not logged in"
    ),
    "NetworkConnectionError": Wording(
        r"(?i)connection refused|(?:connection|request) timed out|not resolve host|no route to host|curl: \(\d|SSL_",
        "curl: (7) Failed to connect",
    ),
}


def ended_by(exception: str, message: str, module: str) -> Result:
    """A result with only its exception's fields."""
    if not exception:
        return Result()
    inner = re.match(r"RetryError\[.* raised (\w+)>", message[:300])
    gave_up_on = inner[1] if inner and _voiding_kind(inner[1]) == "provider" else ""
    words = "" if message.startswith(("Command ", "Docker ")) else f"{module} {exception}: {message[:500]}"
    is_its_own_limit = exception == "BudgetExceededError" and limit_in(message) and not names_the_models_api(words)
    voiding = "" if is_its_own_limit else _voiding_kind(exception)
    is_the_providers = gave_up_on or is_of_an_api(words) or module.startswith(("litellm", "openai", "anthropic"))
    unlisted: ExceptionKind = "provider" if is_the_providers else "other"
    return Result(
        exception=exception,
        exception_kind=voiding or _KEEPING.get(exception, unlisted),
        exception_message=message,
        exception_module=module,
        is_an_error=True,
        voids_reward=bool(voiding),
        gave_up_on=gave_up_on,
    )


def reconsidered(result: Result, agent_exit: AgentExit, session: Session | None) -> Result:
    """An exception whose name is a guess at a provider's error says no more than its exit code, if the files differ."""
    is_a_guess = result.exception_kind in ("provider", "output-limit") and result.exception_message.startswith(_GUESSED)
    if not is_a_guess or agent_exit.by_provider:
        return result
    was_killed = not 0 <= (agent_exit.code or 0) < 128
    ended_otherwise = was_killed or agent_exit.used_up or agent_exit.never_started or OWN_FAULT.search(agent_exit.error)
    if ended_otherwise or (session and _explains(session, _GUESSED_FROM.get(result.exception))):
        return result._replace(exception_kind="other", voids_reward=False, misnamed=True)
    return result


def _explains(session: Session, sought: Wording | None) -> bool:
    """Whether no request was under way at its end, or the task or the work has the words that Harbor looks for."""
    if session.ending.kind == "answer" and session.ending.stop == "finished":
        return True
    if session.ending.kind == "error":
        return False
    texts = [session.prompt]
    for step in session.steps:
        if isinstance(step, Call):
            texts += [step.text, step.command, step.content or "", step.output.edges]
    return sought is not None and any(map(sought.search, texts))


def _voiding_kind(exception: str) -> ExceptionKind:
    is_an_apis = exception.startswith(("Api", "API")) and exception.endswith("Error")
    return "provider" if is_an_apis else _VOIDING.get(exception, "")
