"""What Harbor's exception names mean: whose failure each is, and whether a reward after it counts."""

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
_SANDBOX_GONE = (
    "SandboxLikelyOutOfMemoryError",
    "MemoryLimitExceededError",
    "GKEExecStreamClosedError",
    "GKEPodNotFoundError",
    "SSHAccessError",
    "RuntimeRequestError",
)
_CONTAINER_GONE = (
    r"(?i)\b(?:container|sandbox|pod)\b.{0,100}\b(?:not running|not found|is dead|killed|shut down|terminated|stopped)"
    r"|no such container|service \"\w+\" is not running|connect to the docker daemon"
)
_OF_A_SANDBOX = r"(?i)daytona|\bmodal\b|\be2b|runloop|sandbox"


def cause_of(exception: str) -> ExceptionCause:
    """Whose failure it is. Empty for the agent's own, and for unknown names."""
    if re.fullmatch(r"Api\w*Error|API\w*Error", exception):
        return "provider"
    return _CAUSES.get(exception, "")


def reward_counts(result: Result) -> bool:
    if result.reward_valid is not None:
        return result.reward_valid
    return not cause_of(result.exception)


def says_the_sandbox_is_gone(message: str) -> bool:
    return bool(re.search(_CONTAINER_GONE, message[-500:]))


def lost_its_sandbox(result: Result) -> bool:
    """The exception is a sandbox provider's own, or says that the container is gone."""
    if result.exception in _SANDBOX_GONE or re.search(_OF_A_SANDBOX, f"{result.exception} {result.exception_module}"):
        return True
    return says_the_sandbox_is_gone(result.exception_message)
