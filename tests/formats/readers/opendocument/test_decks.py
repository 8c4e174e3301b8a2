"""An OpenDocument presentation's note has each slide as it is shown, as that of a PowerPoint file does."""

import pytest
from support.documents.opendocument import cell, document, frame, listed, paragraph, style, table, text_box, xml
from support.locations import ROOT

from cm_core.formats import readers


def read(*slides, kind="presentation", **more):
    return readers.read(document("".join(slides), kind, **more), "download")


def slide(*shapes, attributes=""):
    return f'<draw:page draw:master-page-name="Master" {attributes}>{"".join(shapes)}</draw:page>'


def at(left, top):
    return f'svg:x="{left}" svg:y="{top}" svg:width="2cm" svg:height="1cm"'


@pytest.fixture(scope="module")
def showcase():
    return readers.read((ROOT / "tests/data/slides/showcase.odp").read_bytes(), "showcase.odp")


@pytest.mark.parametrize(
    ("number", "shown"),
    [
        (1, "# Plan 2026\n\nSubtitle here"),
        (2, "1. one\n   - a) sub\n   - b) sub2\n2. two\n3. three\n\nplain\n\n- V. five\n- VI. six\n- bul\n  - deep"),
        (2, "- ~~4 May~~ 10⁶ **bold** [link](https://example.com/a)\n\n### Notes:\n\nSay this\n\nand that"),
        (3, "# Hidden\n\n[Hidden slide]\n\nleft\n\nright\n\nturned\n\nbottom\n\n[Link: https://example.com/b]"),
        (3, "[Left out: hidden passage]\n\n[Left out: drawing]"),
        (4, "| Payments | ledger | 8410 |\n| Payments | refunds | 8420 |"),
        (5, '[Left out: chart "Shares"]\n\n| Region | Share (of all) | Old (of all) |'),
        (5, "| S | 0.3 |  |"),
        (5, "| Category | Load |\n| --- | --- |\n| 1.5 | 2 |\n| 3 | 4 |"),
        (5, "| 2024-01-05 | 1 |"),
        (5, "| Category | B | B size |\n| --- | --- | --- |\n| 1 | 2 | 7 |"),
    ],
)
def test_a_deck_that_libreoffice_saved_is_read_as_it_is_shown(showcase, number, shown):
    assert shown in showcase.parts[number - 1].text


def test_what_was_left_out_is_counted(showcase):
    assert showcase.left_out == {"chart": 4, "hidden passage": 1, "drawing": 1}
    assert showcase.gaps == ["These slides have no text: 6."]
    assert [part.title for part in showcase.parts] == ["Plan 2026", "Steps", "Hidden", "Table", ""]


def test_shapes_are_in_reading_order_whatever_their_units_and_groups():
    group = f"<draw:g>{text_box('d', at('2in', '3in'))}{text_box('c', at('10mm', '3in'))}</draw:g>"
    title = text_box("Title", f'presentation:class="title" {at("1cm", "20cm")}')
    parsed = read(slide(group, text_box("b", at("9cm", "1cm")), text_box("a", at("1cm", "28pt")), title))
    assert parsed.text.split("\n\n") == ["# Title", "a", "b", "c", "d"]


def test_a_list_without_a_style_has_that_of_its_shape():
    level = '<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>'
    properties = f"<style:graphic-properties><text:list-style>{level}</text:list-style></style:graphic-properties>"
    styles = f'<style:style style:name="Outline" style:family="presentation">{properties}</style:style>'
    text = listed("a") + listed("b") + paragraph("Then") + listed("c")
    parsed = read(slide(text_box(text, 'presentation:style-name="Outline"')), styles=styles)
    assert parsed.text == "1. a\n2. b\n\nThen\n\n1. c"


def test_the_master_gives_its_text_once_and_its_footer_where_that_is_on():
    shapes = text_box("Click to edit", 'presentation:class="title"') + text_box("Confidential") + "<draw:ellipse/>"
    shapes += text_box(paragraph("<presentation:footer/>"), 'presentation:class="footer"')
    shapes += text_box(paragraph("<text:page-number>&lt;number&gt;</text:page-number>"))
    parsed = read(
        '<presentation:footer-decl presentation:name="f">Acme</presentation:footer-decl>',
        slide(text_box("a"), attributes='presentation:use-footer-name="f"'),
        slide(text_box("b"), attributes='presentation:use-footer-name="f" draw:style-name="On"'),
        masters=f'<style:master-page style:name="Master">{shapes}</style:master-page>',
        automatic=style("On", "drawing-page", 'presentation:display-footer="true"', properties="drawing-page"),
    )
    assert [part.text for part in parsed.parts] == ["a\n\n[Slide template: Confidential]", "b\n\n[Footer: Acme]"]


def test_comments_are_kept_and_prompts_are_not():
    prompt = text_box("Click to add text", 'presentation:placeholder="true"')
    comment = f"<office:annotation><dc:creator>Ada</dc:creator>{paragraph('Too long')}</office:annotation>"
    assert read(slide(prompt, comment)).text == "[Comment by Ada: Too long]"


def test_a_drawing_has_pages_and_may_hide_a_layer():
    layers = '<draw:layer-set><draw:layer draw:name="Old" draw:display="none"/></draw:layer-set>'
    pages = slide(text_box("a")), slide(text_box("b", 'draw:layer="Old"'))
    assert (
        read(*pages, kind="drawing", masters=layers).text == "## Page 1\n\na\n\n## Page 2\n\n[Left out: hidden passage]"
    )


@pytest.mark.parametrize("source", ["local-table", "Sheet1"])
@pytest.mark.parametrize(("is_stacked", "expected"), [("false", "12.5%"), ("true", "0.125")])
def test_a_chart_in_percent_says_so_unless_its_axis_has_shares(source, is_stacked, expected):
    styles = '<number:percentage-style style:name="N1"/>' + style("Axis", "chart", "", 'style:data-style-name="N1"')
    styles += style("Plot", "chart", f'chart:percentage="{is_stacked}"', properties="chart")
    plot = (
        '<chart:plot-area chart:style-name="Plot"><chart:axis chart:dimension="y" chart:style-name="Axis"/>'
        f'<chart:axis chart:dimension="x"><chart:categories table:cell-range-address="{source}.$A$2"/></chart:axis>'
        f'<chart:series chart:values-cell-range-address="{source}.$B$2" chart:label-cell-address="{source}.$B$1"/>'
        "</chart:plot-area>"
    )
    values = table([cell(), cell("Churn")], [cell("May"), cell("0.125", 'office:value="0.125"')])
    body = f"<office:body><office:chart><chart:chart>{plot}{values}</chart:chart></office:chart></office:body>"
    chart = xml("document-content", f"<office:automatic-styles>{styles}</office:automatic-styles>{body}")
    parsed = read(slide(frame('<draw:object xlink:href="./Object 1"/>')), files={"Object 1/content.xml": chart})
    assert parsed.text == f"[Left out: chart]\n\n| Category | Churn |\n| --- | --- |\n| May | {expected} |"
