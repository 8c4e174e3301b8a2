"""An OpenDocument text's note says what the document shows, or what was left out, as that of a Word file does."""

import pytest
from support.documents.opendocument import (
    cell,
    document,
    frame,
    heading,
    item,
    list_style,
    listed,
    paragraph,
    span,
    style,
    table,
    text_box,
)
from support.locations import ROOT

from cm_core.formats import readers

HIDDEN = "[Left out: hidden passage]"
STRUCK = 'style:text-line-through-style="solid"'
NUMBER = 'style:num-format="1" style:num-suffix="."'
COVERED = "<table:covered-table-cell/>"
STYLES = "".join(
    [
        style("Struck", look=STRUCK),
        style("Heir", attributes='style:parent-style-name="Struck"'),
        style("Circle", attributes='style:parent-style-name="Circle"'),
        style("Current", look='style:text-line-through-style="none"'),
        style("Current", "paragraph", STRUCK),
        style("Raised", look='style:text-position="super 58%"'),
        style("Lowered", look='style:text-position="-8% 58%"'),
        style("Nudged", look='style:text-position="5% 100%"'),
        style("Hidden", look='text:display="none"'),
        style("Bold", look='fo:font-weight="700"'),
        style("Greek", look='fo:font-family="Symbol"'),
        list_style("Steps", NUMBER, 'style:num-format="a" style:num-suffix=")" text:display-levels="2"'),
        list_style("Dots", 'text:bullet-char="•"', 'text:bullet-char="✓"'),
    ]
)


def read(*body, styles="", **more):
    return readers.read(document("".join(body), styles=STYLES + styles, **more), "a.odt")


def deletions(**contents):
    regions = [
        f'<text:changed-region text:id="{name}"><text:deletion><office:change-info>{paragraph("Why")}'
        f"</office:change-info>{content}</text:deletion></text:changed-region>"
        for name, content in contents.items()
    ]
    return f"<text:tracked-changes>{''.join(regions)}</text:tracked-changes>"


def mark(name, kind="change"):
    return f'<text:{kind} text:change-id="{name}"/>'


def note(kind, number, text):
    body = f"<text:note-citation>{number}</text:note-citation><text:note-body>{paragraph(text)}</text:note-body>"
    return f'<text:note text:note-class="{kind}">{body}</text:note>'


def comment(text, attributes=""):
    content = f"<dc:creator>Ada</dc:creator><dc:date>2024-01-02</dc:date>{paragraph(text)}"
    return f"<office:annotation {attributes}>{content}</office:annotation>"


def form_field(kind, *settings):
    content = "".join(f'<field:param field:name="{name}" field:value="{value}"/>' for name, value in settings)
    return f'<field:fieldmark field:type="vnd.oasis.opendocument.field.{kind}">{content}</field:fieldmark>'


@pytest.mark.parametrize(
    "case", ["superscript/limits", "merged-rows/ports", "word-losses/delay", "word-numbering/steps"]
)
def test_a_case_that_libreoffice_saved_reads_as_it_does_in_word(case):
    files = [ROOT / "tests/data/cases" / f"{case}.{suffix}" for suffix in ("odt", "docx")]
    from_odt, from_word = (readers.read(file.read_bytes(), file.name) for file in files)
    assert from_odt == from_word


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (span("4 May", "Heir") + " " + span("Oak", "Circle"), "~~4 May~~ Oak"),
        (span(f"old {span('new', 'Current')}", "Struck"), "~~old~~ new"),
        (f"10{span('6', 'Raised')} CO{span('2', 'Lowered')} {span('5', 'Nudged')}", "10⁶ CO₂ 5"),
        (f"a {span('b', 'Hidden') * 2} {span('c', 'Bold')}", f"a {HIDDEN} **c**"),
        (f"5 {span('m', 'Greek')}s e\u2011mail\u00ading", "5 μs e-mailing"),
        ("a\n    b<text:s/>c<text:line-break/>d<text:soft-page-break/>e", "a b c\nde"),
        ('<text:a xlink:href="https://example.com">docs</text:a>', "[docs](https://example.com)"),
        ('<text:user-defined text:name="Client">Northwind</text:user-defined>', "Northwind"),
        ('<text:user-field-get text:name="Client"/>', '[Left out: field "Client"]'),
        ('<text:date text:date-value="2024-01-02"/>', "2024-01-02"),
        ('a<text:variable-set text:display="none">3</text:variable-set><text:script>go()</text:script>', "a"),
        ('<text:hidden-text text:is-hidden="true">a</text:hidden-text>', HIDDEN),
        ('<text:hidden-text text:string-value="a">a</text:hidden-text>', "a"),
        ('<text:hidden-paragraph text:is-hidden="true"/>a', HIDDEN),
        ('<text:drop-down><text:label text:value="a"/><text:label text:value="b"/>b</text:drop-down>', "b"),
        ("<text:placeholder>Pick one</text:placeholder>", "[Not filled in: Pick one]"),
        (form_field("FORMCHECKBOX", ("Checkbox_Checked", "true")) + form_field("FORMCHECKBOX"), "☒☐"),
        (form_field("FORMDROPDOWN", *(("Dropdown_ListEntry", x) for x in "ab"), ("Dropdown_Selected", 1)), "b"),
        ("<text:ruby><text:ruby-base>猫</text:ruby-base><text:ruby-text>ねこ</text:ruby-text></text:ruby>", "猫(ねこ)"),
        (f"40{note('footnote', 1, 'Net.')} EUR{note('endnote', 'i', 'B')}", "40 [Footnote 1: Net.] EUR [Endnote i: B]"),
        (span(f"40{note('footnote', 1, 'Net.')}", "Struck"), "~~40~~ [Footnote 1: Net.]"),
        ("40" + comment("High", 'loext:resolved="true"'), "40 [Resolved comment by Ada: High]"),
        (
            comment("High", 'office:name="c"') + '40<office:annotation-end office:name="c"/> EUR',
            "40 [Comment by Ada: High] EUR",
        ),
        (f"Be{text_box('Boxed')}fore", "Before\n\nBoxed"),
        (frame('<draw:image xlink:href="gone.png"/><svg:desc>Rack</svg:desc>'), '[Left out: picture "Rack"]'),
        (frame('<draw:object-ole xlink:href="./Object 1"/><draw:image/>'), "[Left out: embedded object]"),
        (frame("<draw:plugin/><draw:image/>"), "[Left out: recording]"),
        ("<draw:g><draw:ellipse/><draw:path/></draw:g><draw:line/><draw:rect/>", "[Left out: drawing]"),
    ],
)
def test_a_paragraph_is_written_as_it_is_shown(content, expected):
    assert read(paragraph(content)).text == expected


@pytest.mark.parametrize(
    ("deleted", "body", "expected"),
    [
        (paragraph("30"), paragraph(f"Fee {mark('a')} 35"), "Fee ~~30~~ 35"),
        (paragraph("b") + paragraph("c"), paragraph(f"a {mark('a')} d"), "a ~~b c~~ d"),
        (heading("Old") + paragraph(""), paragraph(mark("a") + "New"), "# ~~Old~~\n\nNew"),
        (paragraph("Old"), mark("a") + paragraph("New"), "~~Old~~\n\nNew"),
        (paragraph("30" + mark("a")), paragraph(mark("a")), "~~30~~"),
        (paragraph(frame("<draw:image/>")), paragraph(mark("a")), "[Deleted: [Left out: picture]]"),
        (
            "",
            paragraph(mark("a", "change-start") + "a") + paragraph(f"b{mark('a', 'change-end')} c"),
            "~~a~~\n\n~~b~~ c",
        ),
        ("", paragraph(mark("a", "change-start") + "a"), "a"),
        ("", paragraph(f"{mark('new', 'change-start')}a{mark('new', 'change-end')}"), "a"),
        (listed("b", ""), listed("a", paragraph(mark("a") + "c"), style="Steps"), "1. a\n\n~~b~~\n\n2. c"),
    ],
)
def test_what_a_tracked_change_deletes_is_struck(deleted, body, expected):
    assert read(deletions(a=deleted), body).text == expected


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [("", "1. c"), ('text:continue-numbering="true"', "3. c"), ('text:continue-list="first"', "3. c")],
)
def test_a_list_begins_anew_unless_it_continues_another(attributes, expected):
    first = listed("a", "b", style="Steps", attributes='xml:id="first"')
    last = listed("c", style="Steps", attributes=attributes)
    assert read(first, listed("dot", style="Dots"), last).text.splitlines()[-1] == expected


def test_only_the_first_paragraph_of_an_item_uses_up_a_number():
    header = f"<text:list-header>{paragraph('header')}</text:list-header>"
    items = [item("a", listed("b")), item(listed("c")), paragraph(""), item("d", "e"), header, "f"]
    lines = read(listed(*items, item("g", attributes='text:start-value="9"'), style="Steps")).text.split("\n")
    assert list(filter(None, lines)) == ["1. a", "   - 1.a) b", "   - 1.b) c", "3. d", "e", "header", "4. f", "9. g"]


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ('style:num-format="I" style:num-prefix="Art. " text:start-value="4"', "- Art. IV x"),
        ('style:num-format="a" text:start-value="28"', "- ab x"),
        ('style:num-format="a" style:num-letter-sync="true" text:start-value="28"', "- bb x"),
        ('style:num-format="01, 02, 03, ..." loext:num-list-format="[%1%]"', "- [01] x"),
        ('style:num-format="1st, 2nd, 3rd, ..."', "- 1st x"),
        ('text:bullet-char="✓"', "- ✓ x"),
    ],
)
def test_a_label_has_its_format(level, expected):
    assert read(listed("x", style="Own"), styles=list_style("Own", level)).text == expected


def test_headings_are_numbered_by_the_outline():
    levels = '<text:outline-level-style text:level="1" style:num-format="1"/>'
    levels += '<text:outline-level-style text:level="2" style:num-format="1" text:display-levels="2"/>'
    styles = f'<text:outline-style style:name="Outline">{levels}</text:outline-style>'
    styles += style("Free", "paragraph", attributes='style:default-outline-level="1" style:list-style-name=""')
    parsed = read(
        paragraph("Plan", "Title"),
        heading("a" + comment("Why?")),
        heading("b", 2),
        heading("c", 2, 'text:is-list-header="true"'),
        heading("d", 1, 'text:style-name="Free"'),
        heading("e", 1, 'text:restart-numbering="true" text:start-value="7"'),
        heading("f", 2),
        styles=styles,
    )
    expected = ["# Plan", "# 1 a", "[Comment by Ada: Why?]", "## 1.1 b", "## c", "# d", "# 7 e", "## 7.1 f"]
    assert parsed.text.split("\n\n") == expected
    assert parsed.title == "Plan"


def test_a_paragraph_takes_its_kind_and_its_look_from_its_style():
    automatic = style("P1", "paragraph", attributes='style:parent-style-name="Preformatted_20_Text"')
    listing = paragraph("pool:", "P1") + paragraph('<text:s text:c="2"/>size: 5', "P1")
    parsed = read(listing, paragraph("Said", "Quotations"), paragraph("Old", "Current"), automatic=automatic)
    assert parsed.text == "```\npool:\n  size: 5\n```\n\n> Said\n\n~~Old~~"


def test_each_value_stands_under_its_heading():
    rows = table(
        [cell("A"), cell("B"), cell("C")],
        [cell("ab", 'table:number-rows-spanned="2" table:number-columns-spanned="2"'), COVERED, cell("1")],
        ['<table:covered-table-cell table:number-columns-repeated="2"/>', cell("2")],
        [COVERED, cell(), cell("3")],
        [cell("x", 'table:number-columns-repeated="2"'), cell(table([cell("k"), cell("v")]))],
    )
    assert read(rows).text.splitlines()[2:] == ["| ab | ab | 1 |", "| ab | ab | 2 |", "|  |  | 3 |", "| x | x | k, v |"]


def test_sections_and_indexes_give_only_what_they_show():
    source = f"<text:table-of-content-source>{paragraph('Template')}</text:table-of-content-source>"
    parsed = read(
        f"<text:table-of-content>{source}<text:index-body>{paragraph('Goals')}</text:index-body></text:table-of-content>",
        f'<text:section text:display="none">{paragraph("Secret")}</text:section>',
        '<text:section><text:section-source xlink:href="part.odt"/></text:section>',
    )
    assert parsed.text == f'Goals\n\n{HIDDEN}\n\n[Left out: embedded object "part.odt"]'
    assert parsed.left_out == {"hidden passage": 1, "embedded object": 1}


def test_a_form_gives_its_values():
    box = '<form:checkbox form:id="a" form:label="Paid" form:current-state="checked"/>'
    choices = '<form:option form:label="Oak"/><form:option form:label="Elm" form:current-selected="true"/>'
    forms = (
        f'<office:forms><form:form>{box}<form:listbox form:id="b">{choices}</form:listbox></form:form></office:forms>'
    )
    parsed = read(forms, paragraph('<draw:control draw:control="a"/><draw:control draw:control="b"/>'))
    assert parsed.text.split() == ["☒", "Paid", "Elm"]


def test_the_headers_and_footers_that_are_shown_are_given_once():
    watermark = f'<draw:custom-shape draw:name="PowerPlusWaterMarkObject">{paragraph("DRAFT")}</draw:custom-shape>'
    header = f"<style:header>{paragraph(watermark + 'Acme ' + span('old', 'Struck'))}</style:header>"
    page_number = paragraph("Page <text:page-number>2</text:page-number>")
    unused = f"<style:header>{paragraph('Unused')}</style:header>"
    masters = (
        f'<style:master-page style:name="Standard">{unused}</style:master-page>'
        f'<style:master-page style:name="First" style:next-style-name="Rest">{header}</style:master-page>'
        f'<style:master-page style:name="Rest" style:next-style-name="Rest">{header}'
        f'<style:header-left style:display="false">{paragraph("Off")}</style:header-left>'
        f"<style:footer>{page_number}{paragraph('030 123456')}</style:footer></style:master-page>"
    )
    # The body's automatic styles do not apply to the headers.
    automatic = style("P1", "paragraph", attributes='style:master-page-name="First"') + style("Struck")
    parsed = read(paragraph("Body", "P1"), masters=masters, automatic=automatic)
    assert parsed.text == "[Watermark: DRAFT]\n\nBody\n\n[Page header: Acme ~~old~~]\n\n[Page footer: 030 123456]"
    assert parsed.description == "Acme · 030 123456"
