"""The numbers in a Word document are those that Word shows."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.documents.ooxml import paragraph, style, value, word

from cm_core.formats import readers


def level(number, number_format="decimal", text=None, more="", start=1):
    rules = value("start", start) + value("numFmt", number_format) + value("lvlText", text or f"%{number + 1}.")
    return f'<w:lvl w:ilvl="{number}">{rules}{more}</w:lvl>'


def definition(*levels, number=1):
    return f'<w:abstractNum w:abstractNumId="{number}">{"".join(levels)}</w:abstractNum>' + instance(number, number)


def instance(number, definition_number, override=""):
    overrides = f'<w:lvlOverride w:ilvl="0">{override}</w:lvlOverride>'
    return f'<w:num w:numId="{number}">{value("abstractNumId", definition_number)}{overrides}</w:num>'


def item(depth=0, of_list=1, text="x", more=""):
    return paragraph(text, settings=f"<w:numPr>{value('ilvl', depth)}{value('numId', of_list)}</w:numPr>{more}")


def text_of(items, numbering, styles=""):
    return readers.read(word("".join(items), numbering=numbering, styles=styles), "a.docx").text


def labels(items, numbering, styles=""):
    lines = text_of(items, numbering, styles).splitlines()
    return [line.strip().removeprefix("- ").removesuffix("x").strip() for line in lines if line]


def test_lists_of_one_definition_go_on_unless_they_restart():
    numbering = definition(level(0)) + instance(2, 1) + instance(3, 1, value("startOverride", 7))
    numbering += instance(4, 1, level(0, "upperRoman")) + definition(level(0), number=5)
    items = [item(of_list=number) for number in (1, 2, 5, 1, 3, 3, 4)]
    assert labels(items, numbering) == ["1.", "2.", "1.", "3.", "7.", "8.", "IX."]


def test_a_level_restarts_only_after_those_that_it_names():
    never = level(1, "lowerLetter", "%2)", value("lvlRestart", 0))
    after_first = level(2, "lowerRoman", "(%3)", value("lvlRestart", 1))
    items = map(item, [0, 1, 2, 1, 2, 0, 1, 2])
    assert labels(items, definition(level(0), never, after_first)) == [
        *("1.", "a)", "(i)", "b)", "(ii)"),
        *("2.", "c)", "(i)"),
    ]


def test_the_legal_style_has_only_digits_and_a_skipped_level_counts():
    numbering = definition(
        level(0, "upperRoman", "Article %1", start=4), level(1, "decimalZero", "%1.%2", "<w:isLgl/>")
    )
    assert labels(map(item, [1, 0, 1]), numbering) == ["4.01", "Article V", "5.01"]


@pytest.mark.parametrize(
    ("number_format", "text", "start", "expected"),
    [
        ("upperLetter", "%1.", 28, "BB."),
        ("ordinal", "%1", 22, "22nd"),
        ("ordinal", "%1", 12, "12th"),
        ("russianLower", "%1)", 2, "б)"),
        ('custom" w:format="001, 002, 003, ...', "REQ-%1", 7, "REQ-007"),
        ("none", "Note%1:", 1, "Note:"),
        ("bullet", "o", 1, ""),
        ("bullet", "\uf0fc", 1, "✓"),
    ],
)
def test_a_label_has_its_format(number_format, text, start, expected):
    font = '<w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr>' if text == "\uf0fc" else ""
    assert labels([item()], definition(level(0, number_format, text, font, start))) == [expected]


def test_headings_are_numbered_through_their_styles():
    numbering = definition(
        level(0, text="%1", more=value("pStyle", "Heading1")), level(1, text="%1.%2", more=value("pStyle", "Heading2"))
    )
    styles = style("Heading1", f"<w:pPr><w:numPr>{value('numId', 1)}</w:numPr></w:pPr>")
    styles += style("Heading2", f"<w:pPr><w:numPr>{value('numId', 1)}</w:numPr>{value('outlineLvl', 1)}</w:pPr>")
    styles += style("Mine", based_on="Heading2")
    items = [paragraph("x", settings=value("pStyle", name)) for name in ("Heading1", "Heading2", "Mine")]
    items.append(item(of_list=0, more=value("pStyle", "Heading1")))
    assert labels(items, numbering, styles) == ["# 1", "## 1.1", "## 1.2", "#"]


def test_a_list_style_lends_its_levels():
    numbering = definition(value("numStyleLink", "Clauses")) + definition(level(0, text="§ %1"), number=2)
    styles = style("Clauses", f"<w:pPr><w:numPr>{value('numId', 2)}</w:numPr></w:pPr>")
    assert labels([item(), item(of_list=2)], numbering, styles) == ["§ 1", "§ 2"]


def test_an_empty_item_uses_up_a_number_and_a_deleted_or_hidden_one_does_not():
    deleted = item(text="<w:del><w:r><w:delText>old</w:delText></w:r></w:del>", more="<w:rPr><w:del/></w:rPr>")
    hidden = item(text="", more="<w:rPr><w:vanish/></w:rPr>")
    items = [item(), deleted, hidden, item(), item(text=""), item()]
    assert text_of(items, definition(level(0))) == "1. x\n\n~~old~~\n\n2. x\n4. x"


def test_a_count_goes_on_within_a_table():
    table = f"<w:tbl><w:tr><w:tc>{item()}</w:tc><w:tc>{item()}</w:tc></w:tr></w:tbl>"
    assert text_of([item(), table, item()], definition(level(0))) == "1. x\n\n| 2. x | 3. x |\n| --- | --- |\n\n4. x"


def test_another_list_with_a_greater_indent_lies_below():
    bullets = definition(level(0, "bullet", "-", '<w:pPr><w:ind w:left="1080"/></w:pPr>'), number=2)
    assert text_of([item(), item(of_list=2), item()], definition(level(0)) + bullets) == "1. x\n   - x\n2. x"


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.lists(st.integers(0, 2), min_size=1, max_size=20))
def test_the_numbers_of_an_outline_always_ascend(depths):
    numbering = definition(level(0), level(1, text="%1.%2."), level(2, text="%1.%2.%3."))
    numbers = [tuple(map(int, label.split(".")[:-1])) for label in labels(map(item, depths), numbering)]
    assert [len(number) - 1 for number in numbers] == depths
    assert numbers == sorted(set(numbers))
