"""Every secret here is put together from pieces, so that no scanner takes this file for a leak."""

from pathlib import Path

import pytest

from parsers.trial import load_trial
from review.report.document import Bullets, Code, Columns, Heading, Link, Mono, Para, Strong, Table
from review.report.markdown import markdown
from review.report.masking import Mask
from review.store.settings import Settings
from review.text.files import shown, without_home
from tests.build import bash, session_file

RANDOM = "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hf1Jg5Ps0YuAe7Wi2Oo"
PREFIXES = "sk- sk-ant-api03- sk-proj- sk-or-v1- xai- gsk_ hf_ ghp_ github_pat_ AIza xoxb- glpat- nvapi- sk_live_ pplx-"
BEGIN, END = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))
COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"


def masked(text, trial=None):
    mask = Mask(Settings())
    mask.learn(trial)
    return mask.document([Code(text)])[0].text


def printed(tmp_path, text):
    return load_trial(session_file(tmp_path / "s.jsonl", bash("cat notes", text)))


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
        ("git clone https://{}@host/x", RANDOM),
        ("curl -s -u admin:{} host", "letmein"),
        ("export MY_SERVICE_KEY={} && run", "abcdef"),
        ('OPENAI_API_KEY="{}" python x.py', "two words"),
        ("AWS_SECRET_ACCESS_KEY={}", f"/{RANDOM}+"),
        ("PGPASSWORD={} psql", "abc"),
        ("os.environ['HF_TOKEN'] = '{}'", "s3cr3t-t0ken"),
        ('{{"api_key": "{}"}}', "plain-words"),
        ('{{\\"api_key\\": \\"{}\\"}}', "plain-words"),
        ("x-api-key: {}", "abc123"),
        ("https://host/v1?key={}&q=1", RANDOM),
        ("llm --api-key {} ask", "abc123"),
        ("Incorrect API key provided: {}. You can", RANDOM),
        ("Invalid API key '{}'", RANDOM),
        ("Invalid token {}", RANDOM),
        ("The API key is `{}`.", RANDOM),
        ("https://bob@corp.example:{}@host/x", "A/b1"),
        ("assert '{}' in out", f"sk-ant-api03...{RANDOM[-13:]}"),
        ("DB_PASS='{}'", "$ecret"),
        ('SECRET_KEY = b"{}"', "plain"),
        ('api_key: str = "{}"', "plain"),
        ("OPENAI_API_KEY_2={}", "plain"),
        ("OPENAI_API_KEY_PROD={}", RANDOM),
        ("export HF_TOKEN_WRITE={}", COMMIT),
        ("DB_PASSWORD_PROD={}", "hunter2222"),
        ("DB_PASSWORD={}\nHOME=/root", "a1(b&c;d9"),
        ("wandb login {}", COMMIT),
        ("gh secret set DEPLOY_TOKEN --body {}", RANDOM),
        ("curl -u {}: host", RANDOM),
        ("ENV MYSQL_ROOT_PASSWORD {}", "rootbeer55"),
        ("PRAGMA key = '{}';", "hunter"),
        ('const apiKey = process.env.MAPS_API_KEY || "{}";', RANDOM),
        ("Your new API key is:\n\n    {}\n\nKeep it.", RANDOM),
        ("Unseal Key 1: {}", RANDOM),
        ("id,user,password\n1,dave,{}", "Chinchilla5"),
        ('expect "Password:"\nsend "{}\\r"', "Obsidian_31"),
        ('smtp.login("ops", "{}")', "Falcon#4x"),
        ("  MYSQL_ROOT_PASSWORD: {}", "red-fox-jumps"),
        ("db.password={}", "Falcon;Shot9"),
        ("Log in with password `{}`.", "purplewalrus"),
        (" id | password\n----+---------\n  1 | {}", "Falcon2031"),
        ("ATTACH 'v.db' AS v KEY '{}';", "hunter"),
        ("echo {} | sudo -S make install", "hunter"),
        ('ssh-keygen -t ed25519 -N "{}" -f id', "red fox jumps"),
        ("keytool -list -storepass {}", "hunter22"),
        ("7z x a.7z -p{} && ls", "hunter"),
        ("unzip -P {} a.zip", "hunter"),
        ("smbclient //nas/a -U bob%{}", "hunter"),
        ("htpasswd -bc .htpasswd admin {}", "Falcon!2031"),
        ('curl -b "sid={}" host', COMMIT),
        ("get(url, auth=('bob', '{}'))", "Falcon!2031"),
        ("db:5432:app:app:{}", "hunter"),
        ("define( 'DB_PASSWORD', '{}' );", "p1ne)Marten"),
        ("requirepass {}", "purplewalrus"),
        ("spring.datasource.password={}", "purplewalrus"),
        ("password: {}\nport: 1", "purplewalrus"),
        ("password = {}", "red fox jumps high"),
        ("password: >-\n    {}", "Red-Fox-38"),
        ('variable "db_password" {{\n  default = "{}"', "Falcon2031"),
        ('const apiKey: string = "{}";', RANDOM),
        ("Server=db;Pwd={};", "hunter22"),
        ("- **Password:** `{}`", "hunter"),
        ("Log in with the credentials admin / {} to check.", "Falcon#815"),
        ("401: invalid key {}", COMMIT),
        ('password = "{}"', f"[{RANDOM[:9]}.*!"),
        ("https://host/blob?sv=2024&sig={}&se=1", f"{RANDOM}%3D"),
        ("<server><password>{}</password></server>", "letmein"),
        ('passphrase = "{}"', "correct horse battery"),
        ("- name: DB_PASSWORD\n  value: {}\n- name: PORT", "letmein"),
        ('{{"name": "GITHUB_PAT", "value": "{}"}}', RANDOM),
        ('<add key="ApiKey" value="{}"/>', RANDOM),
        ('"api_keys": ["{}"]', RANDOM),
        ("echo {} | docker login -u a --password-stdin", "hunter"),
        ("machine host login me password {}", "hunter"),
        ("https://hooks.slack.com/services/T0/B0/{}", RANDOM),
        ('os.getenv("X_API_KEY", "{}")', RANDOM),
        ("mysql -u root -p{} db", "hunter"),
        ("CREATE USER a WITH PASSWORD '{}'", "hunter"),
        ("Cookie: session={}", RANDOM),
        ("connect(password='{}')", "open sesame"),
        (BEGIN + "\n{}\n" + END, f"{RANDOM}\n{RANDOM}\nAb=="),
        ("…\n{}\n" + END, f"{RANDOM}\n{RANDOM}\nAb=="),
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
        "JOIN_KEY = \"customer_id\"\nKeyError: 'customer_id'",
        "PRIMARY_KEY=id SORT_KEY=address_line1 EOS_TOKEN=endoftext",
        "First pass: reading 12 files. Second pass: results_2024_v2.csv",
        "PASS: 11_no_files_in_root and KEY=/app/Stolen_A1.npy",
        "if b'PASSWORD=' in data: print(f'found')",
        "grep -E 'PASSWORD=8X[A-Z0-9]{17}' disk; sed 's/DB_PASSWORD=.*/x/'",
        '"jsonwebtoken": "^9.0.2", "client-secret": "^1.2.2"',
        f"gpg --edit-key {COMMIT.upper()}",
        "079_lab__tool__step67__login_msg 089_centerforopenscience__tool__step5__detect_items",
        f'docker build --secret id=npmrc,src=.npmrc . # {{"next_page_token": "{RANDOM}"}} GPG_KEY={COMMIT.upper()}',
        'connect(password=db_password2); {"password": "Password must be 8 characters"}',
        "The password is bcrypt-hashed with SHA256 in test_password_v2.py, by admin@host1.example",
        "password = credentials\nsecret = base if fresh else other\nmysql -u root -p shop",
        f"The secret was in commit `{COMMIT}`.",
        f"Recovered the secret from blob '{COMMIT}'",
        "password_encryption = scram-sha-256",
        "SyntaxError: Unexpected token: 'else'",
        f"public_key = '{RANDOM}'",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert Mask(Settings()).document([Code(text)]) == [Code(text)]


def test_every_part_of_a_document_is_masked_and_each_secret_counts_once():
    key = f"sk-{RANDOM}"
    document = [
        Heading(key),
        Para([Strong(key), Link(key, key), Mono(f"{key[:20]}…")]),
        Bullets(["DB_PASSWORD=\x1b[1mhunter2222\x1b[0m", ["it printed hunter2222"]]),
        Table([key], [[key]]),
        Columns((key, key), [(("+", key), ("-", key))]),
    ]
    text = markdown(Mask(Settings()).document(document))
    assert "sk-" not in text.lower() and "hunter" not in text
    assert text.endswith("\n2 secrets masked; --keep-secrets keeps them.\n")
    assert markdown(Mask(Settings(keep_secrets=True)).document(document)) == markdown(document)


def test_a_secret_that_only_the_trial_names_is_masked_whole_and_in_part(tmp_path):
    env = f"SERVICE_KEY={RANDOM}\nDB_PASSWORD=my-database-1\nUNUSED_KEY=other-12345"
    text = "./client {} then {}… then …{} then the database"
    parts = (RANDOM, RANDOM[:4], RANDOM[-5:])
    assert masked(text.format(*parts), printed(tmp_path, env)) == text.format(*["(masked)"] * 3)


@pytest.mark.parametrize(
    ("whole", "cut", "left"),
    [
        ("psql postgres://app:hunter@db", "psql postgres://app:hunt…", "psql postgres://app:(masked)…"),
        ("psql postgres://app:hunter@db", "psql postgres://app:hunter…", "psql postgres://app:(masked)…"),
        ("echo 'root:password123' | chpasswd", "| chpassw…", "| chpassw…"),
        ("password: opensesame\nport: 1", "password: opensesame port: 1", "password: (masked) port: 1"),
        ("DB_PASSWORD=hunter", "…ORD=hunter", "…ORD=(masked)"),
        (f"git clone https://{COMMIT}@host", f"git clone https://{COMMIT[:30]}…", "git clone https://(masked)…"),
        (f"{BEGIN}\n{RANDOM}\n{COMMIT}\n{END}", f"{RANDOM} ⏎ {COMMIT[:15]}…", "(masked) ⏎ (masked)…"),
        (f"TOKEN={RANDOM}", f"wrapped: {RANDOM[:21]}\n{RANDOM[21:]}", "wrapped: (masked)\n(masked)"),
    ],
)
def test_a_secret_that_was_found_whole_is_masked_wherever_it_was_cut(tmp_path, whole, cut, left):
    assert masked(cut, printed(tmp_path, whole)) == left


def test_each_of_many_passwords_that_begin_alike(tmp_path):
    trial = printed(tmp_path, "\n".join(f"DB_PASSWORD=hunter{n}" for n in range(10, 40)))
    assert masked("tried hunter39", trial) == "tried (masked)"


def test_a_password_that_is_a_word_stays_where_it_is_only_that_word(tmp_path):
    text = "postgres refused user postgres"
    assert masked(text, printed(tmp_path, "POSTGRES_PASSWORD=postgres")) == text


def test_the_home_folder_is_left_out(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    assert masked('File "/home/ann/runs/a.py" in /home/ann. /home/anna /app/home/ann') == (
        'File "~/runs/a.py" in ~. /home/anna /app/home/ann'
    )
    monkeypatch.chdir("/")
    assert without_home(shown(Path("/home/ann/runs"))) == "~/runs"
    monkeypatch.setenv("HOME", "/root")
    assert masked("cat /root/.bashrc") == "cat /root/.bashrc"
