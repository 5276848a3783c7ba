"""What the names of Harbor's exceptions mean."""

import re

from parsers.model import ExceptionKind, Result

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


def ended_by(exception: str, message: str, module: str) -> Result:
    """A result with only its exception's fields."""
    if not exception:
        return Result()
    inner = re.match(r"RetryError\[.* raised (\w+)>", message[:300])
    gave_up_on = inner[1] if inner and _voiding_kind(inner[1]) == "provider" else ""
    unlisted: ExceptionKind = "provider" if gave_up_on or module.startswith("litellm") else "other"
    return Result(
        exception=exception,
        exception_kind=_voiding_kind(exception) or _KEEPING.get(exception, unlisted),
        exception_message=message,
        exception_module=module,
        is_an_error=True,
        voids_reward=bool(_voiding_kind(exception)),
        gave_up_on=gave_up_on,
    )


def _voiding_kind(exception: str) -> ExceptionKind:
    is_of_an_api = exception.startswith(("Api", "API")) and exception.endswith("Error")
    return "provider" if is_of_an_api else _VOIDING.get(exception, "")
