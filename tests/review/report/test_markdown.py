from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from review.report.document import Bullets, Code, Heading, Mono, Para, Strong, Table, fold
from review.report.markdown import markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    "|",
    "`",
    "```",
    "<b>",
    "<script>",
    "</details>",
    "&amp;",
    "*",
    "_",
    "a_b",
    "[x](y)",
    "![",
    "\\",
    "#",
    "#12",
    "@a",
    "-",
    "1.",
    "~~",
    ">",
    "=",
    " ",
    "a",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).map(str.strip).filter(bool)


def single_spaced(text):
    return " ".join(text.split())


def inline_texts(document):
    tokens = PARSER.parse(markdown(document))
    assert not [token for token in tokens if token.type in ("html_block", "hr", "blockquote_open", "ordered_list_open")]
    texts = []
    for token in tokens:
        if token.type == "inline":
            assert {child.type for child in token.children} <= {"text", "code_inline", "hardbreak"}
            texts.append(single_spaced("".join(child.content or " " for child in token.children)))
    return texts


@settings(max_examples=400)
@given(TEXTS)
def test_text_stays_text_everywhere(text):
    document = [Heading(text), Para(text), Bullets([text, Mono(text)]), Table(("h",), [[text], [Mono(text)]])]
    assert inline_texts(document) == [single_spaced(each) for each in (text, text, text, text, "h", text, text)]


@given(TEXTS, TEXTS)
def test_a_second_line_starts_nothing(first, second):
    assert inline_texts([Para(f"{first}\n\n    {second}")]) == [single_spaced(f"{first} {second}")]


@given(TEXTS)
def test_code_cannot_close_its_fence(text):
    (fence,) = PARSER.parse(markdown([Code(f"{text}\n```\n{text}")]))
    assert fence.content == f"{text}\n```\n{text}\n"


@given(TEXTS)
def test_text_cannot_close_its_fold(text):
    document = [*fold(text, Para(text), Code(f"{text}\n\n</details>"), Bullets([Mono(text)])), Para("after")]
    page = PARSER.render(markdown(document))
    assert page.startswith("<details><summary>") and page.endswith("</details>\n<p>after</p>\n")
    assert (page.count("</details>"), page.count("</summary>"), page.count("<pre>")) == (1, 1, 1)


def test_names_stay_readable_and_controls_go():
    assert markdown([Para([Strong("a__b"), " x_y \x1b[31mred\u202e"])]) == "**a__b** x_y red\ufffd\n"


def test_nothing_becomes_a_mention_or_a_link_to_an_issue():
    text = "@octo/team fixed a/b#12, GH-3 and #4#5 for x@y.z"
    written = "`@octo/team` fixed a/b`#12`, `GH-3` and `#4#5` for x@y.z"
    assert markdown([Heading(text), Para(text)]) == f"## {written}\n\n{written}\n"
    assert inline_texts([Para([Mono("a`<b>"), "#1"])]) == ["a`<b> #1"]
