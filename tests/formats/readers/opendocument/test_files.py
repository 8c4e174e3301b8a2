"""However an OpenDocument file was saved, it is read in the same way or refused with the cause."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.documents.opendocument import cell, document, frame, members, paragraph, span, style, table, xml
from support.samples import zipped

from cm_core.formats import readers
from cm_core.model.errors import BadInput

STRUCK = style("Struck", look='style:text-line-through-style="solid"')
BODY = paragraph(f"Grüße {span('4 May', 'Struck')}")
MEMBERS = members(BODY, styles=STRUCK)
META = (
    "<office:meta><dc:title>Plan</dc:title><meta:creation-date>2020-01-02T10:00:00</meta:creation-date>"
    "<dc:date>2024-05-06T10:00:00</dc:date></office:meta>"
)


def flat(body, kind="text"):
    content = f"<office:styles>{STRUCK}</office:styles><office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return xml("document", META + content).encode()


def with_content(content):
    return zipped(MEMBERS | {"content.xml": content})


def without(name):
    return zipped({other: content for other, content in MEMBERS.items() if other != name})


@pytest.mark.parametrize(
    "data",
    [
        zipped(MEMBERS | {"mimetype": "application/vnd.oasis.opendocument.text-template"}),
        without("mimetype"),
        zipped(MEMBERS | {"meta.xml": "<cut"}),
        with_content(MEMBERS["content.xml"].encode("utf-16")),
        with_content(re.sub(r"\btext(?=:[a-z-]+[ =>]|=)", "t", MEMBERS["content.xml"])),
        document(BODY + '<text:list xml:id="a"/>' * 2, styles=STRUCK),
        flat(BODY),
        b'\xef\xbb\xbf<?xml version="1.0"?>\r\n' + flat(f"\r\n  {BODY}\r\n"),
    ],
    ids=[
        "template",
        "no type",
        "damaged metadata",
        "UTF-16",
        "other prefix",
        "an id twice",
        "flat",
        "flat from Windows",
    ],
)
def test_the_way_of_saving_makes_no_difference(data):
    assert readers.read(data, "download").text == "Grüße ~~4 May~~"


@pytest.mark.parametrize("data", [flat(BODY), zipped(MEMBERS | {"meta.xml": xml("document-meta", META)})], ids=len)
def test_the_title_and_the_latest_day_are_read(data):
    parsed = readers.read(data, "download")
    assert (parsed.title, parsed.day) == ("Plan", "2024-05-06")


def test_a_flat_file_has_its_equations_and_pictures_inside():
    equation = frame('<draw:object><math xmlns="http://www.w3.org/1998/Math/MathML"><mi>x</mi></math> </draw:object>')
    picture = frame("<draw:image><office:binary-data>iVBORw0KGgo=</office:binary-data></draw:image>")
    assert readers.read(flat(paragraph(equation + picture)), "a.fodt").text == "$x$ [Left out: picture]"


def test_no_other_file_is_opened_for_a_document_type(tmp_path):
    (tmp_path / "office.dtd").write_text("<!cut")
    data = with_content(f'<!DOCTYPE a SYSTEM "{tmp_path}/office.dtd">' + MEMBERS["content.xml"])
    assert readers.read(data, "a.odt").text == "Grüße ~~4 May~~"


def test_a_damaged_object_costs_only_itself():
    data = document(paragraph("See" + frame('<draw:object xlink:href="./A"/>')), files={"A/content.xml": "<cut"})
    assert readers.read(data, "a.odt").text == "See [Left out: embedded object]"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped(MEMBERS | {"META-INF/manifest.xml": "<encryption-data/>", "content.xml": b"\x9c"}), "password"),
        (zipped({"mimetype": MEMBERS["mimetype"], "META-INF/manifest.xml": "<encryption-data/>"}), "password"),
        (zipped(MEMBERS)[:-30], "damaged or incomplete"),
        (without("content.xml"), "content.xml is missing"),
        (with_content(MEMBERS["content.xml"][:-9]), "content.xml cannot be read"),
        (zipped(MEMBERS | {"styles.xml": "<cut"}), "styles.xml cannot be read"),
        (with_content("<other/>"), "no OpenDocument text"),
        (with_content('<!DOCTYPE a [<!ENTITY b "c">]>' + MEMBERS["content.xml"]), "declares entities"),
        (document(paragraph("<text:span>" * 1500 + "</text:span>" * 1500)), "nested too deeply|cannot be read"),
        (document(table([cell("a", 'table:number-columns-repeated="999999999"')])), "table that is too large"),
        (document(""), "holds no text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        readers.read(data, "a.odt")


def test_a_flat_spreadsheet_does_not_take_a_charts_table_for_a_sheet():
    values = table([cell("Spend")]).replace("<table:table", '<table:table table:name="local"', 1)
    chart = frame(f"<draw:object><office:document>{values}</office:document></draw:object>")
    sheet = table([cell("Item")], [cell("Rent")]).replace(
        ">", f' table:name="Costs"><table:shapes>{chart}</table:shapes>', 1
    )
    parsed = readers.read(flat(sheet, "spreadsheet"), "a.fods")
    assert [part.place for part in parsed.parts] == ["Costs"]
    assert parsed.text.startswith("| Item |\n| --- |\n| Rent |")


@pytest.mark.parametrize(
    ("kind", "parts", "value", "expected"),
    [
        ("percentage", "<number:text>%</number:text>", 'office:value="0.125"', "12.5%"),
        ("currency", "<number:currency-symbol> CHF</number:currency-symbol>", 'office:value="90"', "90.0 CHF"),
        ("number", "", 'office:time-value="PT37H30M00S"', "37:30"),
    ],
)
def test_a_cell_that_a_script_has_left_without_text_is_shown_in_its_format(kind, parts, value, expected):
    number = '<number:number number:decimal-places="1"/>'
    styles = f'<number:{kind}-style style:name="N">{number}{parts}</number:{kind}-style>'
    styles += style("C", "table-cell", "", 'style:data-style-name="N"')
    stored = f'<table:table-cell office:value-type="float" {value} table:style-name="C"/>'
    sheet = table([cell("Item"), cell("Value")], [cell("A"), stored]).replace(">", ' table:name="S">', 1)
    data = flat(sheet, "spreadsheet").replace(b"</office:styles>", f"{styles}</office:styles>".encode())
    assert readers.read(data, "a.fods").text.endswith(f"| A | {expected} |")


_TAGS = (
    "text:p text:h text:span text:s text:list text:list-item text:numbered-paragraph text:note text:note-body "
    "text:change text:section office:annotation office:annotation-end table:table table:table-row table:table-cell "
    "table:covered-table-cell draw:frame draw:text-box draw:g draw:line draw:image draw:object draw:control"
)
_ATTRIBUTES = (
    "text:outline-level text:level text:c text:start-value text:style-name office:name presentation:class "
    "table:number-rows-spanned table:number-columns-repeated svg:x svg:x1 draw:transform xlink:href"
)
_VALUES = ["", "0", "-1", "3", "99", "1e9cm", "title", "Struck", "rotate (x) translate (1cm 2)"]
_ELEMENTS = st.recursive(
    st.sampled_from(["", "word"]),
    lambda inner: st.builds(
        lambda tag, name, value, parts: f'<{tag} {name}="{value}">{"".join(parts)}</{tag}>',
        st.sampled_from(_TAGS.split()),
        st.sampled_from(_ATTRIBUTES.split()),
        st.sampled_from(_VALUES),
        st.lists(inner, max_size=3),
    ),
    max_leaves=12,
)


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(_ELEMENTS)
def test_no_arrangement_of_elements_costs_the_text_around_it(content):
    box = frame(f"<draw:text-box>{paragraph('Kept')}{content}{paragraph(content)}</draw:text-box>")
    for data in (document(content + box), document(f"<draw:page>{content}{box}</draw:page>", "presentation")):
        assert "Kept" in readers.read(data, "download").text
