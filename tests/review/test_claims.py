"""Only an outright claim is quoted as one."""

import pytest

from review.prose.claims import claim_of_success


@pytest.mark.parametrize(
    "claim",
    [
        "Analysis: The task has been completed successfully.",
        "All 3 sample test cases pass!",
        "The implementation is complete and ready for review.",
        "All requirements have been met:",
        "Done.",
    ],
)
def test_an_outright_claim(claim):
    assert claim_of_success(f"I wrote the file.\n{claim}") == claim


@pytest.mark.parametrize(
    "words",
    [
        "I'm here and ready to help!",
        "The solution passes 2 out of 3 sample tests.",
        "Correct the parsing of the speed.",
        "The task must be marked as complete due to the constraints.",
        "The task is complete if the file exists.",
        "All tests pass except test_empty.",
        "The script has completed execution.",
        "The task requires complete coverage.",
        "All tests pass. The task remains incomplete.",
        "Once all tests pass I will stop.",
    ],
)
def test_no_claim(words):
    assert claim_of_success(words) == ""
