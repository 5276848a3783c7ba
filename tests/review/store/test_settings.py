import pytest

from parsers.files.text import InputError
from review.store.settings import default_settings_file
from tui.commands.inputs import settings_from


def with_file(text, **options):
    default_settings_file().parent.mkdir(parents=True, exist_ok=True)
    default_settings_file().write_bytes(text if isinstance(text, bytes) else text.encode())
    return settings_from(options)


def test_every_setting_with_a_bom_and_crlf(private_home):
    lines = [
        "\ufefflong = 30",
        'tasks = "."',
        'notes_dir = "~/notes"',
        'reviewer = "Zoë"',
        'tags = ["a"]',
        'theme = "light"',
    ]
    settings = with_file("\r\n".join([*lines, "[keys]", 'note = "ctrl+n,m"']))
    assert (settings.long, settings.tasks, settings.notes_dir) == (
        30,
        default_settings_file().parent,
        private_home / "notes",
    )
    assert (settings.reviewer, settings.tags, settings.theme, settings.keys) == (
        "Zoë",
        ("a",),
        "light",
        {"note": "ctrl+n,m"},
    )


def test_a_flag_outranks_the_file():
    assert with_file("long = 30", long=5.0).long == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lnog = 3", "unknown setting lnog; did you mean long"),
        ('long = "soon"', "long must be a number"),
        ("long = -1", "long must be a number"),
        ('tags = "a"', "tags must be a list"),
        ('tasks = "nowhere"', "not a folder"),
        ("\nlong = ", "not valid TOML"),
        ('[keys]\nnot = "m"', "unknown action not"),
        ('[keys]\nnote = "banana"', "is not a key"),
        ('reviewer = "Zoë"'.encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        with_file(text)
