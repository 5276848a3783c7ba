"""Every secret here is put together from pieces, so that no scanner takes this file for a leak."""

from pathlib import Path

import pytest

from parsers.trial import load_trial
from review.report.document import Bullets, Code, Columns, Heading, Link, Mono, Para, Strong, Table
from review.report.markdown import markdown
from review.report.masking import safe_to_post
from review.text.paths import for_a_shell, shown, without_home
from tests.build import bash, session_file

RANDOM = "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hf1Jg5Ps0YuAe7Wi2Oo"
PREFIXES = "sk- sk-ant-api03- sk-proj- sk-or-v1- xai- gsk_ hf_ ghp_ github_pat_ AIza xoxb- glpat- nvapi- sk_live_ pplx-"
BEGIN, END = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))
COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"


def masked(text):
    return safe_to_post([Code(text)]).document[0].text


@pytest.mark.parametrize("prefix", PREFIXES.split())
def test_a_providers_key_whole_or_cut_short(prefix):
    assert masked(f"401: key {prefix}{RANDOM} is wrong") == "401: key (masked) is wrong"
    assert masked(f"key {prefix}{RANDOM[:22]}…") == "key (masked)…"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("id {} here", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("Incorrect API key provided: {}. See", "sk-proj-" + "ab****wxyz"),
        ('curl -H "Authorization: Bearer {}" x', "abc.def-ghi"),
        ("{{'Authorization': 'Basic {}'}}", "dXNlcjpwYXNz"),
        ("sent Bearer {}", RANDOM),
        ("got {}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("psql postgres://app:{}@db:5432/x", "hunter"),
        ("redis://:{}@cache", "p@ss:word"),
        ("psql postgres://app:{}…", "hunt"),
        ("git clone https://{}@host/x", RANDOM),
        ("curl -s -u admin:{} host", "letmein"),
        ("export MY_SERVICE_KEY={} && run", "abcdef"),
        ('OPENAI_API_KEY="{}" python x.py', "two words"),
        ("AWS_SECRET_ACCESS_KEY={}", f"/{RANDOM}+"),
        ("PGPASSWORD={} psql", "abc"),
        ("os.environ['HF_TOKEN'] = '{}'", "plain"),
        ('{{"api_key": "{}"}}', "plain-words"),
        ('{{\\"api_key\\": \\"{}\\"}}', "plain-words"),
        ("x-api-key: {}", "abc123"),
        ("https://host/v1?key={}&q=1", RANDOM),
        ("llm --api-key {} ask", "abc123"),
        ("Incorrect API key provided: {}. You can", RANDOM),
        ("Invalid API key '{}'", RANDOM),
        ("Invalid token {}", RANDOM),
        ("The API key is `{}`.", RANDOM),
        ("x-api-key: {}…", RANDOM[:9]),
        ("psql postgres://app:{}…", "7Qm7Xw"),
        ("https://bob@corp.example:{}@host/x", "A/b1"),
        ("git clone https://{}…", COMMIT[:30]),
        ("assert '{}' in out", f"sk-ant-api03...{RANDOM[-13:]}"),
        ("filters on api_key = '{}…; golden doesn't", "plain"),
        ("DB_PASS='{}'", "$ecret"),
        ('SECRET_KEY = b"{}"', "plain"),
        ('api_key: str = "{}"', "plain"),
        ("OPENAI_API_KEY_2={}", "plain"),
        ('os.getenv("X_API_KEY", "{}")', RANDOM),
        ("mysql -u root -p{} db", "hunter"),
        ("CREATE USER a WITH PASSWORD '{}'", "hunter"),
        ("Cookie: session={}", RANDOM),
        ("connect(password='{}')", "open sesame"),
        (BEGIN + "\n{}" + END, f"{RANDOM}\n{RANDOM}\nAb==\n"),
        (BEGIN + " ⏎ {}…", f"{RANDOM} ⏎ {RANDOM[:5]}"),
        ("…\n{}" + END, f"{RANDOM}\n{RANDOM}\nAb==\n"),
    ],
)
def test_a_secret_goes_and_what_is_around_it_stays(text, secret):
    assert masked(text.format(secret)) == text.format("(masked)")


@pytest.mark.parametrize(
    "text",
    [
        f"git checkout {COMMIT}",
        f"call_{RANDOM} toolu_01{RANDOM} 01a2ac66-5352-73bd-9df1-d2bf75fe4fbb",
        "pip install scikit-learn task-runner-with-a-long-name-2 sk-learn",
        "export API_KEY=$OTHER_KEY HF_TOKEN=${HF_TOKEN} SSH_KEY=/etc/ssh/host.pem MAX_TOKEN=4096",
        "api_key = os.environ['API_KEY']; token = next_token(); password=password",
        "sorted(rows, key=lambda row: row[1]); sort_key = 'name'",
        "ON a.part_key = b.part_key2 AND PRIMARY KEY (id) WHERE token = 'the'",
        "http://localhost:8080/a@b and http://localhost:80…",
        "a bearer token is needed; Enter password: again",
        "SSH_KEY=./id_rsa SSL_KEY=certs/server.key PAD_TOKEN='[PAD]' secret = hashlib.sha256",
        'grep "API_KEY=" .env | cut -d"=" -f2; curl host && docker run -u 1000:1000 x; mysql -p db',
        f"the cache key {COMMIT} was used",
        "pypi-mirror__4Fg7hJk and sk-learn-model__Ab3dE9x",
        "model_key = 'acme__base-Model2-7B' and Key: 52_button_START",
        "openssl req -key server.key --token-file t1",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert safe_to_post([Code(text)]) == ([Code(text)], 0)


def test_every_part_of_a_document_is_masked_and_each_secret_counts_once():
    key = f"sk-{RANDOM}"
    document = [
        Heading(key),
        Para([Strong(key), Link(key, key), Mono(f"{key[:20]}…")]),
        Bullets(["DB_PASSWORD=\x1b[1mhunter2222\x1b[0m", ["it printed hunter2222"]]),
        Table([key], [[key]]),
        Columns((key, key), [(("+", key), ("-", key))]),
    ]
    text = markdown(safe_to_post(document).document)
    assert "sk-" not in text.lower() and "hunter" not in text
    assert text.endswith("\n2 secrets masked; --keep-secrets keeps them.\n")
    assert safe_to_post(document, keep_secrets=True) == (document, 0)


def test_a_secret_that_only_the_trial_names_is_masked_whole_and_in_part(tmp_path):
    env = f"SERVICE_KEY={RANDOM}\nDB_PASSWORD=my-database-1\nUNUSED_KEY=other-12345"
    trial = load_trial(session_file(tmp_path / "s.jsonl", bash("cat .env", env)))
    text = "./client {} then {}… then …{} then the database"
    result = safe_to_post([Code(text.format(RANDOM, RANDOM[:10], RANDOM[-9:]))], trials=[trial])
    assert (result.document[0].text, result.secrets) == (text.format(*["(masked)"] * 3), 1)


def test_the_home_folder_is_left_out(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    assert masked('File "/home/ann/runs/a.py" in /home/ann. /home/anna /app/home/ann') == (
        'File "~/runs/a.py" in ~. /home/anna /app/home/ann'
    )
    assert for_a_shell(Path("/home/ann/my runs/t")) == "~/'my runs/t'"
    monkeypatch.chdir("/")
    assert without_home(shown(Path("/home/ann/runs"))) == "~/runs"
    monkeypatch.setenv("HOME", "/root")
    assert masked("cat /root/.bashrc") == "cat /root/.bashrc"
