import re

import pytest

from review.secrets.looks import _STAND_INS
from review.secrets.names import _SURE_NAMES, PARTS_OF_NAMES, Hint, hint_of, is_secret_under, words_of

NAMES = {
    Hint.SURE: ("DB_PASSWORD", "x-apiKey", "refreshToken", "requirepass", "wifi_psk"),
    Hint.LIKELY: ("password_prod", "HF_TOKEN", "GITHUB_PAT"),
    Hint.VAGUE: ("key", "creds", "auth", "login"),
    Hint.NONE: ("public_key", "next_page_token", "path"),
}
STAND_INS = {
    "a placeholder": "${TOKEN}",
    "a word": "your-key",
    "a small number or a version": "^9.0.2",
    "a path": "certs/server.key",
    "a pattern or a template": "8X[A-Z0-9]{17}",
    "the code after a string": ") or fail",
    "a reference": "id=npmrc",
    "a message": "Password must be longer",
}


@pytest.mark.parametrize(("name", "hint"), [(name, hint) for hint, names in NAMES.items() for name in names])
def test_what_a_name_hints_at(name, hint):
    assert hint_of(name) == hint
    assert not hint or any(part in name.lower() for part in PARTS_OF_NAMES)


@pytest.mark.parametrize("pattern", _SURE_NAMES)
def test_each_sure_name_has_an_example(pattern):
    assert any(re.search(pattern, words_of(name)) for name in NAMES[Hint.SURE])


@pytest.mark.parametrize("kind", _STAND_INS)
def test_a_stand_in_is_no_secret_under_any_name(kind):
    assert re.fullmatch(_STAND_INS[kind], STAND_INS[kind]) and not is_secret_under(Hint.SURE, STAND_INS[kind])
