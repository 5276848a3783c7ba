"""Every pattern that reads prose finds its examples, and none of its counterexamples."""

import gc
from importlib import import_module
from pkgutil import walk_packages

import pytest

import parsers
import review
from parsers.wording import Wording

for package in (parsers, review):
    for module in walk_packages(package.__path__, f"{package.__name__}."):
        import_module(module.name)

WORDINGS = sorted((each for each in gc.get_objects() if type(each) is Wording), key=lambda each: each.pattern)


def test_the_tables_were_found():
    assert len(WORDINGS) > 50


@pytest.mark.parametrize("wording", WORDINGS, ids=lambda wording: wording.pattern[:40])
def test_its_examples(wording):
    assert wording.examples
    assert [text for text in wording.examples if not wording.search(text)] == []
    assert [text for text in wording.counterexamples if wording.search(text)] == []
