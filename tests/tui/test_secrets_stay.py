"""No secret of a trial or its config is in anything that is printed, exported or stored."""

import json
import random
import stat
import string
from pathlib import Path

import pytest

from review.secrets.configs import is_harmless
from review.store.crashes import report_crash
from tests.build import answer, bash, first_is_quick, tool, trialdesk, write
from tests.jobs import json_lines, run
from tests.losses import failure, pytest_output
from tests.tui.driving import opened

pytestmark = pytest.mark.slow

KEY = "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hf1Jg5Ps0Yu"
NAMINGS = (
    "OPENAI_API_KEY_PROD={}",
    "export HF_TOKEN_WRITE='{}'",
    "wandb login {}",
    "https://store.example/blob?sv=1&sig={}&se=2",
    "<password>{}</password>",
    'passphrase = "{}"',
    "- name: SERVICE_TOKEN\n  value: {}",
    'curl -H "Authorization: Bearer {}" host',
    "postgres://app:{}@db/main",
    '{{"apiKey": "{}"}}',
)
VARIABLES = ("OPENAI_API_KEY_2", "DB_PASS", "MYSQL_PWD", "GITHUB_PAT", "AWS_BEARER_TOKEN_BEDROCK", "UPSTREAM")
ALPHABETS = (string.ascii_letters + string.digits, string.hexdigits[:16], string.ascii_letters + string.digits + "_-")


class Planter:
    def __init__(self, seed):
        self.random, self.secrets, self.own = random.Random(seed), [], []

    def new(self):
        alphabet = self.random.choice(ALPHABETS)
        secret = "a1" + "".join(self.random.choices(alphabet, k=self.random.randint(22, 70))) + "9z"
        self.secrets.append(secret)
        self.own.append(secret)
        return secret

    def text(self):
        """A new secret under a name, and another of the trial's bare, each wherever a report may cut the text."""
        parts = [self.random.choice(self.own), self.random.choice(NAMINGS).format(self.new())]
        self.random.shuffle(parts)
        return " ".join(f"{'word ' * self.random.randint(0, 30)}{part}" for part in parts)

    def job(self, folder):
        self.own, text = [], self.text
        kwargs = {"api_keys": [self.new(), self.new()], "extra_headers": {"Cookie": f"id={self.new()}"}}
        config = {"agent": {"env": {name: self.new() for name in VARIABLES}, "kwargs": kwargs}}
        configured = list(self.own)
        for n in (1, 2):
            self.own = list(configured)
            steps = [bash(text(), text(), say=text(), secs=300), tool("fetch", text(), error=True, url=text())]
            steps += [bash(f"deploy {self.own[-1]}", f"Error: {self.own[-1]} is wrong", code=1)] * 4
            steps += [write("/app/.env", text()), write("/app/sol.sql", f"SELECT 1 WHERE a = '{self.own[0]}';")]
            log, artifact = text(), text()
            failed = pytest_output(failure("test_it", "check()", f"AssertionError: {text()}"))
            trial = run(folder, "a", 0, *steps, answer(text()), n=n, config=config, stdout=failed, prompt=text())
            (trial / "trial.log").write_text(log)
            (trial / "artifacts").mkdir()
            (trial / "artifacts/notes.txt").write_text(artifact)
            self.own = list(configured)
            run(folder, "b", 0, bash("ls", text()), answer("", "error", f"401 refused {text()}"), n=n, config=config)
        self.own = list(configured)
        raised = {"exception_type": "RuntimeError", "exception_message": text()}
        run(folder, "c", None, bash(text(), None), config=config, exception_info=raised)
        return folder


def leaks(secrets, text):
    pieces = {secret[start : start + 8] for secret in secrets for start in range(len(secret) - 7)}
    return [text[max(at - 40, 0) : at + 40] for at in range(len(text)) if text[at : at + 8] in pieces][:3]


def stored_in(home):
    return "".join(path.read_text() for path in home.rglob("*") if path.is_file())


@pytest.mark.parametrize("seed", first_is_quick(range(4)))
def test_no_planted_secret_is_in_any_output_or_stored_file(tmp_path, private_home, seed):
    planter = Planter(seed)
    first, second = planter.job(tmp_path / "one"), planter.job(tmp_path / "two")
    trials = sorted(first.iterdir())
    commands = [["export", tmp_path], ["compare", trials[0], trials[1]], *(["export", trial] for trial in trials)]
    either_way = [["scan", tmp_path], ["score", tmp_path], ["score", tmp_path, "--by", "agent.env.UPSTREAM"]]
    either_way += [["compare", first, second], ["sql", trials[0]], *(["show", trial] for trial in trials)]
    either_way += [["grep", pattern, tmp_path, "--tag", f"t{n}"] for n, pattern in enumerate(("a1", "9z", "refused"))]
    commands += either_way + [[*command, "--json"] for command in either_way] + [["export", tmp_path]]
    for command in commands:
        result = trialdesk(*command)
        assert result.returncode == 0, result.stderr
        assert not leaks(planter.secrets, result.stdout + result.stderr), command
    assert "Matches" in stored_in(private_home) and not leaks(planter.secrets, stored_in(private_home))
    assert leaks(planter.secrets, trialdesk("export", tmp_path, "--keep-secrets").stdout)


def refused(job, task="a", *steps, **more):
    return run(job, task, 0, *steps, answer("", "error", f"401 {KEY} was refused"), **more)


@pytest.mark.parametrize("where", ["call", "config", "the job's config", "another trial"])
def test_a_key_that_an_error_echoes_is_masked_wherever_it_was_named(tmp_path, where):
    job, printing = tmp_path / "job", bash("env", f"LLM_KEY={KEY}")
    config = {"agent": {"env": {"LLM_KEY": KEY}}} if where == "config" else {}
    trial = refused(job, "a", printing if where == "call" else bash("ls"), config=config)
    run(job, "b", 1, printing if where == "another trial" else bash("ls"), answer())
    if where == "the job's config":
        (job / "config.json").write_text(json.dumps({"agents": [{"env": {"LLM_KEY": KEY}}]}))
    for _ in ("cold", "cached"):
        for command in (["export", job], ["export", trial], ["scan", job, "--json"], ["grep", "401", job]):
            printed = trialdesk(*command).stdout
            assert "401 (masked) was refused" in printed and KEY[:8] not in printed
            assert KEY in trialdesk(*command, "--keep-secrets").stdout


def test_grep_finds_a_key_by_its_value_and_keeps_it_out_of_the_note(tmp_path, private_home):
    refused(tmp_path / "job", "a", bash("env", f"LLM_KEY={KEY}"))
    assert "1 of 1 loss" in trialdesk("grep", KEY, tmp_path, "--tag", "leak", "--keep-secrets").stdout
    assert trialdesk("grep", KEY, tmp_path).stdout.endswith("keeps them.\n\nMatches in 1 of 1 loss (100%).\n")
    assert "LLM_KEY=(masked)" in stored_in(private_home) and KEY[:8] not in stored_in(private_home)


def test_masking_changes_no_finding(tmp_path):
    guesses = [bash(f"mysql -phunter{n}{n} db", "denied", code=1) for n in range(5)]
    trial = run(tmp_path / "job", "a", 0, *guesses, answer())
    masked, exact = (json_lines(trialdesk("show", trial, "--json", *more))[0] for more in ([], ["--keep-secrets"]))
    assert masked["calls"][0]["what"] == "mysql -p(masked) db" and masked["rules"] == exact["rules"]


def test_raw_sql_stays_exact(tmp_path):
    query = f"SELECT 1 WHERE api_key = '{KEY}';"
    trial = run(tmp_path / "job", "a", 0, write("/app/sol.sql", query), answer())
    assert trialdesk("sql", trial, "--raw").stdout == query


@pytest.mark.parametrize(
    ("key", "value", "is_shown"),
    [
        ("agent.kwargs.max_tokens", "200000", True),
        ("agent.kwargs.thinking", "high", True),
        ("agent.kwargs.model_api", "openai-completions", True),
        ("agent.env.JUDGE_MODEL", "Qwen3-Coder-480B-A35B-Instruct", True),
        ("agent.env.FALLBACK", "anthropic/claude-sonnet-4-5-20250929", True),
        ("agent.env.OPENAI_BASE_URL", "http://localhost:8000/v1", True),
        ("agent.kwargs.commit", "9fceb02d0ae598e95dc970b74767f19372d61af8", True),
        ("agent.api_key_name", "OPENROUTER_API_KEY", True),
        ("agent.env.DB_PASS", "1234", False),
        ("agent.env.UNLOCK_PIN", "8392", False),
        ("agent.env.MYSQL_PWD", "letmein", False),
        ("agent.env.OTHER", "hunter2", False),
        ("agent.env.WALLET", "correct horse battery staple", False),
        ("agent.env.MODEL", KEY, False),
        ("agent.env.BASE_URL", "https://host/v1?code=abc", False),
        ("agent.kwargs.credentials.user", "letmein", False),
    ],
)
def test_only_a_plainly_harmless_config_value_is_shown(key, value, is_shown):
    assert is_harmless(key, value) == is_shown


def two_arms(folder):
    for job, value in (("one", "red fox jumps"), ("two", "grey owl sleeps")):
        run(folder / job, "a", 0, config={"agent": {"env": {"PHRASE": value}}})
        run(folder / job, "b", 1, config={"agent": {"env": {"PHRASE": value}}})


def test_a_hidden_config_value_is_still_told_apart_and_filtered_by(tmp_path):
    two_arms(tmp_path)
    compared = ("compare", tmp_path / "one", tmp_path / "two", "--json")
    (change,) = json_lines(trialdesk(*compared))[0]["config"]
    assert change["a"] != change["b"] and change["a"][0].startswith("(hidden ")
    assert json_lines(trialdesk(*compared, "--keep-secrets"))[0]["config"][0]["a"] == ["red fox jumps"]
    rows = json_lines(trialdesk("scan", tmp_path, "--json", "--filter", "config:agent.env.PHRASE:owl"))
    assert {row["job"] for row in rows} == {"two"}


async def test_the_screen_is_exact_and_what_leaves_it_is_not(tmp_path, private_home):
    two_arms(tmp_path)
    refused(tmp_path / "one", "c", bash("env", f"LLM_KEY={KEY}"))
    async with opened(tmp_path, (200, 48)) as user:
        await user.press("e", "enter", "c", "2")
        assert "grey owl sleeps" in user.screen
        await user.press("e", "enter", "escape", "f", *"task=c", "enter", "1")
        assert KEY in user.screen
        await user.press("/", *"401", "enter", "t", *"key", "enter", "1", "enter", "T", "enter", "e", "enter")
    exports = [path.read_text() for path in Path().glob("*.md")]
    assert len(exports) == 3 and "Matches" in stored_in(private_home) and '"title"' in stored_in(private_home)
    assert not any(word in text for word in (KEY[:8], "owl") for text in (*exports, stored_in(private_home)))


def test_the_cache_and_a_crash_report_are_the_users_own(tmp_path, private_home):
    run(tmp_path / "job", "a", 1)
    trialdesk("scan", tmp_path)
    assert KEY not in report_crash(ValueError(json.dumps({"api_key": KEY}))) + stored_in(private_home)
    kept = [*private_home.rglob("rows"), *private_home.rglob("rows/*"), *private_home.rglob("crash-*")]
    assert [stat.S_IMODE(path.stat().st_mode) for path in kept] == [0o700, 0o600, 0o600]
