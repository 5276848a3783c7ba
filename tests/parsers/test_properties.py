import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers.files.text import InputError, printable
from parsers.trial import load_trial
from review.jobs.neighbours import Neighbours
from review.report.as_json import review_json
from review.report.markdown import markdown
from review.report.postmortem import post_mortem
from tests.build import review_of
from tests.samples import copy_of, sample

STREAM = (sample("caPz7MV") / "agent/pi.txt").read_bytes()
WRONG = st.sampled_from([..., None, True, -1, 1e300, 2**70, "", "x\0", [], [None], [[{}]], {}, {"type": []}])


@given(cut=st.integers(STREAM.index(b"\n"), len(STREAM)))
def test_a_stream_cut_at_any_byte_keeps_the_calls_before_the_cut(tmp_path, cut):
    (path := tmp_path / "pi.txt").write_bytes(STREAM[:cut])
    whole_lines = [line for line in STREAM[:cut].split(b"\n")[:-1] if line.startswith(b'{"type":"message_end"')]
    issued = [
        b["id"] for line in whole_lines for b in json.loads(line)["message"]["content"] if b["type"] == "toolCall"
    ]
    assert [call.id for call in load_trial(path).calls][: len(issued)] == issued


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(inner)


@settings(max_examples=120)
@given(data=st.data())
@pytest.mark.slow
def test_a_dropped_or_mistyped_field_gives_no_traceback(tmp_path_factory, data):
    folder = copy_of("g36F5TQ", tmp_path_factory.mktemp("damaged"))
    path = data.draw(st.sampled_from(sorted([*folder.rglob("*.json*"), folder / "agent/pi.txt"])))
    lines = [path.read_bytes()] if path.suffix == ".json" else path.read_bytes().splitlines()
    values = [json.loads(line) for line in lines]
    fields = [place for value in values for place in places(value)]
    for holder, key in data.draw(st.randoms()).sample(
        fields, min(len(fields), data.draw(st.sampled_from([1, 10, 200])))
    ):
        if (wrong := data.draw(WRONG)) is not ...:
            holder[key] = wrong
        elif isinstance(holder, dict):
            del holder[key]
    path.write_text("\n".join(map(json.dumps, values)))
    try:
        review = review_of(path if "agent" in path.parts[-4:] else folder)
    except InputError as error:
        assert path.name in str(error)
    else:
        assert json.loads(json.dumps(review_json(review, Neighbours()), allow_nan=False))["format"] == 1
        assert markdown(post_mortem(review, Neighbours())).startswith("# ")


@given(st.text(st.sampled_from("a\n\r\t\x00\x07\x1b\x9b[]0;m\\\u202e\u2066\u2028\ud800日")))
def test_printable_text_has_no_control_characters(text):
    assert all(character.isprintable() or character in "\n\t" for character in printable(text))
