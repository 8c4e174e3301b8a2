"""How what a document shows is written as Markdown, whatever its format."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cm_core import BadInput
from cm_core.formats.readers.content import blocks as b
from cm_core.formats.readers.content import grid
from cm_core.formats.readers.content.blocks import Cell, Kind, ListItem, Paragraph, Style, Table, Text, paragraph
from cm_core.formats.readers.content.numbering import Numerals, numeral
from cm_core.formats.readers.content.writer import Writer

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def written(*blocks):
    return Writer().markdown(blocks)


def run(text, **style):
    return Text(text, Style(**style))


def cell(text, **span):
    return Cell([paragraph(text)], **span)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([run("Due "), run("4 ", struck=True), run("May ", struck=True), run("now")], "Due ~~4 May~~ now"),
        ([run("a\nb", struck=True)], "~~a~~\n~~b~~"),
        ([run("10"), run("-", raised=True), run("6", raised=True)], "10⁻⁶"),
        ([run("H"), run("2", lowered=True), run("O, e"), run("ix", raised=True)], "H₂O, e^(ix)"),
        ([run("1"), run("st", raised=True)], "1st"),
        ([run("re"), run("try", bold=True), run(" "), run("now", bold=True)], "retry **now**"),
        ([run("the docs ", link="https://example.com/a (b)")], "[the docs](https://example.com/a%20%28b%29)"),
        ([run("click", link="javascript:go()")], "click"),
        ([run("a`b", code=True)], "`` a`b ``"),
    ],
)
def test_styles_keep_their_meaning(runs, expected):
    assert written(Paragraph(runs)) == expected


@pytest.mark.parametrize(
    "text",
    ["2*3*4", "~~kept~~", "# 1", "> 5", r"\\server\share", "__init__", "![a](http://example.com/a)", "<b>", "&amp;"],
)
def test_text_that_looks_like_markup_reads_the_same_typed_and_rendered(text):
    markdown = written(paragraph(text))
    (inline,) = [token for token in RENDERER.parse(markdown) if token.type == "inline"]
    assert text in markdown
    assert "".join(child.content for child in inline.children) == text


def test_a_private_tag_is_never_set_as_code():
    assert written(paragraph("<private>a*b</private>")) == "<private>`a*b`</private>"


def test_a_list_keeps_its_labels_and_its_nesting():
    items = [("3.", 0), ("a)", 1), ("", 2), ("4.", 0)]
    text = written(*(ListItem([paragraph("x")], label, depth) for label, depth in items))
    assert text == "3. x\n   - a) x\n     - x\n4. x"


def test_numerals():
    assert [numeral(28, kind) for kind in Numerals] == ["28", "xxviii", "ab", "bb"]


def test_a_merged_cell_stands_in_each_row_and_column_that_it_covers():
    table = Table([[cell("Ports", columns=3)], [cell("a", rows=2), cell("b", columns=2)], [cell("c"), cell("d|e")]])
    assert written(table).split("\n")[2:] == ["| a | b | b |", r"| a | c | d\|e |"]


def test_a_table_of_huge_spans_is_refused():
    with pytest.raises(BadInput, match="too large"):
        grid.filled([[grid.Span("", columns=1000)] * 1000] + [[]] * 30_000)


spans = st.builds(grid.Span, st.just(""), st.integers(0, 3), st.integers(0, 3))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(spans, max_size=4), max_size=4))
def test_each_cell_is_in_its_own_row_and_in_order(shapes):
    rows = [[grid.Span(f"{y}.{x}", s.rows, s.columns) for x, s in enumerate(row)] for y, row in enumerate(shapes)]
    filled = grid.filled(rows)
    assert len({len(row) for row in filled}) <= 1
    for number, (row, texts) in enumerate(zip(rows, filled, strict=True)):
        own = [text for text in dict.fromkeys(texts) if text.startswith(f"{number}.")]
        assert own == [span.text for span in row]


def test_what_is_left_out_is_marked_at_its_place_and_counted():
    writer = Writer()
    inlines = [run("Wow!"), b.Picture("Logo"), run("(new)"), b.LeftOut(Kind.CHART), run("."), b.Picture()]
    text = writer.markdown([Paragraph([*inlines, b.comment("Ada", [paragraph("Why?")])])])
    assert text == 'Wow! [Left out: picture "Logo"] (new) [Left out: chart]. [Left out: picture] [Comment by Ada: Why?]'
    assert writer.left_out == {"picture": 2, "chart": 1}
