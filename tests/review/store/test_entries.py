import pytest

from parsers.files.text import InputError
from review.jobs.saved_searches import check_entries, with_saved_search
from review.search import Query
from review.store.settings import KnownIssue, OwnRule, Settings, default_settings_file, load_settings

RULE = "[[rule]]\nid = 'a'\nmatches = 'x'\n"


def settings_of(tmp_path, text):
    path = tmp_path / "config.toml"
    path.write_bytes(text.encode())
    return load_settings(path)


def test_entries_are_read(tmp_path):
    text = f"{RULE}title = 'an x'\nin = 'Output'\ntool = 'sh'\nat-least = 3\nseverity = 'high'\n"
    settings = settings_of(tmp_path, text + "[[known]]\nname = 'n'\nfilter = 'rule:a'\nfixed_in = 'run-7/'")
    assert settings.rules == (OwnRule("a", "an x", "x", "output", "sh", 3, "high"),)
    assert settings.known == (KnownIssue("n", "", "rule:a", "run-7"),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[rule]\nid = 'a'", "entries that each begin with [[rule]]"),
        ("[[rules]]\nid = 'a'", "did you mean rule?"),
        ("[[rule]]\nid = 'a'", "[[rule]] a: matches is missing"),
        ("[[rule]]\nid = 'a'\nmatches = '('", "( is not a regular expression"),
        ("[[rule]]\nid = 'a b'\nmatches = 'x'", "id must be one word"),
        (RULE + "in = 'outputs'", "did you mean output?"),
        (RULE + "at_least = '3'", "a whole number"),
        (RULE + "long = 90", "unknown key long"),
        (RULE + RULE, "two rules have the id a"),
        (RULE.replace("'a'", "'loop'"), "one of trialdesk's own rules"),
        ("[[known]]\nname = 'n'\nfilter = 'rul:a'", "[[known]] n: unknown filter key rul; did you mean rule?"),
        ("[[known]]\nname = 'n'\nfilter = 'x'\nfixed_in = 7", "fixed_in must be text in quotes"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError) as refusal:
        check_entries(settings_of(tmp_path, text))
    assert message in str(refusal.value)


@pytest.mark.parametrize("before", ["", "# mine\nlong = 90  # why", "\ufeff# mine\r\n[keys]\r\nnote = 'm'\r\n", RULE])
@pytest.mark.parametrize("pattern", [r"\bI\.e\b", 'I\'ll "go"\\s\t\x7f😀'])
def test_saving_a_search_keeps_the_file_as_it_was_written(tmp_path, before, pattern):
    settings = with_saved_search(settings_of(tmp_path, before), Query(pattern, "final"), "Broke off")
    after = settings.source.read_bytes().decode()
    assert after.startswith(before) and ("\r\n" not in before or "\n" not in after.replace("\r\n", ""))
    assert load_settings(settings.source) == settings
    assert settings.rules[-1] == OwnRule("broke-off", "Broke off", pattern, "final")


def test_saving_makes_the_default_file():
    assert with_saved_search(Settings(), Query("x"), "a").source == default_settings_file()
    assert load_settings().rules == (OwnRule("a", "a", "x"),)


@pytest.mark.parametrize(("before", "name"), [(RULE, "A"), (RULE, "loop"), (RULE, "a/b"), ("rule = []", "b")])
def test_a_rule_that_would_spoil_the_file_is_not_saved(tmp_path, before, name):
    settings = settings_of(tmp_path, before)
    with pytest.raises(InputError):
        with_saved_search(settings, Query("x"), name)
    assert settings.source.read_text() == before
