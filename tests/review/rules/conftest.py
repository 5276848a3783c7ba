import itertools

import pytest

from tests.build import found, review_of, trial_folder


@pytest.fixture
def review(tmp_path):
    """Review a trial made of the given steps. It has no verdict unless a reward is given."""
    numbers = itertools.count()
    return lambda *steps, **fields: review_of(trial_folder(tmp_path / f"t__{next(numbers)}", *steps, **fields))


@pytest.fixture
def fires(review, request):
    """The findings of the test module's RULE on such a trial."""
    return lambda *steps, **fields: found(review(*steps, **fields), request.module.RULE)
