"""A pattern is tried only where one of its signs is, so each has an example that would be missed with a wrong sign."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review.secrets.patterns import _ELSEWHERE, _IN_COMMANDS, _PROVIDERS, _SignFinder, secrets_in

RANDOM = "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hf1Jg5Ps0YuAe7Wi2Oo"
ENDS_OF_KEYS = (RANDOM, RANDOM[:22], RANDOM[:16].upper(), f"{RANDOM}.{RANDOM}")
PLACES = (
    ("mysql -u root -p{} db", "hunter"),
    ("mariadb -p{}", "hunter"),
    ("mongosh -u me -p {}", "hunter"),
    ("sqlcmd -U sa -P {}", "hunter"),
    ("redis-cli -a {} ping", "hunter"),
    ("ldapsearch -x -w {}", "hunter"),
    ("sshpass -p {} ssh host", "hunter"),
    ("ssh-keygen -N {}", "hunter"),
    ("7z x a.7z -p{}", "hunter"),
    ("zip -P {} a.zip a", "hunter"),
    ("unzip -P {} a.zip", "hunter"),
    ("openssl enc -k {}", "hunter"),
    ("docker login -p {}", "hunter"),
    ("curl -u admin:{} host", "hunter"),
    ("smbclient //nas/a -U bob%{}", "hunter"),
    ("echo {} | helm --password-stdin", "hunter"),
    ("curl -u {}: host", RANDOM),
    ("echo {} | sudo -S ls", "hunter"),
    ("postgres://app:{}@db", "hunter"),
    ("got ABSK{}", RANDOM * 3),
    ("hooks.slack.com/services/T0/B0/{}", RANDOM),
    ("api.telegram.org/bot1234567:{}", RANDOM),
    ("host/blob?sig={}", RANDOM),
    ("host/blob?X-Amz-Signature={}", RANDOM),
    ("Authorization: Basic {}", "dXNlcjpw"),
    ("sent Bearer {}", RANDOM),
    ("echo root:{} | chpasswd", "hunter"),
    ("CREATE USER a IDENTIFIED BY '{}'", "hunter"),
    ("CREATE USER a WITH PASSWORD '{}'", "hunter"),
    ("sqlplus scott/{}@db", "hunter"),
    ("ATTACH 'v.db' AS v KEY '{}'", "hunter"),
    ("PRAGMA key='{}'", "hunter"),
    ("db:5432:app:app:{}", "hunter"),
    ("root:$6${}:19000", RANDOM),
)


def found_in(text):
    return [text[start:end] for start, end in secrets_in(text)]


@pytest.mark.parametrize(("prefix", "rest"), [(each, rest) for row, rest in _PROVIDERS.items() for each in row.split()])
def test_each_prefix_of_a_key(prefix, rest):
    key = prefix + next(end for end in ENDS_OF_KEYS if re.fullmatch(rest, end))
    assert found_in(f"task-list got {key}, and\\n{key}") == [key, key]


def test_a_key_with_no_prefix():
    key = f"{'9fceb02d' * 4}.{RANDOM[:16]}"
    assert found_in(f"it is {key}") == [key]


@pytest.mark.parametrize(("text", "secret"), PLACES)
def test_each_place(text, secret):
    assert any(found.endswith(secret) for found in found_in(text.format(secret)))


@pytest.mark.parametrize(("signs", "pattern"), [*_IN_COMMANDS, *_ELSEWHERE])
def test_each_sign_of_a_place_has_an_example(signs, pattern):
    examples = [text.format(secret) for text, secret in PLACES]
    matching = [each for each in [*examples, *map(str.lower, examples)] if re.search(pattern, each)]
    assert all(any(sign in each for each in matching) for sign in signs.split("|"))


@given(st.sets(st.text("kpa.-", min_size=1, max_size=4)), st.text("kpa.-"))
def test_signs_are_found_wherever_they_begin_though_they_overlap(signs, text):
    starts = {sign: [at for at in range(len(text)) if text.startswith(sign, at)] for sign in signs if sign in text}
    assert _SignFinder(signs).starts_in(text) == starts
