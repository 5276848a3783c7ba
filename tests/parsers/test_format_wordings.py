import re

import pytest

from parsers.formats import failures, outputs, polls, wordings
from parsers.formats.wordings import Openings
from parsers.shell import changes
from parsers.timing import reported
from parsers.wording import Wording


def each(kind):
    modules = failures, outputs, polls, wordings, changes, reported
    named = {name: value for module in modules for name, value in vars(module).items() if isinstance(value, kind)}
    return [pytest.param(value, id=name) for name, value in named.items()]


@pytest.mark.parametrize("table", each(Openings))
def test_each_opening_reads_its_example(table):
    for start, rest, example in table.rows:
        assert len(start) >= 2
        assert re.compile(rest).match(start + example, len(start)), start + example
        assert table.match(start + example)
        assert not table.match(f"x{start}{example}")


@pytest.mark.parametrize("wording", each(Wording))
def test_each_wording_finds_its_examples_and_no_others(wording):
    assert wording.examples
    assert [text for text in wording.examples if not wording.search(text)] == []
    assert [text for text in wording.counterexamples if wording.search(text)] == []
