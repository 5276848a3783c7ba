"""What Harbor's exception names mean: whose failure each is, and whether a reward or a retry follows."""

import re
from typing import Literal

from parsers.model import Result

ExceptionCause = Literal["infrastructure", "provider", "harness", "verifier", ""]

_BY_CAUSE: dict[ExceptionCause, str] = {
    "infrastructure": """
        EnvironmentStartTimeoutError SandboxBuildFailedError AgentSetupTimeoutError HealthcheckError SSHAccessError
        SandboxLikelyOutOfMemoryError MemoryLimitExceededError GKEExecStreamClosedError GKEPodNotFoundError
        RuntimeRequestError AddTestsDirError DownloadVerifierDirError CancelledError""",
    "provider": """
        UnknownApiError NetworkConnectionError RateLimitError InternalServerError ServiceUnavailableError Timeout
        BadRequestError UnprocessableEntityError UnsupportedParamsError BudgetExceededError AgentAuthenticationError
        ModelNotFoundError AuthenticationError PermissionDeniedError NotFoundError UnsupportedModelParametersError""",
    "harness": "ServiceOperationsUnsupportedError VercelScopeError DspyImportError MissingExtraError RegradeError",
    "verifier": "VerifierTimeoutError RewardFileNotFoundError RewardFileEmptyError VerifierOutputParseError",
}
_CAUSES = {name: cause for cause, names in _BY_CAUSE.items() for name in names.split()}
_NEVER_RETRIED = """
    AgentTimeoutError NonZeroAgentExitCodeError CancelledError RegradeError VerifierTimeoutError RewardFileNotFoundError
    RewardFileEmptyError VerifierOutputParseError ContextWindowExceededError ContextLengthExceededError
    OutputTokenExceededError OutputLengthExceededError AgentSafetyRefusalError ContentPolicyViolationError
    BadRequestError UnprocessableEntityError UnsupportedParamsError UnsupportedModelParametersError BudgetExceededError
    APIResponseValidationError AgentAuthenticationError AuthenticationError PermissionDeniedError ModelNotFoundError
    NotFoundError ApiProviderResourceNotFoundError ServiceOperationsUnsupportedError VercelScopeError DspyImportError
    MissingExtraError
"""


def cause_of(exception: str) -> ExceptionCause:
    """Whose failure it is. Empty for the agent's own, and for unknown names."""
    if re.fullmatch(r"Api\w*Error|API\w*Error", exception):
        return "provider"
    return _CAUSES.get(exception, "")


def reward_counts(result: Result) -> bool:
    if result.reward_valid is not None:
        return result.reward_valid
    return not cause_of(result.exception)


def is_never_retried(exception: str) -> bool:
    """Whether Harbor's default settings leave it as an ERR rather than run the trial again."""
    return exception in _NEVER_RETRIED.split()
